"""The few words that naming must know in each language."""

from typing import NamedTuple


class NameWords(NamedTuple):
    """`vague` words are no stop words, since they help to tell topics apart, but they name none."""

    both: str = "&"
    such_as: str = "e.g."
    mixed: str = "mixed"
    vague: str = ""


_ENGLISH_VAGUE = """
    able actually bad best better come different does doing done find get gets getting give go
    going good got great help just keep kind know let like look looking lot made make making mean
    need needed needs new no not ok okay one possible put really right said say says see seem seems
    show sure take tell thing things think today told tried try trying two use used uses using want
    wanted wants way ways
"""
_COURTESIES = "please pls hi hello hey dear bitte hallo bonjour svp hola favor ciao favore olá"
COURTESIES = frozenset(_COURTESIES.split())
NAME_WORDS = {
    "english": NameWords("and", vague=_ENGLISH_VAGUE),
    "german": NameWords(
        "und",
        "z. B.",
        "Gemischtes",
        "allerdings bereits beim dass drei erst erste ersten etwa gab geht gibt gut immer jahr "
        "jahre jahren laut mehr möchte neue neuen sagt sagte schon sei seien seit sollen sowie "
        "worden wurde wurden zwei",
    ),
    "french": NameWords(
        "et", "p. ex.", "divers", "a besoin comment dit faire peut peux plus puis veux voudrais"
    ),
    "spanish": NameWords(
        "y", "p. ej.", "varios", "cómo dijo hacer mi mis necesito puede puedo qué quiero saber"
    ),
    "italian": NameWords("e", "ad es.", "varie", "detto essere fare posso può voglio vorrei"),
    "portuguese": NameWords("e", "p. ex.", "vários", "disse fazer pode posso preciso quero"),
    "dutch": NameWords("en", "bijv.", "diversen", "graag zei"),
    "swedish": NameWords("och", "t.ex.", "blandat"),
    "danish": NameWords("og", "f.eks.", "blandet"),
    "norwegian": NameWords("og", "f.eks.", "blandet"),
    "polish": NameWords("i", "np.", "różne"),
    "russian": NameWords("и", "напр.", "разное"),
    "turkish": NameWords("ve", "örn.", "çeşitli"),
}
