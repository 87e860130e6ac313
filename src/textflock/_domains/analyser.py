"""The context analyser: from a text to a distribution over domains."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from textflock._core.checks.arguments import whole_number
from textflock._core.checks.inputs import DomainsLike, as_texts
from textflock._core.tokens.language import Language, TermRules, choose_language, number_words
from textflock._core.tokens.numbering import Tokenizer, ids_in
from textflock._core.tokens.terms import document_frequencies, term_counts
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import unit_vector
from textflock._domains.distances.sparse import Bag, split_rows
from textflock._kernels import postings
from textflock._kernels.arrays import Csr, Floats, Int64s

DEFAULT_TOP = 10


def check_top(top: int | None) -> int | None:
    return None if top is None else whole_number("top", top, 1)


class ContextTerms:
    """Stems without stop words, weighted sqrt(tf) (1 + ln(N/(df + 1))) as in ModernMT of 2016."""

    def __init__(self, language: Language, stems: list[str], idf: Floats) -> None:
        self.language, self.stems, self.idf = language, stems, idf
        self._columns = {stem: column for column, stem in enumerate(stems)}

    @classmethod
    def learn(
        cls, corpus: Corpus, side: Side, language: str | None, rules: TermRules = "folded"
    ) -> tuple["ContextTerms", Csr]:
        """The terms of the domains, and their bags. N and df stay fixed through any merge."""
        if rules == "folded" and corpus.compared(side) is not corpus.numbered(side):
            rules = "prose"
        spoken = Language(choose_language(corpus.numbered(side), language), rules)
        texts = number_words(corpus.texts(side), rules, corpus.tokenizer, corpus.n_threads)
        stems, term_of_word = spoken.terms(texts.words)
        bags = corpus.term_bags(texts, term_of_word)
        idf = 1 + np.log(len(corpus) / (document_frequencies(bags) + 1))
        return cls(spoken, stems, idf), bags

    def weights(self, bag: Bag) -> Floats:
        return np.sqrt(bag[1]) * self.idf[bag[0]]

    def bags_of(self, texts: list[str], bounds: Int64s, tokenizer: Tokenizer) -> list[Bag]:
        """A bag for each run of new texts. Unknown stems would only scale all cosines alike."""
        numbered = number_words(texts, self.language.rules, tokenizer)
        stems, term_of_word = self.language.terms(numbered.words)
        column = np.append(ids_in(self._columns, stems), np.int32(-1))
        offsets = numbered.offsets[bounds]
        return split_rows(term_counts(numbered.ids, offsets, column[term_of_word], len(self.stems)))


class ContextIndex:
    """The bags of some clusters, ready for queries."""

    def __init__(self, terms: ContextTerms, bags: list[Bag], top: int | None) -> None:
        self.terms, self.bags, self.top = terms, bags, top
        vectors = [unit_vector(bag, terms.weights) for bag in bags]
        self._index = postings.invert(vectors, len(terms.stems))

    def cosines(self, query: Bag) -> Floats:
        cosines, vector = np.zeros(len(self.bags)), unit_vector(query, self.terms.weights)
        postings.accumulate(postings.DOT, *self._index, *vector, cosines)
        return cosines

    def best_matches(
        self, lines: list[str], tokenizer: Tokenizer, most: int | None
    ) -> tuple[Int64s, Floats]:
        """The clusters that share a term with a document, best first, and their cosines."""
        cosines = self.cosines(*self.terms.bags_of(lines, np.array([0, len(lines)]), tokenizer))
        best = np.argsort(-cosines, kind="stable")[:most]
        best = best[cosines[best] > 0]
        return best, cosines[best]

    def distribution_of(self, text: Any, tokenizer: Tokenizer) -> dict[int, float]:
        """The best clusters' shares, best first. There are none if nothing matches."""
        lines = [text] if isinstance(text, str) else as_texts(text, "text")
        best, cosines = self.best_matches(lines, tokenizer, self.top)
        return dict(zip(best.tolist(), (cosines / cosines.sum()).tolist(), strict=True))


class ContextAnalyser:
    """Tells which domains a text resembles (Section 5 of the domain paper).

    A text's `top` best TF-IDF cosines with the domains are scaled to sum to 1; `top=None` keeps
    them all. `language` picks the stop words and the stemmer, and is detected if not given.
    """

    def __init__(
        self,
        domains: DomainsLike,
        *,
        side: Side = "source",
        top: int | None = DEFAULT_TOP,
        language: str | None = None,
        tokenizer: Tokenizer = None,
        n_jobs: int | None = None,
    ) -> None:
        top = check_top(top)
        corpus = Corpus(domains, tokenizer=tokenizer, n_jobs=n_jobs, least=1)
        terms, bags = ContextTerms.learn(corpus, side, language)
        self._names, self._tokenizer = corpus.names, tokenizer
        self._index = ContextIndex(terms, split_rows(bags), top)

    def distribution(self, text: str | Iterable[str]) -> dict[str, float]:
        """Weights by domain name, largest first, for a text or the lines of one document.

        A text that matches nothing gets no weights.
        """
        shares = self._index.distribution_of(text, self._tokenizer)
        return {self._names[d]: share for d, share in shares.items()}
