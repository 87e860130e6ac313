// A whole tree in one picture, which zooms to any run of leaves.

/** Nodes are numbered as in a linkage matrix. Nothing recurses, since trees can be chains. */
class Tree {
  constructor(data) {
    Object.assign(this, data);
    const n = (this.n = this.children.length + 1);
    this.root = 2 * n - 2;
    this.size = range(n).fill(1);
    for (const [a, b] of this.children) this.size.push(this.size[a] + this.size[b]);
    // The larger child comes first and keeps its parent's colour, so moving k recolours little.
    this.children = this.children.map(([a, b]) => (this.size[a] < this.size[b] ? [b, a] : [a, b]));
    this.start = range(2 * n - 1).fill(0);
    this.shade = range(2 * n - 1).fill(0);
    for (let node = this.root; node >= n; node--) {
      const [large, small] = this.children[node - n], next = this.root - node + 1;
      this.start[large] = this.start[node];
      this.start[small] = this.start[node] + this.size[large];
      this.shade[large] = this.shade[node];
      this.shade[small] = next + ((next - this.shade[node]) % N_COLOURS === 0);
    }
    this.middle = this.start.slice(0, n);
    for (const [a, b] of this.children) this.middle.push((this.middle[a] + this.middle[b]) / 2);
    this.leaves = range(n).sort((a, b) => this.start[a] - this.start[b]);
  }

  height(node) {
    return node < this.n ? -Infinity : this.heights[node - this.n];
  }

  /** Each node's cluster at k, as its top node; -1 above the cut. */
  tops(k) {
    const kept = 2 * this.n - k;
    const top = range(2 * this.n - 1).map((node) => (node < kept ? node : -1));
    for (let node = kept - 1; node >= this.n; node--) {
      for (const child of this.children[node - this.n]) top[child] = top[node];
    }
    return top;
  }
}

