// Topics on the chosen level: a table, a map, their course in time, and then all their texts.

function topicsOverview({ corpus, opening, map, periods, brief }) {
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
      topicTable(topics, corpus, brief ? Infinity : 2),
      periods && periodsChart(topics, level.counts, periods),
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

function topicTable(topics, { texts, noun }, nExamples) {
  const FIRST_TOPICS = 25;
  const total = topics.reduce((sum, { number, size }) => sum + (number < 0 ? 0 : size), 0), body = html("tbody");
  const more = paged(body, topics, FIRST_TOPICS, ({ id, number, name, parent, size, typical }) =>
    html("tr", { style: { "--colour": colour(id) } },
      html("td", { class: "number figure" }, String(number)),
      html("td", {}, html("b", {}, html("bdi", {}, name)),
        parent && parent !== name && html("p", { class: "soft" }, "part of “", html("bdi", {}, parent), "”")),
      html("td", { class: "figure" }, fixed(size, 0)),
      html("td", {}, number < 0 ? "–" : `${fixed((100 * size) / total, 1)}%`,
        html("div", { class: "share" }, html("div", { style: { width: `${(100 * size) / topics[0].size}%` } }))),
      html("td", {}, html("ul", {}, typical.slice(0, nExamples).map((i) =>
        html("li", {}, html("bdi", {}, openingOf(texts[i], 160))))))));
  const heads = ["Id", "Topic", noun === "text" ? "Texts" : "Rows", "Share", "Examples"].map((name, i) =>
    html("th", { class: i === 0 || i === 2 ? "figure" : "" }, name));
  return card(`${counted(topics.filter(({ number }) => number >= 0).length, "topic")}, largest first`,
    html("div", { class: "scroll" },
      html("table", { class: "topics" }, html("thead", {}, html("tr", {}, heads)), body)),
    more);
}

function periodsChart(topics, counts, { unit, starts, undated }) {
  const FIRST_TOPICS = 12, HEIGHT = 48;
  const panels = html("div", { class: "periods" });
  const named = (i) => starts[i].slice(0, { year: 4, month: 7 }[unit] ?? 10);
  const more = paged(panels, topics, FIRST_TOPICS, ({ id, name }) => {
    const most = Math.max(...counts[id]);
    const bars = counts[id].map((count, i) => {
      const height = (HEIGHT * count) / Math.max(most, 1);
      return svg("rect", { x: i + 0.08, y: HEIGHT - height, width: 0.84, height, style: { fill: colour(id) } },
        svg("title", {}, `${named(i)}: ${counted(count, "text")}`));
    });
    const shape = { viewBox: `0 0 ${starts.length} ${HEIGHT}`, preserveAspectRatio: "none" };
    return html("div", {},
      html("h3", {}, html("bdi", {}, name)),
      fill(picture(`Texts by ${unit}: ${name}`, "100%", HEIGHT, bars), shape, []),
      html("p", { class: "soft" }, [named(0), `at most ${fixed(most, 0)}`, named(starts.length - 1)]
        .map((text) => html("span", {}, text))));
  });
  const left = undated ? ` Without a date, and so left out: ${counted(undated, "text")}.` : "";
  return card("Topics over time", soft(`Texts in each ${unit}. Each topic has its own scale.${left}`), panels, more);
}

function topicMap(level, { texts: shown, points }, { texts, noun }) {
  const MARGIN = 14, LETTER = 7.8, LINE = 16;
  const area = html("div", { class: "map" });
  const pointed = html("p", { class: "pointed soft" }, `Point at a dot to read its ${noun}.`);

  function draw() {
    const width = area.clientWidth, height = clamp(0.55 * width, 300, 620);
    const x = scale(0, 1, MARGIN, width - MARGIN), y = scale(0, 1, height - MARGIN, MARGIN);
    const radius = clamp(90 / Math.sqrt(points.length), 2, 6), taken = [];
    const dots = points.map(([a, b], i) => {
      const id = level.labels[shown[i]];
      const read = () => pointed.replaceChildren(html("b", {}, html("bdi", {}, level.clusters[id].name)),
        ": ", html("bdi", {}, openingOf(texts[shown[i]], 240)));
      return fill(dot(x(a), y(b), radius, colour(id)), { onpointerenter: read }, []);
    });
    // The largest topics are named first, and a name that would cover another is left out.
    const names = [...level.places]
      .sort(([a], [b]) => level.clusters[b].size - level.clusters[a].size)
      .flatMap(([id, [a, b]]) => {
        const name = openingOf(level.clusters[id].name, 30), half = (LETTER * name.length) / 2;
        const box = { x: clamp(x(a), half, width - half), y: Math.max(y(b) - LINE, MARGIN / 2), half };
        if (taken.some((o) => Math.abs(o.x - box.x) < o.half + half && Math.abs(o.y - box.y) < LINE)) return [];
        taken.push(box);
        return [label(box.x, box.y, name)];
      });
    area.replaceChildren(picture(`Map of the ${noun}s`, width, height, dots, names));
  }

  onWidth(area, draw);
  const note = `${counted(points.length, noun)}, with similar ones near each other. ` +
    "The map is approximate, and long distances on it mean little.";
  return card(`Map of the ${noun}s`, soft(note), area, pointed);
}
