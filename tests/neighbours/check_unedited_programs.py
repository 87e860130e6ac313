"""seaborn, scanpy and BERTopic under `textflock run`. .ci/neighbours installs them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.neighbours.programs import PROGRAMS, run_both_ways


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_result_is_the_same(name, tmp_path):
    rng, topics = np.random.default_rng(0), np.arange(600) % 12
    X = rng.normal(size=(600, 60)) + 2 * rng.normal(size=(12, 60))[topics]
    words = rng.zipf(1.5, (600, 8)) % 40 + 15 * topics[:, None]
    texts = [" ".join(f"word{word}" for word in row) for row in words]
    taken = run_both_ways(PROGRAMS[name], X, texts, tmp_path)[2].partition("It passed on")[0]
    wanted = (
        "sklearn.cluster" if "BERTopic" in name else "fastcluster" if "fastc" in name else "scipy"
    )
    assert re.search(rf"{wanted}\S*\.(linkage|fit):", taken), taken


@pytest.mark.parametrize("blocked", ["", "import sys; sys.modules['fastcluster'] = None"])
def test_seaborns_own_tests_pass(blocked, tmp_path):
    """SEABORN_SOURCE is its source distribution, unpacked: the wheel has no tests."""
    (tmp_path / "before.py").write_text(blocked)
    command = "-m textflock run --report -m pytest -q -p before tests/test_matrix.py -k"
    paths = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = subprocess.run(
        [sys.executable, *command.split(), "Dendrogram or Clustermap"],
        cwd=Path(os.environ["SEABORN_SOURCE"]),
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    assert "hierarchy.linkage" in done.stderr.partition("It passed on")[0]
