"""Translating a sample of the test text at each cut, and only where the cut matters."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, cast

import numpy as np

from textflock._core.execution.processes import EngineError
from textflock._domains.corpus import Corpus, side_of
from textflock._domains.engine.protocol import Document, Engine, Memories
from textflock._domains.evaluation.contexts import Cut, Documents


class Translator:
    """`domains`, `sources` and `references` are of the sampled test segments, in their order."""

    def __init__(
        self, engine: Engine, corpus: Corpus, documents: Documents, sample: int | None, seed: int
    ) -> None:
        self._engine, self._names = engine, corpus.names
        chosen = np.sort(np.random.default_rng(seed).permutation(len(documents.segments))[:sample])
        segments = [documents.segments[i] for i in chosen.tolist()]
        self.sources, self.references = side_of(segments, "source"), side_of(segments, "target")
        parts = pairwise(np.searchsorted(chosen, documents.bounds).tolist())
        self._sampled = {i: self.sources[a:b] for i, (a, b) in enumerate(parts) if a < b}
        owners = {i: self._names[documents.domain[i]] for i in self._sampled}
        self.domains = [owners[i] for i, lines in self._sampled.items() for _ in lines]
        self._done: dict[tuple[int, ...], list[str]] = {}
        engine.train(cast(Memories, corpus.domains))

    def at(self, cut: Cut) -> list[str]:
        views = cut.views()
        keys = {i: (i, *views[i][views[i] >= 0].tolist()) for i in self._sampled}
        if missing := [i for i, key in keys.items() if key not in self._done]:
            clusters = [[self._names[d] for d in members] for members in cut.clusters]
            answer = self._engine.translate(clusters, [self._document(cut, i) for i in missing])
            parts = _as_list(answer, len(missing), "documents")
            for i, part in zip(missing, parts, strict=True):
                lines = _as_list(part, len(self._sampled[i]), "translations of a document")
                if odd := [line for line in lines if not isinstance(line, str)]:
                    raise EngineError(f"the engine must give strings, but gave {odd[0]!r:.60}")
                self._done[keys[i]] = lines
        return [line for key in keys.values() for line in self._done[key]]

    def _document(self, cut: Cut, i: int) -> Document:
        weights = zip(cut.best[i].tolist(), cut.weights[i].tolist(), strict=True)
        matched = {place: weight for place, weight in weights if place >= 0}
        return Document(list(self._sampled[i]), int(cut.own[i]), matched)


def _as_list(answer: object, count: int, what: str) -> list[Any]:
    if isinstance(answer, str | bytes) or not isinstance(answer, Iterable):
        raise EngineError(f"the engine must give a list of {what}, but gave {answer!r:.60}")
    if len(items := list(answer)) != count:
        raise EngineError(f"the engine was asked for {count:,} {what}, but gave {len(items):,}")
    return items
