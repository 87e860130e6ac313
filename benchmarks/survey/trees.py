"""The survey's rows for trees, and for what is done with one."""

import subprocess
import sys
from functools import partial

import fastcluster
import numpy as np
import pandas as pd
import sklearn.cluster
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist
from sklearn.neighbors import kneighbors_graph

import textflock
from benchmarks.survey.points import BIT_METRICS, REAL_METRICS, rows_for, shape_of, titles
from benchmarks.survey.races import Race
from textflock import hierarchy

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
SCRIPT = """
import sys, numpy
from sklearn.cluster import AgglomerativeClustering
AgglomerativeClustering(20, metric="cosine", linkage="average").fit(numpy.load(sys.argv[1]))
"""


def races(large, data, folder):
    words, rows, _ = titles(data)
    X = rows[: 4000 if large else 120]
    yield from _linkages(X, rows[: 15_000 if large else 120, 1:4].copy())
    yield from _estimators(X, words[: len(X)])
    yield from _summaries(rows[: 15_000 if large else 120], X[:1000])
    yield from _unedited(rows[: 12_000 if large else 120], X, folder)


def _race(name, way, X, ours, peer, theirs, *arguments, **options):
    sides = [partial(side, X, *arguments, **options) for side in (ours, theirs)]
    return Race(name, way, shape_of(X), sides[0], peer, sides[1])


def _linkages(X, narrow):
    """fastcluster is quicker than SciPy, and without a matrix on narrow rows and single linkage."""
    distances, fast, lean = pdist(X), fastcluster.linkage, fastcluster.linkage_vector
    for method in METHODS:
        peer = partial(fast, method=method)
        short = getattr(hierarchy, method)
        yield _race(f"hierarchy.{method}", "of distances", distances, short, "fastcluster", peer)
        peer = lean if method == "single" else fast
        yield _race("linkage", method, X, textflock.linkage, "fastcluster", peer, method)
        if method != "weighted":
            ours = textflock.linkage_vector
            yield _race("linkage_vector", method, X, ours, "fastcluster", peer, method)
            points, peer = (narrow[: len(X)], fast) if method in METHODS[1:3] else (narrow, lean)
            yield _race("linkage_vector", method, points, ours, "fastcluster", peer, method)
    for metric in (*REAL_METRICS[1:], *BIT_METRICS):
        rows = rows_for(metric, X[: 1500 if metric == "jensenshannon" else None])
        for method in ("single", "average"):
            way = f"{method}, {metric}"
            yield _race(
                "linkage", way, rows, textflock.linkage, "fastcluster", fast, method, metric
            )
    for way, given in {
        "a frame": pd.DataFrame(X),
        "lists": X.tolist(),
        "float32 by columns": np.asfortranarray(X, np.float32),
        "whole numbers": (X * 30).astype(int),
    }.items():
        yield _race(
            "linkage", f"ward, {way}", given, textflock.linkage, "fastcluster", fast, "ward"
        )
    ours, theirs = hierarchy.fclusterdata, scipy.fclusterdata
    yield _race("hierarchy.fclusterdata", "", X, ours, "SciPy", theirs, 20, "maxclust", "cosine")


