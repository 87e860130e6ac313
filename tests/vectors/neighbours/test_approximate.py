"""`exact=False`: true distances, the recall that was asked for, and one result."""

import logging
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import textflock
from tests.vectors.linkage.samples import HARD_KINDS, hard_points, peak_bytes, topical_points
from textflock import HDBSCAN, deduplicate, nearest_neighbors, radius_neighbors
from textflock._vectors.neighbours import cell_screen, forecast, remote

pytestmark = pytest.mark.usefixtures("small_cells")
ROUGH = {"exact": False, "recall": 0.9}


def told(caplog):
    (record,) = caplog.records
    caplog.clear()
    assert record.levelno == logging.WARNING  # which shows unless the user says otherwise
    assert "recall" in record.getMessage()
    return record.recall


def gaps(X, rows, others, metric):
    a, b = (np.asarray(side, float) for side in (rows, X[others]))
    if metric == "cosine":
        return 1 - np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
    return np.linalg.norm(a - b, axis=-1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("has_queries", [False, True])
@pytest.mark.parametrize("wanted", [0.6, 0.9])
def test_neighbours_are_true_and_as_many_as_it_says(metric, has_queries, wanted, caplog):
    X, queries = np.split(topical_points(9000), [6000]) if has_queries else (topical_points(), None)
    true = nearest_neighbors(X, 6, metric, queries=queries)[0]
    distances, rows = nearest_neighbors(X, 6, metric, queries=queries, exact=False, recall=wanted)
    asked = X if queries is None else queries
    assert_allclose(distances, gaps(X, asked[:, None], rows, metric), rtol=1e-9)
    assert (np.diff(np.sort(rows)) > 0).all()
    assert (np.diff(distances) >= 0).all()
    recall = np.mean(distances <= true[:, -1:])
    assert wanted - 0.01 < recall < 0.99
    assert told(caplog) == pytest.approx(recall, abs=0.02 + (1 - wanted) / 8)


@pytest.mark.parametrize("share", [0.002, 0.9])  # of the rows, that have a neighbour
def test_a_radius_finds_each_pair_once_and_both_ways(share, caplog):
    X = topical_points()
    radius = np.quantile(nearest_neighbors(X, 1)[0], share)
    true, found = radius_neighbors(X, radius), radius_neighbors(X, radius, **ROUGH)
    assert 0.88 * true.nnz < found.nnz <= true.nnz
    assert (found != found.T).nnz == 0
    assert_array_equal(found.data, true[found.tocoo().coords])
    assert 0.9 <= told(caplog) < 1


def test_each_duplicate_is_close_to_the_row_that_stands_for_it(caplog):
    X = topical_points()
    X[-900:] = X[:900] + 0.2 * np.random.default_rng(0).normal(size=X[:900].shape)
    X[2000:2700] = X[5] + X[2000:2700] / 1000  # a crowd
    true, standing = deduplicate(X, 0.03), deduplicate(X, 0.03, **ROUGH)
    assert (gaps(X, X, standing, "cosine") <= 0.03).all()
    assert_array_equal(standing[standing], standing)
    assert np.mean(standing == true) > 0.97
    assert told(caplog) >= 0.9


@pytest.mark.parametrize("kind", sorted(set(HARD_KINDS) - {"all tied", "chain"}))
def test_hard_rows_cost_time_and_not_recall(kind):
    X = hard_points(kind, 3000, 24, np.random.default_rng(0))
    true, (distances, rows) = nearest_neighbors(X, 4)[0], nearest_neighbors(X, 4, **ROUGH)
    assert_allclose(distances, gaps(X, X[:, None], rows, "euclidean"), rtol=1e-9)
    assert (np.diff(np.sort(rows)) > 0).all()
    assert np.mean(distances <= true[:, -1:]) > 0.88


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (lambda X: np.random.default_rng(0).normal(size=(4000, 200)), {}),
        (lambda X: X[:300], {}),
        (lambda X: X[:, :2], {}),
        (lambda X: csr_array(X[:2500]), {}),
        (lambda X: X, {"recall": 1}),
    ],
)
def test_it_is_exact_where_cells_would_not_help(form, options, caplog):
    X = form(topical_points())
    assert_array_equal(nearest_neighbors(X, 5, **ROUGH | options), nearest_neighbors(X, 5))
    assert "is exact" in caplog.text
    assert told(caplog) == 1


