"""`linkage_vector` against the definitions, on small inputs that are made to take its long ways."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.sparse import coo_array, csc_matrix, csr_array

from tests.processor import INSTRUCTION_SETS
from tests.vectors.linkage.replay import assert_valid_tree
from tests.vectors.linkage.samples import (
    HARD_KINDS,
    awkward_forms,
    hard_points,
    peak_bytes,
    points,
    scipys_tree,
)
from textflock import linkage, linkage_vector
from textflock._vectors.linkage import engines, merging, single
from textflock._vectors.linkage.screening import edges, rounds, trees
from textflock._vectors.neighbours import coder, scans

pytestmark = pytest.mark.filterwarnings("ignore::scipy.cluster.hierarchy.ClusterWarning")

JOBS = [("ward", "euclidean")] + [
    (method, metric)
    for method in ("average", "complete", "single")
    for metric in ("euclidean", "sqeuclidean", "cosine")
]


@pytest.fixture
def screened(monkeypatch):
    """Sends input of any size through the screen. Call it to make lists and the remainder tiny."""
    monkeypatch.setattr(engines, "_FEW_PRODUCTS", 0)
    monkeypatch.setattr(engines, "_FEW_SPARSE_ROWS", 0)
    monkeypatch.setattr(engines, "_LEAST_WORK", 0)
    monkeypatch.setattr(engines, "suits_index", lambda *_: False)

    def shrink(room, entries_a_point):
        monkeypatch.setattr(scans, "ROOM", room)
        monkeypatch.setattr(scans, "_FEWEST_PIVOTS", room / 100)
        monkeypatch.setattr(coder, "_FEWEST_FOR_LOUD", 0 if room > 2 else 1e9)
        monkeypatch.setattr(rounds, "_WINDOW", 2 + 3 * room // 2)
        monkeypatch.setattr(rounds, "_GOOD_WINDOW", 2)
        monkeypatch.setattr(trees, "_ENTRIES_A_POINT", entries_a_point)

    return shrink


def assert_exact(X, tree, method, metric, weights=None):
    if method == "single":
        assert_array_equal(tree, scipys_tree(X.astype(float), method, metric))
    else:
        assert_valid_tree(X, tree, method, metric, weights)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_every_merge_follows_the_definition(method, metric, form, screened):
    rng = np.random.default_rng(JOBS.index((method, metric)))
    for kind in HARD_KINDS * 2:
        n, d = rng.choice([2, 3, 9, 50, 160]), rng.choice([1, 2, 5, 17, 70, 130])
        X = (hard_points(kind, n, d, rng) * rng.choice([1, 1e-20, 1e20])).astype(
            rng.choice(["f4", "f8"])
        )
        weights = [None, rng.integers(1, 5, n), 10 ** rng.uniform(-4, 4, n)][rng.integers(3)]
        screened(rng.choice([2, 4, 32]), rng.choice([1, 5, 1500]))
        tree = linkage_vector(form(X), method, metric, sample_weight=weights)
        assert_exact(X, tree, method, metric, weights)


@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_every_instruction_set_gives_the_same_bits(method, metric, screened, monkeypatch):
    screened(8, 5)
    X, found = np.random.default_rng(0).standard_cauchy((300, 133)), []
    for simd in INSTRUCTION_SETS:
        monkeypatch.setenv("TEXTFLOCK_SIMD", simd)
        found.append(linkage_vector(X, method, metric))
    assert_exact(X, found[0], method, metric)
    for other in found[1:]:
        assert_array_equal(other, found[0])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("method", "metric"), JOBS[:2] + JOBS[3:5])
def test_threads_change_no_bit_even_under_ties(method, metric, form, threaded):
    X = form(points("words", 4000))
    with threaded("hold_meetings"):
        tree = linkage_vector(X, method, metric, n_jobs=3)
    assert_array_equal(tree, linkage_vector(X, method, metric, n_jobs=1))


@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_thousands_of_rows_give_scipys_tree(method, metric):
    rng = np.random.default_rng(1)
    X = (rng.normal(size=(3500, 40)) + 2 * rng.normal(size=(35, 40)).repeat(100, 0)).astype("f4")
    tree, expected = linkage_vector(X, method, metric), scipys_tree(X, method, metric)
    assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(tree[:, 2], expected[:, 2], rtol=1e-11)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_single_linkage_searches_past_lists_that_ties_overflow(metric, monkeypatch):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(2000, 60))
    X[:50] = X[0] * rng.uniform(1, 2, (50, 1)) if metric == "cosine" else 9 + np.eye(50, 60)
    monkeypatch.delattr(merging, "prims_merges")
    assert_exact(X, linkage_vector(X, "single", metric), "single", metric)


@pytest.mark.parametrize(("method", "metric"), [JOBS[0], JOBS[3], JOBS[4]])
def test_tight_clumps_are_screened_from_their_own_middles(method, metric, screened, monkeypatch):
    rng, sizes, clumps = np.random.default_rng(5), [], coder.ByteCoder.clumps

    def note_clumps(self, slots):
        found = clumps(self, slots)
        sizes.extend(map(len, found))
        return found

    monkeypatch.setattr(coder.ByteCoder, "clumps", note_clumps)
    monkeypatch.setattr(coder, "loud_axes", lambda rows: rows[:0])  # as if there were many clumps
    screened(32, 5)
    X = 100 * rng.normal(size=(3, 40))[np.arange(1500) % 3] + rng.normal(size=(1500, 40))
    tree, expected = linkage_vector(X, method, metric), scipys_tree(X, method, metric)
    assert 500 in sizes
    assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(tree[:, 2], expected[:, 2], rtol=1e-9)


@pytest.mark.parametrize("fits", [True, False])
@pytest.mark.parametrize(("method", "metric"), JOBS[:5])
def test_slow_rounds_give_way_to_a_matrix_only_if_it_fits(
    method, metric, fits, screened, monkeypatch
):
    sizes, finish = [], trees.merge_remainder
    monkeypatch.setattr(trees, "_PATIENCE", 0)
    monkeypatch.setattr(trees, "_GAPS_A_POINT", 20)
    monkeypatch.setattr(rounds, "_ROUNDS_JUDGED", 2)
    monkeypatch.setattr(trees, "fits_when_idle", lambda n_bytes: fits)
    monkeypatch.setattr(
        trees, "merge_remainder", lambda r, c, *a: sizes.append(len(c.alive)) or finish(r, c, *a)
    )
    screened(8, 1)
    X = points("wide", 200)
    assert_exact(X, linkage_vector(X, method, metric), method, metric)
    assert (max(sizes, default=0) > 20) == (fits and method != "ward")


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (1e12, 1), (0, 2.0**-600), (0, 2.0**600)])
def test_small_ward_trees_are_as_exact_as_large_ones(offset, unit):
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:105] += offset
    tree, expected = linkage_vector(X * unit, "ward"), scipys_tree(X, "ward")
    assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(tree[:, 2], expected[:, 2] * unit, rtol=1e-11)


@pytest.mark.parametrize("d", [2, 30])
@pytest.mark.parametrize("method", ["ward", "average", "complete", "single", "centroid"])
def test_a_weight_counts_as_that_many_copies(method, d):
    rng = np.random.default_rng(3)
    X, weights = rng.normal(size=(200, d)), rng.integers(1, 4, 200)
    tree = linkage_vector(X, method, sample_weight=weights)
    copied = scipys_tree(X.repeat(weights, axis=0), method)
    assert_allclose(tree[:, 2], copied[-199:, 2], rtol=1e-10)
    assert tree[-1, 3] == 200


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 0, 1], "row 1 has 0"),
        ([1, 1, np.nan], "row 2 has NaN"),
        ([1, 1], "each of the 3 rows"),
        ([1, 1e-200, 1], "times that of row 1"),
    ],
)
def test_bad_weights_are_explained(weights, message):
    with pytest.raises(ValueError, match=message):
        linkage_vector(np.eye(3), "ward", sample_weight=weights)


@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_the_form_of_the_rows_makes_no_difference(method, metric, screened, tmp_path):
    X = np.random.default_rng(4).integers(1, 200, (60, 9)).astype(float)
    expected = linkage_vector(X, method, metric)
    np.save(tmp_path / "rows.npy", X.astype(np.float32))
    for form in [*awkward_forms(X), np.load(tmp_path / "rows.npy", mmap_mode="r")]:
        assert_array_equal(linkage_vector(form, method, metric), expected)
    rows, columns = np.indices(X.shape).reshape(2, -1)
    halves = coo_array((np.tile(X.ravel() / 2, 2), (np.tile(rows, 2), np.tile(columns, 2))))
    for form in [halves, csc_matrix(X, dtype=np.int16)]:
        assert_exact(X, linkage_vector(form, method, metric), method, metric)
    assert halves.nnz == 2 * X.size


@pytest.mark.parametrize(("method", "metric"), JOBS[:4])
@pytest.mark.parametrize("unit", [2.0**-400, 2.0**400])
def test_a_change_of_unit_scales_the_heights_and_nothing_else(method, metric, unit, screened):
    X = points("wide", 90)
    expected = linkage_vector(X, method, metric)
    expected[:, 2] *= unit ** {"cosine": 0, "euclidean": 1, "sqeuclidean": 2}[metric]
    assert_array_equal(linkage_vector(X * unit, method, metric), expected)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("method", ["ward", "average", "complete", "single", "median"])
def test_rows_that_are_all_alike_merge_at_0(method, form, screened):
    for X in (np.zeros((5, 7)), np.ones((5, 7)), np.zeros((5, 0))):
        tree = linkage_vector(form(X), method)
        assert scipy_hierarchy.is_valid_linkage(tree)
        assert not tree[:, 2].any()


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_copies_are_never_compared(method, monkeypatch):
    sizes, scan = [], scans.Scanner.scan
    monkeypatch.setattr(
        scans.Scanner,
        "scan",
        lambda s, q, *a, **k: sizes.append(len(q)) or scan(s, q, *a, **k),
    )
    X = points("wide", 3200)[np.arange(50_000) % 3200]
    assert np.count_nonzero(linkage_vector(X, method)[:, 2]) == 3199
    assert max(sizes) == 3200


@pytest.mark.parametrize(("method", "metric"), [JOBS[0], JOBS[3], JOBS[7], JOBS[9]])
def test_memory_is_linear(method, metric):
    X = points("wide", 8000).astype(np.float32)
    assert peak_bytes(lambda: linkage_vector(X, method, metric)) < 3000 * len(X)


def test_slow_rounds_say_so_if_only_the_free_ram_denies_them_a_matrix(screened, monkeypatch):
    monkeypatch.setattr(trees, "_PATIENCE", 0)
    monkeypatch.setattr(trees, "_GAPS_A_POINT", 20)
    monkeypatch.setattr(rounds, "_ROUNDS_JUDGED", 2)
    monkeypatch.setattr(trees, "fits_in_ram", lambda n_bytes: False)
    screened(8, 1)
    X = points("wide", 200)
    with pytest.warns(UserWarning, match="too little memory is free"):
        assert_exact(X, linkage_vector(X, "complete"), "complete", "euclidean")


@pytest.mark.parametrize("method", ["single", "average", "complete"])
@pytest.mark.parametrize("metric", ["correlation", "seuclidean", "mahalanobis"])
def test_metrics_that_reduce_go_through_the_screen(method, metric, screened, monkeypatch):
    monkeypatch.delattr(single, "link_by_scipy")
    X = points("wide", 300)[:, :9] @ np.random.default_rng(0).normal(size=(9, 9)) + 1e4
    tree, expected = linkage_vector(X, method, metric), scipys_tree(X, method, metric)
    assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(tree[:, 2], expected[:, 2], rtol=1e-8)


def test_hamming_distances_of_bits_are_scipys_to_the_bit(screened, monkeypatch):
    X = points("wide", 400) > 0
    with pytest.raises(ValueError, match="needs bits"):
        linkage_vector(points("grid", 9), "average", "hamming")
    monkeypatch.delattr(single, "link_by_scipy")
    assert_array_equal(linkage_vector(X, "single", "hamming"), scipys_tree(X, "single", "hamming"))
    tree = linkage_vector(X, "average", "hamming") * [1, 1, X.shape[1], 1]
    assert_valid_tree(X.astype(float), tree, "average", "sqeuclidean", None)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("d", [3, 41])
def test_ward_by_angle_is_ward_of_unit_rows(form, d):
    X = points("wide", 150)[:, :d]
    expected = scipys_tree(X / np.linalg.norm(X, axis=1, keepdims=True), "ward")
    assert_allclose(linkage_vector(form(X), "ward", "cosine"), expected, rtol=1e-10)


def test_a_search_for_edges_that_overspends_gives_way_to_prim(screened, monkeypatch):
    calls, prim = [], merging.prims_merges
    monkeypatch.setattr(merging, "prims_merges", lambda *given: calls.append(1) or prim(*given))
    monkeypatch.setattr(edges, "_GAPS_A_POINT", -1000)
    X = points("wide", 300)
    assert_exact(X, linkage_vector(X), "single", "euclidean")
    assert calls


@pytest.mark.parametrize("with_ties", [False, True])
def test_a_cluster_that_takes_in_the_rest_needs_few_rounds_and_no_matrix(with_ties, monkeypatch):
    calls, merge = [], rounds.Rounds._merge
    monkeypatch.setattr(rounds.Rounds, "_merge", lambda self: calls.append(1) or merge(self))
    monkeypatch.setattr(engines, "FEWEST_SEARCHED", 0)
    monkeypatch.delattr(trees, "merge_remainder")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 200)) * np.append(300, np.ones(199))
    tree = (linkage if with_ties else linkage_vector)(X, "average", "cosine")
    expected = scipys_tree(X, "average", "cosine")
    assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(tree[:, 2], expected[:, 2], rtol=1e-9)
    assert len(calls) < 100
