"""Neighbours and duplicates against brute force, by each way of searching."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from tests.processor import INSTRUCTION_SETS
from tests.vectors.linkage.samples import HARD_KINDS, awkward_forms, hard_points, peak_bytes, points
from textflock import deduplicate, nearest_neighbors, radius_neighbors
from textflock._vectors.neighbours import coder, duplicates, pruning, scans

METRICS = ("euclidean", "sqeuclidean", "cosine")
TIED = ("grid", "binary", "all tied")  # whose squared distances have no rounding


def true_distances(X, queries, metric, **arguments):
    """With each row's own distance infinite, if there are no queries."""
    X = np.asarray(X, float)
    found = cdist(X if queries is None else np.asarray(queries, float), X, metric, **arguments)
    if queries is None:
        np.fill_diagonal(found, np.inf)
    return found


def assert_nearest(found, true, slack=0):
    """No slack asks for the very rows, ties included."""
    distances, indices = found
    expected = np.argsort(true, axis=1, kind="stable")[:, : indices.shape[1]]
    for rows in (indices, expected):
        assert_allclose(distances, np.take_along_axis(true, rows, 1), rtol=1e-11, atol=slack)
    assert (np.diff(np.sort(indices)) > 0).all()
    assert ((np.diff(distances) > 0) | ((np.diff(distances) == 0) & (np.diff(indices) > 0))).all()
    if not slack:
        assert_array_equal(indices, expected)


def greedy(true, radius):
    standing = np.arange(len(true))
    for row in range(len(true)):
        close = np.flatnonzero((true[row, :row] <= radius) & (standing[:row] == np.arange(row)))
        standing[row] = close[0] if len(close) else row
    return standing


def cases(metric, way):
    """Rows, queries or None, their true distances, and the slack that those need."""
    rng = np.random.default_rng(METRICS.index(metric))
    for kind in HARD_KINDS * 2:
        n, d = rng.choice([3, 9, 70, 400]), rng.choice([1, 2, 5, 17, 70, 130])
        d = {"tree": min(d, 5), "head": 100 + d}.get(way, d)
        X = hard_points(kind, n, d, rng) * rng.choice([1, 2.0**-60, 2.0**60])
        X, queries = X.astype(rng.choice(["f4", "f8"])), None
        if rng.random() < 0.4:
            X, queries = X[: 1 + n // 2], X[n // 3 :].astype(rng.choice(["f4", "f8"]))
        slack = 1e-14 if metric == "cosine" else 0 if kind in TIED else 1e-300
        form = csr_array if way == "sparse" else np.asarray
        yield (
            form(X),
            None if queries is None else form(queries),
            true_distances(X, queries, metric),
            slack,
        )


@pytest.mark.parametrize("metric", METRICS)
def test_the_nearest_are_those_of_brute_force(metric, way):
    for number, (X, queries, true, slack) in enumerate(cases(metric, way)):
        k = min([1, 4, 15, 50][number % 4], X.shape[0] - (queries is None))
        assert_nearest(nearest_neighbors(X, k, metric, queries=queries), true, slack)


def some_radius(true, slack, share):
    """One of the distances if they are exact, and otherwise a value well between two."""
    values = np.unique(true[np.isfinite(true)])
    if not slack:
        return values[int(share * len(values))]
    values = np.append(values, 2 * values[-1] + 1)
    clear = np.flatnonzero(np.diff(values) > 1e-9 * values[1:] + 10 * slack)
    return values[clear[int(share * len(clear))] + np.arange(2)].mean()


@pytest.mark.parametrize("metric", METRICS)
def test_the_graph_holds_each_pair_within_the_radius(metric, way):
    for X, queries, true, slack in cases(metric, way):
        radius = some_radius(true, slack, 0.1)
        graph = radius_neighbors(X, radius, metric, queries=queries)
        assert graph.shape == true.shape
        rows = np.repeat(np.arange(len(true)), np.diff(graph.indptr))
        assert_array_equal(
            np.sort(rows * true.shape[1] + graph.indices), np.flatnonzero(true <= radius)
        )
        assert_allclose(graph.data, true[rows, graph.indices], rtol=1e-11, atol=slack)
        assert_array_equal(np.lexsort((graph.indices, graph.data, rows)), np.arange(graph.nnz))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("few_pairs", [4, 10**9])
def test_duplicates_go_in_order_and_do_not_chain(metric, way, few_pairs, monkeypatch):
    monkeypatch.setattr(duplicates, "_FEW_PAIRS", few_pairs)
    monkeypatch.setattr(duplicates, "_PAIRS_A_ROW", 3)
    for X, queries, true, slack in cases(metric, way):
        if queries is None:
            radius = some_radius(true, slack, 0.05)
            assert_array_equal(deduplicate(X, radius, metric), greedy(true, radius))


def test_a_chain_of_near_copies_keeps_every_other():
    assert deduplicate(np.arange(6.0)[:, None], 1, "euclidean").tolist() == [0, 0, 2, 2, 4, 4]


def test_parallel_rows_are_at_a_cosine_distance_of_0(way):
    X = np.random.default_rng(0).normal(size=(150, 4 if way == "tree" else 120))
    X = np.vstack([X, 3 * X, X / 7])
    standing = deduplicate(csr_array(X) if way == "sparse" else X, 0)
    assert_array_equal(standing, np.arange(450) % 150)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_rows_that_share_no_feature_tie_by_index(form):
    X = np.diag(np.arange(1.0, 700)) + np.eye(699, k=1) * (np.arange(699) % 2) / 3
    distances, indices = nearest_neighbors(form(X), 4, "cosine")
    assert indices[600].tolist() == [601, 0, 1, 2]
    assert (distances[:, 1:] == 1).all()


@pytest.mark.parametrize(
    "metric",
    ["correlation", "hamming", "seuclidean", "mahalanobis", "minkowski", "cityblock", "jaccard"],
)
@pytest.mark.parametrize("n_queries", [0, 40])
def test_other_metrics_have_scipys_distances(metric, n_queries):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(640, 20)) @ rng.normal(size=(20, 20)) * np.arange(1, 21) + 1e3
    X = X > 1e3 if metric in ("hamming", "jaccard") else X
    X[100] = X[7]
    X, queries = X[n_queries:], X[:n_queries] if n_queries else None
    fitted = {
        "seuclidean": {"V": X.var(axis=0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T))},
    }
    true = true_distances(X, queries, metric, **fitted.get(metric, {}))
    found = nearest_neighbors(X, 7, metric, queries=queries)
    assert_nearest(found, true, 0 if X.dtype == bool else 1e-9)
    assert found[0][7, 0] == 0


