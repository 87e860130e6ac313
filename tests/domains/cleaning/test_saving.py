"""Each format comes out with its faults mended, and all else as it was."""

import gzip
import json
import math
import re
import shutil
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.cli.running import read_table, run, strict, write_table
from tests.domains.test_audit import GERMAN, shifted
from tests.readers import documents
from textflock import Finding, audit, clean, read_domains

NAME = "shop/returns"


def with_header(pairs):
    return [("source", "target"), *pairs]


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


WRITERS = {
    "tmx": lambda pairs: {"m.tmx": documents.tmx(pairs)},
    "packed": lambda pairs: {"m.tmx.gz": gzip.compress(documents.tmx(pairs).encode())},
    "old tags": lambda pairs: {"m.tmx": documents.tmx(pairs, "EN_us", "ita")},
    "xliff 1": lambda pairs: {"m.xlf": documents.xliff1(pairs)},
    "xliff 2": lambda pairs: {"m.xliff": documents.xliff2(pairs)},
    "po": lambda pairs: {"m.po": documents.po(pairs)},
    "mo": lambda pairs: {"m.mo": documents.mo(pairs)},
    "csv": lambda pairs: {"m.csv": documents.delimited(with_header(pairs))},
    "quoted": lambda pairs: {"m.csv": documents.delimited(with_header(pairs), quoting=1)},
    "UTF-16": lambda pairs: {"m.txt": lines(map("\t".join, with_header(pairs))).encode("utf-16")},
    "languages": lambda pairs: {
        "m.tsv": lines(["de\tit\ten", *(f"{t}\t{t}\t{s}" for s, t in pairs)])
    },
    "jsonl": lambda pairs: {"m.jsonl": documents.jsonl(with_header(pairs))},
    "nested": lambda pairs: {
        "m.jsonl": json.dumps([{"translation": {"en": s, "it": t}} for s, t in pairs])
    },
    "workbook": lambda pairs: {"m.xlsx": documents.xlsx(with_header(pairs))},
    "parallel": lambda pairs: {
        "m.en": lines(s for s, _ in pairs),
        "m.it": lines(t for _, t in pairs),
    },
    "roles": lambda pairs: {
        "m-src.en.txt": lines(s for s, _ in pairs),
        "m-ref.txt": lines(t for _, t in pairs),
    },
}


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(path, **options):
    return read_domains(path, **{"source_lang": "en", "target_lang": "it"} | options)


@pytest.fixture
def others(memories, tmp_path):
    sound = {f"sub/{name}.tmx": documents.tmx(x) for name, x in memories.items() if name != NAME}
    return write(tmp_path / "in", sound)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("fault", ["none", "swapped", "untranslated"])
def test_what_is_written_reads_as_what_was_cleaned(memories, others, tmp_path, kind, fault):
    own = list(memories[NAME])
    change = {"none": lambda s, t: (s, t), "swapped": lambda s, t: (t, s)}.get(fault)
    given = own[:5] + [change(s, t) if change else (s, s) for s, t in own[5:]]
    cleaning = clean(read(write(others, WRITERS[kind](given))))
    assert sorted(cleaning.domains["m"]) == sorted(own if change else own[:5])
    cleaning.save(out := tmp_path / "out")
    assert read(out) == cleaning.domains
    assert audit(read(out)) == []
    for path in others.rglob("sub/*/*"):
        assert (out / path.relative_to(others)).read_bytes() == path.read_bytes()
    changes = read_table(out / "changes.csv")
    assert sorted((x["source"], x["target"]) for x in changes) == sorted(set(given) - set(own))


def test_the_tags_tell_the_direction_against_any_majority(memories, tmp_path):
    files = {
        f"{name}.tmx": documents.tmx(own if name == NAME else [x[::-1] for x in own])
        for name, own in memories.items()
    }
    given = read_domains(write(tmp_path, files))
    assert all("the tags say otherwise" in x.detail for x in audit(given))
    assert clean(given).domains == memories


def test_text_in_the_language_of_its_tag_is_never_foreign(memories, tmp_path):
    files = {
        f"{name}.tmx": documents.tmx(
            own if name == NAME else [(s, f"{GERMAN[i % 4]} {i}") for i, (s, _) in enumerate(own)]
        )
        for name, own in memories.items()
    }
    cleaning = clean(given := read_domains(write(tmp_path, files)))
    assert (cleaning.edits, [x.domains for x in cleaning.unmended]) == ([], [(NAME,)])
    with pytest.warns(UserWarning, match="no segment with the fault"):
        assert clean(given, cleaning.unmended).edits == []


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_of_which_nothing_stays_is_not_written(memories, others, tmp_path, kind):
    write(others, WRITERS[kind](memories["health/cream"][:6]))
    clean(read(others)).save(out := tmp_path / "out")
    assert sorted(x.name for x in out.iterdir()) == ["changes.csv", "cleaned.json", "sub"]