def _estimators(X, words):
    def fitting(name, way, rows, **settings):
        ours, theirs = (
            getattr(home, name)(20, **settings) for home in (textflock, sklearn.cluster)
        )
        plain = partial(theirs.fit, rows)
        return Race(
            f"{name}.fit", way, shape_of(rows), partial(ours.fit, rows), "scikit-learn", plain
        )

    name, graph = "AgglomerativeClustering", kneighbors_graph(X, 10)
    for method in ("ward", "average", "complete", "single"):
        yield fitting(name, method, X, linkage=method)
        yield fitting(name, f"{method}, connectivity", X, linkage=method, connectivity=graph)
    for metric in ("cosine", "manhattan", "correlation", "jaccard"):
        for method in ("average", "single"):
            yield fitting(
                name, f"{method}, {metric}", rows_for(metric, X), linkage=method, metric=metric
            )
    square = sklearn.metrics.pairwise_distances(X)
    yield fitting(name, "average, precomputed", square, linkage="average", metric="precomputed")
    some = words[:1000]
    ours = textflock.AgglomerativeClustering(20, linkage="average", metric="cosine")
    plain = sklearn.cluster.AgglomerativeClustering(20, linkage="average", metric="precomputed")

    def by_matrix(rows):  # it takes no sparse rows
        plain.fit(sklearn.metrics.pairwise.cosine_distances(rows))

    yield _race(f"{name}.fit", "average, cosine", some, ours.fit, "scikit-learn", by_matrix)

    wide, name = np.tile(X.T, (1 + len(X) // 400, 1)), "FeatureAgglomeration"
    yield fitting(name, "", wide)
    ours, theirs = (getattr(home, name)(20).fit(wide) for home in (textflock, sklearn.cluster))
    for method, given in (("transform", wide), ("inverse_transform", ours.transform(wide))):
        sides = getattr(ours, method), "scikit-learn", getattr(theirs, method)
        yield _race(f"{name}.{method}", "", given, *sides)


def _summaries(X, few):
    def both(name, way, Z, *arguments, **options):
        ours, theirs = (
            partial(getattr(home, name), Z, *arguments, **options) for home in (hierarchy, scipy)
        )
        return Race(f"hierarchy.{name}", way, f"{len(Z) + 1:,} leaves", ours, "SciPy", theirs)

    Z, some = textflock.linkage(X, "average"), X[:5000]
    R, flat = scipy.inconsistent(Z), scipy.fcluster(Z, 30, "maxclust")
    for name, arguments in {
        "leaves_list": (),
        "maxdists": (),
        "inconsistent": (),
        "maxinconsts": (R,),
        "maxRstat": (R, 1),
        "leaders": (flat,),
    }.items():
        yield both(name, "", Z, *arguments)
    for criterion, t in {"maxclust": 30, "distance": Z[-30, 2], "inconsistent": 1.1}.items():
        yield both("fcluster", criterion, Z, t, criterion)
    yield both("from_mlab_linkage", "", scipy.to_mlab_linkage(Z))
    yield both("dendrogram", "without a plot", textflock.linkage(X, "ward"), no_plot=True)
    cutting = partial(scipy.fcluster, criterion="maxclust")
    yield _race("cut", "by count", Z, textflock.cut, "SciPy's `fcluster`", cutting, 30)
    by_height = partial(textflock.cut, height=Z[-30, 2])
    cutting = partial(scipy.fcluster, t=Z[-30, 2], criterion="distance")
    yield _race("cut", "by height", Z, by_height, "SciPy's `fcluster`", cutting)
    for method in ("ward", "single", "centroid"):
        Z = textflock.linkage(some, method)
        yield both("cophenet", method, Z)
        yield both("cut_tree", f"{method}, one cut", textflock.linkage(some[:3000], method), 30)
    yield both("cophenet", "with distances", Z, pdist(some))
    yield both("cut_tree", "all cuts", textflock.linkage(some[:3000], "ward"))
    yield both("optimal_leaf_ordering", "", textflock.linkage(few, "ward"), pdist(few))


def _unedited(X, some, folder):
    def accelerated(function, *arguments):
        with textflock.accelerate() as acceleration:
            function(*arguments)
        acceleration.report()

    names = "accelerate, Acceleration.report, Acceleration.undo"
    for way, peer, function in (
        ("around SciPy's `linkage`", "SciPy", partial(scipy.linkage, some, "average")),
        ("around fastcluster's", "fastcluster", partial(fastcluster.linkage, some, "ward")),
    ):
        yield Race(names, way, shape_of(some), partial(accelerated, function), peer, function)
    (folder / "script.py").write_text(SCRIPT)
    np.save(folder / "rows.npy", X)
    ours, theirs = (
        partial(
            subprocess.run, [sys.executable, *how, "script.py", "rows.npy"], cwd=folder, check=True
        )
        for how in (["-m", "textflock", "run"], [])
    )
    yield Race("textflock run", "", shape_of(X), ours, "`python`", theirs)