def test_a_fill_value_spoils_no_standardised_distance():
    X = points("wide", 300)
    X[0] = 1e20
    true = true_distances(X, None, "seuclidean", V=X.var(axis=0, ddof=1))
    assert_nearest([part[1:] for part in nearest_neighbors(X, 3, "seuclidean")], true[1:], 1e-300)


def test_a_vast_row_leaves_the_screen_its_edge(monkeypatch):
    spent, X = [], points("wide", 3000)
    X[7] = 3e38
    monkeypatch.setattr(scans.Scanner, "spend", lambda self, n_gaps: spent.append(n_gaps))
    assert_nearest(
        [x[8:] for x in nearest_neighbors(X, 3)], true_distances(X, None, "euclidean")[8:], 1e-300
    )
    assert sum(spent) < len(X) ** 2 / 10


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("n_vast", [1, 100])
def test_vast_values_never_make_the_other_distances_vanish(form, n_vast):
    X = points("wide", 300)
    expected, vast = nearest_neighbors(X, 2), 1e200 * points("wide", n_vast, seed=1)
    found = nearest_neighbors(form(np.vstack([X, vast])), 2)
    assert_allclose([part[:300] for part in found], expected, rtol=1e-12)
    vast[:, 0] = np.nan_to_num(np.inf)
    for rows, queries in ((np.vstack([X, vast]), None), (X, np.vstack([X, vast]))):
        with pytest.raises(ValueError, match="may stand for infinity"):
            nearest_neighbors(form(rows), 2, queries=queries)


def test_one_query_can_rank_all_the_rows():
    X = np.random.default_rng(0).random((200_000, 3))
    assert_nearest(
        nearest_neighbors(X, len(X), queries=X[:1]), true_distances(X, X[:1], "euclidean"), 1e-300
    )


def test_a_metric_that_only_scipy_has():
    X = np.abs(points("wide", 50))
    assert_nearest(
        nearest_neighbors(X, 3, "jensenshannon"), true_distances(X, None, "jensenshannon")
    )


def test_a_function_can_be_the_metric():
    X = points("grid", 60)
    found = nearest_neighbors(X, 5, lambda a, b: abs(a - b).max())
    assert_nearest(found, true_distances(X, None, "chebyshev"))


