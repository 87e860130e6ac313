import polib
import pytest

from tests.readers.documents import PAIRS, mo, po
from textflock import read_domains

CATALOGUE = r"""
msgctxt "menu"
msgid "Open "
"file"
msgstr "Apri\tfile\n"

#, c-format, fuzzy
msgid "Guess"
msgstr "Forse"

msgid "Untranslated"
msgstr ""

msgid "%d day"
msgid_plural "%d days"
msgstr[0] "%d giorno"
msgstr[1] "%d giorni"
msgstr[2] "%d altri"

msgid "C:\\apps"
msgstr "pi\303\271\x22"

#~ msgid "Old"
#~ msgstr "Vecchio"
"""


def test_what_counts_in_a_catalogue(write):
    with pytest.warns(UserWarning, match="skipped 1 unit ") as caught:
        domains = read_domains(write("m.po", CATALOGUE))
    assert len(caught) == 3
    assert domains["m"] == [
        ("Open file", "Apri file"),
        ("%d day", "%d giorno"),
        ("%d days", "%d giorni"),
        ("C:\\apps", 'più"'),
    ]


@pytest.mark.parametrize("charset", ["ISO-8859-1", "GB18030"])
def test_the_declared_charset_is_used(write, charset):
    assert read_domains(write("m.po", po(charset=charset))) == {"m": PAIRS}
    assert read_domains(write("m.mo", mo(charset=charset))) == {"m": PAIRS}


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stale_charset_is_not(write, saved):
    text = po(charset="ISO-8859-1").decode("latin-1").replace("\n", "\r\n")
    assert read_domains(write("m.po", text.encode(saved))) == {"m": PAIRS}


@pytest.mark.parametrize("line", ['msgstr "cut sho', "what is this", 'msgstr "a"b"'])
def test_bad_syntax_is_named_with_its_line(write, line):
    with pytest.raises(ValueError, match=r"m\.po, line 2"):
        read_domains(write("m.po", f'msgid "a"\n{line}\n'))


def test_an_mo_file_cut_anywhere_is_refused(write):
    whole = mo()
    for size in range(len(whole) - 1):
        with pytest.raises(ValueError, match=r"m\.mo: .*MO file"):
            read_domains(write("m.mo", whole[:size]))


@pytest.mark.parametrize(
    "content",
    [
        '#note\nmsgid "ab"\nmsgstr "c"\n',
        '#= x\nmsgid "ab"\nmsgstr "c"\n',
        'msgid\n"ab"\nmsgstr\n\n"c"',
        'msgid "a" "b" msgstr"c" # a comment',
        'domain "d"\nmsgid "ab"\nmsgstr "c"\n',
        'ms\\\ngid "a\\\nb"\nmsgstr "\\143"\n',
        '#| msgid "old"\n#| "older"\nmsgctxt ""\nmsgid "ab"\nmsgstr "c\\0d"\n',
        'msgid "ab"\rmsgstr "c"\r',
    ],
)
def test_the_syntax_that_msgfmt_accepts(write, content):
    assert read_domains(write("m.po", content)) == {"m": [("ab", "c")]}


def header(*fields):
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{field}\\n"\n' for field in fields)


@pytest.mark.parametrize(
    ("charset", "strings", "text"),
    [
        ("ISO-8859-1", r'"caff\350"', "caffè"),
        ("ISO-8859-1", r'"è caff\xe8"', "è caffè"),
        ("KOI8-R", r'"\313\317\324"', "кот"),
        ("UTF-8", '"caff\\303"\n"\\250"', "caffè"),
        ("SHIFT_JIS", r'"表\225\134"', "表表"),
    ],
)
def test_escaped_bytes_are_in_the_declared_charset(write, charset, strings, text):
    content = header(f"Content-Type: text/plain; charset={charset}") + f'msgid "a" msgstr {strings}'
    assert read_domains(write("m.po", content.encode(charset))) == {"m": [("a", text)]}


def test_a_comment_in_another_encoding_spoils_nothing(write):
    assert read_domains(write("m.po", b"# Ren\xe9\n" + po())) == {"m": PAIRS}


PLURAL_RULES = {
    "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5": (6, 1, 2),
    "(n%100==1 ? 1 : n%100==2 ? 2 : n%100==3 || n%100==4 ? 3 : 0)": (4, 1, 2),  # Slovenian
    "n==1 ? 0 : (n>=2 && n<=4) ? 1 : 2": (3, 0, 1),
    "(n==0 || n==1 || n==2) ? 0 : 1": (2, 0, 1),
    "n==1": (2, 1, 0),
    "0": (1, 0, 0),
    "EXPRESSION": (2, 0, 1),
    "n/0": (2, 0, 1),
    "__import__('os')": (2, 0, 1),
}


@pytest.mark.parametrize("rule", PLURAL_RULES)
def test_the_headers_rule_picks_the_plural_forms(write, rule):
    count, one, several = PLURAL_RULES[rule]
    forms = "".join(f'msgstr[{n}] "form {n}"\n' for n in range(count))
    content = header(f"Plural-Forms: nplurals={count}; plural={rule};")
    content += f'msgid "One file"\nmsgid_plural "Files"\n{forms}'
    expected = {"m": [("One file", f"form {one}"), ("Files", f"form {several}")]}
    assert read_domains(write("m.po", content)) == expected
    assert read_domains(write("m.mo", polib.pofile(content).to_binary())) == expected


@pytest.mark.parametrize(
    "content",
    [
        'msgid "a"\nmsgid "b"\nmsgstr "c"',
        'msgid "a"\nmsgstr[0] "b"',
        'msgid "a" msgid_plural "b"\nmsgstr[1] "c"',
        'msgid "a" msgstr "b"\nmsgstr "c"',
        'msgid "a"\nmsgstr\nmsgid "b" msgstr "c"',
        'msgid "a\\\n" nonsense',
    ],
)
def test_entries_out_of_order_are_named_with_their_line(write, content):
    with pytest.raises(ValueError, match=r"m\.po, line 2"):
        read_domains(write("m.po", content))
