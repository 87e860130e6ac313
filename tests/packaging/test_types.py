"""What a type checker makes of a user's program."""

import re
import subprocess
import sys

PROGRAM = """
import numpy as np
import pandas as pd
from scipy import sparse

import textflock as tf

texts = ["a", "b"]
domains = {"a": [("x", "y")], "b": [("x", "z")]}
tf.cluster_texts(texts, method="kmeans", representation="tfidf").predict(np.array(texts))
tf.cluster_texts(pd.DataFrame({"text": texts}), embeddings=np.zeros((2, 2)))
tf.cluster_texts(pd.Series(texts), embeddings="all-MiniLM-L6-v2")
tree = tf.cluster_domains(domains, "delta", "ward", side="source", tokenizer=str.split)
tf.cluster_domains({"a": ["x", ("x", "y")], 2: ["z"]}, client="address")
tf.evaluate(tree, *tf.hold_out(tf.read_domains("folder")), engine=tf.PhraseEngine())
tf.export_grouping(pd.DataFrame(), tf.group_domains(domains), "out", corpus_format="tmx")
tf.export_grouping(domains, {"a": "law", "b": 1}, "out")
tf.silhouette_score(sparse.csr_array(np.eye(3)), [0, 0, 1], metric="cosine")
tf.hierarchy.fcluster(tf.linkage([[0.0], [1.0]], "ward"), 2, "maxclust")
tf.Cludipso(2, metric="euclidean", update="copy").fit(np.eye(3))
k = np.argmax(tree.silhouettes()) + 1
tree.cut(k), tree.cut(np.arange(2, 5)), tf.cut(tree.linkage, k), tf.group_domains(domains, k)
tf.cluster_texts(texts, k, random_state=k), tf.SilhouetteSwarm(k), tf.Cludipso(k)

tf.cluster_texts(123)  # wrong
tf.cluster_texts([1, 2])  # wrong
tf.cluster_texts(texts, method="wrad")  # wrong
tf.cluster_texts(texts, representation="tf-idf")  # wrong
tf.cluster_domains(texts)  # wrong
tf.cluster_domains({"a": [1]})  # wrong
tf.cluster_domains(domains, "detla")  # wrong
tf.cluster_domains(domains, linkage="wrad")  # wrong
tf.cluster_domains(domains, client=8786)  # wrong
tf.group_domains(domains, side="left")  # wrong
tf.NgramModel.fit(texts, tokenizer="spaces")  # wrong
tf.evaluate(0.5, domains, domains)  # wrong
tf.linkage([1.0], "wrad")  # wrong
tf.linkage_vector([[1.0]], "weighted")  # wrong
tf.silhouette_score(None, [0, 1])  # wrong
tf.SilhouetteSwarm(metric="euclidean")  # wrong
tf.cluster_text(texts)  # wrong
"""


def test_mypy_rejects_just_the_wrong_calls(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--disable-error-code=import-untyped", "program.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    rejected = set(map(int, re.findall(r"^program\.py:(\d+): error", report, re.MULTILINE)))
    assert rejected == {n for n, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line}, (
        report
    )
