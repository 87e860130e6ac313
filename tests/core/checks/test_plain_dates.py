"""The short ways for ISO dates and for arrays of times, against the way that takes any date."""

import numpy as np
import pandas as pd
import pytest

from textflock._core.checks.dates import as_days

SECONDS = np.random.default_rng(0).integers(-2 * 10**9, 4 * 10**9, 300)
TIMES = pd.Series(SECONDS.astype("datetime64[s]"))
FORMS = {
    "days": TIMES.dt.strftime("%Y-%m-%d"),
    "days that could be months": pd.Series(["2026-01-02", "2026-03-04"]),
    "with times": TIMES.astype(str).tolist(),
    "with zones": TIMES.dt.strftime("%Y-%m-%dT%H:%M:%S.%f-08:00").astype("string"),
    "times": TIMES,
    "some missing": TIMES.mask(SECONDS % 3 == 0),
    "NumPy's": TIMES.to_numpy("datetime64[ns]"),
}


@pytest.mark.parametrize("day_first", [None, True, False])
@pytest.mark.parametrize("form", FORMS)
def test_they_give_the_same_days(form, day_first):
    padded = [f" {date}" for date in FORMS[form]]
    np.testing.assert_array_equal(
        as_days(FORMS[form], day_first), as_days(padded, day_first), strict=True
    )


def test_a_day_that_does_not_exist_is_named():
    with pytest.raises(ValueError, match="'2026-02-30', in row 2"):
        as_days(["2026-02-28", "2026-02-30"])


def test_a_masked_time_is_no_date():
    times = np.ma.array(np.array(["2000-01-01", "2020-01-01"], "datetime64[s]"), mask=[1, 0])
    assert np.isnat(as_days(times)).tolist() == [True, False]