def test_lists_longer_than_a_cell_are_full():
    X = topical_points(4000)
    distances, rows = nearest_neighbors(X, 150, exact=False, recall=0.2)
    assert_allclose(distances, gaps(X, X[:, None], rows, "euclidean"), rtol=1e-9)
    assert (np.diff(np.sort(rows)) > 0).all()


CALLS = {
    "nearest": lambda X, **options: nearest_neighbors(X, 5, "cosine", **options)[1],
    "queries": lambda X, **options: nearest_neighbors(X[::2], 3, queries=X[1::2], **options)[1],
    "radius": lambda X, **options: radius_neighbors(X, 0.1, "cosine", **options).indices,
    "duplicates": lambda X, **options: deduplicate(X, 0.08, **options),
    "HDBSCAN": lambda X, **options: HDBSCAN(**options).fit(X).probabilities_,
    "ward": lambda X, **options: textflock.linkage_vector(X, "ward", **options),
    "average": lambda X, **options: textflock.linkage_vector(X, "average", "cosine", **options),
    "single": lambda X, **options: textflock.linkage_vector(X, **options),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_seed_gives_one_result_on_any_threads(name, threaded, monkeypatch):
    X, call = topical_points(), CALLS[name]
    monkeypatch.setattr(cell_screen, "_LEAST_BLOCKS", 1)  # so that the threads change the schedule
    monkeypatch.setattr(cell_screen, "_BLOCKS_A_THREAD", 1)
    expected = call(X, n_jobs=1, **ROUGH)
    with threaded("hold_meetings"):
        assert_array_equal(call(X, n_jobs=3, **ROUGH), expected)
    assert not np.array_equal(call(X, random_state=1, **ROUGH), expected)


def test_every_instruction_set_gives_one_result(simd, monkeypatch):
    X = topical_points().astype(np.float16)
    found = CALLS["ward"](X, **ROUGH)
    monkeypatch.delenv("TEXTFLOCK_SIMD")
    assert_array_equal(found, CALLS["ward"](X, **ROUGH))


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", CALLS)
def test_workers_give_the_same_from_a_part_of_the_rows_each(name, client, monkeypatch):
    X, sent, usual = topical_points(), [], remote.map_on_cluster

    def noting(client, function, shared, items, **options):
        assert shared is None
        sent.extend(len(item.screen.points.codes.codes) for item, _ in items)
        return usual(client, function, shared, items, **options)

    monkeypatch.setattr(remote, "map_on_cluster", noting)
    monkeypatch.delattr(remote, "_meet_in_batches")
    assert_array_equal(CALLS[name](X, client=client, **ROUGH), CALLS[name](X, **ROUGH))
    assert 0 < max(sent) < 0.7 * len(X)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["nearest", "ward"])
def test_workers_share_an_exact_scan_by_parts_too(name, client, monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 200))
    monkeypatch.delattr(remote, "_meet_in_batches")
    assert_array_equal(CALLS[name](X, client=client, **ROUGH), CALLS[name](X))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("kind", [np.float16, np.int8])
@pytest.mark.parametrize("options", [{}, ROUGH])
def test_small_types_give_what_their_values_do(name, kind, options):
    X = (12 * topical_points(5000 if options else 1200)).clip(-128, 127).astype(kind)
    if kind is np.float16:
        X[:9, :4] = 6e-8, -3e-5, 6.1e-5, -0.0  # subnormal ones too
    assert_array_equal(CALLS[name](X, **options), CALLS[name](X.astype(np.float32), **options))


@pytest.mark.parametrize("kind", [np.float16, np.int8])
def test_small_types_are_read_where_they_lie_in_memory(kind, tmp_path):
    np.save(tmp_path / "X.npy", np.tile(12 * topical_points(3000), 30).clip(-99, 99).astype(kind))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    singles = X.astype(np.float32)
    for name in ("nearest", "duplicates", "HDBSCAN", "ward", "single"):
        small, usual = (
            peak_bytes(lambda: CALLS[name](rows, n_jobs=1, **ROUGH))  # noqa: B023
            for rows in (X, singles)
        )
        assert small < usual + X.size


