"""Synthetic exports in the layouts of survey tools and issue trackers."""

import pytest

from tests.readers.documents import delimited, xlsx
from textflock._readers.texts import read_texts

ANSWERS = [
    "The parcel came late",
    "Staff were very kind",
    "Prices are too high",
    "All was just fine",
]
QUESTION = "What could we do better next time?"
NAMES = ["StartDate", "EndDate", "IPAddress", "Q1"]
ROWS = [
    [f"2024-05-0{n} 10:00", f"2024-05-0{n} 10:05", "*", text] for n, text in enumerate(ANSWERS, 1)
]
LABELS = ["Start Date", "End Date", "IP Address", QUESTION]
GERMAN = ["Startdatum", "Enddatum", "IP-Adresse", QUESTION]
IDS = [f'{{"ImportId":"{name}","timeZone":"UTC"}}' for name in NAMES]
MONKEY = [
    ["Respondent ID", "Collector ID", QUESTION, "Which of these did you use?", "", ""],
    ["", "", "Open-Ended Response", "Shop", "Site", "Phone"],
    *([str(n), "7", text, "", "", "Phone"] for n, text in enumerate(ANSWERS)),
]


@pytest.mark.parametrize("save", [delimited, xlsx])
@pytest.mark.parametrize(
    ("rows", "column"),
    [
        ([NAMES, LABELS, IDS, *ROWS], "Q1"),
        ([NAMES, GERMAN, [cell.replace('"', "'") for cell in IDS], *ROWS], "Q1"),
        ([NAMES, LABELS, *ROWS], "Q1"),
        (MONKEY, QUESTION),
        ([["Respondent ID", "Q1"], ["", "Offene Antwort"], *enumerate(ANSWERS)], "Q1"),
        ([["V1", "Q1"], ["ResponseID", QUESTION], *zip("1234", ANSWERS, strict=True)], "Q1"),
    ],
)
def test_a_surveys_further_header_rows_are_left_out(write, save, rows, column):
    path = write("m.xlsx" if save is xlsx else "m.csv", save(rows))
    for given in ({"text_column": column}, {}):
        with pytest.warns(UserWarning, match="more of a survey's header|took the column") as caught:
            assert read_texts(path, **given).texts == ANSWERS
        assert any("survey" in str(warning.message) for warning in caught)


def test_a_row_that_may_be_more_header_is_reported(write):
    path = write("m.csv", delimited([NAMES, GERMAN, *ROWS]))
    with pytest.warns(UserWarning, match="no numbers where the others do.*line 2"):
        assert read_texts(path, text_column="Q1").texts == [QUESTION, *ANSWERS]


@pytest.mark.parametrize(
    "others",
    [
        [["stars", "age"], ["n/a", ""], [1, 2], [3, 4], [5, 6]],
        [["Tea", "Pie", "Jam"], ["Tea", "Pie", "Jam"], ["Tea", "", ""], ["", "Pie", ""], [""] * 3],
        [["assignee", "kind"], ["", "Response"], ["a", "x"], ["b", "x"], ["c", "y"]],
    ],
)
def test_an_unusual_first_answer_is_no_header(write, others):
    rows = [[*cells, text] for cells, text in zip(others, ["text", *ANSWERS], strict=True)]
    assert read_texts(write("m.csv", delimited(rows))).texts == ANSWERS


@pytest.mark.parametrize("name", ["Clave de incidencia", "Clave de la incidencia en el sistema"])
def test_a_header_in_another_language_is_read_or_asks_for_the_column(write, name):
    rows = [
        ["Resumen", name, "Estado"],
        *([text, f"AB-{n}", "Abierta"] for n, text in enumerate(ANSWERS)),
    ]
    path = write("m.csv", delimited(rows))
    assert read_texts(path, text_column="resumen").texts == ANSWERS
    if len(name.split()) > 3:
        with pytest.raises(ValueError, match=r"a header or data.*--text-column"):
            read_texts(path)
    else:
        with pytest.warns(UserWarning, match="took the"):
            assert read_texts(path).texts == ANSWERS
