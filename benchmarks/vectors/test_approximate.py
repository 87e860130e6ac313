"""`exact=False` on hundreds of thousands of real embeddings, and on millions of synthetic ones."""

import threading
import time
from functools import partial

import numpy as np
import pytest

from benchmarks.isolated import isolated, resident
from benchmarks.tables import duration, megabytes, ratio
from benchmarks.vectors import inputs
from benchmarks.vectors.test_neighbours import K, measured
from textflock import HDBSCAN, cluster_vectors, cut, deduplicate, linkage_vector, nearest_neighbors

pytestmark = pytest.mark.long
MILLION, JUDGED, SEARCHED = 1_000_000, 5000, 20_000
ward = partial(linkage_vector, method="ward", exact=False)


@pytest.fixture(scope="module")
def rows(request):
    def load(kind):
        if kind == "synthetic":
            return inputs.synthetic_embeddings(MILLION)
        if not inputs.ALL_MINILM.exists():
            request.getfixturevalue("model_hub")
        return inputs.all_minilm(request.getfixturevalue("data"))

    return load


def ward_row(name, n, run, product):
    products = run.seconds / (product[0] * (n / inputs.N_TEXTS) ** 2)
    row = {"Data": name, "Rows": f"{n:,}", "Time": duration(run.seconds)}
    return row | {"Products": f"{products:.4f}", "Memory": megabytes(run.memory)}


@pytest.mark.parametrize("kind", ["real", "synthetic"])
def test_ward(kind, rows, product, table):
    X = rows(kind)
    for n in (inputs.N_TEXTS, len(X)):
        table("ward", ward_row(kind, n, measured(ward, X[:n]), product), keys=2)


def test_tightness(rows, product, table):
    X = rows("real")
    run = measured(partial(ward, exact=True), X)
    table("ward", ward_row("real, exact", len(X), run, product), keys=2)
    true, found = run.result[:, 2] ** 2, ward(X)[:, 2] ** 2
    assert found.sum() == pytest.approx(true.sum(), rel=1e-9)  # as only true heights do
    cuts = 100, 1000, 10_000, 100_000
    table(
        "tightness",
        {f"k = {k:,}": f"{found[: 1 - k].sum() / true[: 1 - k].sum():.4f}" for k in cuts},
    )


def mapped_ward(path):
    """The tree's total of squares, and the most memory that was not the file's."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.05):
            peak[0] = max(peak[0], resident("RssAnon"))

    threading.Thread(target=watch, daemon=True).start()
    Z = ward(np.load(path, mmap_mode="r"))
    done.set()
    return np.square(Z[:, 2]).sum() / 2, peak[0]


def test_ten_million(product, tmp_path, table):
    n, path = 10 * MILLION, tmp_path / "rows.npy"
    X = inputs.synthetic_embeddings(n, np.lib.format.open_memmap(path, "w+", np.float16, (n, 384)))
    X.flush()
    parts = (part.astype(float) for part in np.array_split(X, 1000))
    sums, squares = map(sum, zip(*((x.sum(axis=0), np.vdot(x, x)) for x in parts), strict=True))
    del X
    run = isolated(partial(mapped_ward, path))
    path.unlink()
    assert run.result[0] == pytest.approx(squares - sums @ sums / n, rel=1e-9)
    table("ward", ward_row("synthetic", n, run._replace(memory=run.result[1]), product), keys=2)


class Judge:
    def __init__(self, X):
        self.X, self.rows = X, np.random.default_rng(1).choice(len(X), JUDGED, replace=False)
        self.last = nearest_neighbors(X, K + 1, queries=X[self.rows])[0][:, -1:]

    def recall(self, found):
        """Of the judged rows' lists, which may have the row itself."""
        gaps = np.linalg.norm(self.X[found] - self.X[self.rows, None].astype(float), axis=2)
        near = (gaps <= self.last + 1e-6) & (found != self.rows[:, None]) & (found >= 0)
        return np.minimum(near.sum(axis=1), K).mean() / K