@pytest.mark.parametrize("kind", [np.float16, np.int8])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("n", "n_queries"), [(30, 40), (3000, 5), (3000, 3000)])
def test_finer_queries_make_no_copy_of_small_types(kind, metric, n, n_queries):
    X, queries = np.split(np.tile(9 * topical_points(n + n_queries), 20).astype(np.float32), [n])
    X = X.astype(kind)
    found = nearest_neighbors(X, 3, metric, queries=queries, **ROUGH)
    assert_array_equal(
        found, nearest_neighbors(X.astype(float), 3, metric, queries=queries, **ROUGH)
    )
    if n > 100 * n_queries:
        assert peak_bytes(lambda: nearest_neighbors(X, 3, metric, queries=queries)) < 2 * X.size


def test_a_half_that_is_not_finite_is_named():
    for value, word in [(np.inf, "infinity"), (-np.inf, "infinity"), (np.nan, "NaN")]:
        X = np.ones((9, 40), np.float16)
        X[7, 33] = value
        with pytest.raises(ValueError, match=f"row 7, column 33 is {word}"):
            nearest_neighbors(X, 1)


def test_hdbscan_finds_the_same_clusters(caplog):
    X = topical_points(noise=0.25)
    true, found = HDBSCAN(10).fit(X), HDBSCAN(10, exact=False, recall=0.95).fit(X)
    assert adjusted_rand_score(true.labels_, found.labels_) > 0.95
    assert true.recall_ == 1 > found.recall_ == told(caplog) >= 0.95
    assert_array_equal(found.predict(X[:50]), found.labels_[:50])


def test_hdbscan_does_not_cut_a_curve_at_the_borders_of_cells(monkeypatch):
    monkeypatch.undo()
    X = np.cumsum(np.random.default_rng(0).normal(size=(17_000, 32)), axis=0)
    true, found = HDBSCAN(15).fit(X), HDBSCAN(15, exact=False).fit(X)
    assert adjusted_rand_score(true.labels_, found.labels_) > 0.95


def test_an_older_hdbscan_is_exact():
    path = Path(__file__).parents[2] / "fixtures" / "neighbour-pickles-v1" / "estimators.pickle"
    models = [x for x in pickle.loads(path.read_bytes()) if isinstance(x, HDBSCAN)]
    assert [(model.get_params()["exact"], model.recall_) for model in models] == [(True, 1)]


def test_a_stored_approximate_hdbscan_still_answers():
    path = Path(__file__).parents[2] / "fixtures" / "neighbour-pickles-v2" / "hdbscan.pickle"
    model = pickle.loads(path.read_bytes())
    assert (model.exact, model.recall, model.random_state, model.recall_) == (False, 0.95, 7, 1)
    assert model.predict([[1.5], [101.5], [1000]]).tolist() == [0, 1, -1]


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    "bad", [{"exact": "no"}, {"exact": None}, {"recall": 0}, {"recall": 99}, {"random_state": -1}]
)
def test_a_bad_argument_is_named(name, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        CALLS[name](np.eye(20), **ROUGH | bad)


@pytest.mark.parametrize("name", ["nearest", "ward", "single"])
def test_a_long_exact_run_says_so_once(name, monkeypatch, caplog):
    X = topical_points()
    monkeypatch.setattr(forecast, "_TRIAL_SECONDS", 0)
    CALLS[name](X)
    monkeypatch.setattr(forecast, "_LONG_SECONDS", 0)
    CALLS[name](X)
    (said,) = caplog.messages
    assert "will take about" in said
    assert "exact=False" in said


@pytest.mark.parametrize(
    "call",
    [
        lambda X: textflock.linkage_vector(X, "complete"),
        lambda X: nearest_neighbors(X[:2000], 3, "cityblock"),
        lambda X: nearest_neighbors(X, 3, **ROUGH),
    ],
)
def test_a_long_run_gets_no_advice_that_it_cannot_take(call, monkeypatch, caplog):
    monkeypatch.setattr(forecast, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(forecast, "_LONG_SECONDS", 0)
    call(np.random.default_rng(0).normal(size=(4000, 100)))
    assert "will take about" in caplog.messages[0]
    assert "exact=False" not in caplog.text
