"""Named domains, each side tokenised at most once."""

import hashlib
import json
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Csr, Int32s, Int64s, offsets_of
from textflock._lm import CountedCorpora, check_order, continuation_counts
from textflock._tokens import NumberedTexts, Tokenizer, check_tokenizer, number_texts, term_counts
from textflock._validation.arguments import one_of
from textflock._validation.inputs import Segment, as_domains

SIDES = ("source", "target")


def side_of(segments: list[Segment], side: str) -> list[str]:
    """A plain string stands for either side."""
    which = SIDES.index(side)
    if str not in set(map(type, segments)):
        return list(map(itemgetter(which), segments))
    return [segment if isinstance(segment, str) else segment[which] for segment in segments]


class Corpus:
    """Domain d holds segments `bounds[d]` to `bounds[d + 1]` of either side."""

    def __init__(
        self,
        domains: Any,
        order: int = 3,
        tokenizer: Tokenizer = None,
        n_jobs: int | None = None,
        *,
        least: int = 2,
    ) -> None:
        self.order = check_order(order)
        check_tokenizer(tokenizer)
        self.tokenizer = tokenizer
        self.n_threads = thread_count(n_jobs)
        self.domains = as_domains(domains)
        self.names = list(self.domains)
        if len(self.names) < least:
            raise ValueError(f"clustering needs two domains, but there is only {self.names[0]!r}")
        self.bounds = offsets_of([len(segments) for segments in self.domains.values()])
        self._numbered: dict[str, NumberedTexts] = {}
        self._counted: dict[str, CountedCorpora] = {}

    def __len__(self) -> int:
        return len(self.names)

    @property
    def tokenizer_name(self) -> str:
        return "custom" if callable(self.tokenizer) else self.tokenizer or "default"

    def numbered(self, side: str) -> NumberedTexts:
        if one_of("side", side, SIDES) not in self._numbered:
            texts = list(chain.from_iterable(side_of(part, side) for part in self.domains.values()))
            numbered = number_texts(texts, self.tokenizer, n_jobs=self.n_threads)
            blank = np.flatnonzero(np.diff(numbered.offsets[self.bounds]) == 0)
            if len(blank):
                name = self.names[blank[0]]
                raise ValueError(f"domain {name!r} has no text on its {side} side")
            self._numbered[side] = numbered
        return self._numbered[side]

    def count(self, side: str) -> CountedCorpora:
        """New counts, which the caller may use up."""
        return CountedCorpora(self.numbered(side), self.bounds, self.order, self.n_threads)

    def counted(self, side: str) -> CountedCorpora:
        if side not in self._counted:
            self._counted[side] = self.count(side)
        return self._counted[side]

    def tokens(self, side: str) -> Int64s:
        """Each domain's predicted tokens: its words, and a </s> for each segment."""
        return np.diff(self.numbered(side).offsets[self.bounds] + self.bounds)

    def bags(self, side: str, term_of_word: Int32s | None = None) -> Csr:
        """Each domain's counts of words, or of the terms that they stand for."""
        texts = self.numbered(side)
        if term_of_word is None:
            term_of_word = np.arange(len(texts.words), dtype=np.int32)
        n_terms = int(term_of_word.max()) + 1
        bags = term_counts(texts.ids, texts.offsets[self.bounds], term_of_word, n_terms)
        return bags.tocsc().tocsr()  # the quickest way to sort the columns

    def continuations(self, side: str) -> Csr:
        """For each domain, the number of distinct tokens before each word and before </s>."""
        return continuation_counts(self.numbered(side), self.bounds, self.n_threads)

    def digest(self, side: str) -> str:
        """Changes whenever the names or the tokens do, whatever made the tokens."""
        texts = self.numbered(side)
        digest = hashlib.sha256(json.dumps([self.names, texts.words]).encode())
        for array in (self.bounds, texts.offsets, texts.ids):
            digest.update(array.data)
        return digest.hexdigest()
