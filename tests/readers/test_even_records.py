"""The kernels for flat JSON records and for quoted rows, against the readers that take any."""

import csv
import io
import json
import random

import pytest

from textflock import read_texts
from textflock._readers import delimited, records

VALUES = ["a b", "", 'q"\\', "é/😀", "\ud83d", "x\ny", 0, 7, -3, 10**17, 2.0, 0.5, True, None]
DAMAGE = [*'"\\{}[],:\n 0x\0', "", "NaN", '"id"', '"ID":1,', "\ufeff"]


def outcome(path):
    try:
        return read_texts(path, text_column="text")
    except ValueError as error:
        return str(error)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_whole_and_damaged_files_read_the_same_either_way(suffix, tmp_path, monkeypatch):
    rng, path, n_quick = random.Random(0), tmp_path / f"a.{suffix}", 0
    for turn in range(600):
        rows = [{key: rng.choice(VALUES) for key in ("id", "text", "é")} for _ in range(3)]
        text = "\n".join(map(json.dumps, rows))
        if suffix == "json":
            text = json.dumps(rows, indent=rng.choice([None, 1]))
        for _ in range(turn % 3):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(DAMAGE) + text[at + rng.randrange(2) :]
        path.write_text(text, "utf-8")
        quick = records._even_columns(text.encode(), path)
        assert quick or turn % 3
        n_quick += bool(quick)
        with monkeypatch.context() as patch:
            patch.setattr(records, "_even_columns", lambda *_: None)
            expected = outcome(path)
        assert outcome(path) == expected, text
    assert n_quick > 200  # so some of the damaged ones too


@pytest.mark.filterwarnings("ignore")
def test_quoted_rows_read_as_the_csv_module_reads_them(tmp_path):
    rng, path, kernel, found = random.Random(0), tmp_path / "a.csv", delimited.even_quoted_rows, []
    cells, header = ["a b", "", " c", 'q"', '""', "é,😀", "x\ny"], ["id", "text", "more"]
    for turn in range(1500):
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(rng.choices(cells, k=3) for _ in range(4))
        text = out.getvalue()
        for _ in range(turn % 3):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice([*'",\n\r x\0', ""]) + text[at + rng.randrange(2) :]
        body = delimited._Body(text.encode(), 0, 2, ",", header, path)
        if quick := kernel(body.data, 0, 2, ord(","), 3, 100):
            expected = delimited.columns_of(body._quoted_rows(), header, path)
            assert (quick[0], list(quick[1])) == expected, text
        found.append(bool(quick))
    assert all(found[::3])
    assert 500 < sum(found) < 1500


def test_a_record_is_known_by_its_line(tmp_path):
    (path := tmp_path / "a.json").write_text(
        '\n[\n{"text": "a",\n "label": "x"},\n\n{"text": "b", "label": ""}]'
    )
    with pytest.raises(ValueError, match="line 6"):
        read_texts(path, need_labels=True)
