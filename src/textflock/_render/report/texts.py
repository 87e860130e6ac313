"""Clusterings of texts, as the page that lists and searches them takes them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textflock._core.tokens.contacts import mask_texts
from textflock._kernels.arrays import Labels, members_of
from textflock._readers.texts import TextTable
from textflock._render.naming import shorten
from textflock._render.report.blocks import Block, clipped
from textflock._texts.result import TextClusters

# Beyond these, a page holds a sample, so that it opens and searches at once.
MOST_TEXTS, MOST_CHARACTERS, LONGEST_TEXT = 200_000, 20_000_000, 2_000
_SHOWN_CLASSES, _LONGEST_NAME = 3, 200
_REST = "None of these"


@dataclass(frozen=True)
class Clustering:
    title: str
    labels: Labels
    keywords: list[list[str]]
    typical: list[list[int]]
    names: list[str] | None = None

    def with_rest(self) -> "Clustering":
        """With one more cluster for the texts of -1, if there are any."""
        if (rest := self.labels < 0).any():
            k, keywords = len(self.keywords), [*self.keywords, []]
            typical = [*self.typical, np.flatnonzero(rest)[:1].tolist()][: k + 1]
            names = [*(self.names or [""] * k), _REST]
            return Clustering(self.title, np.where(rest, k, self.labels), keywords, typical, names)
        return self


def noun_of(topics: TextClusters) -> str:
    return "text" if topics.has_words else "row"


def numbered_rows(n: int, columns: dict[str, list[str]]) -> TextTable:
    """What is shown of vectors that have no texts."""
    return TextTable([f"row {row:,}" for row in range(1, n + 1)], None, columns)


def list_corpus(
    name: str, source: TextTable, clusterings: list[Clustering], n_corpora: int, brief: bool = False
) -> Block:
    """Sizes, key words and shares of classes count every text, even where `rows` is a sample.

    A `brief` one holds only the typical texts.
    """
    whole = [clustering.with_rest() for clustering in clusterings]
    rows = _sample(source.texts, whole, n_corpora, brief)
    classes = None if brief else source.labels
    texts = [source.texts[row] for row in rows.tolist()]
    notes = []
    if len(rows) < len(source.texts) and not brief:
        notes.append(
            f"This page holds and searches a sample of {len(rows):,} of the "
            f"{len(source.texts):,} texts. Sizes and key words count all of them."
        )
    if n_long := sum(len(text) > LONGEST_TEXT for text in texts):
        notes.append(f"Texts over {LONGEST_TEXT:,} characters ({n_long:,}) are cut short here.")
    numbers = {label: i for i, label in enumerate(dict.fromkeys(classes or ()))}
    return {
        "title": name,
        "noun": "text",
        "note": " ".join(notes),
        "rows": rows + 1,
        "texts": [clipped(text, LONGEST_TEXT) for text in texts],
        "classNames": [clipped(label, LONGEST_TEXT) for label in numbers],
        "classes": classes and [numbers[classes[row]] for row in rows.tolist()],
        "groupings": [_describe(clustering, classes, rows) for clustering in clusterings],
    }


def _sample(texts: list[str], clusterings: list[Clustering], n_corpora: int, brief: bool) -> Labels:
    """All rows if they fit, and otherwise a fixed draw, with some of each cluster."""
    characters = max(1, sum(min(len(text), LONGEST_TEXT) for text in texts))
    room = min(MOST_TEXTS, len(texts) * MOST_CHARACTERS // characters) // n_corpora
    drawn = [] if brief else [np.random.default_rng(0).permutation(len(texts))[:room]]
    for clustering in clusterings:
        drawn += [np.array(rows, np.int64) for rows in clustering.typical]
        drawn += [] if brief else [rows[:5] for rows in members_of(clustering.labels)]
    return np.unique(np.concatenate(drawn))


def _describe(given: Clustering, classes: Sequence[str] | None, rows: Labels) -> Block:
    clustering = given.with_rest()
    k = len(clustering.keywords)
    members, names = members_of(clustering.labels, k), clustering.names or [""] * k
    clusters = zip(members, names, clustering.keywords, clustering.typical, strict=True)
    return {
        "title": clustering.title,
        "labels": clustering.labels[rows],
        "clusters": [
            {
                "number": number if number < len(given.keywords) else -1,
                "size": len(members),
                "name": clipped(name, _LONGEST_NAME),
                "keywords": ", ".join(words),
                "typical": np.searchsorted(rows, typical),
                "classes": _shares([classes[row] for row in members.tolist()] if classes else []),
            }
            for number, (members, name, words, typical) in enumerate(clusters)
        ],
    }


def _shares(classes: list[str]) -> str:
    common = Counter(classes).most_common(_SHOWN_CLASSES)
    shares = (
        f"{shorten(mask_texts([name])[0], 40)} {count / len(classes):.0%}" for name, count in common
    )
    return "labels: " + ", ".join(shares) if classes else ""
