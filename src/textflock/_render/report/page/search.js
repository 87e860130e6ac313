// Searching: every word typed must occur, in any case, and is taken literally.

class Query {
  constructor(typed = "") {
    const words = typed.normalize("NFC").split(/\s+/).filter(Boolean);
    const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    this.isEmpty = words.length === 0;
    this.patterns = escaped.map((word) => new RegExp(word, "iu"));
    this.any = new RegExp(`(${escaped.join("|")})`, "iu");
  }

  matches(text) {
    return this.patterns.every((pattern) => pattern.test(text));
  }

  /** The text with its matches marked, isolated so that right-to-left text moves nothing else. */
  marked(text) {
    const parts = this.isEmpty ? [text] : text.split(this.any);
    return html("bdi", {}, parts.map((part, i) => (i % 2 ? html("mark", {}, part) : part)));
  }
}

const searchBox = (hint, search) =>
  html("input", {
    type: "search",
    placeholder: hint,
    "aria-label": hint,
    oninput: (event) => search(new Query(event.target.value)),
  });
