import tracemalloc

import pytest

from tests.readers.documents import PAIRS, sides, tmx, tmx_of, tu, xliff1, xliff1_of, xliff2_of
from textflock import read_domains


@pytest.fixture
def pairs(write):
    return lambda content, **options: read_domains(write("m.xml", content), **options)["m"]


def test_sides_follow_the_tags_and_not_the_order(pairs):
    memory = tmx_of(tu(("it", "gatto"), ("en", "cat")), tu(("EN", "dog"), ("It", "cane")))
    assert pairs(memory) == [("cat", "gatto"), ("dog", "cane")]
    assert pairs(memory, source_lang="it") == [("gatto", "cat"), ("cane", "dog")]
    assert pairs(memory, target_lang="en") == [("gatto", "cat"), ("cane", "dog")]


def test_inline_codes_go_with_their_content(pairs):
    source = (
        'A <bpt i="1">&lt;b></bpt>bo<hi>l<ph>x<sub>note</sub></ph></hi>d<ept i="1">&lt;/b></ept>'
        '\n <it pos="begin">{\\i</it> <ut>\\par</ut>w<!-- c --><![CDATA[&]]>'
    )
    assert pairs(tmx_of(tu(("en", source), ("it", "x")))) == [("A bold w&", "x")]


def test_a_control_character_is_named_with_its_line_or_skipped(write, tmp_path):
    write("bad.tmx", tmx([*PAIRS[:2], ("a\x02", "b")]))
    write("good.tmx", tmx())
    with pytest.raises(ValueError, match=r"bad\.tmx, line 4: .*control character.*--skip-broken"):
        read_domains(tmp_path)
    with pytest.warns(UserWarning, match=r"skipped broken file 1 of 1: .*bad\.tmx, line 4"):
        assert read_domains(tmp_path, skip_broken=True) == {"good": PAIRS}


def test_memory_follows_the_text_and_not_the_xml(write):
    unit = tu(("en", "a"), ("it", "b"), ("de", "c" * 100))
    path = write("m.tmx", tmx_of(unit.replace("<tu>", f"<tu><note>{'n' * 200}</note>") * 100_000))
    read_domains(write("warm.tmx", tmx()))
    tracemalloc.start()
    try:
        domains = read_domains(path, source_lang="en", target_lang="it")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert domains == {"m": [("a", "b")] * 100_000}
    assert peak < path.stat().st_size / 3


def test_unusable_units_are_counted(pairs):
    memory = tmx_of(
        tu(("en", "no target")),
        tu(("en", "<ph>code</ph>"), ("it", "x")),
        tu(("en", "same"), ("it", " "), ("it", "same"), ("it", "later")),
        tu(("it", "no source")),
    )
    with pytest.warns(UserWarning, match=r"skipped (3 units|1 unit .a second text)") as caught:
        assert pairs(memory) == [("same", "same")]
    assert len(caught) == 2


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("UTF-16", "utf-16"),
        ("UTF-16", "utf-16-be"),
        ("UTF-16", "utf-8"),
        ("UTF-8", "utf-16"),
        ("UTF-8", "utf-8-sig"),
        ("windows-1252", "cp1252"),
        ("ISO-8859-1", "utf-8"),
        ("GB18030", "gb18030"),
    ],
)
def test_encodings_even_when_the_declaration_is_stale(pairs, declared, saved):
    assert pairs(tmx(prolog=f'<?xml version="1.0" encoding="{declared}"?>').encode(saved)) == PAIRS


def test_an_undeclared_code_page_needs_the_option(pairs):
    with pytest.raises(ValueError, match=r"line 2: .*--encoding"):
        pairs(tmx().encode("cp1252"))
    assert pairs(tmx().encode("cp1252"), encoding="cp1252") == PAIRS


@pytest.mark.parametrize(
    "content", ["", tmx()[:-20], tmx() + "<tmx/>", tmx().replace("</seg>", "", 1), "plain words"]
)
def test_malformed_xml_is_an_error(pairs, content):
    with pytest.raises(ValueError, match=r"m\.xml, line \d+: malformed XML"):
        pairs(content)


