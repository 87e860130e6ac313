"""Quoted replies and signatures, which mail programs mark in a few known ways."""

import re
from collections.abc import Iterator

import numpy as np

from textflock._kernels.arrays import offsets_of
from textflock._kernels.text_lists import lengths_of

# Each mark is found by its end, which is quick, and then followed back to its start.
_END = re.compile(
    r":(?!\d)(?:"
    r"(?P<wrote>(?<=wrote:)|(?<=écrit.:)|(?<=écrit:)|(?<=escribió:)|(?<=scritto:)|(?<=escreveu:)"
    r"|(?<=>:))"
    r"|(?P<header>(?<=Subject:)|(?<=Betreff:)|(?<=Objet.:)|(?<=Asunto:)|(?<=Oggetto:)"
    r"|(?<=Assunto:)|(?<=Onderwerp:)))"
)
_WORD_FIRST = re.compile(r"\bAm \S[^\n]{4,60}? schrieb [^\n:]{1,80}:(?!\d)")
_RULED = re.compile(
    r"--(?<!---)-*+ ?(?i:original message|(?:please type your )?reply above this line"
    r"|ursprüngliche nachricht|message d'origine|mensaje original|messaggio originale"
    r"|mensagem original)"
)
_OPENING = re.compile(r"\b(?:On|Am|Le|El|Il|Em|Op) (?=.{0,30}\d)", re.DOTALL)
_SENDER = re.compile(
    r"\b(?:From|Von|De|Da|Van) ?: (?=.{1,120}?\s(?:Sent|Date|To|Gesendet|Envoyé|Enviado(?: el)?"
    r"|Inviato|Verzonden) ?:)",
    re.DOTALL,
)
# A person may tell what somebody wrote on some day, but gives no year, time or address.
_BY_A_PROGRAM = re.compile(r"\d:\d|\d[/.-]\d+[/.-]\d|\d{4}|@|:[\r\n]|: >")
_LONGEST = {"wrote": (_OPENING, 160), "header": (_SENDER, 400)}
_QUOTED_LINE = re.compile(r"^[ \t]*+>(?!>> |=).*+\n?", re.MULTILINE)
_QUOTE_SIGN, _DEEPEST = re.compile(r"^[ \t]*+> ?", re.MULTILINE), 5
_QUOTED = re.compile(r"\n>")
_SIGNED = re.compile(r"\n-- ?\r?\n")  # as RFC 3676 has it, or without its space
_WORD = re.compile(r"[^\W\d_]+")
# With no other word above it, what is quoted is the message.
_IDLE_WORDS = """hi hello hey dear team all there fyi fw fwd forwarded forwarding begin message mail
    email please see below thanks weitergeleitete nachricht transféré mensaje reenviado"""
_PASSING_ON = frozenset(_IDLE_WORDS.split())
_SIGNS = {":": _END, " schrieb ": _WORD_FIRST, "--": _RULED, "\n-": _SIGNED, ">": _QUOTED}


def without_quotes(texts: list[str]) -> list[str]:
    """The very list, if none has a quotation."""
    whole = "\n".join(texts)
    marks = [mark for sign, mark in _SIGNS.items() if sign in whole]
    if not (places := [found.end() - 1 for mark in marks for found in mark.finditer(whole)]):
        return texts
    texts, starts = list(texts), offsets_of(lengths_of(texts) + 1)
    for row in np.unique(np.searchsorted(starts, places, "right") - 1).tolist():
        texts[row] = _without_quotes(texts[row])
    return texts


def _marks(text: str) -> Iterator[tuple[int, int]]:
    for end in _END.finditer(text):
        opening, longest = _LONGEST[str(end.lastgroup)]
        if starts := list(opening.finditer(text, max(0, end.end() - longest), end.end())):
            start = starts[-1].start()
            if end.lastgroup == "header" or _BY_A_PROGRAM.search(text, start, end.end() + 2):
                yield start, end.end()
                break
    for mark in (_RULED, _SIGNED, _WORD_FIRST)[: 2 + (" schrieb " in text)]:
        if found := mark.search(text):
            yield found.span()


def _without_quotes(text: str, depth: int = _DEEPEST) -> str:
    start, end = min(_marks(text), default=(len(text), len(text)))
    own, rest = text[:start], text[end:].lstrip()
    if "\n" in rest and rest.startswith(">"):  # an answer may stand between or below such lines
        own += rest
    if "\n" in text:
        own = _QUOTED_LINE.sub("", own)
    if len(own) == len(text):
        return text
    is_passed_on = all(word[0].lower() in _PASSING_ON for word in _WORD.finditer(own))
    return quoted_part(text, depth - 1) if is_passed_on else own


def quoted_part(text: str, depth: int = _DEEPEST) -> str:
    """The message below the first mark, for a text that has none above it."""
    _, end = min(_marks(text), default=(0, 0))
    part = _QUOTE_SIGN.sub("", text[end:]).strip() if end else text
    if len(part) == len(text) or not _WORD.search(part):
        return text
    return _without_quotes(part, depth) if depth > 0 else part
