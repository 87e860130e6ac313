// Tables that can be sorted and, if long, searched.

function sortableTable({ title, note, columns, rows }) {
  const FIRST_ROWS = 20;
  const body = html("tbody"), footer = html("div");
  const kind = (i) => ({ class: columns[i][1] === null ? "" : "figure" });
  let query = new Query(), sorted = rows;

  const heads = columns.map(([name], i) =>
    html("th", kind(i), html("button", { onclick: () => sortBy(i) }, name)));

  function sortBy(column) {
    const sign = heads[column].getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    sorted = [...rows].sort(({ [column]: a }, { [column]: b }) =>
      (a === null) - (b === null) || sign * ((a > b) - (a < b)));
    draw();
  }

  function draw() {
    const found = sorted.filter((row) =>
      query.matches(row.filter((cell) => typeof cell === "string").join(" ")));
    body.replaceChildren();
    footer.replaceChildren(paged(body, found, FIRST_ROWS, (row) =>
      html("tr", {}, row.map((cell, i) => html("td", kind(i),
        typeof cell === "string" ? query.marked(cell) : fixed(cell, columns[i][1] ?? 0))))));
  }

  draw();
  const searchable = rows.length > FIRST_ROWS / 2 && columns.some(([, digits]) => digits === null);
  const search = searchable && searchBox("Search this table", (typed) => {
    query = typed;
    draw();
  });
  return html("section", { class: "card" },
    html("div", { class: "heading" }, html("h2", {}, title), search),
    soft(note),
    html("div", { class: "scroll" },
      html("table", {}, html("thead", {}, html("tr", {}, heads)), body)),
    footer);
}