def embedding_like(n, d=256):
    rng = np.random.default_rng(2)
    topics = rng.normal(size=(n // 30, d))
    return (
        (topics[rng.integers(len(topics), size=n)] + rng.normal(size=(n, d)) / 2)
        / np.arange(3, 3 + d) ** 0.4
    ).astype("f4")


@pytest.mark.parametrize("loud", [0, 1, 3])
def test_heads_and_loud_axes_are_chosen_and_change_no_answer(loud, monkeypatch):
    screens, with_head = [], coder.ByteCoder.with_head
    monkeypatch.setattr(
        coder.ByteCoder,
        "with_head",
        lambda *given: screens.append(with_head(*given)) or screens[-1],
    )
    monkeypatch.setattr(coder, "_FEWEST_FOR_HEAD", 0)
    monkeypatch.setattr(coder, "_PAIRS_FOR_AXES", 0)
    monkeypatch.setattr(pruning, "_CODING", 0)
    X, rng = embedding_like(2000), np.random.default_rng(3)
    X = X @ np.linalg.qr(rng.normal(size=(256, 256)))[0].astype("f4")
    X += (rng.normal(size=(2000, loud)) @ rng.normal(size=(loud, 256))).astype("f4")
    true, results = true_distances(X, None, "euclidean"), []
    for simd in INSTRUCTION_SETS:
        monkeypatch.setenv("TEXTFLOCK_SIMD", simd)
        results.append(nearest_neighbors(X, 5))
        assert_array_equal(results[-1], results[0])
    assert_nearest(results[0], true, 1e-300)
    assert screens[0].louds.shape[1] == loud
    assert screens[0].head is not None


SHAPES = {
    "bytes": lambda: points("words", 3000),
    "sparse": lambda: csr_array(points("words", 3000)),
    "tree": lambda: np.round(points("blobs", 6000), 1),
}


def all_three(X, **means):
    graph = radius_neighbors(X, 0.9, queries=X[::2] * 1.01, **means)
    found = nearest_neighbors(X, 9, **means), nearest_neighbors(X[:600], 3, "canberra", **means)
    kept = deduplicate(X, 0.9, "euclidean", **means)
    return *found[0], *found[1], graph.indptr, graph.indices, graph.data, kept


@pytest.mark.parametrize("shape", SHAPES)
def test_threads_change_nothing(shape, threaded):
    X = SHAPES[shape]()
    with threaded():
        found = all_three(X, n_jobs=3)
    for ours, expected in zip(found, all_three(X, n_jobs=1), strict=True):
        assert_array_equal(ours, expected)


@pytest.mark.parametrize("shape", ["bytes", "sparse"])
def test_dask_shares_the_work_and_changes_nothing(shape, client):
    from distributed import get_task_stream

    X = SHAPES[shape]()
    with get_task_stream(client) as stream:
        found = all_three(X, client=client)
    assert len(stream.data) >= 8
    for ours, expected in zip(found, all_three(X), strict=True):
        assert_array_equal(ours, expected)


def test_the_form_of_the_rows_makes_no_difference(tmp_path):
    X = np.random.default_rng(4).integers(1, 200, (300, 19)).astype(float)
    np.save(tmp_path / "rows.npy", X.astype(np.float32))
    expected = (
        nearest_neighbors(X, 3, queries=X[:99] + 0.1),
        nearest_neighbors(X + 0.1, 3, queries=X),
    )
    for form in [*awkward_forms(X), np.load(tmp_path / "rows.npy", mmap_mode="r"), csr_array(X)]:
        assert_allclose(nearest_neighbors(form, 3, queries=X[:99] + 0.1), expected[0], rtol=1e-12)
        assert_allclose(nearest_neighbors(X + 0.1, 3, queries=form), expected[1], rtol=1e-12)


def test_a_crowd_of_near_copies_takes_linear_memory():
    X = 1 + 1e-4 * points("wide", 20_000)
    assert not deduplicate(X, 0.01).any()
    assert peak_bytes(lambda: deduplicate(X, 0.01)) < 2000 * len(X)


def test_copies_beyond_the_lists_are_never_compared():
    distances, indices = nearest_neighbors(np.ones((300_000, 20)), 3)
    assert not distances.any()
    assert indices[[0, 2, 3, -1]].tolist() == [[1, 2, 3], [0, 1, 3], [0, 1, 2], [0, 1, 2]]


def test_no_queries_and_one_row_are_no_trouble():
    X = np.eye(3)
    assert nearest_neighbors(X, 2, queries=X[:0])[1].shape == (0, 2)
    assert radius_neighbors(X, 2, queries=X[:0]).shape == (0, 3)
    assert radius_neighbors(X[:1], np.inf).nnz == 0
    assert deduplicate(X[:1], 1).tolist() == [0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: nearest_neighbors(X, 3), "only 2 other rows"),
        (lambda X: nearest_neighbors(X, 0), "k must be a whole number"),
        (lambda X: nearest_neighbors(X, 1, queries=X[0]), r"pass \[queries\]"),
        (lambda X: nearest_neighbors(X, 1, queries=X[:, :2]), "2 columns, but X has 3"),
        (lambda X: nearest_neighbors(X, 1, queries=X * np.nan), "queries must .* row 0, column 0"),
        (
            lambda X: nearest_neighbors(X, 1, "cosine", queries=0 * X),
            "row 0 of queries is all zeros",
        ),
        (lambda X: nearest_neighbors(0 * X, 1, "correlation"), "row 0 is constant"),
        (lambda X: nearest_neighbors(X, 1, "correlation", queries=0 * X), "queries, row 0 is"),
        (lambda X: nearest_neighbors(X * [1, 0, 1], 1, "seuclidean"), "a column of X is constant"),
        (lambda X: nearest_neighbors(X, 1, "precomputed"), "found from vectors"),
        (lambda X: nearest_neighbors(X, 1, "cosin"), "cosin"),
        (lambda X: nearest_neighbors(X * 1e200, 1, "sqeuclidean"), "overflow"),
        (lambda X: radius_neighbors(X, -1), "radius must be a number of at least 0"),
        (lambda X: deduplicate(X, np.nan), "radius must be"),
        (lambda X: deduplicate(X[:0], 1), "no rows"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3))
