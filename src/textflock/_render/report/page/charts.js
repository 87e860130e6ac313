// Curves over the number of clusters, and the spread of scores over runs.

/** Maps values to pixels and back, and proposes round ticks. */
function scale(least, most, from, to, log = false) {
  if (least === most) [least, most] = [least - 0.5, most + 0.5];
  const warp = log ? Math.log : (x) => x;
  const span = warp(most) - warp(least);
  const place = (x) => from + ((warp(Math.max(x, least)) - warp(least)) / span) * (to - from);
  place.invert = (pixel) => {
    const x = warp(least) + ((pixel - from) / (to - from)) * span;
    return log ? Math.exp(x) : x;
  };
  place.ticks = (count) => {
    let ticks;
    if (log) {
      const lowest = Math.floor(Math.log10(least));
      const decades = Math.ceil(Math.log10(most)) - lowest + 1;
      const steps = 3 * Math.log10(most / least) <= count + 1 ? [1, 2, 5] : [1];
      ticks = range(decades).flatMap((i) => steps.map((step) => step * 10 ** (lowest + i)));
    } else {
      const power = 10 ** Math.floor(Math.log10(span / count));
      const step = power * [1, 2, 5, 10].find((factor) => factor * power >= span / count);
      ticks = range(count + 2).map((i) => (Math.floor(least / step) + i) * step);
    }
    return ticks.filter((tick) => tick >= least && tick <= most);
  };
  return place;
}

const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const label = (x, y, text, anchor = "middle") =>
  svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "middle" }, text);
const stroke = (d, paint, width) => svg("path", { d, style: { stroke: paint, "stroke-width": width } });
const dot = (cx, cy, r, paint) => svg("circle", { cx, cy, r, style: { fill: paint } });
const picture = (name, width, height, ...parts) =>
  svg("svg", { width, height, role: "img", "aria-label": name }, ...parts);

function bottomAxis(x, ticks, top, bottom, title) {
  const marks = ticks.map((tick) => [
    line(x(tick), top, x(tick), bottom, "gridline"),
    label(x(tick), bottom + 12, rounded(tick)),
  ]);
  return svg("g", {}, marks, label(title.x, bottom + 29, title.text));
}

/** A chart whose `mark(k)` moves its line. With `pick`, a click chooses a k. */
function curvesChart(block, pick) {
  const HEIGHT = 200, LEFT = 48, TOP = 8, BOTTOM = HEIGHT - 38;
  const series = block.series.map(({ name, points }) => ({
    name,
    points: points.filter(([, value]) => value !== null),
  }));
  const points = series.flatMap((one) => one.points);
  const extent = (axis) => [Math.min, Math.max].map((end) =>
    points.reduce((found, point) => end(found, point[axis]), points[0][axis]));
  const area = html("div", { class: pick ? "pickable" : "" });
  const legend = html("div", { class: "legend" });
  const marker = line(0, TOP, 0, BOTTOM, "cut");
  const [fewest, most] = extent(0), levels = "level" in block ? [block.level] : [];
  const low = Math.min(...extent(1), ...levels), high = Math.max(...extent(1), ...levels);
  let x, k = block.k;

  function draw() {
    const right = area.clientWidth - 16, margin = 0.05 * (high - low);
    x = scale(fewest, most, LEFT, right, most > 50 * fewest);
    const y = scale(low - margin, high + margin, BOTTOM, TOP);
    const ticks = x.ticks(Math.ceil(right / 70)).filter(Number.isInteger);
    area.replaceChildren(picture(block.title, area.clientWidth, HEIGHT,
      bottomAxis(x, ticks, TOP, BOTTOM, { x: (LEFT + right) / 2, text: "number of clusters" }),
      y.ticks(6).map((tick) => [
        line(LEFT, y(tick), right, y(tick), "gridline"),
        label(LEFT - 6, y(tick), rounded(tick), "end"),
      ]),
      series.map(({ points }, i) => [
        stroke(points.map(([a, b], j) => `${j ? "L" : "M"}${x(a)} ${y(b)}`).join(""), colour(i), 1.8),
        ...(points.length <= 60 ? points.map(([a, b]) => dot(x(a), y(b), 2.4, colour(i))) : []),
      ]),
      levels.map((level) => stroke(`M${LEFT} ${y(level)}H${right}`, "var(--soft)", 1)),
      marker,
    ));
    mark(k);
  }

  /** The legend gives each curve's value at the nearest k that was measured. */
  function describe(at) {
    legend.replaceChildren(...series.filter((one) => one.points.length).map((one) => {
      const [near, value] = one.points.reduce((a, b) =>
        (Math.abs(b[0] - at) < Math.abs(a[0] - at) ? b : a));
      return html("span", { style: { "--colour": colour(series.indexOf(one)) } },
        `${one.name}: `, html("b", {}, rounded(value)), ` at k = ${fixed(near, 0)}`);
    }));
  }

  function mark(chosen) {
    k = chosen;
    describe(k);
    marker.style.display = k < fewest || k > most ? "none" : "";
    if (x) fill(marker, { x1: x(k), x2: x(k) }, []);
  }

  const pointed = (event) =>
    clamp(Math.round(x.invert(event.clientX - area.getBoundingClientRect().left)), fewest, most);
  fill(area, {
    onpointermove: (event) => describe(pointed(event)),
    onpointerleave: () => describe(k),
    onclick: (event) => pick?.(pointed(event)),
  }, []);
  onWidth(area, draw);
  return Object.assign(card(block.title, soft(block.note), area, legend), { mark });
}

function spreadsChart(block) {
  const ROW = 30, LEFT = 124;

  function spread({ name, values }, i, x) {
    const y = (i + 0.5) * ROW, title = label(LEFT - 10, y, name, "end");
    if (!values.length) return [title, label(LEFT + 6, y, "failed", "start")];
    const sorted = [...values].sort((a, b) => a - b);
    const [least, lower, median, upper, most] = [0, 0.25, 0.5, 0.75, 1].map((share) => {
      const at = share * (sorted.length - 1), below = sorted[Math.floor(at)];
      return x(below + (at % 1) * (sorted[Math.ceil(at)] - below));
    });
    const box = { x: lower, y: y - 9, width: upper - lower, height: 18, opacity: 0.25 };
    return [
      title,
      svg("rect", { ...box, style: { fill: colour(i) } }),
      stroke(`M${least} ${y}H${most}`, colour(i), 1),
      stroke(`M${median} ${y - 11}v22`, colour(i), 2.5),
      ...values.map((value, j) => dot(x(value), y + 14 * (((0.5 + j * 0.618) % 1) - 0.5), 2, colour(i))),
    ];
  }

  const panels = block.panels.map(({ title, rows }) => {
    const area = html("div"), bottom = rows.length * ROW;
    onWidth(area, () => {
      const x = scale(0, 1, LEFT, area.clientWidth - 12);
      area.replaceChildren(picture(title, area.clientWidth, bottom + 40,
        bottomAxis(x, x.ticks(5), 0, bottom, { x: x(0.5), text: "F-measure" }),
        rows.map((row, i) => spread(row, i, x))));
    });
    return html("div", {}, html("h3", {}, title), area);
  });
  const note = soft("A dot is a run. A box spans the middle half of the runs, with a bar at the median.");
  return card(block.title, note, html("div", { class: "grid" }, panels));
}
