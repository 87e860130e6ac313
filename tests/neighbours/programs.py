"""Programs that know nothing of textflock. Each reads two files, and saves its result."""

import json
import os
import subprocess
import sys

import numpy as np

_START = """
import json, sys, time
import numpy as np
X, texts = np.load("X.npy"), json.load(open("texts.json"))
"""
_END = """
np.savez("result.npz", time.perf_counter() - start, *result)
"""
_CLUSTERMAP = """
import seaborn
start = time.perf_counter()
grid = seaborn.clustermap(X, metric="correlation", xticklabels=False, yticklabels=False)
result = grid.dendrogram_row.linkage, grid.dendrogram_row.reordered_ind, grid.data2d.to_numpy()
"""
_BERTOPIC = """
from bertopic import BERTopic
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.decomposition import PCA
from umap import UMAP
start = time.perf_counter()
np.random.seed(0)  # for the noise that it adds to tied heights
model = BERTopic({})
topics, _ = model.fit_transform(texts, X)
tree = model.hierarchical_topics(texts)
result = topics, tree["Distance"].to_numpy(float), tree["Parent_Name"].to_numpy(str)
"""
PROGRAMS = {
    "seaborn's `clustermap`": "sys.modules['fastcluster'] = None  # as if absent" + _CLUSTERMAP,
    "the same, with fastcluster": _CLUSTERMAP,
    "scanpy's `dendrogram`": """
import pandas, scanpy
cells = scanpy.AnnData(X, obsm={"X_pca": X[:, :50]})
cells.obs["group"] = pandas.Categorical(np.arange(len(X)) // 4).rename_categories(str)
start = time.perf_counter()
scanpy.tl.dendrogram(cells, "group", use_rep="X_pca", optimal_ordering=True)
found = cells.uns["dendrogram_group"]
result = found["linkage"], found["categories_ordered"]
""",
    "BERTopic, with scikit-learn's HDBSCAN": _BERTOPIC.format(
        "umap_model=PCA(50, random_state=0), hdbscan_model=HDBSCAN(10, copy=True)"
    ),
    "BERTopic, with Ward": _BERTOPIC.format(
        "umap_model=PCA(50, random_state=0), hdbscan_model=AgglomerativeClustering(12)"
    ),
}
# Its own HDBSCAN comes from the package of that name, which stays as it is.
BERTOPIC_BY_DEFAULT = _BERTOPIC.format(
    "umap_model=UMAP(15, 5, 'cosine', min_dist=0, random_state=0)"
)


def run_both_ways(program, X, texts, folder):
    """The seconds that its work took under `textflock run` and without, and the report."""
    np.save(folder / "X.npy", X)
    (folder / "texts.json").write_text(json.dumps(texts))
    (folder / "program.py").write_text(_START + program + _END)
    runs = []
    for how in (["-m", "textflock", "run", "--report"], []):
        command, environment = (
            [sys.executable, *how, "program.py"],
            os.environ | {"MPLBACKEND": "agg"},
        )
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        with np.load(folder / "result.npz") as saved:
            runs.append((done.stderr, *saved.values()))
    (report, fast, *ours), (_, slow, *theirs) = runs
    for found, expected in zip(ours, theirs, strict=True):
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-13)
        else:
            np.testing.assert_array_equal(found, expected)
    return float(fast), float(slow), report[report.index("textflock took over") :]
