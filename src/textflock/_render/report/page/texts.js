// Clusters of texts, for one or more corpora and groupings.

function textsExplorer({ corpora }) {
  const OPENING = 240;
  const results = html("div"), note = html("p", { class: "soft" }), groupingMenu = html("span");
  const hasWords = corpora[0].noun === "text";
  let corpus, clusters, query = new Query();

  /** A long text shows its opening, or its first match, until asked for the rest. */
  function excerpt(text) {
    if (text.length <= OPENING + 40) return query.marked(text);
    const start = query.isEmpty ? 0 : Math.max(0, text.search(query.any) - OPENING / 3);
    const part = text.slice(start, start + OPENING).replace(/\p{Surrogate}/gu, "");
    const open = () => shown.replaceChildren(query.marked(text));
    const shown = html("span", {}, query.marked((start ? "…" : "") + part), " ",
      html("button", { class: "more", onclick: open }, "… read on"));
    return shown;
  }

  function draw() {
    const aside = (i, cluster) => [
      corpus.ids?.[i],
      corpus.texts[i] !== `row ${fixed(corpus.rows[i], 0)}` && `row ${fixed(corpus.rows[i], 0)}`,
      corpus.classes && corpus.classNames[corpus.classes[i]],
      cluster.typical.includes(i) && "typical",
    ].filter(Boolean).join(" · ");
    const { texts, ids } = corpus;
    const kind = { noun: corpus.noun, hasWords, first: 5, layout: "texts grid", texts, ids, aside, draw: (i) => excerpt(texts[i]) };
    results.replaceChildren(...clusterList(clusters, kind, query));
  }

  function showGrouping(grouping) {
    const members = membersOf(grouping.labels, grouping.clusters.length);
    clusters = grouping.clusters.map((cluster, number) => ({
      number,
      ...cluster,
      colour: colour(number),
      detail: cluster.classes,
      members: cluster.typical.concat(members[number].filter((i) => !cluster.typical.includes(i))),
    }));
    draw();
  }

  function showCorpus(chosen) {
    corpus = chosen;
    note.textContent = corpus.note;
    groupingMenu.hidden = corpora.length === 1 && corpus.groupings.length === 1 && !corpus.title;
    groupingMenu.replaceChildren(
      Object.assign(menu("Method", corpus.groupings, showGrouping), { hidden: false }));
    showGrouping(corpus.groupings[0]);
  }

  showCorpus(corpora[0]);
  const search = searchBox(hasWords ? "Search texts and key words" : "Search rows", (typed) => {
    query = typed;
    draw();
  });
  const section = html("section", {},
    html("div", { class: "card controls" }, menu("Corpus", corpora, showCorpus), groupingMenu, search),
    note, results);
  return Object.assign(section, { showGrouping });
}
