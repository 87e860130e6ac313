"""Learning what wraps the messages of a corpus, from the corpus itself."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np

from textflock._core.tokens.language import Language
from textflock._core.tokens.mixed import find_languages
from textflock._core.tokens.numbering import NumberedTexts
from textflock._kernels.arrays import Floats, Int32s
from textflock._kernels.text_lists import lengths_of
from textflock._texts.features.boilerplate.courtesies import find_courtesies
from textflock._texts.features.boilerplate.odds import Learner, Odds, best_marks
from textflock._texts.features.boilerplate.seeds import LEAST_TEXTS, Idle, Phrases
from textflock._texts.features.boilerplate.tokens import CAPITAL, STOPS, Marks, Tokens

_MOST_TEXTS, _FEW_TEXTS, _MOST_CHARACTERS = 2000, 300, 300_000
_LEAST_SHARE = 0.015  # of the text, below which no boilerplate is looked for or left out
_GLANCED_CHARACTERS = 30_000
_CLAUSES, _CAPITALS = re.compile(r"[\n.,!?:;|。，！？：；]"), re.compile(" (?=[A-ZÀ-ÞА-Я][^ '])")
_HEAD, _TAIL = 1500, 3500  # characters. Of a longer text, only these are learned from
# Of a cut at each kind of gap. In the second row, only a long formula pays for one inside a clause.
_FIRST_COSTS, _CLAUSE_COSTS = np.array([[0.5, 1, 1.5, 6, 12, 99], [0.5, 1, 1.5, 15, 30, 99]])
_ROUNDS = 2
_FREQUENT_SHARES, _LEFT_WITH_WORDS = (0.002, 0.03, 0.15, 2), 0.85  # of the texts; none reaches 2
_POLITE, _FEWEST_KINDS, _STOP_WORDS_IN_PROSE, _COHESIVE = 0.2, 30, 0.15, 0.3
_SHORT_CLAUSE = 4  # tokens. A longer one must be repeated word for word


def learn_wrapping(texts: list[str]) -> Odds | None:
    """None if there is too little to matter."""
    usual_length = lengths_of(texts[:: 1 + len(texts) // _FEW_TEXTS]).mean() if texts else 0
    if not _repeat_clauses(_sample(texts, _FEW_TEXTS, _GLANCED_CHARACTERS), usual_length):
        return None
    tokens = Tokens.of(_sample(texts, _MOST_TEXTS, _MOST_CHARACTERS))
    is_term = (terms := _terms_of(tokens)) >= 0
    if not is_term.any():
        return None
    courtesies, learner = find_courtesies(tokens, is_term), cache(lambda: Learner(tokens))
    is_polite = tokens.in_texts_with(courtesies[0]).mean() >= _POLITE
    # Where the messages are themselves repeated they go too, and a higher bar must spare them.
    for share in _FREQUENT_SHARES:
        phrases = Phrases(tokens, terms, share)
        if (kept := _find_messages(tokens, is_term, phrases, courtesies, learner)) is None:
            return None
        if _are_messages(tokens, is_term, kept, is_polite) and (
            _is_prose(tokens, is_term, kept) or Phrases(tokens, terms, 0).cohesion(kept) > _COHESIVE
        ):
            return learner().odds()
    return None


def _find_messages(
    tokens: Tokens,
    is_term: Marks,
    phrases: Phrases,
    courtesies: tuple[Marks, Marks],
    learner: Callable[[], Learner],
) -> Marks | None:
    kept, (is_courtesy, in_signature) = phrases.outside_formulas(), courtesies
    is_signed = in_signature & tokens.is_capital
    for _ in range(_ROUNDS):
        idle = phrases.idle(kept & ~is_courtesy & ~is_signed)
        scores = _first_scores(tokens, is_term, idle)
        scores = np.where(in_signature, np.minimum(scores, np.where(is_signed, -1, 0.2)), scores)
        scores[is_courtesy] = -4
        kept = best_marks(tokens, scores, _CLAUSE_COSTS)
        if (is_term & ~kept).sum() < _LEAST_SHARE * is_term.sum():
            return None
        kept = best_marks(tokens, scores - 7 * (idle.at_edges | is_courtesy), _FIRST_COSTS)
        kept = learner().improve(learner().improve(kept))
    return kept


def _are_messages(tokens: Tokens, is_term: Marks, kept: Marks, is_polite: bool) -> bool:
    """Or else names, codes and short remarks, around the subjects that were taken for wrapping."""

    def n_worded(marks: Marks) -> int:
        weights = np.where(tokens.is_capital, 1, 4)[marks]
        return int((np.bincount(tokens.owners[marks], weights) >= 4).sum())

    owners, n = tokens.owners[kept], tokens.n_texts
    kinds = np.unique(np.bincount(owners, tokens.keys[kept] >> np.uint64(32), n))
    return bool(
        n_worded(is_term & kept) >= _LEFT_WITH_WORDS * n_worded(is_term)
        and np.median(np.bincount(owners, minlength=n)) >= _SHORT_CLAUSE
        and (is_polite or len(kinds) >= _FEWEST_KINDS)
    )


def _is_prose(tokens: Tokens, is_term: Marks, kept: Marks) -> bool:
    is_word = tokens.is_word & kept
    return bool((is_word & ~is_term).sum() >= _STOP_WORDS_IN_PROSE * is_word.sum())


def _sample(texts: list[str], most: int, most_characters: int) -> list[str]:
    """Equal texts count once, so that a message is not frequent for being sent again."""
    # At random, since even steps could fall in with a file whose channels take turns.
    rows = np.random.default_rng(0).choice(len(texts), min(most, len(texts)), replace=False)
    some = list(dict.fromkeys(texts[row] for row in rows.tolist()))
    some = [f"{x[:_HEAD]}\n{x[-_TAIL:]}" if len(x) > _HEAD + _TAIL else x for x in some]
    fitting = len(some) * most_characters // max(1, int(lengths_of(some).sum()))
    return some[: max(fitting, 25)]


def _repeat_clauses(texts: list[str], n_characters: float) -> bool:
    """A glance that spares most clean corpora the rest. The ends of texts count as clauses too."""
    whole = "\n".join(texts)
    counts = Counter(map(str.strip, _CLAUSES.split(whole)))
    counts.update(
        x
        for x in _CLAUSES.split(_CAPITALS.sub("\n", whole))
        if x.count(" ") > 1 and len(x) > 14 and x.strip() not in counts
    )
    counts.update(end for text in texts if len(text) > 40 for end in (text[:32], text[-24:]))
    least = min(LEAST_TEXTS, 3 + len(texts) // 150)
    repeated = (n * len(x) for x, n in counts.items() if n >= least and len(x) > 1)
    return sum(repeated) >= _LEAST_SHARE * n_characters * len(texts) > 0


def _terms_of(tokens: Tokens) -> Int32s:
    """Each token's term. Stop words of any of the languages have -1, and so have numbers."""
    first, *others = find_languages(NumberedTexts(tokens.words, tokens.ids, tokens.offsets))
    terms = Language(first, "prose").terms(tokens.words)[1]
    for name in others:
        terms[list(map(Language(name, "prose").is_stop_word, tokens.words))] = -1
    terms[tokens.is_number] = -1
    return terms[tokens.ids]


def _first_scores(tokens: Tokens, is_term: Marks, idle: Idle) -> Floats:
    """Openings of messages are idle too, so a short phrase counts only if it fills its clause."""
    clauses = np.cumsum((tokens.gaps <= CAPITAL) | tokens.is_first)
    is_long = np.bincount(clauses)[clauses] > _SHORT_CLAUSE
    is_own = (is_term & ~idle.covered) | (is_long & ~idle.repeated & ~tokens.among(STOPS))
    is_filled = np.bincount(clauses, is_own)[clauses] == 0
    capitals = is_term & tokens.is_capital
    is_name = capitals & (np.roll(capitals, 1) | np.roll(capitals, -1))
    # Signs count for nothing, or a ruled line would outweigh a message.
    others = np.where(idle.repeated, 0.1, 0.3) * tokens.is_word
    idly = np.where(is_filled | idle.in_formulas, -2, -0.1)
    scores = np.where(idle.covered, idly, np.where(is_name, 0.1, 1))
    return np.where(is_term, scores, np.where(idle.in_formulas, -0.2, others))
