// Topics on the chosen level: a table, their course in time, breakdowns, a map, and then all their texts.

function topicsOverview({ corpus, opening, map, periods, breakdowns, before, brief }) {
  const levels = corpus.groupings, views = html("div");
  const explorer = !brief && textsExplorer({ corpora: [{ ...corpus, groupings: [levels[opening]] }] });
  const buttons = levels.map((level, i) =>
    html("button", { onclick: () => show(i) }, fixed(level.clusters.filter(({ number }) => number !== -1).length, 0)));

  function show(chosen) {
    const level = levels[chosen], above = levels[chosen - 1], parents = [];
    if (above) level.labels.forEach((id, i) => { parents[id] = above.clusters[above.labels[i]].name; });
    const topics = level.clusters
      .map((cluster, id) => ({ id, number: id, parent: parents[id], ...cluster }))
      .sort((a, b) => b.size - a.size);
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
    views.replaceChildren();
    fill(views, {}, [
      topicTable(topics, corpus, brief ? Infinity : 2, before),
      periods && periodsChart(topics, level, periods),
      breakdowns.map(({ column, values, counts }) => breakdownTable(topics, column, values, counts[chosen], corpus.noun)),
      map && topicMap(level, map, corpus),
    ]);
    if (explorer) explorer.showGrouping(level);
  }

  show(opening);
  const chooser = levels.length > 1 && html("div", { class: "card levels", role: "group", "aria-label": "Levels" },
    html("b", {}, "Number of topics"), buttons,
    html("span", { class: "soft" }, "Each finer topic lies inside one broader topic."));
  return html("div", {}, chooser, views, explorer);
}

const openingOf = (text, most) =>
  (text.length > most ? `${text.slice(0, most).replace(/\p{Surrogate}/gu, "")}…` : text);

/** A text without its boilerplate, and its id. */
const example = ({ texts, own, ids }, i, most) => [
  html("bdi", {}, openingOf(own[i] ?? texts[i], most)),
  ids?.[i] && html("bdi", { class: "soft id" }, ids[i]),
];

/** `before` says what a batch is compared with. */
function topicTable(topics, corpus, nExamples, before) {
  const FIRST_TOPICS = 25, TRENDS = { up: "▲ up", down: "▼ down", new: "★ new" }, { noun } = corpus;
  const total = topics.reduce((sum, { number, size }) => sum + (number < 0 ? 0 : size), 0), body = html("tbody");
  const more = paged(body, topics, FIRST_TOPICS, ({ id, number, name, parent, size, typical, earlier, trend }) =>
    html("tr", { style: { "--colour": colour(id) } },
      html("td", { class: "number figure" }, String(number)),
      html("td", {}, html("b", {}, html("bdi", {}, name)),
        parent && parent !== name && html("p", { class: "soft" }, "part of “", html("bdi", {}, parent), "”")),
      html("td", { class: "figure" }, fixed(size, 0)),
      html("td", {}, number < 0 ? "–" : `${fixed((100 * size) / (total || 1), 1)}%`,
        html("div", { class: "share" }, html("div", { style: { width: `${(100 * size) / topics[0].size}%` } }))),
      html("td", {}, html("ul", {}, typical.slice(0, nExamples).map((i) =>
        html("li", {}, example(corpus, i, 160)))),
        before && size > 0 && !typical.length && soft("None fits well enough to be an example.")),
      before && html("td", { class: "figure" }, number < 0 ? "–" : `${fixed(100 * earlier, 1)}%`,
        trend && html("p", { class: `trend ${trend}` }, TRENDS[trend]))));
  const heads = ["Id", "Topic", noun === "text" ? "Texts" : "Rows", "Share", "Examples", ...(before ? ["Share before"] : [])].map((name, i) =>
    html("th", { class: [0, 2, 5].includes(i) ? "figure" : "" }, name));
  return card(`${counted(topics.filter(({ number }) => number >= 0).length, "topic")}, largest first`,
    before && soft(`“Share before” is that of ${before}. An arrow marks a change that is too large to be chance.`),
    html("div", { class: "scroll" },
      html("table", { class: "topics" }, html("thead", {}, html("tr", {}, heads)), body)),
    more);
}

function periodsChart(topics, { counts, earlierCounts }, { unit, starts, undated }) {
  const FIRST_TOPICS = 12, HEIGHT = 48;
  const panels = html("div", { class: "periods" });
  const named = (i) => starts[i].slice(0, { year: 4, month: 7 }[unit] ?? 10);
  const more = paged(panels, topics, FIRST_TOPICS, ({ id, name }) => {
    const earlier = earlierCounts?.[id] ?? counts[id].map(() => 0);
    const most = Math.max(...counts[id].map((count, i) => count + earlier[i]));
    const bar = (i, count, below, opacity) => {
      const [height, top] = [count, count + below].map((n) => (HEIGHT * n) / Math.max(most, 1));
      return svg("rect", { x: i + 0.08, y: HEIGHT - top, width: 0.84, height, opacity, style: { fill: colour(id) } },
        svg("title", {}, `${named(i)}: ${counted(count, "text")}`));
    };
    const bars = counts[id].map((count, i) => [earlier[i] > 0 && bar(i, earlier[i], 0, 0.35), bar(i, count, earlier[i], 1)]);
    const shape = { viewBox: `0 0 ${starts.length} ${HEIGHT}`, preserveAspectRatio: "none" };
    return html("div", {},
      html("h3", {}, html("bdi", {}, name)),
      fill(picture(`Texts by ${unit}: ${name}`, "100%", HEIGHT, bars), shape, []),
      html("p", { class: "soft" }, [named(0), `at most ${fixed(most, 0)}`, named(starts.length - 1)]
        .map((text) => html("span", {}, text))));
  });
  const pale = earlierCounts ? " The pale bars are the earlier texts that the model has learned from." : "";
  const left = undated ? ` Without a date, and so left out: ${counted(undated, "text")}.` : "";
  return card("Topics over time", soft(`Texts in each ${unit}. Each topic has its own scale.${pale}${left}`), panels, more);
}

/** Each topic's share under each value. A cell is shaded as far as it passes the topic's share of all. */
function breakdownTable(topics, column, values, counts, noun) {
  const FIRST_TOPICS = 25, sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const totals = values.map((_, j) => sum(counts.map((row) => row[j]))), total = sum(totals), body = html("tbody");
  const more = paged(body, topics.filter(({ number, size }) => number >= 0 && size), FIRST_TOPICS, ({ id, name, size }) =>
    html("tr", {}, html("td", {}, html("bdi", {}, name)), counts[id].map((count, j) => {
      const expected = (size * totals[j]) / total, excess = (count - expected) / Math.sqrt(expected + 1);
      const shade = `color-mix(in srgb, var(--c4) ${clamp(10 * (excess - 1.5), 0, 60)}%, transparent)`;
      return html("td", { class: "figure", style: { background: shade } },
        `${fixed((100 * count) / (totals[j] || 1), 1)}% `, html("span", { class: "soft" }, `(${fixed(count, 0)})`));
    })));
  const heads = values.map((value, j) =>
    html("th", { class: "figure" }, html("bdi", {}, value), soft(counted(totals[j], noun))));
  return card(["Topics by ", html("bdi", {}, column)],
    soft(`Each topic's share of the ${noun}s in a column. Shading marks where a topic is commoner than elsewhere.`),
    html("div", { class: "scroll" },
      html("table", { class: "breakdown" }, html("thead", {}, html("tr", {}, html("th", {}, "Topic"), heads)), body)),
    more);
}
