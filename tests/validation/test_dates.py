import datetime

import numpy as np
import pandas as pd
import pytest

from textflock._texts.topics.periods import Periods
from textflock._validation.dates import as_days

EXPECTED = ["2026-03-04", "NaT", "2026-03-31"]


@pytest.mark.parametrize(
    "dates",
    [
        ["2026-03-04", "", "2026-03-31T23:30:00-08:00"],
        ["2026/03/04", " ", "2026/3/31 9:15"],
        ["04/03/2026", "", "31/03/2026"],
        ["3/4/26 1:05 PM", "", "3/31/26 11:00 AM"],
        ["04.03.2026", "", "31.03.2026"],
        ["4 March 2026", "", "Tue, 31 Mar 2026 10:00:00 GMT"],
        ["March 4, 2026", "", "31-MAR-26"],
        ["2026-03-04", "N/A", "2026-03-31"],
        ["04-03-26", "NULL", "31-03-26"],
        ["20260304", None, "20260331"],
        [datetime.date(2026, 3, 4), float("nan"), datetime.datetime(2026, 3, 31, 5)],
        pd.Series(pd.to_datetime(EXPECTED)),
        np.array(EXPECTED, "datetime64[ns]"),
    ],
)
def test_every_spelling_gives_the_same_days(dates):
    assert as_days(dates).astype(str).tolist() == EXPECTED


def test_a_short_year_that_may_come_first_is_refused():
    with pytest.raises(ValueError, match="four digits"):
        as_days(["26-03-31", "26-04-02"])
    assert str(as_days(["26-03-31", "26-04-02"], True)[1]) == "2002-04-26"


def test_an_ambiguous_order_must_be_given():
    with pytest.raises(ValueError, match="--day-first or --month-first"):
        as_days(["04/03/2026"])
    assert str(as_days(["04/03/2026"], True)[0]) == str(as_days(["04.03.2026"])[0]) == "2026-03-04"
    assert str(as_days(["04/03/2026"], False)[0]) == "2026-04-03"
    with pytest.raises(ValueError, match="has its month first"):
        as_days(["31/03/2026", "03/31/2026"])
    with pytest.raises(ValueError, match="cannot read '31/03/2026'"):
        as_days(["31/03/2026"], False)


@pytest.mark.parametrize(
    "bad", ["soon", "5", "March", "10:30", "2026-02-30", "1772582400", "9" * 99, "0001-01-01"]
)
def test_what_is_no_date_is_named_with_its_row(bad):
    with pytest.raises(ValueError, match="in row 2, as a date"):
        as_days(["2026-03-04", bad])


@pytest.mark.parametrize(
    ("last", "unit", "first", "count"),
    [
        ("2026-03-10", "day", "2026-03-04", 7),
        ("2026-06-01", "week", "2026-03-02", 14),
        ("2028-01-31", "month", "2026-03-01", 23),
        ("2099-01-01", "year", "2026-01-01", 74),
    ],
)
def test_periods_fit_the_span(last, unit, first, count):
    periods = Periods.of(as_days(["2026-03-04", "", last]), 3)
    assert (periods.unit, str(periods.starts[0]), len(periods.starts)) == (unit, first, count)
    counts = periods.counts(np.array([1, 1, 0]), 2)
    assert (counts[1, 0], counts[0, -1], counts.sum()) == (1, 1, 2)
