"""Texts without their boilerplate, and an account of what went."""

import re
from collections import Counter
from itertools import compress
from operator import is_not
from typing import TypedDict

import numpy as np

from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._core.tokens.contacts import mask_texts
from textflock._kernels.text_lists import lengths_of
from textflock._texts.features.boilerplate.learning import learn_wrapping
from textflock._texts.features.boilerplate.odds import Odds, mark_messages
from textflock._texts.features.boilerplate.quotes import quoted_part, without_quotes
from textflock._texts.features.boilerplate.seeds import LEAST_TEXTS
from textflock._texts.features.boilerplate.tokens import Tokens

_ALWAYS = 0.95
_CHARACTERS_A_TASK = 1 << 18
_LISTED, _LONGEST_LISTED, _MOST_COUNTED = 12, 160, 1200
_SENTENCE_ENDS = re.compile(r"(?<=[.!?])\s+|\s*\n\s*")
_DIGITS = re.compile(r"\d+")
# "No" and "I don't know" are answers, and stay.
_NON_ANSWER = re.compile(
    r"""[\W_]*+(?:(?:sorry|no|i\ have)\W++)?(?:
        n[/.]?a | none | nil | null | nothing | not\ applicable
        | no\ (?:further\ |more\ |other\ |additional\ )?(?:comment|answer|response|remark)s?
        | kein\ kommentar | keine\ angabe | k\.a | (?:sans|pas\ de)\ commentaires?
        | rien\ à\ signaler | s[ie][nm]\ coment[aá]rios? | nada | nessun\ commento | niente
        | geen\ commentaar | n\.v\.t | без\ комментариев | 无 | 特になし
    )(?:\W++(?:really|else|more|further|to|add|say|at|all|the|this|moment|time|for|right|now
        |here|thanks|thank|you|sorry))*\W*+""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_NON_ANSWER = 48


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
    answers = _without_non_answers(unquoted := without_quotes(texts))
    odds = learn_wrapping(_lessons(texts, answers))
    messages, cuts = _messages(texts, answers, odds, n_threads)
    own = messages if odds is None else _without_non_answers(messages)
    left_out = LeftOut(
        texts=_n_changed(texts, own),
        quotes=_n_changed(texts, unquoted),
        non_answers=_n_changed(unquoted, answers) + _n_changed(messages, own),
        phrases=_commonest(cuts),
    )
    return odds, own, left_out


def without_boilerplate(texts: list[str], odds: Odds | None, n_threads: int) -> list[str]:
    answers = _without_non_answers(without_quotes(texts))
    if odds is None:
        return answers
    return _without_non_answers(_messages(texts, answers, odds, n_threads)[0])


def _lessons(texts: list[str], answers: list[str]) -> list[str]:
    """What always has a quotation below it may be a banner, which shows only beside its message."""
    if answers is texts:
        return list(filter(None, texts))
    above, every = Counter(compress(answers, map(is_not, texts, answers))), Counter(answers)
    banners = {x for x, n in above.items() if n >= max(LEAST_TEXTS, _ALWAYS * every[x])}
    pairs = zip(texts, answers, strict=True)
    return [f"{x}\n{quoted_part(text)}" if x in banners else x for text, x in pairs if x]


def _messages(
    texts: list[str], answers: list[str], odds: Odds | None, n_threads: int
) -> tuple[list[str], list[str]]:
    """`_unwrap`, but below a quotation's mark where there is only boilerplate above it."""
    messages, cuts = _unwrap(answers, odds, n_threads)
    if odds is not None and answers is not texts:
        rows = [i for i, x in enumerate(answers) if x and not messages[i] and x is not texts[i]]
        below = _unwrap([quoted_part(texts[row]) for row in rows], odds, n_threads)[0]
        for row, message in zip(rows, below, strict=True):
            messages[row] = message
    return messages, cuts


def _n_changed(before: list[str], after: list[str]) -> int:
    """Each step hands on the very strings that it leaves alone."""
    return 0 if before is after else sum(map(is_not, before, after))


def _without_non_answers(texts: list[str]) -> list[str]:
    short = np.flatnonzero(lengths_of(texts) <= _LONGEST_NON_ANSWER).tolist()
    rows = [row for row in short if _NON_ANSWER.fullmatch(texts[row])]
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
    """The lines and sentences that took most room in a sample, with # for numbers."""
    step, counts, examples = len(cuts) // _MOST_COUNTED + 1, Counter[str](), dict[str, str]()
    for cut, n in Counter(cuts[::step]).items():
        own = {_DIGITS.sub("#", phrase): phrase for phrase in _SENTENCE_ENDS.split(cut)}
        examples |= own
        counts.update(dict.fromkeys(own, n))
    common = [x for x, n in counts.items() if n >= LEAST_TEXTS and any(map(str.isalpha, x))]
    common = sorted(common, key=lambda phrase: -counts[phrase] * len(phrase.split()))[:_LISTED]
    whole = "\n".join(cuts)
    uses = {
        x: len(re.findall(r"[\d#]++".join(map(re.escape, re.split("#+", x))), whole))
        for x in common
    }
    common.sort(key=lambda phrase: -uses[phrase])
    masked = (_DIGITS.sub("#", x) for x in mask_texts([examples[phrase] for phrase in common]))
    shown = (x[: _LONGEST_LISTED - 1] + "…" if x[_LONGEST_LISTED:] else x for x in masked)
    return [(text, uses[phrase]) for text, phrase in zip(shown, common, strict=True)]