@pytest.mark.filterwarnings("ignore:skipped")
def test_what_was_not_usable_outlives_the_last_usable_unit(memories, others, tmp_path):
    copied = memories["health/cream"][:6]
    units = [documents.tu(("en", s), ("it", t)) for s, t in copied]
    rows = [("domain", "source", "target"), *(("n", *x) for x in copied), ("n", "Alone", "")]
    files = {"m.tmx": documents.tmx_of(*units, documents.tu(("en", "Yes"), ("de", "Ja")))}
    write(others, files | {"t.csv": documents.delimited(rows)})
    (cleaning := clean(read(others))).save(out := tmp_path / "out")
    assert read(out / "m.tmx", target_lang="de") == {"m": [("Yes", "Ja")]}
    assert (out / "t.csv").read_text().split() == ["domain,source,target", "n,Alone,"]
    with pytest.warns(UserWarning, match="every segment of these domains lacks a side"):
        assert read(out) == cleaning.domains


def test_the_originals_and_their_cleaned_folder_are_not_read_together(others, tmp_path):
    clean(given := read(others)).save(others / "cleaned")
    with pytest.warns(UserWarning, match="cleaned from others here"):
        assert read(others) == given
    assert read(others / "cleaned") == given
    (tmp_path / "moved").mkdir()
    (others / "cleaned").rename(tmp_path / "moved" / "cleaned")
    assert list(read(tmp_path / "moved").values()) == list(given.values())


def turned(path, out, name="m", **options):
    """With the one memory turned round whole."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        clean(read(path, **options), [Finding("swapped", (name,), math.nan, "")]).save(out)
    return out


def test_a_unit_of_tmx_keeps_its_codes_notes_and_other_languages(tmp_path):
    unit = (
        '<tu tuid="7"><note>why</note><tuv xml:lang="de"><seg>Ja</seg></tuv>'
        '<tuv xml:lang="{}" creationid="a"><seg>{}</seg></tuv>'
        '<tuv xml:lang="{}" creationid="b"><seg>{}</seg></tuv></tu>'
    )
    coded = 'Sì <ph x="1">&lt;br/&gt;</ph>'
    text = documents.tmx_of(unit.format("en", coded, "it", "Yes"), documents.tu(("en", "Alone")))
    out = turned(write(tmp_path / "in", {"m.tmx": text}), tmp_path / "out")
    first, alone = ElementTree.parse(out / "m.tmx").iter("tu")
    assert (first.get("tuid"), first.findtext("note"), alone.findtext("*/seg")) == (
        "7",
        "why",
        "Alone",
    )
    variants = [(*x.attrib.values(), "".join(x.itertext())) for x in first.iter("tuv")]
    assert variants == [("de", "Ja"), ("en", "b", "Yes"), ("it", "a", "Sì <br/>")]
    assert first.find("*/seg/ph").get("x") == "1"


def test_an_empty_variant_is_not_the_one_that_is_turned(tmp_path):
    text = documents.tmx_of(documents.tu(("en", " "), ("en", "Sì"), ("it", "Yes")))
    out = turned(write(tmp_path / "in", {"m.tmx": text}), tmp_path / "out")
    assert [x.text for x in ElementTree.parse(out / "m.tmx").iter("seg")] == [" ", "Yes", "Sì"]


def test_a_shift_is_told_by_the_lines_of_its_file(twelve, tmp_path):
    own = shifted(max(twelve.values(), key=len)[:100], 1)
    path = write(tmp_path, {"m.csv": documents.delimited(with_header(own))}) / "m.csv"
    [in_file], [in_list] = audit(read(path)), audit({"m": own})
    numbers = [list(map(int, re.findall(r"\d+", x.detail)[:2])) for x in (in_file, in_list)]
    assert numbers[0] == [number + 1 for number in numbers[1]]


def test_a_table_keeps_its_title_its_other_cells_and_its_way_of_saving(tmp_path):
    rows = ["Export;;;", "id;domain;source;target", '1;other;"a;b";=c', "", '"2";m;"x\r\ny";z']
    rows += ['3;m;"q ""r""";s', "4;m;no target;", "5;m;u;v"]
    path = write(tmp_path, {"t.csv": "\r\n".join([*rows, ""]).encode("utf-8-sig")}) / "t.csv"
    out = turned(path, tmp_path / "out")
    rows[4:] = ['2;m;z;"x\r\ny"', '3;m;s;"q ""r"""', "4;m;no target;", "5;m;v;u"]
    assert (out / "t.csv").read_bytes() == "\r\n".join([*rows, ""]).encode("utf-8-sig")
    changes = read_table(out / "changes.csv")
    assert [(x["file"], x["unit"]) for x in changes] == [(str(path), n) for n in ("5", "7", "9")]
    assert b"other" not in (turned(path, tmp_path / "only", only=["m"]) / "t.csv").read_bytes()


def test_records_keep_their_other_values(tmp_path):
    record = {"id": 7, "source": "a", "target": "b", "about": {"tags": [1.5, None]}}
    path = write(tmp_path, {"m.json": json.dumps([record])}) / "m.json"
    written = (turned(path, tmp_path / "out") / "m.jsonl").read_text()
    assert json.loads(written) == record | {"source": "b", "target": "a"}


