"""Random catalogues, as GNU msgfmt compiles them and Python's gettext reads the result."""

import gettext
import io
import random
import shutil
import subprocess
import warnings

import pytest

from textflock import read_domains

pytestmark = [
    pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext"),
    pytest.mark.unsanitized,
]

LETTERS = {"UTF-8": "èж猫😀\u2028", "ISO-8859-1": "èÃ¨", "KOI8-R": "жя", "SHIFT_JIS": "表猫ソ"}
RULES = {"n != 1": 2, "0": 1, "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3": 4}
ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\t": r"\t", "\a": r"\a", "\v": r"\v"}
COMMENTS = ["#", "#note", '# "a', "#. msgid", "#: a.c:1", "#, no-wrap", "#, fuzzy", "#,a,fuzzy b"]


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.charset, self.rule = self.rng.choice([*LETTERS]), self.rng.choice([*RULES])

    def gap(self):
        return self.rng.choice(["", " ", " ", "\n", "\n", "\r\n", "\t\n\n", "\\\n", "\f"])

    def spelled(self, char):
        if self.rng.random() < 0.8:
            return ESCAPES.get(char, char)
        forms = ["\\{:03o}", '\\x{:x}""', '\\{:o}"\n"']
        return "".join(self.rng.choice(forms).format(byte) for byte in char.encode(self.charset))

    def string(self, start):
        """msgfmt wants a line feed at the edge of both sides or of neither, so none is there."""
        alphabet = [*"ab7 #~|[]", *ESCAPES, *LETTERS[self.charset], "msgid"]
        text = start and start + "".join(self.rng.choices(alphabet, k=self.rng.randrange(8))) + "."
        joints = ["", "", "", "", f'"{self.gap()}"', "\\\n"]
        body = "".join(self.spelled(char) + self.rng.choice(joints) for char in text)
        return f'{self.gap()}"{body}"{self.gap()}'

    def entry(self, number):
        rng = self.rng
        text = "".join(f"{comment}\n" for comment in rng.sample(COMMENTS, rng.randrange(3)))
        if rng.random() < 0.1:
            return f'{text}#~ msgid "old {number}"\n#~ msgstr "x"\n'
        text += rng.choice(["", "", "", 'domain "d"\n', '#| msgid "before"\n'])
        text += (
            f"msgctxt{self.string('c')}" * (rng.random() < 0.2)
            + f"msgid{self.string(f'{number}:')}"
        )
        if rng.random() < 0.7:
            return text + f"msgstr{self.string('t' * (rng.random() < 0.9))}"
        text += f"msgid_plural{self.string(f'{number};')}"
        for form in range(RULES[self.rule]):
            text += (
                f"msgstr{self.gap()}[{form}{self.gap()}]{self.string('f' * (rng.random() < 0.9))}"
            )
        return text

    def catalogue(self):
        header = (
            f'msgid ""\nmsgstr "Content-Type: text/plain; char"\n"set={self.charset}\\n"\n'
            f'"Plural-Forms: nplurals={RULES[self.rule]}; plural={self.rule};\\n"\n'
        )
        return (header + "".join(map(self.entry, range(12)))).encode(self.charset)


def pairs_by_gettext(compiled):
    """The singular of each entry with its translation, and the translation of its plural."""
    translations = gettext.GNUTranslations(io.BytesIO(compiled))
    found = set()
    for key, text in translations._catalog.items():
        source, form = key if isinstance(key, tuple) else (key, None)
        source = source.rpartition("\x04")[2]
        for count, name in [(1, source), (2, source.partition(":")[0] + ";")]:
            if (
                source
                and text
                and (form == translations.plural(count) or (form, count) == (None, 1))
            ):
                found.add((" ".join(name.split()), " ".join(text.split())))
    return found


def pairs_by_textflock(path):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "skipped")
        pairs = read_domains(path).get("m", [])
    return sorted((a[: a.index(";") + 1] if ";" in a else a, b) for a, b in pairs)


def compiled(path):
    return subprocess.run(["msgfmt", "-o", "-", path], capture_output=True)


@pytest.mark.parametrize("seed", range(100))
def test_a_catalogue_gives_the_pairs_that_msgfmt_compiles(write, seed):
    path = write("m.po", Writer(seed).catalogue())
    result = compiled(path)
    assert result.returncode == 0, result.stderr
    expected = sorted(pairs_by_gettext(result.stdout))
    assert expected
    assert pairs_by_textflock(path) == expected
    assert pairs_by_textflock(write("m.mo", result.stdout)) == expected
