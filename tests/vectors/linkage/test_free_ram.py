"""Free memory is judged within every limit that the process is under."""

import subprocess
import sys

import pytest

from textflock._core.checks import ram

VERSION_1 = "4:memory:/job/step", "memory/job", "memory.limit_in_bytes"
VERSION_2 = "0::/job/step", "job", "memory.max"


@pytest.mark.parametrize(
    ("group", "megabytes"),
    [
        (VERSION_1, {"total_rss": 20, "total_inactive_file": 30, "total_active_file": 40}),
        (VERSION_1, {"total_cache": 90, "total_shmem": 20, "total_inactive_file": 70}),
        (VERSION_2, {"anon": 20, "file": 70, "inactive_file": 30, "active_file": 40}),
        (VERSION_2, {"file": 90, "shmem": 15, "unevictable": 5, "active_file": 70}),
        (VERSION_2, {"kernel": 90, "slab_unreclaimable": 20, "slab_reclaimable": 70}),
    ],
)
def test_all_that_a_container_cannot_drop_counts(group, megabytes, tmp_path, monkeypatch):
    membership, folder, limit = group
    (tmp_path / folder / "step").mkdir(parents=True)
    (tmp_path / folder / "step" / limit).write_text("max\n")
    (tmp_path / folder / limit).write_text("100000000\n")
    stat = "".join(f"{name} {size}000000\n" for name, size in megabytes.items())
    (tmp_path / folder / "memory.stat").write_text(stat)
    (tmp_path / "membership").write_text(f"1:cpu:/\n{membership}\n")
    monkeypatch.setattr(ram, "_CGROUPS", tmp_path)
    monkeypatch.setattr(ram, "_MEMBERSHIP", tmp_path / "membership")
    ram.require_ram(80_000_000, "this")
    with pytest.raises(MemoryError, match=r"this needs 90\.0 MB of memory, and 80\.0 MB is"):
        ram.require_ram(90_000_000, "this")


PROGRAM = """
import resource, numpy as np, psutil, pytest, textflock

X = np.random.default_rng(0).normal(size=(16_000, 2))
X[8000:] = -X[:8000]  # so that merges tie
expected = textflock.linkage_vector(X, "ward", n_jobs=2)
for kind, used in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
    usual = resource.getrlimit(kind)
    resource.setrlimit(kind, (getattr(psutil.Process().memory_info(), used) + 5 * 10**8, usual[1]))
    with pytest.warns(UserWarning, match="too little memory"):
        assert np.array_equal(textflock.linkage(X, "ward", n_jobs=2), expected)
    with pytest.raises(MemoryError, match="16,000 points needs"):
        textflock.linkage(X, "weighted")
    resource.setrlimit(kind, usual)
"""


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
def test_linkage_does_without_a_matrix_under_ulimit():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
