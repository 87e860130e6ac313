// The list of clusters, for domains and texts alike. Only what is in view becomes elements.

/**
 * A cluster has a `number`, `colour`, `size`, `keywords`, `detail`, `members` as indices, and
 * perhaps a `name`.
 * `kind` has the members' `noun`, how many to show `first`, and their `texts`, any `ids`, and `aside`.
 */
function clusterList(clusters, kind, query) {
  const FIRST_CLUSTERS = 30;
  const largest = clusters.reduce((most, { size }) => Math.max(most, size), 0);
  let found = clusters.map((cluster) => ({
    ...cluster,
    hits: query.isEmpty ? [] : cluster.members.filter((i) => query.matches(kind.texts[i]) || (kind.ids && query.matches(kind.ids[i]))),
  }));
  if (!query.isEmpty) {
    found = found.filter(({ hits, keywords, name = "" }) => hits.length || query.matches(`${name} ${keywords}`));
  }
  found.sort((a, b) => b.hits.length - a.hits.length || b.size - a.size);

  function drawCluster(cluster) {
    const { hits, size } = cluster, list = html("ul", { class: "members" });
    const more = paged(list, hits.length ? hits : cluster.members, kind.first, (i) =>
      html("li", {}, kind.draw(i, query), " ", html("bdi", { class: "soft" }, kind.aside(i, cluster))));
    const details = [counted(size, kind.noun), cluster.detail];
    if (hits.length) details.push(`${fixed(hits.length, 0)} matching`);
    return html("article", { class: "card cluster", style: { "--colour": cluster.colour } },
      html("header", {},
        html("span", { class: "number" }, String(cluster.number)),
        html("div", {},
          cluster.name && html("h2", {}, query.marked(cluster.name)),
          html("h3", { class: cluster.name ? "soft" : "" }, query.marked(cluster.keywords || (kind.hasWords === false ? "" : "(no key words)"))))),
      soft(details.filter(Boolean).join(" · ")),
      html("div", { class: "share" }, html("div", { style: { width: `${(100 * size) / largest}%` } })),
      list, more);
  }

  const nHits = found.reduce((sum, { hits }) => sum + hits.length, 0);
  const status = query.isEmpty
    ? `${counted(clusters.filter(({ number }) => number !== -1).length, "cluster")}, largest first`
    : `${counted(nHits, `matching ${kind.noun}`)}; showing ${counted(found.length, "cluster")} ` +
      `of ${fixed(clusters.length, 0)}`;
  const cards = html("div", { class: kind.layout });
  return [
    html("h2", { class: "status", role: "status" }, status),
    cards,
    paged(cards, found, FIRST_CLUSTERS, drawCluster),
  ];
}

/** The members of each of k clusters, in the order given. */
function membersOf(labels, k, order = range(labels.length)) {
  const members = range(k).map(() => []);
  for (const i of order) members[labels[i]].push(i);
  return members;
}
