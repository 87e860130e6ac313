// The page: headline figures, the blocks, and how to repeat the run.

const BLOCKS = {
  curves: (block) => curvesChart(block),
  spreads: spreadsChart,
  table: sortableTable,
  texts: textsExplorer,
  topics: topicsOverview,
  tree: treeExplorer,
};

const pairs = (entries) => html("dl", { class: "pairs" },
  entries.map(([name, value]) => [html("dt", {}, name), html("dd", {}, html("bdi", {}, value))]));

function runCard(run) {
  const made = [
    ...Object.entries(run.versions),
    ["input checksum", run.input_sha256],
    ...(run.masked ? [] : [["files", run.files.join(", ")]]),
  ];
  const section = card("Repeat this run", html("pre", {}, run.command),
    run.masked && soft("Folders and an engine's arguments are left out here. results.json has the command as it was typed."),
    html("div", { class: "grid" }, pairs(run.settings), pairs(made)));
  return fill(section, { id: "run" }, []);
}

const { title, facts, findings, blocks, version, run } = JSON.parse(document.getElementById("data").textContent);
const input = run && Object.fromEntries(run.settings).paths;
document.title = input ? `${title}: ${input}` : title;
fill(document.body, {}, [
  html("header", {},
    html("h1", {}, title),
    html("p", { class: "soft" }, input && [html("bdi", {}, input), " · "], `textflock ${version}`,
      run && [" · ", html("a", { href: "#run" }, "settings")]),
    html("dl", { class: "facts" }, Object.entries(facts).map(([name, value]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, value)))),
    findings.map((finding) => html("p", {}, finding))),
  run?.warnings.length > 0 && html("details", { class: "card warnings", ...(run.warnings.length < 4 && { open: "" }) },
    html("summary", {}, counted(run.warnings.length, "warning")),
    run.warnings.map((warning) => html("p", {}, warning))),
  html("main", {}, blocks.map((block) => BLOCKS[block.type](block)), run && runCard(run)),
]);
