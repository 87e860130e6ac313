"""Unedited programs, with and without `textflock run`. They need the `peers` group."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks.tables import duration, megabytes, ratio
from benchmarks.vectors import inputs
from tests.neighbours.programs import BERTOPIC_BY_DEFAULT, PROGRAMS, run_both_ways

pytestmark = pytest.mark.long

ALL = PROGRAMS | {"BERTopic, with UMAP and the hdbscan package": BERTOPIC_BY_DEFAULT}
AVERAGE_COSINE = """
import sys, time, numpy
from sklearn.cluster import AgglomerativeClustering
X, start = numpy.load(sys.argv[1]), time.perf_counter()
labels = AgglomerativeClustering(100, metric="cosine", linkage="average").fit_predict(X)
assert len(set(labels)) == 100
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@pytest.mark.parametrize("name", ALL)
def test_program(name, data, tmp_path, table):
    X, texts = inputs.minilm(data), inputs.distinct_texts(data)
    # Texts that differ only in letter case have one vector, and such rows may merge in any order.
    n = 20_000 if "BERTopic" in name and "UMAP" not in name else 10_000
    rows = np.sort(np.unique(X[: 2 * n].round(4), axis=0, return_index=True)[1])[:n]
    fast, slow, _ = run_both_ways(ALL[name], X[rows], [texts[row] for row in rows], tmp_path)
    times = {"unedited": duration(slow), "under `textflock run`": duration(fast)}
    table("programs", {"program": name, "rows": f"{n:,}", **times, "gain": ratio(slow / fast)})


def test_average_cosine(data, tmp_path, table):
    n = len(inputs.minilm(data))
    (script := tmp_path / "script.py").write_text(AVERAGE_COSINE)
    command = [sys.executable, "-m", "textflock", "run", script, inputs.MINILM]
    seconds, peak = map(float, subprocess.check_output(command).split())
    row = {
        "rows": f"{n:,}",
        "time": duration(seconds),
        "peak of the process": megabytes(1024 * peak),
    }
    table("average", row | {"scikit-learn's matrix alone": megabytes(4 * n * (n - 1))})
