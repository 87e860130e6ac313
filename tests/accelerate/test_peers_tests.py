"""The tests that SciPy and scikit-learn ship, run as they are under `textflock run`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import scipy

import textflock

pytestmark = pytest.mark.unsanitized

SCIPY = Path(scipy.__file__).parent


@pytest.mark.parametrize(
    ("modules", "least_calls"),
    [
        (
            [
                *SCIPY.glob("cluster/**/test_hierarchy.py"),
                *SCIPY.glob("spatial/**/test_distance.py"),
            ],
            {"linkage": 100, "fcluster": 10, "cut_tree": 5, "cophenet": 2, "pdist": 20},
        ),
        (
            [
                "sklearn.metrics.cluster.tests.test_unsupervised",
                "sklearn.metrics.cluster.tests.test_common",
                "sklearn.cluster.tests.test_hierarchical",
                "sklearn.cluster.tests.test_feature_agglomeration",
                "sklearn.cluster.tests.test_hdbscan",
            ],
            {
                "silhouette_samples": 60,
                "AgglomerativeClustering.fit": 60,
                "FeatureAgglomeration.fit": 4,
                "HDBSCAN.fit": 200,
            },
        ),
    ],
    ids=["scipy", "scikit-learn"],
)
def test_all_pass(modules, least_calls, tmp_path):
    command = "-m textflock run --report -m pytest -q -p no:cacheprovider --pyargs"
    run = subprocess.run(
        [sys.executable, *command.split(), *modules],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(Path(textflock.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-4000:] + run.stderr
    for name, least in least_calls.items():
        calls = re.search(rf"\.{name}: ([\d,]+) calls\n", run.stderr)[1]
        assert int(calls.replace(",", "")) >= least, run.stderr
