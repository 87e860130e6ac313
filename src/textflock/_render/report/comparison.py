"""The report on a comparison of methods."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from textflock._core.tables import list_records
from textflock._core.tokens.counting import find_terms
from textflock._kernels.arrays import Floats
from textflock._readers.texts import TextTable
from textflock._render.report.blocks import Page, table
from textflock._render.report.texts import Clustering, list_corpus
from textflock._texts.agreement import AGREEMENTS
from textflock._texts.comparison import Comparison
from textflock._texts.methods.registry import METHODS
from textflock._texts.summaries import keywords


def comparison_page(comparison: Comparison, sources: Mapping[str, TextTable], brief: bool) -> Page:
    summary = list_records(comparison.tables()["summary"])
    rows = [{**row, "method": METHODS[row["method"]].title} for row in summary]
    names = list(dict.fromkeys(row["corpus"] for row in rows))
    columns: dict[str, int | None] = dict.fromkeys(["Corpus", "Method", "Representation"])
    columns |= {"Runs": 0, "F min": 3, "F mean": 3, "F max": 3}
    columns |= {title[0].upper() + title[1:]: 3 for title, _ in list(AGREEMENTS.values())[1:]}
    panels = [
        {
            "title": "{}: {:,} texts, {:,} classes".format(name, *comparison.shapes[name]),
            "rows": [{"name": x, "values": f} for x, f in f_by_title(comparison, name).items()],
        }
        for name in names
    ]
    note = "Accuracy, NMI and seconds are means. Seconds leave out the representation."
    blocks = [
        {"type": "spreads", "title": "F-measure of every run", "panels": panels},
        table("Scores", columns | {"Seconds": 3}, [list(row.values()) for row in rows], note),
    ]
    if not brief:
        corpora = [
            list_corpus(x, sources[x], _median_runs(comparison, x, sources[x]), len(names))
            for x in names
        ]
        blocks.append({"type": "texts", "corpora": corpora})
    facts = {
        "corpora": f"{len(comparison.shapes):,}",
        "methods": f"{len(comparison.representations)}",
        "runs in all": f"{len(comparison.runs):,}",
    }
    findings = [_winner([row for row in rows if row["corpus"] == name]) for name in names]
    return Page("Methods compared", facts, findings, blocks, titles=names)


def f_by_title(comparison: Comparison, corpus: str) -> dict[str, Floats]:
    return {METHODS[method].title: f for method, f in comparison.scores(corpus).items()}


def _winner(rows: list[dict[str, Any]]) -> str:
    ranked = sorted(rows, key=lambda row: -row["f_mean"])[:2]
    scores = ", then ".join("{method} {f_mean:.3f} ({representation})".format(**r) for r in ranked)
    return f"Highest mean F-measure on {rows[0]['corpus']}: {scores}."


def _median_runs(comparison: Comparison, corpus: str, source: TextTable) -> list[Clustering]:
    """Each method's run of median F-measure, the best first."""
    terms, by_f = find_terms(source.texts, comparison.language, None), itemgetter("f")
    own = (run for run in comparison.runs if run["corpus"] == corpus)
    ranked = (sorted(runs, key=by_f) for _, runs in groupby(own, itemgetter("method")))
    clusterings = []
    for run in sorted((runs[(len(runs) - 1) // 2] for runs in ranked), key=by_f, reverse=True):
        labels, k = run["labels"].astype(np.int64), int(run["labels"].max()) + 1
        title = f"{METHODS[run['method']].title}: median run, seed {run['seed']}, F {run['f']:.3f}"
        clusterings.append(Clustering(title, labels, keywords(terms, labels, k), [[]] * k))
    return clusterings
