"""The reports on short texts: one clustering, and a comparison of methods."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._kernels.arrays import Labels, members_of
from textflock._readers.texts import TextTable
from textflock._report.blocks import Block, Page, curves, readable, table
from textflock._texts.clustering import TextClusters
from textflock._texts.comparison import AGREEMENTS, Comparison
from textflock._texts.methods import METHODS
from textflock._texts.summaries import keywords
from textflock._texts.terms import find_terms

# Beyond these, a page holds a sample, so that it opens and searches at once.
MOST_TEXTS, MOST_CHARACTERS, LONGEST_TEXT = 200_000, 20_000_000, 2_000
_SHOWN_CLASSES = 3


@dataclass(frozen=True)
class _Clustering:
    title: str
    labels: Labels
    keywords: list[list[str]]
    typical: list[list[int]]


def texts_page(source: TextTable, found: TextClusters, scores: Mapping[str, float] | None) -> Page:
    facts = {"texts": f"{len(source.texts):,}", "clusters": f"{found.n_clusters:,}"}
    if np.isfinite(found.score):
        facts["silhouette"] = f"{found.score:.3f}"
    vectorizer = found.vectorizer
    findings = [
        f"Method: {found.method}. Representation: {vectorizer.representation}. "
        f"Language: {vectorizer.language_}."
    ]
    if scores:
        facts |= {name: f"{scores[key]:.3f}" for key, (name, _) in AGREEMENTS.items()}
        findings.append("F-measure, accuracy and NMI compare the clusters with the input's labels.")
    blocks = []
    if found.curve:
        note = f"No number of clusters was given; {found.n_clusters} was chosen from this curve."
        blocks.append(curves("Merit of each k", {"merit": found.curve}, note, found.n_clusters))
    clustering = _Clustering(found.method, found.labels, found.keywords, found.typical)
    blocks.append({"type": "texts", "corpora": [_corpus("", source, [clustering], 1)]})
    return Page("Clusters of texts", facts, findings, blocks)


def comparison_page(
    comparison: Comparison, sources: Mapping[str, TextTable], language: str | None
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
    corpora = [
        _corpus(name, sources[name], _median_runs(comparison, name, sources, language), len(names))
        for name in names
    ]
    note = "Accuracy, NMI and seconds are means. Seconds leave out the representation."
    blocks = [
        {"type": "spreads", "title": "F-measure of every run", "panels": panels},
        table("Scores", columns | {"Seconds": 3}, [list(row.values()) for row in rows], note),
        {"type": "texts", "corpora": corpora},
    ]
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
) -> list[_Clustering]:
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
        clusterings.append(_Clustering(title, labels, keywords(terms, labels, k), [[]] * k))
    return clusterings


def _corpus(name: str, source: TextTable, clusterings: list[_Clustering], n_corpora: int) -> Block:
    """Sizes, key words and shares of classes count every text, even where `rows` is a sample."""
    rows = _sample(source.texts, clusterings, n_corpora)
    texts = [source.texts[row] for row in rows.tolist()]
    notes = []
    if len(rows) < len(source.texts):
        notes.append(
            f"This page holds and searches a sample of {len(rows):,} of the "
            f"{len(source.texts):,} texts. Sizes and key words count all of them."
        )
    if n_long := sum(len(text) > LONGEST_TEXT for text in texts):
        notes.append(f"Texts over {LONGEST_TEXT:,} characters ({n_long:,}) are cut short here.")
    numbers = {label: i for i, label in enumerate(dict.fromkeys(source.labels or ()))}
    return {
        "title": name,
        "note": " ".join(notes),
        "rows": rows + 1,
        "texts": [readable(text, LONGEST_TEXT) for text in texts],
        "classNames": [readable(label, LONGEST_TEXT) for label in numbers],
        "classes": source.labels and [numbers[source.labels[row]] for row in rows.tolist()],
        "groupings": [_described(clustering, source.labels, rows) for clustering in clusterings],
    }


def _sample(texts: list[str], clusterings: list[_Clustering], n_corpora: int) -> Labels:
    """All rows if they fit, and otherwise a fixed draw, with some of each cluster."""
    characters = max(1, sum(min(len(text), LONGEST_TEXT) for text in texts))
    room = min(MOST_TEXTS, len(texts) * MOST_CHARACTERS // characters) // n_corpora
    drawn = [np.random.default_rng(0).permutation(len(texts))[:room]]
    for clustering in clusterings:
        drawn += [np.array(rows, np.int64) for rows in clustering.typical]
        drawn += [rows[:5] for rows in members_of(clustering.labels)]
    return np.unique(np.concatenate(drawn))


def _described(clustering: _Clustering, classes: Sequence[str] | None, rows: Labels) -> Block:
    clusters = zip(
        members_of(clustering.labels), clustering.keywords, clustering.typical, strict=True
    )
    return {
        "title": clustering.title,
        "labels": clustering.labels[rows],
        "clusters": [
            {
                "size": len(members),
                "keywords": readable(", ".join(words)),
                "typical": np.searchsorted(rows, typical),
                "classes": _shares([classes[row] for row in members.tolist()]) if classes else "",
            }
            for members, words, typical in clusters
        ],
    }


def _shares(classes: list[str]) -> str:
    common = Counter(classes).most_common(_SHOWN_CLASSES)
    shares = (f"{readable(name, 40)} {count / len(classes):.0%}" for name, count in common)
    return "labels: " + ", ".join(shares)
