"""The report on topics: findings, a table, trends, breakdowns, a map and the texts."""

from collections.abc import Mapping

import numpy as np

from textflock._core.checks.dates.periods import Periods
from textflock._core.tables import list_records
from textflock._readers.texts import TextTable
from textflock._render import topic_findings as say
from textflock._render.report.blocks import Block, Page, clipped, curves, table
from textflock._render.report.details import Details
from textflock._render.report.texts import LONGEST_TEXT, Clustering, list_corpus, noun_of
from textflock._texts.agreement import AGREEMENTS
from textflock._texts.assignment import Assignment
from textflock._texts.model.layout import draw_rows, label_places
from textflock._texts.result import TextClusters

SHOWN_OUTLIERS = 10
_SHOWN_VALUES, _SHOWN_WEEKS, _MOST_DAYS = 8, 26, 14


def topics_page(
    source: TextTable,
    found: TextClusters,
    details: Details,
    scores: Mapping[str, float] | None,
    brief: bool,
) -> Page:
    noun, labels, names = noun_of(found), found.labels, found.names
    facts = {f"{noun}s": f"{len(source.texts):,}", "topics": f"{found.n_clusters:,}"}
    if (labels < 0).any():
        facts["in no topic"] = f"{(labels < 0).sum():,}"
    findings = [
        *say.largest_topics(labels, names, noun),
        *say.late_changes(labels, names, details.periods),
        *say.contrasts(labels, names, details),
        *say.reading_notes(found, quoting=not brief),
    ]
    levels = map(found.at, found.levels)
    clusterings = [Clustering("", at.labels, at.keywords, at.typical, at.names) for at in levels]
    block = _overview(source, clusterings, found.levels.index(found.n_clusters), details, brief)
    if details.periods:
        _add_periods(block, clusterings, details.periods)
    if not brief:
        drawn = draw_rows(labels[block["corpus"]["rows"] - 1])
        rows = block["corpus"]["rows"][drawn] - 1
        points = found.locate(rows).round(3)
        block["map"] = {"texts": drawn, "points": points}
        for level, clustering in zip(block["corpus"]["groupings"], clusterings, strict=True):
            level["places"] = list(label_places(points, clustering.labels[rows]).items())
    _add_own_words(block, source, found)
    blocks = [block, *_appendix(source, found, scores, brief)]
    return Page("Topics", facts, [], blocks, quoting=findings)


def _appendix(
    source: TextTable, found: TextClusters, scores: Mapping[str, float] | None, brief: bool
) -> list[Block]:
    """For a reader who wants to check the work."""
    blocks = []
    if not found.has_words:
        worst = [
            [row + 1, clipped(source.texts[row], 200), found.labels[row], found.confidences[row]]
            for row in found.outliers()[:SHOWN_OUTLIERS].tolist()
        ]
        headings = {"Row": 0, "Item": None, "Cluster": 0, "Confidence": 2}
        blocks.append(table("The rows that fit worst", headings, worst))
    if (phrases := found.left_out["phrases"]) and not brief:
        note = "This wording decides no topic. To keep it, use --boilerplate keep."
        rows = ([clipped(phrase, 300), count] for phrase, count in phrases)
        blocks.append(table("What was left out", {"Wording": None, "Times": 0}, rows, note))
    note = "The rows were compared by angle."
    if found.has_words:
        note = (
            f"Method: {found.method}. Representation: {found.representation}. "
            f"Language: {', '.join(found.languages)}."
        )
    measures = [["silhouette", found.score, "how well the topics stand apart, from -1 to 1"]]
    for key, (name, _) in AGREEMENTS.items() if scores else ():
        measures.append([name, (scores or {})[key], "agreement with the input's labels, up to 1"])
    columns = {"Measure": None, "Value": 3, "Meaning": None}
    blocks.append(table("How the topics were found", columns, measures, note))
    if found.curve and not brief:
        note = f"No number of topics was given; {found.n_clusters} was chosen from this curve."
        blocks.append(curves("Merit of each k", {"merit": found.curve}, note, found.n_clusters))
    return blocks


