// The map of the texts, which zooms and pans.

function topicMap(level, { texts: shown, points }, corpus) {
  const MARGIN = 14, LETTER = 7.8, LINE = 16, MOST_ZOOM = 64, { noun } = corpus;
  const area = html("div", { class: "map" }), names = svg("g");
  const pointed = html("p", { class: "pointed soft" }, `Point at a dot to read its ${noun}.`);
  // The view's top left corner is at (left, top) of the whole map, whose sides are 1.
  let zoom = 1, left = 0, top = 0, width, height, grip;

  const dots = points.map((_, i) => {
    const id = level.labels[shown[i]];
    const read = () => pointed.replaceChildren(html("span", {},
      html("b", {}, html("bdi", {}, level.clusters[id].name)), ": ", example(corpus, shown[i], 240)));
    return fill(dot(0, 0, 0, colour(id)), { onpointerenter: read }, []);
  });

  function place() {
    [left, top] = [left, top].map((edge) => clamp(edge, 0, 1 - 1 / zoom));
    const x = (a) => zoom * (MARGIN + a * (width - 2 * MARGIN) - left * width);
    const y = (b) => zoom * (MARGIN + (1 - b) * (height - 2 * MARGIN) - top * height);
    const r = clamp((90 * Math.sqrt(zoom)) / Math.sqrt(points.length), 2, 6), taken = [];
    points.forEach(([a, b], i) => fill(dots[i], { cx: x(a), cy: y(b), r }, []));
    // The largest topics are named first, and a name that would cover another is left out.
    names.replaceChildren(...level.places
      .filter(([, [a, b]]) => x(a) >= 0 && x(a) <= width && y(b) >= 0 && y(b) <= height)
      .sort(([a], [b]) => level.clusters[b].size - level.clusters[a].size)
      .flatMap(([id, [a, b]]) => {
        const name = openingOf(level.clusters[id].name, 30), half = (LETTER * name.length) / 2;
        const box = { x: clamp(x(a), half, width - half), y: Math.max(y(b) - LINE, MARGIN / 2), half };
        if (taken.some((o) => Math.abs(o.x - box.x) < o.half + half && Math.abs(o.y - box.y) < LINE)) return [];
        taken.push(box);
        return [label(box.x, box.y, name)];
      }));
    area.classList.toggle("zoomed", zoom > 1);
    zoomIn.disabled = zoom === MOST_ZOOM;
    zoomOut.disabled = whole.disabled = zoom === 1;
  }

  /** The spot under the pointer stays where it is, or else the middle does. */
  function zoomBy(factor, event) {
    const box = area.getBoundingClientRect(), next = clamp(zoom * factor, 1, MOST_ZOOM);
    const [a, b] = event ? [(event.clientX - box.left) / width, (event.clientY - box.top) / height] : [0.5, 0.5];
    if (next === zoom) return; // and so the wheel scrolls the page
    event?.preventDefault();
    [left, top, zoom] = [left + a / zoom - a / next, top + b / zoom - b / next, next];
    place();
  }

  function drag(event) {
    if (!grip || !event.buttons || zoom === 1) return;
    left -= (event.clientX - grip.clientX) / (zoom * width);
    top -= (event.clientY - grip.clientY) / (zoom * height);
    grip = event;
    place();
  }

  const [zoomIn, zoomOut, whole] = [["Zoom in", 2], ["Zoom out", 0.5], ["Whole map", 0]]
    .map(([name, factor]) => html("button", { onclick: () => zoomBy(factor) }, name));
  fill(area, {
    onwheel: (event) => zoomBy(2 ** clamp(-event.deltaY / 200, -1, 1), event),
    ondblclick: (event) => zoomBy(2, event),
    onpointerdown: (event) => { grip = event; },
    onpointerleave: () => { grip = null; },
    onpointermove: drag,
  }, []);
  onWidth(area, () => {
    [width, height] = [area.clientWidth, clamp(0.55 * area.clientWidth, 300, 620)];
    area.replaceChildren(picture(`Map of the ${noun}s`, width, height, dots, names));
    place();
  });
  return html("section", { class: "card" },
    html("div", { class: "heading" }, html("h2", {}, `Map of the ${noun}s`), zoomIn, zoomOut, whole),
    soft(`${counted(points.length, noun)}, with similar ones near each other. Long distances mean little. ` +
      "Scroll or double-click to zoom, and drag to move."),
    area, pointed);
}
