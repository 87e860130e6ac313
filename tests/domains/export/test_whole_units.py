"""An export as TMX loses nothing of a unit."""

import copy
import csv
import pickle
import warnings
from xml.etree import ElementTree

import pytest

import textflock
from tests.cli.running import run
from tests.readers.documents import tmx_of, tu, xliff1_of, xliff2_of

LANG = "{http://www.w3.org/XML/1998/namespace}lang"
UNIT = """<tu tuid="{}" changeid="ann"><note>Check &amp; pay</note><prop type="client">Acme</prop>
<tuv xml:lang="en-GB"><prop type="x-context">a&#13;b</prop>
<seg>Click <bpt i="1">&lt;b&gt;</bpt>Save<ept
 i="1">&lt;/b&gt;</ept> to  pay <ph>{{amount}}<sub>due</sub></ph></seg></tuv>
<tuv xml:lang="de"><seg>Speichern</seg></tuv>
<tuv xml:lang="it" o:by="x"><seg>Premi <hi>Salva</hi></seg></tuv></tu>"""


def canonical(element):
    element.tail = None
    for origin in element.findall("prop[@type='x-domain']"):
        element.text = origin.tail
        element.remove(origin)
    return ElementTree.canonicalize(ElementTree.tostring(element), rewrite_prefixes=True)


def units_in(*paths):
    return [unit for path in paths for unit in ElementTree.parse(path).iter("tu")]


def exported(domains, folder):
    textflock.export_grouping(domains, [0] * len(domains), folder, corpus_format="tmx")
    return folder / "cluster-0.tmx"


@pytest.fixture
def memory(tmp_path):
    units = (
        UNIT.format(1),
        tu(("en-GB", "no target")),
        UNIT.format(2),
        tu(("en-GB", "a"), ("it", "b")),
    )
    content = tmx_of(*units, source="en-GB").replace("<tmx ", '<tmx xmlns:o="urn:other" ')
    content = content.replace("/><body>", '><prop type="client">Acme</prop></header><body>')
    (path := tmp_path / "m.tmx").write_text(content)
    warnings.filterwarnings("ignore", "skipped 1 unit")
    return path


def test_a_unit_of_tmx_goes_out_whole(memory, tmp_path):
    run(
        "export",
        memory,
        "--target-lang=it",
        "--grouping",
        grouping(tmp_path),
        "--corpus-format",
        "tmx",
        "--out",
        tmp_path / "g",
    )
    found, given = units_in(tmp_path / "g/cluster-0.tmx"), units_in(memory)
    assert found[0].findtext("prop[@type='x-domain']") == "m"
    assert list(map(canonical, found)) == [canonical(given[i]) for i in (0, 2, 3)]
    header = ElementTree.parse(tmp_path / "g/cluster-0.tmx").find("header")
    assert (header.get("srclang"), header.findtext("prop")) == ("en-GB", "Acme")


def grouping(folder):
    (path := folder / "labels.csv").write_text("domain,cluster\nm,0\n")
    return path


@pytest.mark.parametrize(
    "step",
    [
        copy.deepcopy,
        lambda domains: {"m": domains["m"][:1] + domains["m"][1:]},
        lambda domains: {"m": [] + domains["m"]},
        lambda domains: {"renamed": domains["m"].copy()},
        lambda domains: textflock.hold_out(domains, every=3)[0],
        lambda domains: textflock.select(domains, ["Click Save"], 0.67),
        lambda domains: textflock.split_domains(domains, n_parts=3),
    ],
)
def test_units_stay_whole_through_our_other_steps(memory, tmp_path, step):
    found = units_in(
        exported(step(textflock.read_domains(memory, target_lang="it")), tmp_path / "g")
    )
    assert [unit.get("tuid") for unit in found[:2]] == ["1", "2"]


def test_the_parts_of_split_memories_go_out_whole(tmp_path):
    subjects = ["cats purr nap milk fur", "tax law court fee judge"]
    texts = [f"{subjects[i % 2]} <ph>{i}</ph>" for i in range(120)]
    (tmp_path / "in").mkdir()
    (tmp_path / "in/m.tmx").write_text(tmx_of(*(tu(("en", x), ("it", x)) for x in texts)))
    run("domains", tmp_path / "in", "--split", 2, "-k", 2, "--out", results := tmp_path / "r")
    run(
        "export",
        tmp_path / "in",
        "--grouping",
        results,
        "--corpus-format",
        "tmx",
        "--out",
        tmp_path / "g",
    )
    codes = [[int(x.findtext(".//ph")) for x in units_in(y)] for y in tmp_path.glob("g/*.tmx")]
    assert sorted(codes) == [list(range(0, 120, 2)), list(range(1, 120, 2))]


def test_equal_texts_keep_their_own_units(tmp_path):
    texts = [f"Pay <ph>{i}</ph>" for i in range(6)]
    (tmp_path / "m.tmx").write_text(tmx_of(*(tu(("en", x), ("it", x)) for x in texts)))
    own = textflock.read_domains(tmp_path / "m.tmx")["m"]
    own[:] = [own[i] for i in (5, 2, 3)]
    found = units_in(exported({"m": own}, tmp_path / "g"))
    assert [unit.findtext(".//ph") for unit in found] == ["5", "2", "3"]


