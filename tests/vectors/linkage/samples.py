"""Synthetic points, with ties of several kinds, and a gauge of memory."""

import tracemalloc

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from textflock._vectors.pairwise.condensed import condensed_distances, matches_scipy

KINDS = ("smooth", "wide", "blobs", "grid", "duplicates", "words")
HARD_KINDS = (
    *("normal", "blobs", "grid", "binary", "duplicates", "near copies"),
    *("far", "all scales", "all tied", "chain", "one vast"),
)


def points(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "smooth":
        return rng.normal(size=(n, 2))
    if kind == "wide":
        return rng.normal(size=(n, 41))
    if kind == "blobs":
        return rng.normal(size=(n, 3)) + 100 * rng.normal(size=(6, 3))[rng.integers(6, size=n)]
    if kind == "grid":
        return rng.integers(1, 6, size=(n, 3)).astype(float)
    if kind == "duplicates":
        return rng.normal(size=(1 + n // 4, 5))[rng.integers(1 + n // 4, size=n)]
    counts = np.zeros((n, 60))
    np.add.at(counts, (np.arange(n)[:, None], rng.integers(60, size=(n, 3))), 1)
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


def unfused_pdist(X, metric="euclidean"):
    """SciPy's distances as on x86-64. Its Arm builds fuse each product with its addition."""
    theirs = pdist(X, metric)
    if matches_scipy("euclidean") or metric not in ("euclidean", "sqeuclidean", "cosine"):
        return theirs
    X = np.asarray(X, float)
    if metric == "cosine":  # whose order of addition varies with SciPy's version
        distances = condensed_distances(X, metric, float, 1).values
    else:
        first, second = np.triu_indices(len(X), 1)
        squares = sum((values[first] - values[second]) ** 2 for values in X.T)
        distances = np.sqrt(squares) if metric == "euclidean" else squares
    np.testing.assert_allclose(distances, theirs, rtol=1e-13, atol=1e-14 * (metric == "cosine"))
    return distances


def scipys_tree(X, method="single", metric="euclidean"):
    return linkage(unfused_pdist(X, metric), method)


def hard_points(kind, n, d, rng):
    """Each of HARD_KINDS troubles a bound, a centre or an order of merges in its own way."""
    X = rng.normal(size=(n, d))
    return {
        "normal": X,
        "blobs": X / 20 + X[rng.integers(min(n, 5), size=n)],
        "grid": rng.integers(1, 5, (n, d)).astype(float),
        "binary": np.maximum(X > 1.3, np.arange(d) == 0).astype(float),
        "duplicates": X[rng.integers(1 + n // 3, size=n)],
        "near copies": X[rng.integers(2, size=n)] + 1e-8 * X,
        "far": X + 1e9,
        "all scales": X * 10 ** rng.uniform(-12, 12, (n, 1)),
        "one vast": X * np.where(np.arange(n) == 1, 1e15, 1e-15)[:, None],
        "all tied": np.eye(n),
        "chain": X / 1000 + 1.05 ** np.arange(n)[:, None],
    }[kind]


def topical_points(n=6000, noise=0.6):
    """Like embeddings: 60 topics that overlap, in 32 dimensions of falling spread."""
    rng, spreads = np.random.default_rng(0), 2 / np.sqrt(1 + np.arange(32))
    topics = rng.normal(size=(60, 32))[rng.integers(60, size=n)]
    return spreads * (topics + noise * rng.normal(size=(n, 32)))


def column(*values):
    return np.array(values, float)[:, None]


def awkward_forms(array):
    """The same whole numbers, held in every way that a kernel cannot simply read."""
    read_only = array.copy()
    read_only.flags.writeable = False
    unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(float).reshape(array.shape)
    unaligned[...] = array
    corner = tuple(slice(size) for size in array.shape)
    return [
        read_only,
        unaligned,
        array.astype(">f8"),
        np.asfortranarray(array),
        np.repeat(array, 2, axis=-1)[..., ::2],
        np.flip(np.flip(array).copy()),
        np.pad(array, (0, 3), constant_values=np.nan)[corner],
        array.tolist(),
        *(array.astype(kind) for kind in (np.float16, np.float32, np.longdouble, np.uint8, object)),
    ]


def peak_bytes(job):
    """The most memory reserved at once, touched or not. Our kernels get all theirs from NumPy."""
    job()
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
