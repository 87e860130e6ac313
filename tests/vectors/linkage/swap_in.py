"""A pytest plugin that puts our functions in the peers' places, and counts their calls."""

import json
from collections import Counter
from functools import wraps
from pathlib import Path

import scipy.cluster.hierarchy
import sklearn.cluster
import sklearn.metrics
import sklearn.metrics.cluster
import sklearn.neighbors
from scipy._lib import _array_api

import textflock

calls = Counter()


def counted(function):
    @wraps(function)
    def count_and_call(*args, **kwargs):
        calls[function.__name__] += 1
        return function(*args, **kwargs)

    return count_and_call


# Recent SciPy's tests look each function up in this table.
capabilities = getattr(_array_api, "xp_capabilities_table", {})
for name in textflock.hierarchy.__all__:
    ours, theirs = getattr(textflock.hierarchy, name), getattr(scipy.cluster.hierarchy, name)
    if ours is not theirs:
        setattr(scipy.cluster.hierarchy, name, ours := counted(ours))
        capabilities[ours] = capabilities.get(theirs)

for name in ("silhouette_samples", "silhouette_score"):
    for module in (sklearn.metrics, sklearn.metrics.cluster):
        setattr(module, name, counted(getattr(textflock, name)))

for module, ours in [
    (sklearn.cluster, textflock.AgglomerativeClustering),
    (sklearn.cluster, textflock.FeatureAgglomeration),
    (sklearn.cluster, textflock.HDBSCAN),
    (sklearn.neighbors, textflock.KNeighborsTransformer),
]:
    ours.fit = counted(ours.fit)
    setattr(module, ours.__name__, ours)


def pytest_sessionfinish():
    Path("calls.json").write_text(json.dumps(calls))
