"""The context analyser: from a text to a distribution over domains."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import one_of, whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import DomainsLike, as_texts
from textflock._core.files.archives import check_stamp
from textflock._core.public import public
from textflock._core.tokens.language import (
    TERM_RULES,
    Language,
    TermRules,
    name_language,
    number_words,
)
from textflock._core.tokens.numbering import Tokenizer, ids_in
from textflock._core.tokens.terms import document_frequencies, term_counts
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import unit_vector
from textflock._domains.distances.sparse import Bag, split_rows
from textflock._domains.labels import Members
from textflock._kernels import postings
from textflock._kernels.arrays import Csr, Floats, Int64s, offsets_of
from textflock._migrations.domains import upgrade_context_index, upgrade_pickled_index
from textflock._vectors.pairwise.rows import membership

DEFAULT_TOP = 10
INDEX_KIND, INDEX_VERSION = "textflock context index", 2


def check_top(top: int | None) -> int | None:
    return None if top is None else whole_number("top", top, 1)


class ContextTerms:
    """Stems without stop words, weighted sqrt(tf) (1 + ln(N/(df + 1))) as in ModernMT of 2016."""

    def __init__(self, language: Language, stems: list[str], idf: Floats) -> None:
        self.language, self.stems, self.idf = language, stems, idf

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {stem: column for column, stem in enumerate(self.stems)}

    @classmethod
    def learn(
        cls, corpus: Corpus, side: Side, language: str | None, rules: TermRules = "folded"
    ) -> tuple["ContextTerms", Csr]:
        """The terms of the domains, and their bags. N and df stay fixed through any merge."""
        if rules == "folded" and corpus.number_for_bags(side) is not corpus.number_side(side):
            rules = "prose"
        spoken = Language(corpus.language_of(side, language), rules)
        texts = number_words(corpus.texts(side), rules, corpus.tokenizer, corpus.n_threads)
        stems, term_of_word = spoken.terms(texts.words)
        bags = corpus.term_bags(texts, term_of_word)
        idf = 1 + np.log(len(corpus) / (document_frequencies(bags) + 1))
        return cls(spoken, stems, idf), bags

    def weights(self, bag: Bag) -> Floats:
        return np.sqrt(bag[1]) * self.idf.take(bag[0])

    def bags_of(self, texts: list[str], bounds: Int64s, tokenizer: Tokenizer) -> list[Bag]:
        """A bag for each run of new texts. Unknown stems would only scale all cosines alike."""
        numbered = number_words(texts, self.language.rules, tokenizer)
        stems, term_of_word = self.language.terms(numbered.words)
        column = np.append(ids_in(self._columns, stems), np.int32(-1))
        offsets = numbered.offsets[bounds]
        return split_rows(term_counts(numbered.ids, offsets, column[term_of_word], len(self.stems)))


def pool_bags(bags: Csr, clusters: Sequence[Members]) -> list[Bag]:
    """Each cluster's bag of words, from its domains' bags."""
    labels = np.repeat(np.arange(len(clusters)), [len(members) for members in clusters])
    pooled = membership(labels, len(clusters)).tocsr() @ bags[np.concatenate(clusters)]
    return split_rows(pooled.sorted_indices())


class ContextIndex:
    """The bags of some clusters, ready for queries."""

    def __init__(self, terms: ContextTerms, bags: list[Bag], top: int | None) -> None:
        self.terms, self.bags, self.top = terms, bags, top
        vectors = [unit_vector(bag, terms.weights) for bag in bags]
        self._index = postings.invert(vectors, len(terms.stems))

    def cosines(self, query: Bag) -> Floats:
        cosines, vector = np.zeros(len(self.bags)), unit_vector(query, self.terms.weights)
        postings.accumulate(*self._index, *vector, cosines)
        return cosines

    def rank(self, lines: list[str], tokenizer: Tokenizer) -> tuple[list[int], dict[int, float]]:
        """The clusters that share a term with a document, best first, and the `top`'s shares."""
        cosines = self.cosines(*self.terms.bags_of(lines, np.array([0, len(lines)]), tokenizer))
        best = np.argsort(-cosines, kind="stable")[: np.count_nonzero(cosines > 0)]
        kept = cosines[best[: self.top]]
        ranking = best.tolist()
        return ranking, dict(zip(ranking, (kept / kept.sum()).tolist(), strict=False))

    def distribution_of(self, text: Any, tokenizer: Tokenizer) -> dict[int, float]:
        return self.rank([text] if isinstance(text, str) else as_texts(text, "text"), tokenizer)[1]

    def to_parts(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The header and the arrays that a file or a pickle holds."""
        language, (columns, counts) = self.terms.language, zip(*self.bags, strict=True)
        header = {"format": INDEX_KIND, "version": INDEX_VERSION, "language": language.name}
        header |= {"terms": language.rules, "top": self.top, "stems": self.terms.stems}
        return header, {
            "idf": self.terms.idf,
            "starts": offsets_of(list(map(len, columns))),
            "columns": np.concatenate(columns),
            "counts": np.concatenate(counts),
        }

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "ContextIndex":
        """Checks all that the kernels take on trust."""
        check_stamp(header, INDEX_KIND, INDEX_VERSION)
        header = upgrade_context_index(header)
        stems, starts = list(header["stems"]), arrays["starts"].tolist()
        columns = arrays["columns"].astype(np.int32, casting="equiv")
        counts, idf = (arrays[name].astype(float, casting="equiv") for name in ("counts", "idf"))
        if not (
            idf.shape == (len(stems),)
            and counts.shape == columns.shape == (starts[-1],)
            and starts == sorted([0, *starts[1:]])
            and ((columns >= 0) & (columns < len(stems))).all()
            and all((np.isfinite(values) & (values > 0)).all() for values in (counts, idf))
        ):
            raise ValueError("its arrays disagree")
        rules = one_of("terms", header["terms"], TERM_RULES)
        terms = ContextTerms(Language(name_language(header["language"]), rules), stems, idf)
        bags = [(columns[a:b], counts[a:b]) for a, b in pairwise(starts)]
        return cls(terms, bags, check_top(header["top"]))


@public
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

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_index": self._index.to_parts()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._index = ContextIndex.from_parts(*upgrade_pickled_index(state["_index"]))
