import pytest

from benchmarks.tables import duration, ratio, rows_of, with_machine, with_row

PAGE = "Before.\n\n<!-- table: speed -->\n\nAfter.\n"


def test_a_new_measurement_replaces_its_own_row_alone():
    page = PAGE
    for n, method, time in [(1, "a", "old"), (1, "b", "kept"), (1, "a", "new")]:
        page = with_row(page, "speed", {"n": n, "method": method, "time": time}, keys=2)
    assert page == (
        "Before.\n\n<!-- table: speed -->\n\n| n | method | time |\n|---|---|---|\n"
        "| 1 | a | new |\n| 1 | b | kept |\n\nAfter.\n"
    )


def test_a_table_reads_back_with_its_empty_cells():
    assert rows_of(PAGE, "speed") == []
    page = with_row(PAGE, "speed", {"n": "1,000", "time": ""})
    assert rows_of(page, "speed") == [["n", "time"], ["1,000", ""]]


def test_new_columns_drop_the_old_rows():
    page = with_row(with_row(PAGE, "speed", {"old": 1}), "speed", {"new": 2})
    assert page == with_row(PAGE, "speed", {"new": 2})


def test_a_table_that_the_page_lacks_is_an_error():
    with pytest.raises(ValueError, match="table: memory"):
        with_row(PAGE, "memory", {"n": 1})


def test_the_machine_is_named_with_the_figures():
    line = "On <!-- machine -->{}<!-- /machine -->.\n"
    page = f"{line}\n## A\n{line}<!-- table: a -->\n\n## B\n<!-- table: b -->\n"
    assert with_machine(page.format("old", "old"), "a", "new") == page.format("old", "new")
    assert with_machine(page.format("old", "old"), "b", "new") == page.format("new", "old")


def test_figures_keep_three_digits():
    times = [2150.4, 1.5, 0.9999, 0.0203, 4e-5]
    assert list(map(duration, times)) == ["2,150 s", "1.50 s", "1.00 s", "20.3 ms", "40.0 µs"]
    assert list(map(ratio, [0.654, 12.34, 99.97])) == ["0.65x", "12.3x", "100x"]