def test_with_an_encoding_every_file_comes_out_in_utf8(tmp_path):
    files = {f"{x}.csv": f"source,target\nperché {x},così\n".encode("cp1252") for x in "mn"}
    out = turned(write(tmp_path / "in", files), tmp_path / "out", encoding="cp1252")
    assert read(out, encoding="utf-8") == {"m": [("così", "perché m")], "n": [("perché n", "così")]}


def test_plain_text_and_text_from_no_file(memories, tmp_path):
    texts = [target for _, target in memories[NAME]]
    given = read_domains(write(tmp_path / "in", {"a.txt": lines(["x", "", *texts, "x"])}))
    given = {"b": [*texts, "x", "y", "z"], "a": given["a"] + ["more"]}
    cleaning = clean(given, [Finding("contained", ("a", "b"), 1, "")])
    cleaning.save(tmp_path / "out")
    assert read_domains(tmp_path / "out") == cleaning.domains == {"b": given["b"], "a": ["more"]}
    assert cleaning.tables()["changes"]["unit"] == [1, *range(3, len(texts) + 4)]


def test_nothing_is_replaced_and_a_failure_leaves_nothing(memories, others, tmp_path):
    cleaning = clean(read(others))
    with pytest.raises(ValueError, match="is in use"):
        cleaning.save(others)
    with next(others.rglob("*.tmx")).open("a") as file:
        file.write("\n")
    with pytest.raises(ValueError, match="has changed or gone since it was read"):
        cleaning.save(tmp_path / "out")
    taken = write(tmp_path / "taken", {"changes.csv": "source,target\na,b\n"})
    with pytest.raises(ValueError, match=r"as changes\.csv, which is taken"):
        clean(read(taken)).save(tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "taken"]


def test_every_real_format_keeps_its_other_units(data, tmp_path):
    compared = 0
    for number, path in enumerate(sorted((data / "formats").iterdir())):
        options = {"target_lang": "fr"} if path.name == "okapi-allcases.po" else {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                [(name, own)] = read_domains(path, **options).items()
            except ValueError:
                continue
            if len(set(own)) < 2 or path.suffix in (".md", ".tsv"):
                continue
            finding = Finding("contained", (name, "holder"), 1, "")
            cleaning = clean({name: own, "holder": own[:1].copy()}, [finding])
            cleaning.save(out := tmp_path / str(number))
            assert read_domains(out / f"{name}.tmx", **options)[name] == cleaning.domains[name], (
                path
            )
            compared += 1
    assert compared >= 15


@pytest.fixture
def faulty(memories, others):
    own = memories[NAME]
    files = {"a.tmx": documents.tmx(own), "b; c.tmx": documents.tmx(own)}
    files["=turned.tmx"] = documents.tmx([x[::-1] for x in memories["health/cream"][:4] + own[:4]])
    return write(others, files)


def test_the_command_says_what_it_did(faulty, tmp_path):
    said = run("clean", faulty, "--out", out := tmp_path / "out").stdout
    assert "8 units turned round: =turned" in said
    assert "Nothing is left of b; c." in said
    assert strict(run("audit", out, "--json").stdout)["findings"] == []
    assert "is in use" in run("clean", faulty, "--out", out, code=1).stderr
    again = strict(run("clean", out, "--out", tmp_path / "again", "--json").stdout)
    assert (again["changes"], again["dropped"], again["run"]["warnings"]) == ([], [], [])


def test_the_command_follows_edited_findings(faulty, tmp_path):
    def cleaned(findings, code=0):
        shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
        result = run("clean", faulty, "--findings", findings, "--out", out, "--json", code=code)
        return result.stderr if code else [x["domain"] for x in strict(result.stdout)["changes"]]

    run("audit", faulty, "--out", audited := tmp_path / "audited")
    assert cleaned(audited) == ["=turned", "b; c"]
    table, header = audited / "findings.csv", ["Kind", "Domain", "Others"]
    assert cleaned(write_table(table, header, [["Copy", "b; c", "a"]])) == ["a"]
    assert cleaned(write_table(table, header, [])) == []
    assert "line 2" in cleaned(write_table(table, header, [["ok", "a", ""]]), code=1)
    assert "'z' is not in the input" in cleaned(write_table(table, header, [["copy", "a", "z"]]), 1)
    assert "swap the two names" in cleaned(write_table(table, header, [["copy", "a", "a"]]), 1)
    table.write_text("kind,domain,others,share,detail\nswapped,=turned\n")
    assert cleaned(table) == ["=turned"]
    assert "columns 'kind' and 'domain'" in cleaned(write_table(table, ["x", "y"], [[1, 2]]), 1)


def test_a_stored_folder_gives_only_its_memories():
    folder = Path(__file__).parents[2] / "fixtures" / "cleaned-v1"
    assert read_domains(folder) == {"notes": [("Good morning", "Buongiorno")]}
