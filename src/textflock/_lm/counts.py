"""N-gram counts of many corpora, numbered once so that any of them join without their text."""

from itertools import pairwise

import numpy as np

from textflock._core.checks.arguments import whole_number
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans_by_cost, stop_if_cancelled
from textflock._core.tokens.numbering import NumberedTexts
from textflock._core.tokens.terms import term_counts
from textflock._kernels import ngram_count, ngram_merge, trie_walk
from textflock._kernels.arrays import Csr, Int32s, Int64s
from textflock._lm.spares import borrow

DEFAULT_ORDER = 3

_TOKENS_PER_TASK = 200_000  # less work than this does not pay for starting a thread


def check_order(order: int) -> int:
    return whole_number("order", order, 1, ngram_count.HIGHEST_ORDER)


def check_tokens(n_words: int, n_sentences: int, order: int) -> None:
    if (n_words + 2 * n_sentences) * order >= 2**31:
        raise ValueError(
            f"{n_words:,} tokens are too many for order {order}: "
            "the number of tokens times the order must stay below 2**31"
        )


def ngram_ids(n_words: int) -> Int32s:
    """Each word's id as an n-gram."""
    return np.arange(n_words, dtype=np.int32) + ngram_count.RESERVED_IDS


def continuation_counts(texts: NumberedTexts, bounds: Int64s, n_threads: int) -> Csr:
    """Each corpus's unigram counts as Kneser-Ney takes them, by n-gram id, with sorted columns."""
    runs = texts.offsets[bounds] + 2 * bounds
    marked = trie_walk.marked(texts.ids, texts.offsets, ngram_ids(len(texts.words)), True, True)

    def keep(span: tuple[int, int]) -> None:
        some = runs[span[0] : span[1] + 1]
        ngram_count.keep_continuations(marked, some, stop_if_cancelled)

    run_tasks(keep, spans_by_cost(np.diff(runs), _TOKENS_PER_TASK), n_threads)
    columns = np.arange(ngram_count.RESERVED_IDS + len(texts.words), dtype=np.int32)
    columns[0] = -1
    return term_counts(marked, runs, columns, len(columns)).tocsc().tocsr()


class CountedCorpora:
    """Corpus c is the sentences `bounds[c]` to `bounds[c + 1]`; `counts[c]` is its packed trie.

    All models share one vocabulary size. Otherwise a tiny corpus would make unknown words cheap,
    and look close to everything.
    """

    def __init__(self, texts: NumberedTexts, bounds: Int64s, order: int, n_threads: int) -> None:
        check_tokens(len(texts.ids), len(texts.offsets), order)
        self.order = order
        self.vocabulary_size = len(texts.words) + 2  # with </s> and <unk>
        self._spare_maps: list[Int32s] = []
        self.n_ids = ngram_count.RESERVED_IDS + len(texts.words)
        ids = ngram_ids(len(texts.words))

        with progress("Counting n-grams", len(texts.ids)) as advance:

            def count(span: tuple[int, int]) -> tuple[Int32s, Int32s]:
                offsets = texts.offsets[span[0] : span[1] + 1]
                text = trie_walk.marked(texts.ids, offsets, ids, True, True)
                trie = ngram_count.count_ngrams(text, self.n_ids, order, 2, stop_if_cancelled)[:2]
                advance(int(offsets[-1] - offsets[0]))
                return trie

            tries = run_tasks(count, list(pairwise(bounds.tolist())), n_threads)
            for n in range(2, order + 1 if len(tries) > 1 else 0):
                self.n_ids = ngram_count.share_level(tries, n, self.n_ids, stop_if_cancelled)
            unpacked = dict(enumerate(tries))
            del tries  # each trie is freed as soon as it is packed
            self.counts = run_tasks(
                lambda c: ngram_merge.pack(*unpacked.pop(c), stop_if_cancelled),
                range(len(unpacked)),
                n_threads,
            )

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_spare_maps": []}

    def join(self, parts: list[Int32s]) -> Int32s:
        """The counts of the joined text of `parts`, of which no two may hold the same corpus."""
        if len(parts) == 1:
            return parts[0]
        with borrow(self._spare_maps, lambda: np.full(self.n_ids, -1, np.int32)) as node_of_id:
            trie, level = ngram_merge.join(parts, node_of_id, stop_if_cancelled)
        del parts  # if nobody else holds them, they are freed before their sum is packed
        return ngram_merge.pack(trie, level, stop_if_cancelled)