def by_faiss(recipe, ladder, judge, wanted):
    import faiss

    X, start = judge.X, time.perf_counter()
    index = faiss.index_factory(X.shape[1], recipe, faiss.METRIC_INNER_PRODUCT)
    cells = faiss.extract_index_ivf(index)
    cells.cp.niter = 8
    index.train(X[: 40 * cells.nlist])
    index.add(X)
    seconds = time.perf_counter() - start
    for setting in ladder:
        faiss.ParameterSpace().set_index_parameters(index, setting)
        if (recall := judge.recall(index.search(X[judge.rows], K + 1)[1])) >= wanted:
            break
    # All the rows of some cells, in order, as a user who had sorted them would search.
    homes = cells.quantizer.assign(X, 1)[:, 0]
    chosen = np.flatnonzero(homes % (len(X) // SEARCHED) == 0)
    queries, start = X[chosen[np.argsort(homes[chosen])]], time.perf_counter()
    index.search(queries, K + 1)
    seconds += (time.perf_counter() - start) * len(X) / len(queries)
    return f"{recipe}, {setting}", seconds, recall


def by_descent(ladder, judge, wanted):
    from pynndescent import NNDescent

    NNDescent(judge.X[:5000], "dot", low_memory=False)
    for size in ladder:
        start = time.perf_counter()
        found = NNDescent(judge.X, "dot", n_neighbors=size, low_memory=False).neighbor_graph[0]
        seconds = time.perf_counter() - start
        if (recall := judge.recall(found[judge.rows, : K + 1])) >= wanted:
            break
    return f"n_neighbors={size}", seconds, recall


PROBES = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768
# Codes of 4 bits cannot tell apart the rows of one synthetic topic.
FAISS = {
    "real": ("IVF2048,PQ192x4fs,RFlat", [f"nprobe={n},k_factor_rf=6" for n in PROBES]),
    "synthetic": ("IVF4096,Flat", [f"nprobe={n}" for n in PROBES[:10]]),
}


@pytest.mark.parametrize("kind", ["real", "synthetic"])
def test_nearest(kind, rows, table):
    judge = Judge(rows(kind))
    own = measured(partial(nearest_neighbors, k=K, exact=False), judge.X)
    reached = judge.recall(own.result[1][judge.rows])
    peers = {"faiss": partial(by_faiss, *FAISS[kind]), "pynndescent": partial(by_descent, (30, 40))}
    for name, peer in {"textflock": None, **peers}.items():
        found = "", own.seconds, reached
        setting, seconds, recall = (
            isolated(partial(peer, judge, reached - 0.002)).result if peer else found
        )
        row = {"Data": kind, "Program": name, "Settings": setting, "Time": duration(seconds)}
        row |= {
            "Recall": f"{recall:.4f}",
            "Times ours": ratio(seconds / own.seconds) if peer else "",
        }
        table("nearest", row, keys=2)


def by_evoc(X):
    from evoc import EVoC

    return EVoC().fit_predict(X)


def by_swarm(X, exact, k=None):
    return cluster_vectors(X, k, exact=exact).labels


def by_ward(X):
    return cut(ward(X), 2000)


def by_hdbscan(X):
    return HDBSCAN(K, exact=False).fit_predict(X)


CLUSTERERS = {
    "EVoC": by_evoc,
    "`cluster_vectors`, `exact=False`": partial(by_swarm, exact=False),
    "`cluster_vectors`": partial(by_swarm, exact=True),
    "`cluster_vectors`, `exact=False`, k = 2,000": partial(by_swarm, exact=False, k=2000),
    "Ward, `exact=False`, cut at 2,000": by_ward,
    "`HDBSCAN`, `exact=False`": by_hdbscan,
}


@pytest.mark.parametrize("kind", ["real", "synthetic"])
def test_clusters(kind, rows, table):
    X = rows(kind)
    runs = {name: measured(call, X) for name, call in CLUSTERERS.items()}
    for name, run in runs.items():
        row = {"Data": kind, "Program": name, "Time": duration(run.seconds)}
        row |= {"Memory": megabytes(run.memory), "Clusters": f"{run.result.max() + 1:,}"}
        row |= {"Noise": f"{np.mean(run.result < 0):.0%}"}
        table("clusters", row | {"EVoC's time": ratio(runs["EVoC"].seconds / run.seconds)}, keys=2)


OTHERS = {
    "`deduplicate`, radius 0.05": partial(deduplicate, radius=0.05, exact=False),
    "cosine average linkage": partial(ward, method="average", metric="cosine"),
    "cosine single linkage": partial(ward, method="single", metric="cosine"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_others(name, rows, table):
    run = measured(OTHERS[name], rows("real"))
    table("others", {"Call": name, "Time": duration(run.seconds), "Memory": megabytes(run.memory)})