def test_a_doctype_is_fine_and_is_not_opened(pairs, write):
    dtd = write("tmx14.dtd", '<!ENTITY name "from the DTD"> not even well formed')
    prolog = f'<!DOCTYPE tmx SYSTEM "{dtd.as_uri()}" [<!ENTITY co "Acme &amp; Co">]>'
    assert pairs(tmx_of(tu(("en", "&co;"), ("it", "b")), prolog=prolog)) == [("Acme & Co", "b")]
    with pytest.raises(ValueError, match="&name; is not defined"):
        pairs(tmx_of(tu(("en", "&name;"), ("it", "b")), prolog=prolog))


@pytest.mark.parametrize("kind", ["", "%"])
def test_external_entities_are_refused(pairs, write, kind):
    prolog = f'<!DOCTYPE tmx [<!ENTITY {kind} e SYSTEM "{write("other.txt", "x").as_uri()}">]>'
    with pytest.raises(ValueError, match="never fetched"):
        pairs(tmx(prolog=prolog))


@pytest.mark.parametrize("value", ["&a;&a;", "&#38;a;&#38;a;", "x" * 201])
def test_entities_that_could_blow_up_are_refused(pairs, value):
    with pytest.raises(ValueError, match="not expanded"):
        pairs(tmx(prolog=f'<!DOCTYPE tmx [<!ENTITY a "ha"><!ENTITY b "{value}">]>'))


def test_xliff_segments_are_matched_by_id(pairs):
    def mark(mid, text):
        return f'<mrk mtype="seg" mid="{mid}">{text}</mrk>'

    deleted = '<mrk mtype="x-sdl-deleted">Vecchio</mrk>'
    unit = (
        "<trans-unit><source>One. Two. Three.</source>"
        f"<seg-source><g>{mark(1, 'One.')}</g> {mark(2, 'T<x/>wo.')}"
        f" {mark(3, 'Three.')}</seg-source>"
        f"<target>{mark(2, deleted + 'Due.')} {mark(1, '<mrk>Uno</mrk>.')}</target>"
        f"<alt-trans>{sides('Three.', 'Tre.')}</alt-trans></trans-unit>"
    )
    with pytest.warns(UserWarning, match="skipped 1 unit "):
        assert pairs(xliff1_of(unit)) == [("One.", "Uno."), ("Two.", "Due.")]


def test_translate_no_is_inherited_and_can_be_overridden(pairs):
    body = (
        f'<group translate="no"><trans-unit>{sides("a", "b")}</trans-unit>'
        f'<trans-unit translate="yes">{sides("c", "d")}</trans-unit></group>'
        f"<trans-unit>{sides('e', 'f')}<mq:match>{sides('g', 'h')}</mq:match></trans-unit>"
    )
    with pytest.warns(UserWarning, match='1 unit .marked translate="no"'):
        assert pairs(xliff1_of(body)) == [("c", "d"), ("e", "f")]


def test_xliff_2_counts_segments_only(pairs):
    body = (
        f"<unit><mtc:matches><mtc:match>{sides('x', 'y')}</mtc:match></mtc:matches>"
        '<segment><source><pc id="1">a</pc><ph id="2"/>b</source><target>c</target></segment>'
        f"<ignorable>{sides('-', '-')}</ignorable><segment>{sides('d', 'e')}</segment></unit>"
    )
    assert pairs(xliff2_of(body)) == [("ab", "c"), ("d", "e")]


def test_xliff_under_a_prefix(pairs):
    prefixed = xliff1().replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns", "xmlns:x")
    assert pairs(prefixed) == PAIRS


def test_xliff_with_a_file_for_each_language(pairs):
    german = (
        '<file source-language="en"><body><trans-unit><source>cat</source>'
        '<target xml:lang="de">Katze</target></trans-unit></body></file></xliff>'
    )
    both = xliff1().replace("</xliff>", german)
    with pytest.raises(ValueError, match="cannot tell the target language"):
        pairs(both)
    with pytest.warns(UserWarning, match="without both en and de"):
        assert pairs(both, target_lang="de") == [("cat", "Katze")]


