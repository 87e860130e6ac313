"""Clusterings of texts, as the page that lists and searches them takes them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textflock._kernels.arrays import Labels, members_of
from textflock._readers.texts import TextTable
from textflock._report.blocks import Block, readable

# Beyond these, a page holds a sample, so that it opens and searches at once.
MOST_TEXTS, MOST_CHARACTERS, LONGEST_TEXT = 200_000, 20_000_000, 2_000
_SHOWN_CLASSES, _LONGEST_NAME = 3, 200


@dataclass(frozen=True)
class Clustering:
    title: str
    labels: Labels
    keywords: list[list[str]]
    typical: list[list[int]]
    names: list[str] | None = None


def listed_corpus(
    name: str, source: TextTable, clusterings: list[Clustering], n_corpora: int
) -> Block:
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
        "groupings": [
            described_clustering(clustering, source.labels, rows) for clustering in clusterings
        ],
    }


def _sample(texts: list[str], clusterings: list[Clustering], n_corpora: int) -> Labels:
    """All rows if they fit, and otherwise a fixed draw, with some of each cluster."""
    characters = max(1, sum(min(len(text), LONGEST_TEXT) for text in texts))
    room = min(MOST_TEXTS, len(texts) * MOST_CHARACTERS // characters) // n_corpora
    drawn = [np.random.default_rng(0).permutation(len(texts))[:room]]
    for clustering in clusterings:
        drawn += [np.array(rows, np.int64) for rows in clustering.typical]
        drawn += [rows[:5] for rows in members_of(clustering.labels)]
    return np.unique(np.concatenate(drawn))


def described_clustering(
    clustering: Clustering, classes: Sequence[str] | None, rows: Labels
) -> Block:
    k = len(clustering.keywords)
    members, names = members_of(clustering.labels, k), clustering.names or [""] * k
    clusters = zip(members, names, clustering.keywords, clustering.typical, strict=True)
    return {
        "title": clustering.title,
        "labels": clustering.labels[rows],
        "clusters": [
            {
                "size": len(members),
                "name": readable(name, _LONGEST_NAME),
                "keywords": readable(", ".join(words)),
                "typical": np.searchsorted(rows, typical),
                "classes": _shares([classes[row] for row in members.tolist()] if classes else []),
            }
            for members, name, words, typical in clusters
        ],
    }


def _shares(classes: list[str]) -> str:
    common = Counter(classes).most_common(_SHOWN_CLASSES)
    shares = (f"{readable(name, 40)} {count / len(classes):.0%}" for name, count in common)
    return "labels: " + ", ".join(shares) if classes else ""
