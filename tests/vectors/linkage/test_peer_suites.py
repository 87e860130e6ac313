"""The tests that SciPy and scikit-learn ship, run on our functions."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import scipy

import textflock


@pytest.mark.parametrize(
    ("arguments", "least_calls"),
    [
        (
            [str(next(Path(scipy.__file__).parent.glob("cluster/**/test_hierarchy.py")))],
            {"linkage": 100, "single": 5, "fcluster": 10, "fclusterdata": 5, "dendrogram": 10},
        ),
        (
            [
                "sklearn.metrics.cluster.tests.test_unsupervised",
                "sklearn.metrics.cluster.tests.test_common",
            ],
            {"silhouette_score": 40, "silhouette_samples": 30},
        ),
        (
            [
                "sklearn.cluster.tests.test_hierarchical",
                "sklearn.cluster.tests.test_feature_agglomeration",
            ],
            {"fit": 60},
        ),
        # Those want `copy` to warn or to spoil the input, and it changes nothing here.
        (
            [
                "sklearn.cluster.tests.test_hdbscan",
                "-k",
                "not default_copy_warning and not precomputed_copy",
            ],
            {"fit": 400},
        ),
        (
            [
                "sklearn.neighbors.tests.test_graph",
                "sklearn.neighbors.tests.test_neighbors_pipeline",
                "sklearn.manifold.tests.test_isomap::test_pipeline_with_nearest_neighbors_transformer",
            ],
            {"fit": 10},
        ),
    ],
    ids=["scipy", "scikit-learn", "scikit-learn-agglomerative", "hdbscan", "transformer"],
)
def test_suite_passes_with_our_functions(arguments, least_calls, tmp_path):
    folders = [Path(__file__).parent, Path(textflock.__file__).parent.parent]
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "swap_in",
            "-p",
            "no:cacheprovider",
            "--pyargs",
            *arguments,
        ],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-4000:] + run.stderr
    calls = json.loads((tmp_path / "calls.json").read_text())
    print(run.stdout.splitlines()[-1], calls)
    assert all(calls.get(name, 0) >= least for name, least in least_calls.items()), calls
