"""The count of cores that the process may use."""

import os

import joblib
import pytest

from textflock._core.execution import cores


@pytest.fixture(autouse=True)
def _uncached():
    cores._within_limits.cache_clear()
    yield
    cores._within_limits.cache_clear()


@pytest.fixture
def eight_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    (tmp_path / "cpu").mkdir()
    return tmp_path


def test_the_count_is_joblibs():
    assert cores.usable_cores() == joblib.cpu_count()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "1000 100000\n"}, 1),
        ({"cpu.max": "1600000 100000\n"}, 8),
        ({"cpu.max": ""}, 8),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_a_containers_quota_counts(eight_cores, files, expected):
    for name, text in files.items():
        (eight_cores / name).write_text(text)
    assert cores.usable_cores() == expected


@pytest.mark.usefixtures("eight_cores")
def test_joblibs_cap_and_a_later_change_of_affinity_count(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "5")
    assert cores.usable_cores() == 5
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 3})
    assert cores.usable_cores() == 2
