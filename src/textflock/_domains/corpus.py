"""Named domains, each side tokenised and counted once."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from copy import copy
from itertools import chain, compress
from typing import Literal, get_args

import numpy as np
import xxhash
from numpy.typing import NDArray

from textflock._core.checks.arguments import one_of
from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.checks.origins import Segment, with_origins_of
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.language import choose_language, name_language
from textflock._core.tokens.numbering import (
    NumberedTexts,
    Tokenizer,
    check_tokenizer,
    name_of_tokenizer,
    number_texts,
)
from textflock._core.tokens.terms import term_counts
from textflock._domains.code_share import (
    MOST_CODES,
    leave_out_codes,
    may_be_full_of_codes,
    sample_segments,
)
from textflock._kernels.arrays import Csr, Int32s, Int64s, offsets_of, ranges
from textflock._kernels.text_lists import sides_of
from textflock._lm.counts import DEFAULT_ORDER, CountedCorpora, check_order, continuation_counts

Side = Literal["source", "target"]
SIDES: tuple[Side, ...] = get_args(Side)


def side_of(segments: list[Segment], side: Side) -> list[str]:
    """A plain string stands for either side."""
    return sides_of(segments, SIDES.index(side))


def as_pair(segment: Segment) -> tuple[str, str]:
    return (segment, segment) if isinstance(segment, str) else segment


def take_segments(domains: Domains, chosen: NDArray[np.bool_]) -> Domains:
    """`chosen` has an entry for each segment of each domain in turn."""
    marks = iter(chosen.tolist())
    return {name: with_origins_of(own, list(compress(own, marks))) for name, own in domains.items()}


def digests_of(domains: Domains) -> dict[str, str]:
    """For each domain, what changes whenever its text does. Results and exports store these."""

    def digest(segments: list[Segment]) -> str:
        joined = "\0".join([*side_of(segments, "source"), *side_of(segments, "target")])
        return xxhash.xxh3_64_hexdigest(joined.encode(errors="surrogatepass"))

    return {name: digest(segments) for name, segments in domains.items()}


def has_pairs(domains: Domains) -> bool:
    return any(tuple in map(type, segments) for segments in domains.values())


class Corpus:
    """Domain d holds segments `bounds[d]` to `bounds[d + 1]` of either side."""

    def __init__(
        self,
        domains: DomainsLike,
        order: int = DEFAULT_ORDER,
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
        self._texts: dict[str, list[str]] = {}
        self._numbered: dict[str, NumberedTexts] = {}
        self._counted: dict[str, CountedCorpora] = {}
        self._continuations: dict[str, Csr] = {}
        self._compared: dict[str, NumberedTexts] = {}
        self._languages: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self.names)

    @property
    def tokenizer_name(self) -> str:
        return name_of_tokenizer(self.tokenizer)

    def texts(self, side: Side) -> list[str]:
        if side not in self._texts:
            segments = chain.from_iterable(self.domains.values())
            self._texts[side] = sides_of(segments, SIDES.index(side))
        return self._texts[side]

    def number_side(self, side: Side) -> NumberedTexts:
        if one_of("side", side, SIDES) not in self._numbered:
            numbered = number_texts(self.texts(side), self.tokenizer, n_jobs=self.n_threads)
            blank = np.flatnonzero(np.diff(numbered.offsets[self.bounds]) == 0)
            if len(blank):
                name = self.names[blank[0]]
                raise ValueError(f"domain {name!r} has no text on its {side} side")
            self._numbered[side] = numbered
        return self._numbered[side]

    def language_of(self, side: Side, named: str | None) -> str:
        if named is not None:
            return name_language(named)
        if side not in self._languages:
            self._languages[side] = choose_language(self.number_side(side))
        return self._languages[side]

    def number_for_bags(self, side: Side) -> NumberedTexts:
        """The tokens for bags: all of them, unless too many are links, markup and placeholders."""
        if side not in self._compared:
            self._compared[side] = every = self.number_side(side)
            rows = sample_segments(len(every.offsets) - 1)
            owners = np.searchsorted(self.bounds, rows, "right") - 1
            places = zip(owners.tolist(), (rows - self.bounds[owners]).tolist(), strict=True)
            sample = side_of([self.domains[self.names[d]][i] for d, i in places], side)
            n_sampled = int((every.offsets[rows + 1] - every.offsets[rows]).sum())
            if self.tokenizer is None and may_be_full_of_codes(sample, n_sampled):
                plain = leave_out_codes(self.texts(side), self.bounds, self.n_threads)
                if (share := 1 - len(plain.ids) / len(every.ids)) > MOST_CODES:
                    self._compared[side] = plain
                    warnings.warn(
                        f"links, markup and placeholders are {share:.0%} of the {side} tokens: "
                        "the distances perplexity and delta count them, and the others do not",
                        stacklevel=2,
                    )
        return self._compared[side]

    def with_codes(self, side: Side) -> "Corpus":
        """A view whose bags hold every token."""
        view = copy(self)
        view._compared, view._continuations = {side: self.number_side(side)}, {}
        return view

    def text_of(self, members: Sequence[int], side: Side) -> NumberedTexts:
        """The segments of some domains, with only the words that they use."""
        texts, chosen = self.number_side(side), np.array(members)
        segments = ranges(self.bounds[chosen], self.bounds[chosen + 1] - self.bounds[chosen])
        ends = texts.offsets[self.bounds].tolist()
        ids = np.concatenate([texts.ids[ends[d] : ends[d + 1]] for d in members])
        used = np.zeros(len(texts.words), bool)
        used[ids] = True
        return NumberedTexts(
            [texts.words[word] for word in np.flatnonzero(used).tolist()],
            (np.cumsum(used, dtype=np.int32) - 1)[ids],
            offsets_of(texts.offsets[segments + 1] - texts.offsets[segments]),
        )

    def count_ngrams(self, side: Side) -> CountedCorpora:
        if side not in self._counted:
            texts = self.number_side(side)
            self._counted[side] = CountedCorpora(texts, self.bounds, self.order, self.n_threads)
        return self._counted[side]

    def take_counts(self, side: Side, *, keep: bool) -> CountedCorpora:
        """Counts that the caller may use up. Unless we `keep` ours, that frees their memory."""
        counted = self.count_ngrams(side)
        return copy(counted) if keep else copy(self._counted.pop(side))

    def tokens(self, side: Side) -> Int64s:
        """Each domain's predicted tokens: its words, and a </s> for each segment."""
        return np.diff(self.number_side(side).offsets[self.bounds] + self.bounds)

    def bags(self, side: Side) -> Csr:
        """Each domain's counts of words."""
        texts = self.number_for_bags(side)
        return self.term_bags(texts, np.arange(len(texts.words), dtype=np.int32))

    def term_bags(self, texts: NumberedTexts, term_of_word: Int32s) -> Csr:
        """Each domain's counts of the terms that the words of its segments stand for."""
        n_terms = int(term_of_word.max(initial=-1)) + 1
        bags = term_counts(texts.ids, texts.offsets[self.bounds], term_of_word, n_terms)
        return bags.tocsc().tocsr()  # the quickest way to sort the columns

    def continuations(self, side: Side) -> Csr:
        """For each domain, the number of distinct tokens before each word and before </s>."""
        if side not in self._continuations:
            counts = continuation_counts(self.number_for_bags(side), self.bounds, self.n_threads)
            self._continuations[side] = counts
        return self._continuations[side]

    def digest(self, side: Side) -> str:
        """Changes whenever the names or the tokens do, whatever made the tokens."""
        texts = self.number_side(side)
        digest = hashlib.sha256(json.dumps([self.names, texts.words]).encode())
        for array in (self.bounds, texts.offsets, texts.ids):
            digest.update(array.data)
        return digest.hexdigest()