@pytest.mark.parametrize(
    "code",
    [
        '<ph type="lb"/>',
        '<ph type="x-page-break"/>',
        "<ph>&lt;br/&gt;</ph>",
        '<ph>&lt;BR clear="all"&gt;</ph>',
        "<ept>&lt;/p&gt;</ept>",
        "<ph>&amp;nbsp;</ph>",
        "<ph>&#10;</ph>",
        r"<ph>\n</ph>",
        r"<ut>{\line}</ut>",
        r"<it>\tab </it>",
        "<ph>&lt;w:tab/&gt;</ph>",
        "<ph>&lt;text:line-break/&gt;</ph>",
        '<ph>&lt;mq:ch val="&#9;" /&gt;</ph>',
        '<ph>&lt;mq:rxt val="&amp;lt;br&amp;gt;" /&gt;</ph>',
        '<x ctype="lb"/>',
        '<x ctype="x-html-br"/>',
        '<x equiv-text=" "/>',
        '<x equiv-text="&lt;br/&gt;"/>',
        '<ph equiv="&#10;"/>',
        '<ph type="fmt" subType="xlf:pb"/>',
        '<cp hex="000B"/>',
        '<x ctype="x-line-feed"/>',
        '<x ctype="x-carriage-return"/>',
        "<ph>&lt;/b&gt; &lt;i&gt;</ph>",
        "<ph>%n</ph>",
        "<ph><sub>a note</sub>&lt;br&gt;</ph>",
    ],
)
def test_a_code_for_white_space_separates_words(pairs, code):
    text = f"one{code}two"
    unit = f"<source>{text}</source><target>{code}x{code}</target>"
    for memory in (
        tmx_of(tu(("en", text), ("it", "x"))),
        xliff1_of(f"<trans-unit>{unit}</trans-unit>"),
        xliff2_of(f"<unit><segment>{unit}</segment></unit>"),
    ):
        assert pairs(memory) == [("one two", "x")]


@pytest.mark.parametrize(
    "code",
    [
        "<bpt>&lt;b&gt;</bpt>",
        r"<bpt>{\b </bpt>",
        r"<ph>{\table}</ph>",
        "<ph>x<sub> </sub></ph>",
        '<x ctype="image"/>',
        '<x equiv-text="{{ a name }}"/>',
        '<cp hex="0001"/>',
        '<x ctype="x-zero-width-space"/>',
        '<g ctype="x-no-break"></g>',
        '<cp hex="nonsense"/>',
    ],
)
def test_any_other_code_leaves_a_word_whole(pairs, code):
    assert pairs(tmx_of(tu(("en", f"wo{code}rd"), ("it", "x")))) == [("word", "x")]


def test_white_space_that_is_defined_apart_from_the_text(pairs):
    def unit(first, second):
        data = (
            f'<originalData><data id="a">{first}</data><data id="b">{second}</data></originalData>'
        )
        source = '1<ph dataRef="a"/>2<pc dataRefStart="b">3</pc>4'
        return f"<unit>{data}<segment><source>{source}</source><target>x</target></segment></unit>"

    body = unit('<cp hex="C"/>', "&lt;b>") + unit("&lt;i>", "&lt;li>")
    assert pairs(xliff2_of(body)) == [("1 234", "x"), ("12 3 4", "x")]

    copied = '<source>a<ph id="1" subType="xlf:lb"/>b<ph copyOf="1"/>c</source><target>x</target>'
    assert pairs(xliff2_of(f"<unit><segment>{copied}</segment></unit>")) == [("a b c", "x")]

    tags = '<tag id="1"><ph>&lt;br/></ph></tag><tag id="2"><ph>&lt;img/></ph></tag>'
    body = '<trans-unit><source>a<x id="1"/>b<x id="2"/>c</source><target>x</target></trans-unit>'
    trados = xliff1_of(body).replace(
        "<body>", f"<header><tag-defs>{tags}</tag-defs></header><body>"
    )
    assert pairs(trados) == [("a bc", "x")]


def test_a_converted_catalogue_loses_its_header_and_keeps_its_plurals(pairs):
    header = "Language: it\nPlural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\n"
    forms = [("One file", "zero"), ("Files", "one"), ("Files", "many")]
    body = f'<trans-unit restype="x-gettext-domain-header">{sides(header, header)}</trans-unit>'
    units = "".join(f"<trans-unit>{sides(*form)}</trans-unit>" for form in forms)
    body += f'<group restype="x-gettext-plurals">{units}</group>'
    assert pairs(xliff1_of(body)) == [("Files", "zero"), ("One file", "one"), ("Files", "many")]


def test_a_second_target_is_reported(pairs):
    with pytest.warns(UserWarning, match="1 unit .a second text in one language"):
        found = pairs(xliff1_of(f"<trans-unit>{sides('a', 'b')}<target>c</target></trans-unit>"))
    assert found == [("a", "b")]
