"""Terms that are translated in more than one way."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.checks.unicode import normalize
from textflock._core.public import public
from textflock._core.tables import Columns
from textflock._core.tokens.codes import in_batches
from textflock._domains.corpus import has_pairs
from textflock._domains.labels import Grouping, check_labels
from textflock._kernels.arrays import Int64s, first_places

MOST_WORDS = 3
_MOST_CHARACTERS = 60
# The marks of keyboard shortcuts: "_Open", "Sa&ve", "~Print", and "(&F)" after a Chinese label.
# "R&D" has none.
_SHORTCUT = re.compile(r"[(_&~](?:(?<=\()[_&~][A-Za-z0-9]\)|(?<!\()(?<![A-Z]&(?=[A-Z]))(?=[^\W_]))")
_EDGES = " .,;:…!?：。"
_LETTER = re.compile(r"[^\W\d_]")


@public
@dataclass(frozen=True)
class TermConflict:
    """A term, and its translations from the commonest down, each with its uses by domain.

    `cluster` is the label of the cluster in which they meet, or None if no labels were given.
    """

    term: str
    translations: dict[str, dict[str, int]]
    cluster: int | str | None = None

    @property
    def domains(self) -> list[str]:
        """The domains that use any of the translations."""
        return list(dict.fromkeys(chain.from_iterable(self.translations.values())))

    @property
    def uses(self) -> int:
        """The uses of all the translations, in all the domains."""
        return sum(sum(users.values()) for users in self.translations.values())

    @property
    def outvoted(self) -> int:
        """The uses of any translation but the commonest."""
        return self.uses - sum(next(iter(self.translations.values())).values())


def list_conflicts(conflicts: list[TermConflict]) -> Columns:
    """A row for each translation of each term."""
    rows = [(x, *item) for x in conflicts for item in x.translations.items()]
    return {
        "cluster": [x.cluster for x, _, _ in rows],
        "term": [x.term for x, _, _ in rows],
        "translation": [translation for _, translation, _ in rows],
        "uses": [sum(users.values()) for _, _, users in rows],
        "domains": ["; ".join(users) for _, _, users in rows],
    }


def _without_mark(mark: re.Match[str]) -> str:
    """The underscores of a name such as user_name or MAX_SIZE are no marks."""
    if mark[0] != "_":
        return ""
    text, at = mark.string, mark.start()
    start, stop = text.rfind("\0", 0, at) + 1, text.find("\0", at)
    whole = text[start : None if stop < 0 else stop]
    inside = at > start and text[at - 1].isalnum()
    return "_" * (inside and (whole.islower() or whole.isupper() or whole.count("_") > 1))


def _strip_marks(texts: list[str]) -> list[str]:
    """Without shortcut marks, or punctuation at either end."""

    def strip(joined: str) -> str:
        joined = normalize("NFC", _SHORTCUT.sub(_without_mark, joined).replace("’", "'"))
        return " ".join(joined.split())

    plain = in_batches(strip, texts)
    return list(map(str.strip, plain, repeat(_EDGES)))


def _number_by_case(texts: list[str]) -> Int64s:
    """The place of the first text that differs from each in case alone."""
    return first_places(map(str.casefold, texts), len(texts))


def _commonest(spellings: list[str], uses: list[int]) -> str:
    return Counter(map(spellings.__getitem__, uses)).most_common(1)[0][0]


class TermUses:
    """Every use of a term that is used more than once. A term is a whole source of a few words."""

    def __init__(self, domains: Domains) -> None:
        self._names = list(domains)
        short = [
            [
                x
                for x in own
                if type(x) is tuple
                and len(x[0]) <= _MOST_CHARACTERS
                and x[0].count(" ") <= MOST_WORDS
            ]
            for own in domains.values()
        ]
        pairs = list(chain.from_iterable(short))
        sources = _strip_marks([source for source, _ in pairs])
        term = _number_by_case(sources)
        is_term = np.bincount(term, minlength=len(term)) > 1
        repeated = [sources[t] for t in np.flatnonzero(is_term).tolist()]
        is_term[is_term.copy()] = [
            x.count(" ") < MOST_WORDS and bool(_LETTER.search(x)) for x in repeated
        ]
        kept = np.flatnonzero(is_term[term])
        targets = _strip_marks([pairs[i][1] for i in kept.tolist()])
        kept = kept[np.fromiter(map(bool, targets), bool, len(targets))]
        self._sources, self._targets = (
            [sources[i] for i in kept.tolist()],
            list(filter(None, targets)),
        )
        self._domain = np.repeat(np.arange(len(short)), list(map(len, short)))[kept]
        self._term = term[kept]
        # A variant is a term with one of its translations. Those of a term are numbered together.
        keys, self._variant = np.unique(
            self._term << 32 | _number_by_case(self._targets), return_inverse=True
        )
        self._term_of_variant = keys >> 32
        users = np.unique_counts(self._term << 32 | self._domain).values >> 32
        self._shared = np.bincount(users)[self._term] > 1
        self._disputed = np.bincount(self._term_of_variant)[self._term] > 1

    def outvoted_share(self, labels: NDArray[np.integer]) -> float:
        """Of the uses of terms that several domains have, those outvoted in their cluster."""
        if not self._shared.any():
            return 0.0
        voting = self._shared & self._disputed
        clusters = labels[self._domain[voting]].astype(np.int64) << 32
        keys, votes = np.unique(clusters | self._variant[voting], return_counts=True)
        ballots = keys >> 32 << 32 | self._term_of_variant[keys & 0xFFFFFFFF]
        winners = np.maximum.reduceat(votes, np.flatnonzero(np.diff(ballots, prepend=-1)))
        return float((votes.sum() - winners.sum()) / self._shared.sum())

    def conflicts(self, labels: list[int | str] | list[None]) -> list[TermConflict]:
        """Within each cluster, those with the most outvoted uses first."""
        terms, variants, domains = (x.tolist() for x in (self._term, self._variant, self._domain))
        ballots: dict[tuple[int, int | str | None], dict[int, list[int]]] = defaultdict(dict)
        for use in np.flatnonzero(self._disputed).tolist():
            ballots[terms[use], labels[domains[use]]].setdefault(variants[use], []).append(use)
        found = []
        for (_, label), votes in ballots.items():
            if len(votes) > 1:
                translations = {
                    _commonest(self._targets, uses): dict(
                        Counter(self._names[domains[u]] for u in uses)
                    )
                    for uses in sorted(votes.values(), key=len, reverse=True)
                }
                term = _commonest(self._sources, list(chain.from_iterable(votes.values())))
                found.append(TermConflict(term, translations, label))
        return sorted(found, key=lambda conflict: (-conflict.outvoted, conflict.term))


def term_conflicts(domains: DomainsLike, labels: Grouping | None = None) -> list[TermConflict]:
    """Terms with more than one translation, those with the most outvoted uses first.

    A term is a whole source segment of up to three words. Case, the marks of keyboard shortcuts and
    punctuation at either end are ignored. With `labels`, one for each domain, only translations
    that meet within a cluster conflict.
    """
    checked = as_domains(domains)
    if not has_pairs(checked):
        raise ValueError("term_conflicts needs (source, target) pairs, but this is plain text")
    if labels is None:
        return TermUses(checked).conflicts([None] * len(checked))
    return TermUses(checked).conflicts(check_labels(labels, list(checked)))
