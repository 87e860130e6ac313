"""The report on topics: a table, the levels, a map, their course in time, and the texts."""

from collections.abc import Mapping

import numpy as np

from textflock._core.checks.dates.periods import Periods
from textflock._readers.texts import TextTable
from textflock._render.report.blocks import Block, Page, clipped, curves, table
from textflock._render.report.texts import Clustering, list_corpus, noun_of
from textflock._texts.agreement import AGREEMENTS
from textflock._texts.assignment import Assignment
from textflock._texts.model.layout import draw_rows, label_places
from textflock._texts.result import TextClusters
from textflock._texts.summaries import find_best_fitting

SHOWN_OUTLIERS = 10


def topics_page(
    source: TextTable,
    found: TextClusters,
    periods: Periods | None,
    scores: Mapping[str, float] | None,
    brief: bool,
) -> Page:
    facts = {
        f"{noun_of(found)}s": f"{len(source.texts):,}",
        "topics": f"{found.n_clusters:,}",
    }
    if np.isfinite(found.score):
        facts["silhouette"] = f"{found.score:.3f}"
    findings = [
        f"Method: {found.method}. Representation: {found.representation}. "
        f"Language: {found.language}."
    ]
    if not found.has_words:
        findings = ["The rows were compared by angle."]
    if scores:
        facts |= {name: f"{scores[key]:.3f}" for key, (name, _) in AGREEMENTS.items()}
        findings.append("F-measure, accuracy and NMI compare the clusters with the input's labels.")
    levels = map(found.at, found.levels)
    clusterings = [Clustering("", at.labels, at.keywords, at.typical, at.names) for at in levels]
    block = _overview(source, clusterings, found.levels.index(found.n_clusters), periods, brief)
    block["corpus"]["noun"], blocks = noun_of(found), [block]
    if not found.has_words:
        worst = [
            [row + 1, clipped(source.texts[row], 200), found.labels[row], found.confidences[row]]
            for row in found.outliers()[:SHOWN_OUTLIERS].tolist()
        ]
        headings = {"Row": 0, "Item": None, "Cluster": 0, "Confidence": 2}
        blocks.append(table("The rows that fit worst", headings, worst))
    if brief:
        return Page("Topics", facts, findings, blocks)
    drawn = draw_rows(found.labels[block["corpus"]["rows"] - 1])
    rows = block["corpus"]["rows"][drawn] - 1
    points = found.locate(rows).round(3)
    block["map"] = {"texts": drawn, "points": points}
    for level, clustering in zip(block["corpus"]["groupings"], clusterings, strict=True):
        level["places"] = list(label_places(points, clustering.labels[rows]).items())
    if found.curve:
        note = f"No number of topics was given; {found.n_clusters} was chosen from this curve."
        blocks.append(curves("Merit of each k", {"merit": found.curve}, note, found.n_clusters))
    return Page("Topics", facts, findings, blocks)


def assignment_page(
    source: TextTable, batch: Assignment, periods: Periods | None, brief: bool
) -> Page:
    """New texts in a model's topics. Each topic's examples are among those that fit it best."""
    model, labels = batch.topics, batch.labels
    k, n_rejected = model.n_clusters, int((labels < 0).sum())
    facts = {f"{noun_of(model)}s": f"{len(labels):,}", "topics": f"{k:,}"}
    if n_rejected:
        facts["fit no topic"] = f"{n_rejected:,}"
    groups, language = np.where(labels < 0, k, labels), model.language
    typical = find_best_fitting(
        source.texts, batch.confidences, groups, k + bool(n_rejected), language
    )
    clustering = Clustering("", labels, model.keywords, typical, model.names)
    block = _overview(source, [clustering], 0, periods, brief)
    block["corpus"]["noun"] = noun_of(model)
    new = model.names[batch.n_known :]
    findings = [f"New topics: {'; '.join(new)}."] if new else []
    return Page(f"Topics of new {noun_of(model)}s", facts, [], [block], quoting=findings)


def _overview(
    source: TextTable, levels: list[Clustering], opening: int, periods: Periods | None, brief: bool
) -> Block:
    corpus = list_corpus("", source, levels, 1, brief)
    block = {"type": "topics", "corpus": corpus, "opening": opening, "brief": brief}
    if periods is not None:
        undated = int((periods.of_text < 0).sum())
        starts = periods.starts.astype(str).tolist()
        block["periods"] = {"unit": periods.unit, "starts": starts, "undated": undated}
        for level, clustering in zip(corpus["groupings"], levels, strict=True):
            level["counts"] = periods.counts(clustering.with_rest().labels, len(level["clusters"]))
    return block
