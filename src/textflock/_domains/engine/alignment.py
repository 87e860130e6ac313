"""Word alignment by sil-thot: fast_align both ways, joined by grow-diag-final-and."""

import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from textflock._core.checks.extras import require
from textflock._core.execution.processes import run_program
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._core.tokens.numbering import NumberedTexts, places_in
from textflock._domains.engine import aligner_process
from textflock._kernels.arrays import Int64s, offsets_of, ranges

_LONGEST = 60  # tokens on a side. Alignment costs their product, so longer sentences get none
_FULL_STOPS = frozenset(".!?。！？")

Pair = tuple[tuple[int, ...], tuple[int, ...]]


def align(source: NumberedTexts, target: NumberedTexts, n_threads: int) -> tuple[Int64s, Int64s]:
    """The links, as places in `source.ids` and in `target.ids`."""
    numbers: dict[Pair, int] = {}
    found = [
        (source_start, target_start, numbers.setdefault(pair, len(numbers)))
        for source_start, target_start, pair in _sentence_pairs(source, target)
    ]
    if not found:
        raise ValueError(f"no segment to train on has 1 to {_LONGEST} tokens on both sides")
    pairs = list(numbers)
    # A word that both languages spell alike is a hint for the names and codes that occur once.
    alike = places_in(target.words, source.words).tolist()
    hints: list[Pair] = [((s,), (t,)) for s, t in enumerate(alike) if t >= 0]
    with progress("Aligning words", 1):
        links = list(_symmetrise(pairs, *_both_ways(pairs + hints, n_threads)))
    source_starts, target_starts, which = np.array(found).T
    counts = np.array([len(rows) for rows, _ in links])
    taken = ranges(offsets_of(counts)[which], counts[which])
    rows, columns = (np.concatenate(side)[taken] for side in zip(*links, strict=True))
    return (
        rows + np.repeat(source_starts, counts[which]),
        columns + np.repeat(target_starts, counts[which]),
    )


def _sentence_pairs(
    source: NumberedTexts, target: NumberedTexts
) -> Iterator[tuple[int, int, Pair]]:
    """Segments, split into sentences wherever both sides have equally many."""
    source_ids, target_ids = source.ids.tolist(), target.ids.tolist()
    for left, right in zip(_sentence_bounds(source), _sentence_bounds(target), strict=True):
        if len(left) != len(right):
            left, right = [left[0], left[-1]], [right[0], right[-1]]
        for (a, b), (c, d) in zip(pairwise(left), pairwise(right), strict=True):
            if 0 < b - a <= _LONGEST and 0 < d - c <= _LONGEST:
                yield a, c, (tuple(source_ids[a:b]), tuple(target_ids[c:d]))


def _sentence_bounds(texts: NumberedTexts) -> Iterator[list[int]]:
    stops = np.array([word in _FULL_STOPS for word in texts.words], bool)[texts.ids]
    bounds = np.union1d(np.flatnonzero(stops) + 1, texts.offsets)
    places = bounds.tolist()
    for first, last in pairwise(np.searchsorted(bounds, texts.offsets).tolist()):
        yield places[first : last + 1]


def _both_ways(pairs: list[Pair], n_threads: int) -> list[list[int]]:
    with TemporaryDirectory(prefix="textflock-") as folder:
        files = [Path(folder, "source"), Path(folder, "target")]
        for side, file in enumerate(files):
            file.write_text("".join(" ".join(map(str, pair[side])) + "\n" for pair in pairs))

        def one_way(side: int) -> list[int]:
            out = files[side].with_suffix(".links")
            paths = map(str, (files[side], files[1 - side], out))
            run_program(
                "the word aligner",
                [sys.executable, "-P", aligner_process.__file__, *paths],
                # More threads would sum in another order, and so change links.
                {"OMP_NUM_THREADS": "1", "PYTHONPATH": _library_folder()},
            )
            places: list[int] = np.fromfile(out, np.int16).tolist()
            return places

        return run_tasks(one_way, [0, 1], n_threads)


def _library_folder() -> str:
    return str(Path(str(require("thot", "mt").__file__)).parent)


def _symmetrise(
    pairs: list[Pair], forward: list[int], backward: list[int]
) -> Iterator[tuple[Int64s, ...]]:
    matrix = require("thot", "mt").common.WordAlignmentMatrix
    s = t = 0
    for source, target in pairs:
        direct, inverse = matrix(len(source), len(target)), matrix(len(target), len(source))
        direct.put_list(forward[t : (t := t + len(target))])
        inverse.put_list(backward[s : (s := s + len(source))])
        inverse.transpose()
        direct.grow_diag_final_and(inverse)
        yield direct.to_numpy().nonzero()
