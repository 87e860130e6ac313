"""The report on a comparison of methods."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textflock._core.tokens.counting import find_terms
from textflock._readers.texts import TextTable
from textflock._render.report.blocks import Page, table
from textflock._render.report.texts import Clustering, listed_corpus
from textflock._texts.comparison import AGREEMENTS, Comparison
from textflock._texts.methods.registry import METHODS
from textflock._texts.summaries import keywords


def comparison_page(
    comparison: Comparison, sources: Mapping[str, TextTable], language: str | None, brief: bool
) -> Page:
    rows = [{**row, "method": METHODS[row["method"]].title} for row in comparison.summary()]
    names = list(dict.fromkeys(row["corpus"] for row in rows))
    columns: dict[str, int | None] = dict.fromkeys(["Corpus", "Method", "Representation"])
    columns |= {"Runs": 0, "F min": 3, "F mean": 3, "F max": 3}
    columns |= {title[0].upper() + title[1:]: 3 for title, _ in list(AGREEMENTS.values())[1:]}
    panels = [
        {
            "title": "{}: {:,} texts, {:,} classes".format(name, *comparison.shapes[name]),
            "rows": [
                {"name": METHODS[method].title, "values": comparison.values(name, method, "f")}
                for method in comparison.representations
            ],
        }
        for name in names
    ]
    note = "Accuracy, NMI and seconds are means. Seconds leave out the representation."
    blocks = [
        {"type": "spreads", "title": "F-measure of every run", "panels": panels},
        table("Scores", columns | {"Seconds": 3}, [list(row.values()) for row in rows], note),
    ]
    if not brief:
        runs = (_median_runs(comparison, name, sources, language) for name in names)
        corpora = [
            listed_corpus(name, sources[name], own, len(names))
            for name, own in zip(names, runs, strict=True)
        ]
        blocks.append({"type": "texts", "corpora": corpora})
    facts = {
        "corpora": f"{len(comparison.shapes):,}",
        "methods": f"{len(comparison.representations)}",
        "runs in all": f"{len(comparison.runs):,}",
    }
    findings = [_winner([row for row in rows if row["corpus"] == name]) for name in names]
    return Page("Methods compared", facts, findings, blocks)


def _winner(rows: list[dict[str, Any]]) -> str:
    ranked = sorted(rows, key=lambda row: -row["f_mean"])[:2]
    scores = ", then ".join("{method} {f_mean:.3f} ({representation})".format(**r) for r in ranked)
    return f"Highest mean F-measure on {rows[0]['corpus']}: {scores}."


def _median_runs(
    comparison: Comparison, corpus: str, sources: Mapping[str, TextTable], language: str | None
) -> list[Clustering]:
    """Each method's run of median F-measure, the best first."""
    terms = find_terms(sources[corpus].texts, language, None)
    medians = [
        sorted(runs, key=lambda run: run.scores["f"])[(len(runs) - 1) // 2]
        for method in comparison.representations
        if (runs := comparison.runs_of(corpus, method))
    ]
    clusterings = []
    for run in sorted(medians, key=lambda run: -run.scores["f"]):
        labels, k = run.labels.astype(np.int64), int(run.labels.max()) + 1
        method, f = METHODS[run.task.method].title, run.scores["f"]
        title = f"{method}: median run, seed {run.task.seed}, F {f:.3f}"
        clusterings.append(Clustering(title, labels, keywords(terms, labels, k), [[]] * k))
    return clusterings
