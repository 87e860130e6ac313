import numpy as np
import pandas as pd
import polars as pl
import pytest

from textflock import SilhouetteSwarm, cluster_texts, linkage_vector

TEXTS = ["one", "two", "three", "four", "five", "six"]
X = np.eye(3)[[0, 1, 0, 1, 0, 1]] + np.arange(18).reshape(6, 3) / 100
COLUMNS = {
    "pandas lists": pd.Series(X.tolist(), range(6, 0, -1)),
    "pandas arrays": pd.Series(list(X)),
    "pandas frame": pd.DataFrame({"vector": X.tolist()}),
    "polars lists": pl.Series(X.tolist()),
    "polars arrays": pl.Series(X),
    "polars frame": pl.DataFrame({"vector": X.tolist()}),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_of_vectors_is_stacked(name):
    def results(rows):
        topics = cluster_texts(TEXTS, 2, embeddings=rows, random_state=0)
        swarm = SilhouetteSwarm(2, random_state=0).fit(rows)
        found = topics.predict(TEXTS, embeddings=rows), swarm.labels_, linkage_vector(rows)
        return [round(topics.score, 5), *(array.tolist() for array in found)]

    assert results(COLUMNS[name]) == results(X)


@pytest.mark.parametrize("odd", [[1.0], None])
def test_a_cell_of_another_length_is_named(odd):
    with pytest.raises(ValueError, match="row 2 is missing, or is not a vector as long"):
        cluster_texts(TEXTS[:3], 2, embeddings=pd.Series([[1.0, 0], [0, 1.0], odd]))
