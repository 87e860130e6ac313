"""Every instruction set gives the same bits, on synthetic input."""

import sys
from pathlib import Path

import numpy as np
import pytest

from tests.hardening.jobs import jobs
from tests.processor import ARM, INSTRUCTION_SETS
from tests.processor import FAMILY_SETS as SETS
from textflock._kernels.simd import instruction_set


def test_the_best_set_is_the_default_and_lower_ones_can_be_chosen(monkeypatch):
    monkeypatch.delenv("TEXTFLOCK_SIMD", raising=False)
    best = SETS.index(instruction_set())
    if ARM and sys.platform != "win32":
        assert SETS[best] == "neon"
    elif sys.platform == "linux":
        flags = Path("/proc/cpuinfo").read_text().split()
        assert best == ("avx2" in flags) + ("avx512vl" in flags)
    for level, name in enumerate(SETS):
        monkeypatch.setenv("TEXTFLOCK_SIMD", name)
        assert instruction_set() == SETS[min(level, best)]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_kind_of_work_differs_in_a_bit(monkeypatch):
    for name, job in jobs(11, n_jobs=1).items():
        results = []
        for level in INSTRUCTION_SETS:
            monkeypatch.setenv("TEXTFLOCK_SIMD", level)
            assert instruction_set() == level
            results.append(job())
        np.testing.assert_array_equal(results, results[:1] * len(results), err_msg=name)
