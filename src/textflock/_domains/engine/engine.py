"""The engine: aligned once, then adapted to each document of each cut."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from textflock._core.checks.extras import require
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled, thread_count
from textflock._core.public import public
from textflock._core.tokens.numbering import number_texts, places_in
from textflock._domains.corpus import Corpus, side_of
from textflock._domains.engine.alignment import align
from textflock._domains.engine.bitext import Bitext, Text
from textflock._domains.engine.cluster_models import ClusterModels
from textflock._domains.engine.phrase_table import PhraseTable
from textflock._domains.engine.protocol import Document, Memories, require_pairs
from textflock._domains.engine.spelling import Speller
from textflock._domains.engine.weights import Weights
from textflock._domains.labels import Members
from textflock._domains.mixtures import BACKGROUND_SHARE
from textflock._kernels.arrays import Floats
from textflock._kernels.phrase_decoder import Decoder
from textflock._lm.counts import DEFAULT_ORDER, check_order

_SENTENCES_PER_TASK = 200


@public
class PhraseEngine:
    """An adaptive phrase-based engine, after Section 5 of the domain paper.

    A document's weights bias the phrase counts and mix the clusters' language models, which have
    the given `order`. It is for comparing groupings, not for production, and needs the `mt` extra.
    """

    def __init__(self, *, order: int = DEFAULT_ORDER, n_jobs: int | None = None) -> None:
        require("thot", "mt")
        self._order, self._n_threads = check_order(order), thread_count(n_jobs)
        self._trained: _Trained | None = None

    def train(self, domains: Memories) -> None:
        """As `Engine.train`."""
        corpus = Corpus(domains, self._order, n_jobs=self._n_threads, least=1)
        require_pairs(corpus.domains)
        self._trained = _Trained(corpus)

    def translate(
        self, clusters: Sequence[Sequence[str]], documents: Sequence[Document]
    ) -> list[list[str]]:
        """As `Engine.translate`."""
        if self._trained is None:
            raise ValueError("the engine must be trained before it translates")
        return self._trained.translate(clusters, documents)

    def __repr__(self) -> str:
        return f"PhraseEngine(order={self._order})"


class _Trained:
    def __init__(self, corpus: Corpus) -> None:
        self.weights, self._n_threads = Weights(), corpus.n_threads
        self._places = {name: d for d, name in enumerate(corpus.names)}
        self._sizes = corpus.tokens("source")
        source, target = corpus.number_side("source"), corpus.number_side("target")
        self._source_words, self._target_words = source.words, target.words
        self._bitext = Bitext(
            source, target, corpus.bounds, align(source, target, corpus.n_threads)
        )
        segments = list(chain.from_iterable(corpus.domains.values()))
        self._speller = Speller(side_of(segments, "target"), target)
        counted = corpus.count_ngrams("target")
        self.models = ClusterModels(counted, counted.vocabulary_size, corpus.n_threads)
        self._sentences: dict[str, tuple[int, int]] = {}

    def _prepare(self, sources: list[str]) -> None:
        """Extracts only the phrases that these sentences hold."""
        self._sentences = {}
        texts = number_texts(sources, n_jobs=self._n_threads)
        in_source = dict.fromkeys(self._source_words + texts.words)
        self._words = list(dict.fromkeys(self._target_words + texts.words))
        known, copies = (
            places_in(words, texts.words)[texts.ids] for words in (in_source, self._words)
        )
        self.table = PhraseTable(self._bitext, Text(known, texts.offsets), copies)
        self.table.weigh(self.weights, self.models.background)
        self._tokens = [texts.words[i] for i in texts.ids.tolist()]
        self._spelled: dict[tuple[str, tuple[int, ...]], str] = {}
        self._sentences = dict(zip(sources, pairwise(texts.offsets.tolist()), strict=True))

    def translate(
        self, clusters: Sequence[Sequence[str]], documents: Sequence[Document]
    ) -> list[list[str]]:
        members = self._members(clusters)
        for document in documents:
            _check_weights(document, len(members))
        sources = dict.fromkeys(chain.from_iterable(document.sources for document in documents))
        if not sources.keys() <= self._sentences.keys():
            self._prepare(list(sources))
        models = self.models.of(members)

        def run(task: tuple[Document, tuple[int, int]]) -> list[str]:
            document, part = task
            own = document.sources[slice(*part)]
            total = sum(document.weights.values())
            weights = {place: weight / total for place, weight in document.weights.items()}
            shares = [(1 - BACKGROUND_SHARE) * weight for weight in weights.values()]
            decoder = Decoder(
                self.table,
                [self.models.background, *(models[place] for place in weights)],
                np.array([BACKGROUND_SHARE if shares else 1, *shares], np.float64),
                self.bias({members[place]: weight for place, weight in weights.items()}),
                self.weights,
                max(stop - start for start, stop in map(self._sentences.__getitem__, own)),
            )
            return [self._translation(decoder, source) for source in own]

        tasks = [
            (d, part) for d in documents for part in spans(len(d.sources), _SENTENCES_PER_TASK)
        ]
        lines = chain.from_iterable(run_tasks(run, tasks, self._n_threads))
        return [[next(lines) for _ in document.sources] for document in documents]

    def _members(self, clusters: Sequence[Sequence[str]]) -> list[Members]:
        names = sorted(chain.from_iterable(clusters))
        if names != sorted(self._places) or not all(map(len, clusters)):
            raise ValueError("the clusters must hold each training domain once, and none be empty")
        return [tuple(sorted(self._places[name] for name in cluster)) for cluster in clusters]

    def bias(self, weights: dict[Members, float]) -> Floats:
        """What a phrase pair counts for in each domain: a cluster spreads its weight over its text.

        The rest of the text counts for a little, so that no phrase lacks a translation.
        """
        bias = np.ones(len(self._sizes))
        lift = (1 / self.weights.unbiased_share - 1) * self._sizes.sum()
        for members, weight in weights.items():
            bias[list(members)] += lift * weight / self._sizes[list(members)].sum()
        return bias

    def _translation(self, decoder: Decoder, source: str) -> str:
        stop_if_cancelled()
        start, stop = self._sentences[source]
        _, ids = decoder.decode(start, stop, stop_if_cancelled)
        key = source, tuple(ids)
        if key not in self._spelled:
            words = [self._words[i] for i in ids]
            self._spelled[key] = self._speller.spell(words, source, self._tokens[start:stop])
        return self._spelled[key]


def _check_weights(document: Document, n_clusters: int) -> None:
    if not all(0 <= place < n_clusters and 0 < w <= 1 for place, w in document.weights.items()):
        raise ValueError(
            "a document's weights must map places among the clusters to numbers above 0 and "
            f"up to 1, not be {document.weights!r:.60}"
        )
