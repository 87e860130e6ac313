"""`textflock vectors`, and `assign` with its model. The rows are synthetic."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.cli.running import TICKETS, read_table, run, strict
from tests.texts.test_vectors import embeddings
from textflock import cluster_vectors, read_vectors

X = embeddings(120)[0].astype(np.float32)


def write_parquet(path, **columns):
    arrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(
        arrow.table(columns), path, row_group_size=50
    )
    return path


def test_it_gives_the_functions_labels_and_a_model_for_tomorrow(tmp_path):
    np.save(tmp_path / "today.npy", X)
    found = strict(run("vectors", tmp_path / "today.npy", "--json", "--out", tmp_path / "a").stdout)
    expected = cluster_vectors(X)
    assert found["labels"] == expected.labels.tolist()
    assert found["outlier_rows"] == (expected.outliers() + 1).tolist()
    assert float(read_table(tmp_path / "a" / "labels.csv")[3]["confidence"]) > 0.5
    new = write_parquet(
        tmp_path / "new.parquet", id=list("abc"), Title=["=1", "y", None], v=list(X[:3])
    )
    run("assign", tmp_path / "a", new, "--text-column", "title", "--out", tmp_path / "b")
    rows = read_table(tmp_path / "b" / "labels.csv")
    assert [int(row["cluster"]) for row in rows] == found["labels"][:3]
    assert [(row["id"], row["Title"]) for row in rows] == [("a", "'=1"), ("b", "y"), ("c", "")]
    assert "must be a .npy or .parquet" in run("assign", tmp_path / "a", TICKETS, code=1).stderr


def test_approximate_is_the_functions_exact_false(tmp_path):
    np.save(tmp_path / "halves.npy", halves := X.astype(np.float16))
    found = strict(run("vectors", tmp_path / "halves.npy", "--approximate", "--json").stdout)
    assert found["silhouette"] == cluster_vectors(halves, exact=False).score
    assert found["silhouette"] != cluster_vectors(halves).score


def test_a_repeated_column_name_is_refused_and_not_lost(tmp_path):
    arrow = pytest.importorskip("pyarrow")
    table = arrow.table([list(X[:2]), ["a", "b"], ["c", "d"]], ["v", "id", "id"])
    pytest.importorskip("pyarrow.parquet").write_table(table, tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="several columns named id"):
        read_vectors(tmp_path / "a.parquet")


def test_each_layout_of_parquet_gives_the_same_vectors(tmp_path):
    arrow, ids = pytest.importorskip("pyarrow"), np.arange(120)
    fixed = arrow.FixedSizeListArray.from_arrays(X.ravel(), 48)
    for columns in [
        {"id": ids, "tokens": [[1, 2]] * 120, "score": ids / 2, "embedding": X.tolist()},
        {"id": ids, "embedding": fixed},
        {"id": ids, "embedding": arrow.FixedShapeTensorArray.from_numpy_ndarray(X)},
        {"id": ids, "price": ids / 2, **{f"x{i}": X[:, i] for i in sorted(range(48), key=str)}},
    ]:
        table = read_vectors(write_parquet(tmp_path / "rows.PARQUET", **columns))
        assert_array_equal(table.vectors, X)
        assert table.columns["id"][7] == "7"
    two = write_parquet(tmp_path / "two.parquet", old=list(-X), new=fixed)
    assert_array_equal(read_vectors(two, vector_column="New").vectors, X)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": list(X), "b": list(X)}, "give --vector-column"),
        ({"a": [[1.0, 2], None, [3.0, 4]]}, "row 2 of"),
        ({"a": [[1.0, 2], [1.0], [3.0, 4]]}, "has 1 numbers, not 2"),
        ({"a": [[1.0, None], [3.0, 4]]}, "row 1 of"),
        ({"a": ["[1, 2]"], "lat": [0.5], "lon": [0.5]}, "has no vectors"),
        ({"a1": [1], "a2": [1], "b1": [1], "b2": [1]}, "several sets of numbered columns"),
    ],
)
def test_a_bad_table_is_explained(columns, message, tmp_path):
    assert (
        message in run("vectors", write_parquet(tmp_path / "a.parquet", **columns), code=1).stderr
    )


def test_a_folder_of_parts_keeps_its_ids_and_takes_no_results(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pytest.importorskip("pandas").DataFrame({"e": list(X)}, range(5, 125)).rename_axis("id")
    (parts := tmp_path / "parts").mkdir()
    frame.to_parquet(parts / "0.parquet")
    assert read_vectors(parts).columns["id"][:2] == ["5", "6"]
    assert "would spoil the input" in run("vectors", parts, "--out", parts / "out", code=1).stderr


def test_other_files_are_explained(tmp_path):
    np.save(tmp_path / "flat.npy", X[0])
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "flat.npy").read_bytes()[:-9])
    for name, message in [("flat", "not shape"), ("objects", "not a NumPy"), ("cut", "damaged")]:
        assert message in run("vectors", tmp_path / f"{name}.npy", code=1).stderr
    run("texts", TICKETS, "-k", 2, "--out", tmp_path / "words")
    assert (
        "must hold texts" in run("assign", tmp_path / "words", tmp_path / "flat.npy", code=1).stderr
    )
