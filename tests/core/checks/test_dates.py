import datetime

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_datetime

from textflock._core.checks.dates import as_days
from textflock._core.checks.dates.periods import Periods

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
        ["2026-03-04", "0001-01-01T00:00:00", "2026-03-31"],
        ["3/4/2026", "12/31/9999 11:59 PM", "3/31/2026"],
        ["/Date(1772625600000)/", "", "/Date(1774951200000+0100)/"],
        ["20260304", None, "20260331"],
        [datetime.date(2026, 3, 4), float("nan"), datetime.datetime(2026, 3, 31, 5)],
        ["4. 3. 2026", "—", "31. 3. 2026 10.30"],
        ["04 03 2026", "0000-00-00 00:00:00", "31 03 2026 10h30"],
        ["04032026", "", "31032026"],
        ["26. 3. 4.", "", "26. 3. 31. 오후 3:00"],
        ["2026年3月4日(水)", "", "２０２６年３月３１日 10時30分"],
        ["2026년 3월 4일", "", "2026. 3. 31."],
        ["٠٤\u200f/٠٣\u200f/٢٠٢٦", "", "३१/३/२०२६"],
        ["2026-W10-3", "", "2026W142"],
        ["20260304T101500Z", "", "20260331235959"],
        ["2026030410", "", "2026033123"],
        ["Wed Mar  4 10:00:00 CET 2026", "", "[31/Mar/2026:23:00:00 -0700]"],
        ["Wed Mar 04 2026 00:10:00 GMT+0100 (Central European Time)", "", "31MAR2026:10:00:00"],
        ["Wed Mar 4 10:00:00 2026 -0500", "", "31 Mar 2026 10:00 AWST"],
        ["March 4th, 2026 at 5pm", "", "10:30 31/03/2026"],
        ["4. Mrz 26", "", "mar. 31 mars 2026"],
        ["1772582400", "0", "1775001599.5"],
        [1772582400000, None, 1775001599999],
        np.array([1772582400e6, np.nan, 1775001599e6]),
        np.array([1772582400e9, np.nan, 1775001599e9]),
        pd.array([1772582400 * 10**9, None, 1775001599 * 10**9], "Int64"),
        ["1.77262E+09", "", "1.77500E+09"],
        [46085, None, 46112.99],
        ["46085,5", "", "46112"],
        pd.PeriodIndex(EXPECTED, freq="D"),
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
    "text", ["3. 1. 2026", "03 01 2026", "3.1.26", "03012026", "3 / 1 / 2026", "Sat 3-1-2026 9:00"]
)
def test_the_order_that_is_given_is_heeded(text):
    assert str(as_days([text], True)[0]) == "2026-01-03"
    assert str(as_days([text], False)[0]) == "2026-03-01"
    assert str(as_days(["2026-01-03", text], False)[0]) == "2026-01-03"


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["03 01 2026"], "day from the month in dates such as 03 01 2026"),
        (["03012026", "05/05/2026"], "day from the month in dates such as 03012026"),
        (["26/01/03", "26/01/05"], "the year in dates such as 26/01/03"),
        (["26-Jan-03", "26-Feb-17"], "the year in dates such as 26-Jan-03"),
        (["Jan-26", "Jan-27"], "such as Jan-26 end in a day or a year"),
        (["Jan 12", "Mar 14", "Jun 15"], "end in a day or a year"),
        (["Jan 05", "Jun 20", "Nov 13"], "end in a day or a year"),
        (pd.date_range("2026", "2026-12-31").strftime("%b-%d"), "end in a day or a year"),
        (["3 listopada 2026"], "cannot read"),  # November in Polish, and October in Croatian
        (["14/03/26", "31/02/26"], "'31/02/26', in row 2, as a date with its day first"),
    ],
)
def test_nothing_is_guessed(dates, message):
    with pytest.raises(ValueError, match=message):
        as_days(dates)


@pytest.mark.parametrize(("other", "month"), [("3 grudnia 2026", 11), ("3 prosinca 2026", 10)])
def test_the_column_tells_the_language(other, month):
    assert as_days(["3 listopada 2026", other])[0].item().month == month


LOCALES = "ar bg ca cs de de_AT el en es fi fr he hi hu it ja ko lt nl pl pt ru tr vi zh"


@pytest.mark.parametrize("locale", LOCALES.split())
@pytest.mark.parametrize("form", ["short", "medium", "long", "full"])
def test_dates_as_each_locale_writes_them(locale, form):
    moments = [datetime.datetime(2026, m, d, 15, 30) for m in range(1, 13) for d in (3, 17)]
    written = [format_datetime(moment, form, locale=locale) for moment in moments]
    assert as_days(written).tolist() == [moment.date() for moment in moments]


@pytest.mark.parametrize("pattern", ["%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%b-%y", "%Y%m"])
def test_years_of_ordinary_dates_are_not_refused(pattern):
    days = pd.date_range("2019-05-01", "2026-03-01", freq="17D")
    assert (as_days(days.strftime(pattern)).astype("M8[M]") == days.values.astype("M8[M]")).all()


@pytest.mark.parametrize(
    "bad",
    [
        *("soon", "5", "March", "10:30", "2026-02-30", "9" * 99, "9" * 999, "0008-01-03"),
        *("26-Jan", "Jan 26 10:00:01", "03/26", "2026.1", "2026-13", "260103", "1.77E+12"),
        *("13-14 March 2026", "March 3-4, 2026", "3 de foo de 2026", "March April 2026"),
        *("令和8年1月3日", "R08.01.03", "3/1/2569", "1404/10/13", "2026:03:04 10:00:00"),
    ],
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
    periods = Periods.of(["2026-03-04", "", last], 3)
    assert (periods.unit, str(periods.starts[0]), len(periods.starts)) == (unit, first, count)
    counts = periods.counts(np.array([1, 1, 0]), 2)
    assert (counts[1, 0], counts[0, -1], counts.sum()) == (1, 1, 2)


MONTHS = "month", ["2025-12-01", "2026-01-01", "2026-02-01"]
QUARTERS = "quarter", ["2025-10-01", "2026-01-01", "2026-04-01"]
WEEKS = "week", ["2025-12-29", "2026-01-05", "2026-01-12"]
YEARS = "year", ["2024-01-01", "2025-01-01", "2026-01-01"]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2024", "2026"], YEARS),
        ([2024.0, 2026.0], YEARS),
        (["2024年", "2026-03-31"], YEARS),
        (["2024-01-01", "2026-01-01"], YEARS),
        (["Dec-25", "Feb-26"], MONTHS),
        (["2025-12", "2026-02-17"], MONTHS),
        (["12/2025", "02.2026"], MONTHS),
        ([202512, "2026M02"], MONTHS),
        (["diciembre de 2025", "2026年2月"], MONTHS),
        (["2025-12-01", "2026-02-01"], MONTHS),
        (np.array(["2025-12", "2026-02"], "datetime64[M]"), MONTHS),
        (pd.PeriodIndex(["2025-12", "2026-02"], freq="M"), MONTHS),
        (["Q4 2025", "2026-Q2"], QUARTERS),
        (pd.to_datetime(["2025-11-05", "2026-05-05"]).to_period("Q-MAR"), QUARTERS),
        (["2026-W01", "2026-01-12"], WEEKS),
        (pd.to_datetime(["2025-12-29", "2026-01-18"]).to_period("W"), WEEKS),
    ],
)
def test_periods_are_no_finer_than_the_dates(dates, expected):
    periods = Periods.of(dates, 2)
    assert (periods.unit, periods.starts.astype(str).tolist()) == expected
    assert periods.of_text.tolist() == [0, 2]
