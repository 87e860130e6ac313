"""Greetings and farewells, by their words. In a few hundred texts, counts alone miss them."""

import numpy as np

from textflock._kernels.arrays import offsets_of
from textflock._texts.features.boilerplate.tokens import CAPITAL, PUNCTUATION, STOPS, Marks, Tokens

_GREETINGS = """hi hello hey dear greetings hallo bonjour hola estimados estimado ciao buongiorno
    salve gentile olá prezados"""
# Greetings of two words.
_FIRSTS, _SECONDS = "good guten sehr buenos", "morning afternoon evening tag geehrte geehrter días"
_LONGEST_GREETING = 5  # tokens
_FAREWELLS = """regards thanks thank thx cheers sincerely faithfully wishes best grüße grüßen gruß
    danke dank cordialement merci saludos saludo atentamente gracias saluti grazie cumprimentos
    obrigado obrigada groet groeten"""
_FILLERS = """a advance again all and for help in kind lot many much so the very warm with you your
    yours mit freundlichen freundliche viele vielen beste liebe bien beaucoup un muchas cordiales
    cordiali distinti mille met vriendelijke"""


def find_courtesies(tokens: Tokens, is_term: Marks) -> tuple[Marks, Marks]:
    """The tokens of greetings and farewells, and those that follow a farewell."""

    def among(words: str) -> Marks:
        return tokens.among(frozenset(words.split()))

    def in_clause_with(marks: Marks) -> Marks:
        return (np.bincount(clauses, marks) > 0)[clauses]

    def comes_after(marks: Marks) -> Marks:
        before = offsets_of(marks.astype(int))
        return before[:-1] > before[tokens.offsets[tokens.owners]]

    # A greeting opens a clause, and takes all of a short one that ends in a comma.
    clauses = np.cumsum(heads := (tokens.gaps <= PUNCTUATION) | tokens.is_first)
    heads &= tokens.is_first | tokens.is_capital
    pairs = heads & among(_FIRSTS) & np.roll(among(_SECONDS) & ~tokens.is_first, -1)
    found = (heads & among(_GREETINGS)) | pairs | np.roll(pairs, 1)
    is_short = (np.bincount(clauses) <= _LONGEST_GREETING)[clauses]
    found |= is_short & in_clause_with(found) & in_clause_with(among(", ，"))

    # A farewell is a clause of nothing else, after something has been said.
    clauses = np.cumsum((tokens.gaps <= CAPITAL) | tokens.is_first)
    says_more = ~((farewells := among(_FAREWELLS)) | among(_FILLERS) | tokens.among(STOPS))
    parts = in_clause_with(farewells) & ~in_clause_with(says_more)
    # Some words need no clause of their own, and others none just before a name that ends the text.
    to_end = tokens.offsets[tokens.owners + 1] - np.arange(len(clauses))
    bare = among("regards thanks cheers sincerely") | (farewells & (to_end == 2))
    bare &= ~np.roll(among("to for . ? !"), -1) & ~np.roll(among("the my a"), 1)
    parts |= bare | (np.roll(bare, -1) & among("best kind many warm yours"))
    parts &= comes_after(is_term & says_more & ~found)
    return found | parts, comes_after(parts)