function dendrogram(names) {
  const n = names.length, ROW = 16, NAMED = 48, ZOOM = 4;
  const area = html("div", { class: "dendrogram" }), note = html("p", { class: "soft" });
  let view, first = 0, count = n;

  function zoom(centre, factor) {
    count = clamp(Math.round(count / factor), Math.min(n, NAMED), n);
    first = clamp(Math.round(centre - count / 2), 0, n - count);
    draw();
  }
  const button = (text, act) => html("button", { onclick: act }, text);
  const buttons = {
    up: button("Up", () => zoom(first, 1)),
    down: button("Down", () => zoom(first + count, 1)),
    closer: button("Zoom in", () => zoom(first + count / 2, ZOOM)),
    wider: button("Zoom out", () => zoom(first + count / 2, 1 / ZOOM)),
  };
  const pixels = () => Math.min(n, NAMED) * ROW;
  area.addEventListener("click", (event) => {
    const share = (event.clientY - area.getBoundingClientRect().top) / pixels();
    if (count > NAMED) zoom(first + share * count, ZOOM);
  });

  function heightScale(tree, left, right) {
    const most = tree.height(tree.root), low = tree.heights.find((height) => height > 0);
    const log = tree.heights[n >> 2] > 0 && most > 30 * tree.heights[n >> 2];
    const least = log ? Math.max(low, tree.heights[n >> 2] / 4) / 1.5 : Math.max(0, 1.1 * tree.heights[0] - 0.1 * most);
    return Object.assign(scale(least < most ? least : 0, most || 1, left, right, log), { log });
  }

  /** What gets a label: every leaf if there is room, or else branches of a readable height. */
  function labelled(tree, top) {
    if (count <= NAMED) return tree.leaves.slice(first, first + count);
    const found = [], stack = [tree.root], least = count / NAMED;
    while (stack.length) {
      const node = stack.pop(), start = tree.start[node], size = tree.size[node];
      if (Math.min(start + size, first + count) - Math.max(start, first) < least) continue;
      const whole = top[node] >= 0 && size < count / 4;
      const parts = tree.children[node - n];
      const divides = parts.every((part) => tree.size[part] >= least) && size > 4 * least;
      if (whole && !divides) found.push(node);
      else stack.push(...parts);
    }
    return found;
  }

  function draw() {
    const { tree, k, top, colours, query } = view, width = area.clientWidth, bottom = pixels();
    if (!width) return;
    const left = Math.round(0.45 * width), right = width - 20, x = heightScale(tree, left, right);
    const y = (position) => ((position + 0.5 - first) * bottom) / count;
    const paths = new Map();
    const add = (paint, d) => paths.set(paint, (paths.get(paint) ?? "") + d);
    tree.children.forEach((pair, step) => {
      const node = n + step, start = tree.start[node];
      if (start >= first + count || start + tree.size[node] <= first) return;
      const at = x(tree.height(node)).toFixed(1);
      const [a, b] = pair.map((child) => [x(tree.height(child)).toFixed(1), y(tree.middle[child]).toFixed(1)]);
      const paint = top[node] < 0 || view.refined ? "var(--branch)" : colour(tree.shade[top[node]]);
      add(paint, `M${a[0]} ${a[1]}H${at}V${b[1]}H${b[0]}`);
    });
    const branches = [...paths].map(([paint, d]) => stroke(d, paint, count > 300 ? 0.7 : 1.4));
    paths.clear();
    let hits = "";
    for (let position = first; position < first + count; position++) {
      const leaf = tree.leaves[position], run = `${y(position - 0.5)}v${Math.max(0.6, bottom / count)}`;
      add(colours[leaf], `M${left - 6} ${run}`);
      if (!query.isEmpty && query.matches(names[leaf])) hits += `M${left - 16} ${y(position)}h5`;
    }
    const cutAt = k > 1 && k < n && (x(tree.heights[n - k - 1]) + x(tree.heights[n - k])) / 2;
    const title = { x: (left + right) / 2, text: `merge distance${x.log ? ", log scale" : ""}` };
    const labels = [];
    function addLabel(from, to, title, content) {
      const style = { top: `${y((from + to - 1) / 2)}px`, width: `${left - 20}px` };
      labels.push(html("div", { class: "leaf", style, title }, content));
    }
    let done = first;
    function explainGap(to) {
      if (to - done < (4 * count) / Math.min(n, NAMED)) return;
      addLabel(done, to, "", html("i", {}, `${counted(to - done, "domain")} in small branches`));
    }
    for (const node of labelled(tree, top).sort((a, b) => tree.start[a] - tree.start[b])) {
      const from = Math.max(tree.start[node], first), words = tree.keywords[node];
      const text = node < n ? names[node] : `${words.split(", ", 3).join(", ")} (${tree.size[node]})`;
      explainGap(from);
      done = Math.min(tree.start[node] + tree.size[node], first + count);
      addLabel(from, done, `${text}\n${words}`, query.marked(text));
    }
    explainGap(first + count);
    area.replaceChildren(
      picture("Dendrogram", width, bottom + 40,
        bottomAxis(x, x.ticks(4), 0, bottom, title),
        svg("svg", { width, height: bottom }, branches,
          [...paths].map(([paint, d]) => stroke(d, paint, 7)),
          hits && stroke(hits, "var(--ink)", 2),
          cutAt && line(cutAt, 0, cutAt, bottom, "cut"))),
      ...labels);
    area.classList.toggle("zoomable", count > NAMED);
    buttons.up.disabled = first === 0;
    buttons.down.disabled = first + count === n;
    buttons.closer.disabled = count <= NAMED;
    buttons.wider.disabled = count === n;
    note.textContent = [
      count < n && `Domains ${fixed(first + 1, 0)} to ${fixed(first + count, 0)} of ${fixed(n, 0)}.`,
      count > NAMED && "Branches are labelled by key words. Click to zoom in, down to the names.",
      view.refined && "The strip's colours are those of the refined grouping.",
    ].filter(Boolean).join(" ");
  }

  onWidth(area, draw);
  const heading = html("div", { class: "heading" }, html("h2", {}, "Tree"), n > NAMED && Object.values(buttons));
  return Object.assign(html("section", { class: "card" }, heading, note, area), {
    show(next) {
      view = next;
      draw();
    },
  });
}
