import csv
import re
from pathlib import PureWindowsPath

from textflock._core.files.escaping import printable, safe_file_name
from textflock._core.files.spreadsheets import write_csv

NAMES = [
    *("", ".", "..", "../up", "/root", "a/b", "a_b", "a\\b", "C:x", "a\0b", "-rf", "a.", "a "),
    *("law", "Law", "con", "NUL.txt", "é", "e\u0301", "法律", "法" * 300, "法" * 301, "\udcff"),
]


def test_file_names_stay_inside_the_folder_and_apart(tmp_path):
    safe = [safe_file_name(name) for name in NAMES]
    for name in safe:
        assert PureWindowsPath(name).parts == (name,)
        assert not re.match(r"[.-]|(con|nul)\b", name)
        (tmp_path / f"{name}.txt").touch()
    assert len({path.name.casefold() for path in tmp_path.iterdir()}) == len(NAMES)
    assert [safe_file_name(name) for name in ("law", "法律", "v1.2")] == ["law", "法律", "v1.2"]


def test_no_control_reaches_a_terminal():
    assert printable("\x1b[2J\x9b\r\n\u202eé法") == "\\x1b[2J\\x9b\\r\\n\\u202eé法"
    assert printable("👨\u200d🔧 می\u200cرود") == "👨\u200d🔧 می\u200cرود"


def test_no_formula_reaches_a_spreadsheet(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "＝1"]
    harmless = ["a=b", "-1.5", "+3", "-1e-5", -2]
    write_csv(tmp_path / "t.csv", ["=name"], [[cell] for cell in formulas + harmless])
    with open(tmp_path / "t.csv", encoding="utf-8", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'=name", *(f"'{cell}" for cell in formulas), *map(str, harmless)]
