"""Terms that are translated in more than one way."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain, groupby, repeat
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.checks.origins import locate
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
    `units` has each use that was read from a file: its translation, the file, and its line or row
    there, or else its place among the file's units from 1.
    """

    term: str
    translations: dict[str, dict[str, int]]
    cluster: int | str | None = None
    units: tuple[tuple[str, str, int], ...] = field(default=(), compare=False, repr=False)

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
        "units": [cell for x in conflicts for cell in _spell_units(x)],
    }


def _spell_units(conflict: TermConflict) -> list[str]:
    """For each translation, as in "a.tmx: 3, 17; b.tmx: 5"."""
    numbers = {text: defaultdict[str, list[str]](list) for text in conflict.translations}
    for translation, file, number in conflict.units:
        numbers[translation][file].append(str(number))
    return [
        "; ".join(f"{file}: {', '.join(x)}" for file, x in own.items()) for own in numbers.values()
    ]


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
        self._domains, self._names = domains, list(domains)
        short = [
            [
                place
                for place, x in enumerate(own)
                if type(x) is tuple
                and len(x[0]) <= _MOST_CHARACTERS
                and x[0].count(" ") <= MOST_WORDS
            ]
            for own in domains.values()
        ]
        pairs = [
            own[i] for own, places in zip(domains.values(), short, strict=True) for i in places
        ]
        sources = _strip_marks([pair[0] for pair in pairs])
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
        self._place = np.fromiter(chain.from_iterable(short), np.int64, len(pairs))[kept]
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
        found, units = [], self._units()
        for (_, label), votes in ballots.items():
            if len(votes) > 1:
                ranked = sorted(votes.values(), key=len, reverse=True)
                spelled = {_commonest(self._targets, uses): uses for uses in ranked}
                translations = {
                    text: dict(Counter(self._names[domains[u]] for u in uses))
                    for text, uses in spelled.items()
                }
                own = [
                    (text, *units[u]) for text, uses in spelled.items() for u in uses if u in units
                ]
                term = _commonest(self._sources, list(chain.from_iterable(votes.values())))
                found.append(TermConflict(term, translations, label, tuple(own)))
        return sorted(found, key=lambda conflict: (-conflict.outvoted, conflict.term))

    def _units(self) -> dict[int, tuple[str, int]]:
        """The file and the number of each disputed use that has them."""
        uses, found = np.flatnonzero(self._disputed), dict[int, tuple[str, int]]()
        rows = zip(
            *(x.tolist() for x in (self._domain[uses], uses, self._place[uses])), strict=True
        )
        for domain, own in groupby(rows, itemgetter(0)):
            places = locate(self._names[domain], self._domains[self._names[domain]])
            found |= {use: (x[0].label, x[1]) for _, use, at in own if (x := places[at])}
        return found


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