def test_a_file_that_changed_since_it_was_read_is_refused(memory, tmp_path):
    domains = textflock.read_domains(memory, target_lang="it")
    memory.write_text(memory.read_text() + "\n")
    with pytest.raises(ValueError, match=r"m\.tmx has changed or gone"):
        exported(domains, tmp_path / "g")
    assert not (tmp_path / "g").exists()
    assert type(pickle.loads(pickle.dumps(domains))["m"]) is list


@pytest.mark.parametrize(
    ("name", "content", "source", "about"),
    [
        (
            "m.xlf",
            xliff1_of(
                '<trans-unit id="u"><source>A <g id="7" ctype="bold">b</g>'
                '<x id="8" equiv-text="{n}"/><bpt id="9">[</bpt>c<ept id="9">]</ept><bx id="3"/>'
                '<mrk mtype="x-sdl-deleted">d</mrk>'
                "</source><target>t</target><note>mind</note></trans-unit>"
            ),
            'A <bpt i="1" x="1" type="bold" />b<ept i="1" /><ph x="2">{n}</ph>'
            '<bpt i="3" x="3">[</bpt>c<ept i="3">]</ept><it pos="begin" x="4" />',
            ["u", "mind"],
        ),
        (
            "m.xlf",
            xliff2_of(
                '<unit id="u"><notes><note>mind</note></notes><originalData><data id="a">[</data>'
                '<data id="b">]</data></originalData><segment id="s"><source><pc id="1" '
                'dataRefStart="a" dataRefEnd="b">A</pc><ph id="2" dataRef="a"/></source>'
                "<target>t</target></segment></unit>"
            ),
            '<bpt i="1" x="1">[</bpt>A<ept i="1">]</ept><ph x="2">[</ph>',
            ["u/s", "mind"],
        ),
        (
            "m.mxliff",
            xliff1_of("<trans-unit><source>{1>A&lt;1}{2}</source><target>t</target></trans-unit>"),
            '<bpt i="1" x="1">{1&gt;</bpt>A<ept i="1">&lt;1}</ept><ph x="2">{2}</ph>',
            [None],
        ),
        (
            "m.po",
            'msgid ""\nmsgstr "Language: it\\n"\n\n'
            '#. mind\nmsgctxt "menu"\nmsgid "A  %s\\n"\nmsgstr "t"',
            "A  %s\n",
            [None, "menu", "mind"],
        ),
    ],
    ids=["XLIFF 1", "XLIFF 2", "Phrase", "PO"],
)
def test_other_formats_keep_their_codes(tmp_path, name, content, source, about):
    (tmp_path / name).write_text(content)
    [unit] = units_in(exported(textflock.read_domains(tmp_path / name), tmp_path / "g"))
    assert ElementTree.tostring(unit.find("tuv/seg"), "unicode") == f"<seg>{source}</seg>"
    assert [unit.get("tuid"), *(x.text for x in unit[1:-2])] == about
    assert [variant.get(LANG) for variant in unit[-2:]] == ["en", "it"]


def test_two_varieties_of_a_language_need_no_option(tmp_path):
    (tmp_path / "m.tmx").write_text(
        tmx_of(tu(("en-US", "color"), ("en-GB", "colour")), source="en-US")
    )
    assert len(units_in(exported(textflock.read_domains(tmp_path / "m.tmx"), tmp_path / "g"))) == 1


def test_a_memory_that_was_read_backwards_keeps_each_text_with_its_language(tmp_path):
    body = "<trans-unit><source>cat</source><target>gatto</target></trans-unit>"
    (tmp_path / "m.xlf").write_text(xliff1_of(body))
    domains = textflock.read_domains(tmp_path / "m.xlf", source_lang="it")
    [unit] = units_in(exported(domains, tmp_path / "g"))
    assert [(x.get(LANG), x.findtext("seg")) for x in unit[1:]] == [("it", "gatto"), ("en", "cat")]


@pytest.mark.filterwarnings("ignore:skipped", "ignore:the target mixes", "ignore:links, markup")
def test_real_files_read_back_as_they_were_read(data, tmp_path):
    with open(data / "formats/INDEX.tsv", encoding="utf-8") as file:
        rows = [x for x in csv.DictReader(file, delimiter="\t") if x["pairs"] != "0"]
    for row in rows:
        path, languages = data / "formats" / row["file"], {x: row[x] for x in row if "_lang" in x}
        domains = textflock.read_domains(path, **languages)
        [pairs], written = domains.values(), exported(domains, tmp_path / "g")
        assert textflock.read_domains(written, **languages) == {"cluster-0": pairs}, path.name
        whole = [pair for origin in pairs.origins for pair, _ in origin.units() if all(pair)]
        assert whole == pairs, path.name
