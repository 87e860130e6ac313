import sys

import numpy as np
import pytest

from tests.cli.running import MEMORIES
from textflock import NgramModel, cluster_domains, cluster_texts, evaluate, read_domains


@pytest.fixture(scope="module")
def tree():
    return cluster_domains(read_domains(MEMORIES))


def test_a_tree_has_three_tables(tree):
    merges = tree.to_frame().set_index("k")
    assert merges.silhouette[3] == tree.silhouettes()[2]
    assert merges["size"][1] == 9
    assert merges.distance[8] == tree.to_frame("distances").loc[merges.left[8], merges.right[8]]
    expected = {"domain": tree.names, "cluster": tree.cut(3).tolist()}
    assert tree.to_frame(n_clusters=3).to_dict("list") == expected
    assert tree.to_frame(n_clusters=[2, 3])["k=3"].tolist() == expected["cluster"]
    assert not np.shares_memory(tree.to_frame("distances").to_numpy(), tree.distances)
    with pytest.raises(ValueError, match="needs n_clusters"):
        tree.to_frame("clusters")
    with pytest.raises(ValueError, match="unknown table 'x'"):
        tree.to_frame("x")


def test_text_clusters_keep_the_input_order():
    with pytest.warns(UserWarning, match="empty"):
        found = cluster_texts(["cats purr", "tax law", "", "cats nap"], 2, random_state=0)
    texts, clusters = found.to_frame(), found.to_frame("clusters")
    assert texts.cluster.tolist() == found.labels.tolist() == [0, 1, -1, 0]
    assert texts.is_empty.tolist() == (~texts.is_typical).tolist() == [False, False, True, False]
    assert texts.keywords[1] == ", ".join(clusters.keywords[1]) == "law, tax"
    assert clusters["size"].tolist() == [2, 1]
    assert texts.keywords[2] == ""
    assert found.to_frame("curve").shape == (0, 2)


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_a_score_has_a_row_for_each_sentence():
    score = NgramModel.fit(["a b", "b c"]).score(["a b", "z"])
    assert score.to_frame().log10.tolist() == score.sentence_log10.tolist()


def test_an_evaluation_has_rows_for_cuts_and_for_domains(tree):
    domains = read_domains(MEMORIES)
    found = evaluate(tree, domains, {"shop/returns": domains["shop/returns"]}, n_clusters=[1, 3])
    assert found.to_frame().perplexity.tolist() == found.perplexity.tolist()
    at_three = found.to_frame("domains").query("k == 3")
    assert at_three.cluster.tolist() == tree.cut(3).tolist()
    [row] = at_three.dropna().itertuples()
    assert (row.domain, row.merged) == ("shop/returns", pytest.approx(found.perplexity[1]))


def test_without_pandas_the_error_gives_the_command(tree, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[pandas\]"'):
        tree.to_frame()
