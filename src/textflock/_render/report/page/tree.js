// Trees of domains under a slider that picks k.

function treeExplorer(block) {
  const { names, segments, refined } = block, n = names.length;
  const trees = block.trees.map((data) => new Tree(data));
  const bySize = range(n).sort((a, b) => segments[b] - segments[a]);
  const state = { tree: trees[0], k: trees[0].k, refined: Boolean(refined), query: new Query() };
  const kind = {
    noun: "domain",
    first: 8,
    layout: "domains",
    texts: names,
    draw: (i, query) => query.marked(names[i]),
    aside: (i) => fixed(segments[i], 0),
  };

  /** Clusters are numbered by first appearance, as `cut` numbers them. */
  function grouping(top) {
    if (state.refined) return { ...refined, shades: range(state.k) };
    const numbers = new Map();
    const labels = range(n).map((leaf) => {
      if (!numbers.has(top[leaf])) numbers.set(top[leaf], numbers.size);
      return numbers.get(top[leaf]);
    });
    const of = (values) => [...numbers.keys()].map((node) => values[node]);
    return { labels, keywords: of(state.tree.keywords), shades: of(state.tree.shade) };
  }

  function update(changes) {
    const { k, tree, query } = Object.assign(state, changes);
    const top = tree.tops(k), { labels, ids, keywords, shades } = grouping(top);
    const clusters = membersOf(labels, k, bySize).map((members, number) => ({
      number: ids ? ids[number] : number,
      members,
      size: members.length,
      colour: colour(shades[number]),
      keywords: keywords[number],
      detail: counted(members.reduce((sum, i) => sum + segments[i], 0), "segment"),
    }));
    const [status, ...list] = clusterList(clusters, kind, query);
    const source = state.refined ? "Refined by moving domains." : "The tree's plain cut.";
    results.replaceChildren(status, soft(`${source} The grey figures count segments.`), ...list);
    figure.show({ ...state, top, colours: labels.map((label) => colour(shades[label])) });
    for (const chart of charts) chart.mark(k);
    if (Math.round(track.invert(slider.valueAsNumber)) !== k) slider.value = track(k);
    slider.setAttribute("aria-valuetext", counted(k, "cluster"));
    if (number.valueAsNumber !== k) number.value = k;
    if (toggle) toggle.setAttribute("aria-pressed", state.refined);
  }

  const pick = (k) => update({ k: clamp(Math.round(k), 1, n), refined: false });
  // In a large tree the small k matter most, so they get most of the track. Keys step by one.
  const track = scale(1, n, 0, 1, n > 60);
  const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
  const slider = html("input", {
    type: "range", min: 0, max: 1, step: "any", "aria-label": "Number of clusters",
    oninput: () => pick(track.invert(slider.valueAsNumber)),
    onkeydown(event) {
      if (!(event.key in steps)) return;
      event.preventDefault();
      pick(state.k + steps[event.key]);
    },
  });
  const number = html("input", {
    type: "number", min: 1, max: n,
    oninput: () => number.value && pick(number.valueAsNumber),
  });
  const toggle = refined && html("button", {
    onclick: () => update({ k: trees[0].k, refined: !state.refined }),
  }, `Refined at k = ${trees[0].k}`);
  const charts = block.charts.map((chart) => curvesChart(chart, pick));
  const figure = dendrogram(names), results = html("div");
  const untouched = () => state.k === state.tree.k;

  update({});
  return html("section", {},
    html("div", { class: "card controls" },
      menu("Method", trees, (tree) => update({ tree, k: untouched() ? tree.k : state.k, refined: false })),
      html("label", {}, "k = ", number), slider, toggle,
      searchBox("Search domains and key words", (query) => update({ query }))),
    html("div", { class: "columns" }, html("div", {}, charts, figure), results));
}