def assignment_page(source: TextTable, batch: Assignment, details: Details, brief: bool) -> Page:
    """New texts in a model's topics, beside the texts that the model had."""
    model, labels, noun = batch.topics, batch.labels, noun_of(batch.topics)
    facts = {f"{noun}s": f"{len(labels):,}", "topics": f"{model.n_clusters:,}"}
    if (labels < 0).any():
        facts["fit no topic"] = f"{(labels < 0).sum():,}"
    clustering = Clustering("", labels, model.keywords, batch.examples(source.texts), model.names)
    block = _overview(source, [clustering], 0, details, brief)
    block["before"] = say.compared_with(batch)
    topics = block["corpus"]["groupings"][0]["clusters"]
    for topic, row in zip(topics, list_records(batch.trend()), strict=False):
        topic |= {"earlier": row["earlier_share"], "trend": row["trend"]}
    if not _add_earlier_periods(block, clustering, batch) and details.periods:
        _add_periods(block, [clustering], details.periods)
    _add_own_words(block, source, model)
    findings = [
        *say.changes(batch),
        *say.largest_topics(labels, model.names, noun),
        *say.contrasts(labels, model.names, details),
    ]
    return Page(f"Topics of new {noun}s", facts, [], [block], quoting=findings)


def _overview(
    source: TextTable, levels: list[Clustering], opening: int, details: Details, brief: bool
) -> Block:
    corpus = list_corpus("", source, levels, 1, brief)
    corpus["ids"] = None if brief else details.shown_ids(corpus["rows"] - 1)
    block: Block = {"type": "topics", "corpus": corpus, "opening": opening, "brief": brief}
    block["breakdowns"] = []
    for column, (values, places) in details.groups.items():
        shown = [clipped(value, 40) or say.BLANK for value in values[:_SHOWN_VALUES]]
        shown += [f"{len(values) - len(shown):,} more"] if len(values) > len(shown) else []
        m, counts = len(shown), []
        for level in levels:
            cells = (level.labels * m + np.minimum(places, m - 1))[level.labels >= 0]
            counts.append(np.bincount(cells, minlength=len(level.keywords) * m).reshape(-1, m))
        block["breakdowns"].append({"column": column, "values": shown, "counts": counts})
    return block


def _add_periods(block: Block, levels: list[Clustering], periods: Periods) -> None:
    undated, starts = int((periods.of_text < 0).sum()), periods.starts.astype(str).tolist()
    block["periods"] = {"unit": periods.unit, "starts": starts, "undated": undated}
    for level, clustering in zip(block["corpus"]["groupings"], levels, strict=True):
        level["counts"] = periods.counts(clustering.with_rest().labels, len(level["clusters"]))


def _add_earlier_periods(block: Block, clustering: Clustering, batch: Assignment) -> bool:
    """The batch after the half year before it, if both have dates."""
    labels, days = batch.earlier()
    if days is None or batch.days is None or np.isnat(batch.days).all():
        return False
    start = np.nanmin(batch.days) - np.timedelta64(_SHOWN_WEEKS, "W")
    if not (shown := days >= start).any():
        return False
    both = Periods.of_days(np.concatenate([days[shown], batch.days]), _MOST_DAYS)
    earlier, own = (
        Periods(both.unit, both.starts, x) for x in np.split(both.of_text, [shown.sum()])
    )
    _add_periods(block, [clustering], own)
    level = block["corpus"]["groupings"][0]
    if (clustering.labels < 0).any():  # which come last
        labels = labels % len(level["clusters"])
    level["earlierCounts"] = earlier.counts(labels[shown], len(level["clusters"]))
    return True


def _add_own_words(block: Block, source: TextTable, topics: TextClusters) -> None:
    """For the examples and the map, the texts that differ without their boilerplate."""
    corpus = block["corpus"]
    corpus["noun"], corpus["own"] = noun_of(topics), {}
    shown = [topic["typical"] for level in corpus["groupings"] for topic in level["clusters"]]
    places = np.unique(np.concatenate([*shown, block.get("map", {}).get("texts", [])])).astype(int)
    texts = [source.texts[row] for row in corpus["rows"][places] - 1]
    for place, text, own in zip(places.tolist(), texts, topics.own_words(texts), strict=True):
        if block["brief"] and topics.has_words:  # which must hold nothing that it does not show
            corpus["texts"][place] = clipped(own, LONGEST_TEXT)
        elif own and own != text and topics.has_words:
            corpus["own"][str(place)] = clipped(own, LONGEST_TEXT)
