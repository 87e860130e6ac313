"""What translation tools put into a file beside the translation."""

import pytest

from tests.readers.documents import tmx, tmx_of, tu, xliff1_of, xliff2_of
from textflock import read_domains


def read(write, name, content):
    [pairs] = read_domains(write(name, content)).values()
    return pairs


def unit(source, target, state="", more=""):
    return (
        f"<trans-unit><source>{source}</source><target {state}>{target}</target>{more}</trans-unit>"
    )


@pytest.mark.parametrize(
    "changes",
    [
        '<mrk mtype="x-mq-tc" mq:tctype="del">blu</mrk><mrk mq:tctype="ins">rossa</mrk>',
        '<mrk mtype="x-sdl-deleted">b<g id="1">l</g>u</mrk><mrk mtype="x-sdl-added">rossa</mrk>',
        '<mrk mtype="x-sdl-feedback-deleted">blu</mrk>rossa',
        '<mrk type="my:trackedDeletion">blu</mrk>rossa',
        '<mrk mtype="x-change" t:action="REMOVED">blu</mrk>rossa',
        "<del>blu </del><ins>rossa</ins>",
        "<t:del>blu</t:del><t:ins>rossa</t:ins>",
        '<sm id="1" type="t:del"/>blu<em startRef="1"/>rossa',
        '<mrk mtype="x-deleted-text">blu</mrk>rossa',
        '<hi type="x-deleted">blu</hi>rossa',
        # These are no deletions.
        '<g ctype="x-html-del">rossa</g>',
        '<mrk mtype="x-model" comment="delete" mid="del">rossa</mrk>',
    ],
)
def test_text_that_is_marked_as_deleted_is_dropped(write, changes):
    target = f"La casa {changes}."
    for content in (xliff1_of(unit("A", target)), tmx_of(tu(("en", "A"), ("it", target)))):
        assert read(write, "m.xml", content) == [("A", "La casa rossa.")]


@pytest.mark.parametrize("state", ["new", "needs-translation", "needs-l10n"])
def test_a_new_target_that_copies_its_source_is_left_out(write, state):
    new, done = f'state="{state}"', 'state="final"'
    units = unit("Save <x/>all", "Save <x/>all", new) + unit("Open", "Apri", new)
    with pytest.warns(UserWarning, match=r"skipped 1 unit \(marked as untranslated"):
        found = read(write, "m.xlf", xliff1_of(units + unit("OK", "OK", done) + unit("No", "No")))
    assert found == [("Open", "Apri"), ("OK", "OK"), ("No", "No")]


def test_so_is_the_copy_that_trados_or_phrase_made(write):
    marked = '<mrk mtype="seg" mid="1">a</mrk><mrk mtype="seg" mid="2">b</mrk>'
    states = '<sdl:seg id="1" conf="Draft" origin="source"/><sdl:seg id="2" conf="Translated"/>'
    phrase = unit("c", "c").replace("<trans-unit", '<trans-unit m:confirmed="0"')
    with pytest.warns(UserWarning, match=r"skipped 2 units \(marked as untranslated"):
        found = read(write, "m.xlf", xliff1_of(unit(marked, marked, more=states) + phrase))
    assert found == [("b", "b")]


def test_so_is_an_initial_segment_of_xliff_2(write):
    segments = (
        f'<segment state="{x}"><source>{x}</source><target>{x}</target></segment>'
        for x in ("initial", "translated")
    )
    with pytest.warns(UserWarning, match="marked as untranslated"):
        found = read(write, "m.xlf", xliff2_of(f"<unit>{''.join(segments)}</unit>"))
    assert found == [("translated", "translated")]


@pytest.mark.parametrize(
    "flags", ["#= fuzzy", "#. a note\n#= fuzzy\n#, c-format", "#, fuzzy\n#= reviewed"]
)
def test_fuzzy_counts_on_either_kind_of_flag_line(write, flags):
    content = f'{flags}\nmsgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgstr "d"\n'
    with pytest.warns(UserWarning, match=r"skipped 1 unit \(fuzzy"):
        assert read(write, "m.po", content) == [("c", "d")]


def test_phrases_codes_are_removed_from_its_own_files(write):
    text = "{1&gt;Save&lt;1} {b&gt;all&lt;b}{2}files{j}in H{_&gt;2&lt;_}O{3}."
    marks = '<m:mark id="2"><m:type>code</m:type><m:content>&lt;br/></m:content></m:mark>'
    marked = unit(text, "x", more=f"<m:tunit-metadata>{marks}</m:tunit-metadata>")
    content = xliff1_of(marked + unit("a{2}b", "y"))
    declared = content.replace("<xliff ", '<xliff xmlns:m="http://www.memsource.com/mxlf/2.0" ')
    expected = [("Save all files in H2O.", "x"), ("ab", "y")]
    assert read(write, "m.mxliff", content) == read(write, "m.xlf", declared) == expected
    assert read(write, "m.xlf", content)[1] == ("a{2}b", "y")


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("ISO-8859-1", "cp1252", "l’euro €"),
        ("latin1", "latin-1", "caffè \x9d"),  # a byte that Windows leaves out
        ("EUC-JP", "euc_jis_2004", "①の項目"),
        ("US-ASCII", "cp1252", "caffè"),
        ("ISO-8859-9", "cp1254", "“şu”"),
        ("Shift_JIS", "cp932", "①の項目"),
        ("x-sjis", "cp932", "㈱"),
        ("GB2312", "gb18030", "镕𠀀"),
        ("EUC-KR", "cp949", "똠방"),
        ("TIS-620", "cp874", "ไทย…"),
        ("IBM850", "cp850", "caffè"),  # which the standard lacks
    ],
)
def test_a_label_means_what_it_means_on_the_web(write, label, codec, text):
    memory = tmx([("a", text)], prolog=f'<?xml version="1.0" encoding="{label}"?>')
    header = f'msgid ""\nmsgstr "Content-Type: text/plain; charset={label}\\n"\n\n'
    catalogue = f'{header}msgid "a"\nmsgstr "{text}"\n'
    assert read(write, "m.tmx", memory.encode(codec)) == [("a", text)]
    assert read(write, "m.po", catalogue.encode(codec)) == [("a", text)]
    assert read_domains(write("m.txt", text.encode(codec)), encoding=label) == {"m": [text]}
