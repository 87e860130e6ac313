"""Texts without their boilerplate, and an account of what went."""

import re
from collections import Counter
from operator import is_not
from typing import TypedDict

import numpy as np

from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._core.tokens.contacts import mask_texts
from textflock._kernels.text_lists import lengths_of
from textflock._texts.features.boilerplate.learning import learn_wrapping
from textflock._texts.features.boilerplate.odds import Odds, mark_messages
from textflock._texts.features.boilerplate.quotes import without_quotes
from textflock._texts.features.boilerplate.seeds import LEAST_TEXTS
from textflock._texts.features.boilerplate.tokens import Tokens

_CHARACTERS_A_TASK = 1 << 18
_LISTED, _LONGEST_LISTED, _MOST_COUNTED = 12, 160, 1200
_SENTENCE_ENDS = re.compile(r"(?<=[.!?])\s+|\s*\n\s*")
_DIGITS = re.compile(r"\d+")
# "No" and "I don't know" are answers, and stay.
_NON_ANSWERS = frozenset(
    """n/a|n.a|na|none|nil|null|nothing|nothing to add|nothing to say|nothing else|no comment
    |no comments|no further comment|no further comments|no answer|no response|no remarks
    |not applicable|kein kommentar|keine angabe|k.a|sans commentaire|pas de commentaire
    |rien à signaler|sin comentarios|nada|nessun commento|niente|sem comentários|geen commentaar
    |n.v.t|без комментариев|无|特になし""".replace("\n    ", "").split("|")
)
_LONGEST_NON_ANSWER = 4 + max(map(len, _NON_ANSWERS))


class LeftOut(TypedDict):
    """How many texts lost anything, lost a quotation, or were no answer; and what was commonest."""

    texts: int
    quotes: int
    non_answers: int
    phrases: list[tuple[str, int]]


def nothing_left_out() -> LeftOut:
    return LeftOut(texts=0, quotes=0, non_answers=0, phrases=[])


def find_boilerplate(texts: list[str], n_threads: int) -> tuple[Odds | None, list[str], LeftOut]:
    """What `without_boilerplate` needs, and what it gives for these texts."""
    unquoted = without_quotes(texts)
    answers = _without_non_answers(unquoted)
    odds = learn_wrapping(list(filter(None, answers)))
    messages, cuts = _unwrap(answers, odds, n_threads)
    own = messages if odds is None else _without_non_answers(messages)
    n_blanked = _n_changed(unquoted, answers) + _n_changed(messages, own)
    counts = _n_changed(texts, own), _n_changed(texts, unquoted), n_blanked
    return (
        odds,
        own,
        LeftOut(texts=counts[0], quotes=counts[1], non_answers=counts[2], phrases=_commonest(cuts)),
    )


def without_boilerplate(texts: list[str], odds: Odds | None, n_threads: int) -> list[str]:
    answers = _without_non_answers(without_quotes(texts))
    return answers if odds is None else _without_non_answers(_unwrap(answers, odds, n_threads)[0])


def _n_changed(before: list[str], after: list[str]) -> int:
    """Each step hands on the very strings that it leaves alone."""
    return 0 if before is after else sum(map(is_not, before, after))


def _without_non_answers(texts: list[str]) -> list[str]:
    short = np.flatnonzero(lengths_of(texts) <= _LONGEST_NON_ANSWER).tolist()
    rows = [row for row in short if texts[row].lower().strip(" \t\r\n.!-()。") in _NON_ANSWERS]
    if rows:
        texts = list(texts)
        for row in rows:
            texts[row] = ""
    return texts


def _unwrap(texts: list[str], odds: Odds | None, n_threads: int) -> tuple[list[str], list[str]]:
    """Each text's message, and what was cut from it."""
    if odds is None:
        return texts, []

    def unwrap(span: tuple[int, int]) -> list[tuple[str, str]]:
        kept = mark_messages(tokens := Tokens.of(some := texts[slice(*span)]), odds)
        parts = zip(some, tokens.only(kept), tokens.only(~kept), strict=True)
        return [(message if cut else text, cut) for text, message, cut in parts]

    tasks = spans_by_cost(lengths_of(texts) + 1, _CHARACTERS_A_TASK)
    pairs = [pair for part in run_tasks(unwrap, tasks, n_threads) for pair in part]
    return [message for message, _ in pairs], [cut for _, cut in pairs]


def _commonest(cuts: list[str]) -> list[tuple[str, int]]:
    """The lines and sentences that took most room, with # for numbers. Of many texts, a sample."""
    step, counts, examples = len(cuts) // _MOST_COUNTED + 1, Counter[str](), dict[str, str]()
    for cut, n in Counter(cuts[::step]).items():
        own = {_DIGITS.sub("#", phrase): phrase for phrase in _SENTENCE_ENDS.split(cut)}
        examples |= own
        counts.update(dict.fromkeys(own, n))
    common = [x for x, n in counts.items() if n >= LEAST_TEXTS and any(map(str.isalpha, x))]
    common = sorted(common, key=lambda phrase: -counts[phrase] * len(phrase.split()))[:_LISTED]
    common.sort(key=lambda phrase: -counts[phrase])
    masked = (_DIGITS.sub("#", x) for x in mask_texts([examples[phrase] for phrase in common]))
    shown = (x[: _LONGEST_LISTED - 1] + "…" if x[_LONGEST_LISTED:] else x for x in masked)
    return [(text, step * counts[phrase]) for text, phrase in zip(shown, common, strict=True)]
