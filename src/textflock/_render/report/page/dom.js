// Making elements. Strings only ever become text nodes.

const N_COLOURS = 9;
const colour = (index) => `var(--c${index % N_COLOURS})`;
const range = (length) => Array.from({ length }, (_, i) => i);
const clamp = (x, least, most) => Math.min(most, Math.max(least, x));
const counted = (n, noun) => `${fixed(n, 0)} ${noun}${n === 1 ? "" : "s"}`;

const formats = new Map();
function fixed(x, digits) {
  if (!formats.has(digits)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
    formats.set(digits, new Intl.NumberFormat("en", options));
  }
  return x === null ? "–" : formats.get(digits).format(x);
}
const rounded = (x) => (Math.abs(x) >= 1000 ? fixed(x, 0) : String(Number(x.toPrecision(4))));

function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") {
      for (const [key, setting] of Object.entries(value)) node.style.setProperty(key, setting);
    } else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

const html = (tag, properties = {}, ...children) =>
  fill(document.createElement(tag), properties, children);
const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
const soft = (text) => text && html("p", { class: "soft" }, text);
const card = (title, ...children) =>
  html("section", { class: "card" }, html("h2", {}, title), ...children);

/** A menu of things with titles, hidden if there is nothing to choose. */
function menu(label, things, choose) {
  const select = html(
    "select",
    { "aria-label": label, onchange: () => choose(things[select.selectedIndex]) },
    things.map((thing) => html("option", {}, thing.title)),
  );
  select.hidden = things.length < 2;
  return select;
}

/** Puts the first items in `parent`, and returns a button that adds more. */
function paged(parent, items, first, draw) {
  let shown = 0;
  const button = html("button", { class: "more", onclick: () => show(clamp(2 * shown, 50, 1000)) });
  function show(count) {
    parent.append(...items.slice(shown, shown + count).map(draw));
    shown += count;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${fixed(items.length - shown, 0)} left)`;
  }
  show(first);
  return button;
}

/** Calls `draw` whenever the element gets a new width. */
function onWidth(node, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth === width) return;
    width = node.clientWidth;
    requestAnimationFrame(draw);
  }).observe(node);
}
