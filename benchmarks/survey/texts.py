"""The survey's rows for short texts: their readers, estimators, topics, reports and figures."""

import io
import json
import os
import pickle
import re
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import kmedoids
import numpy as np
import onnxruntime
import pandas as pd
import tokenizers
from huggingface_hub import hf_hub_download
from matplotlib.figure import Figure
from pyarrow import parquet
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from tqdm import tqdm

import textflock
from benchmarks.survey.races import Race
from textflock import TextClusters, TextVectorizer, cluster_texts, plots, write_report
from textflock._core.execution.progress import progress

K, USUAL = 20, "TF-IDF, LSA and k-means"


def corpus(large, data):
    """Titles of programming questions, shuffled, with their classes and made-up dates."""
    table = textflock.read_texts(data / "texts" / "stackoverflow.tsv.gz")
    frame = pd.DataFrame({"text": table.texts, "label": table.labels})
    frame = frame.sample(20_000 if large else 300, random_state=5, ignore_index=True)
    return frame.assign(date=pd.to_datetime(20_000 + frame.index % 365, unit="D").astype(str))


def races(large, data, folder):
    frame = corpus(large, data)
    texts = frame.text.tolist()
    X = TextVectorizer(n_clusters=K).fit_transform(texts)
    groups = {
        f"{len(texts):,} texts": [
            _readers(frame, X, folder),
            _vectorizers(texts),
            _fits(frame, X),
            _topics(frame, X, folder),
        ],
        f"{(few := 2000 if large else 48):,} texts": [_comparisons(frame[:few], X[:few], folder)],
        f"{(few := 500 if large else 16):,} texts": [_embedding(texts[:few], folder)],
    }
    for size, parts in groups.items():
        for part in parts:
            for names, way, ours, peer, theirs in part:
                # A job with no peer is named by what it must at least do.
                yield Race(
                    names, way, size, ours, peer.removeprefix("least: "), theirs, "least: " in peer
                )


def _tfidf():
    return TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True, dtype=np.float32)


def _lsa():
    return make_pipeline(_tfidf(), TruncatedSVD(2 * K, random_state=0), Normalizer())


def _kmeans(k=K):
    return KMeans(k, n_init=1, random_state=0)


def _chosen_k(X):
    def score(k):
        return metrics.silhouette_score(X, _kmeans(k).fit_predict(X), sample_size=2000)

    return max((2, 4, 8, 16, 32, 64, min(128, len(X) // 3)), key=score)


def _as_lists(read, path):
    """pandas may hold strings outside Python, where no tokeniser can use them yet."""
    return [column.tolist() for _, column in read(path).items()]


def _parquet_rows(path):
    table = parquet.ParquetFile(path).read()
    column = table["vector"].combine_chunks()
    rows = column.flatten().to_numpy().reshape(len(column), -1)
    return rows, np.isfinite(rows).all(), table.drop_columns("vector").to_pydict()


def _readers(frame, X, folder):
    frame = frame.drop(columns="date")  # which pandas would parse, and we do not
    forms = {
        "csv": (partial(frame.to_csv, index=False), pd.read_csv),
        "tsv.gz": (partial(frame.to_csv, sep="\t", index=False), pd.read_table),
        "jsonl": (
            partial(frame.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True, engine="pyarrow"),
        ),
        "json": (partial(frame.to_json, orient="records"), pd.read_json),
        "xlsx": (partial(frame.to_excel, index=False), partial(pd.read_excel, engine="calamine")),
    }
    for suffix, (write, read) in forms.items():
        write(path := folder / f"texts.{suffix}")
        ours, theirs = partial(textflock.read_texts, path), partial(_as_lists, read, path)
        yield "read_texts", suffix, ours, "pandas, to lists", theirs
    (lines := folder / "texts.txt").write_text("\n".join(frame.text), "utf-8")
    ours = partial(textflock.read_texts, lines)
    yield (
        "read_texts",
        "lines",
        ours,
        "least: splitlines",
        lambda: lines.read_text("utf-8").splitlines(),
    )
    np.save(array := folder / "rows.npy", X)
    ours = partial(textflock.read_vectors, array)
    yield (
        "read_vectors",
        "npy",
        ours,
        "NumPy, with a check",
        lambda: np.isfinite(np.load(array)).all(),
    )
    frame.assign(vector=list(X)).to_parquet(table := folder / "rows.parquet")
    ours = partial(textflock.read_vectors, table)
    yield "read_vectors", "Parquet", ours, "pyarrow, with a check", partial(_parquet_rows, table)


def _vectorizers(texts):
    words, whole = re.compile(r"\w+|[^\w\s]").findall, " ".join(texts)
    for way, given in {"of each text": texts, "of one long text": [whole]}.items():
        yield (
            "tokenize",
            way,
            lambda given=given: list(map(textflock.tokenize, given)),
            "a regular expression",
            lambda given=given: [words(text.lower()) for text in given],
        )

    def count():
        with textflock.show_progress(), progress("Counting", len(texts)) as advance:
            for _ in texts:
                advance(1)

    def count_by_tqdm():
        with tqdm(total=len(texts), delay=1) as bar:
            for _ in texts:
                bar.update(1)

    yield "show_progress", "", count, "least: tqdm", count_by_tqdm
    halves = "read", "learn"
    for kind, theirs in {"tfidf": _tfidf(), "latent": _lsa()}.items():
        ours = TextVectorizer(kind, n_clusters=K).fit(texts)
        ask = partial(getattr, ours, "representation")
        yield "TextVectorizer.has_words", kind, ours.has_words, "least: an attribute", ask
        for method, also, given in [
            ("fit", (), texts),
            ("fit_transform", halves, texts),
            ("transform", ("read_new", "transform_counts"), texts),
            ("transform", (), texts[:1]),
            ("get_feature_names_out", (), None),
        ]:
            names = ", ".join(f"TextVectorizer.{name}" for name in (method, *also))
            sides = [partial(getattr(side, method), given) for side in (ours, theirs.fit(texts))]
            way = kind + ", one text" * (given == texts[:1])
            yield names, way, sides[0], "scikit-learn", sides[1]


def _fits(frame, X):
    texts, words = frame.text.tolist(), _tfidf().fit_transform(frame.text)
    usual = partial(make_pipeline(_lsa(), _kmeans()).fit, texts)
    for way, given in {"of a list": texts, "of a column": frame.text}.items():
        yield "cluster_texts", way, partial(cluster_texts, given, K), USUAL, usual
    ours, peer = partial(cluster_texts, texts), "k-means and silhouettes at 7 k"
    yield "cluster_texts", "choosing k", ours, peer, lambda: _chosen_k(_lsa().fit_transform(texts))
    ours = partial(cluster_texts, texts, K, method="kmeans")
    theirs = partial(make_pipeline(_tfidf(), _kmeans()).fit, texts)
    yield "cluster_texts", "kmeans", ours, "TF-IDF and k-means", theirs
    ours = partial(textflock.cluster_vectors, X)
    yield "cluster_vectors", "", partial(ours, K), "k-means", partial(_kmeans().fit, X)
    yield "cluster_vectors", "choosing k", ours, peer, partial(_chosen_k, X)
    X, words = X[X.any(axis=1)], words[words.getnnz(axis=1) > 0]  # zeros have no cosine
    few = X[:3000]
    ways = {
        "cosine": ("cosine", X),
        "sparse cosine": ("cosine", words),
        "euclidean": ("euclidean", X),
        "manhattan, of up to 3,000": ("manhattan", few),
        "precomputed, of up to 3,000": ("precomputed", metrics.pairwise.cosine_distances(few)),
    }
    for way, (metric, rows) in ways.items():
        ours = textflock.SilhouetteSwarm(K, metric=metric, random_state=0)
        if metric == "cosine":
            floor = partial(_kmeans().fit, rows)
            yield from _estimator(ours, way, rows, "one start of k-means", floor)
        elif metric == "precomputed":  # which k-means cannot take
            floor = partial(kmedoids.fastermsc, rows, K, random_state=0)
            yield from _estimator(ours, way, rows, "one start of FasterMSC", floor)
        floor = partial(textflock.nearest_neighbors, rows, 10, metric)
        if metric == "precomputed":
            floor = partial(kneighbors_graph, rows, 10, metric=metric)
        for kind in (textflock.KMajorClust, textflock.Chameleon):
            ours = kind(K, metric=metric, random_state=0)
            yield from _estimator(ours, way, rows, "least: each row's 10 nearest", floor)


def _estimator(ours, way, rows, peer, floor):
    name, new = type(ours).__name__, rows[:1000]
    yield f"{name}.fit", way, partial(ours.fit, rows), peer, floor
    if not hasattr(ours, "labels_"):
        ours.fit(rows)
    if ours.metric == "precomputed":
        peer, floor = "least: summing the rows", partial(new.sum, axis=1)
    else:
        others = rows[:K] if ours.metric == "cosine" else rows
        floor = partial(metrics.pairwise_distances, new, others, ours.metric)
        peer = f"least: distances to {others.shape[0]:,} rows"
    for method in ("predict", "score"):
        yield f"{name}.{method}", way, partial(getattr(ours, method), new), peer, floor


def _topics(frame, X, folder):
    """A result keeps what it has worked out, so `fresh` gives one that has worked out nothing."""
    n, every, path = 4 * len(frame) // 5, frame.text.tolist(), folder / "topics.model"
    texts, new, dates, classes = every[:n], every[n:], frame.date[:n], frame.label[:n]
    topics, usual = cluster_texts(texts, K), make_pipeline(_lsa(), _kmeans()).fit(texts)
    chosen, labels, batch = cluster_texts(texts[:2000]), topics.labels, topics.assign(new)
    topics.save(path)
    (pickled := folder / "usual.pickle").write_bytes(pickle.dumps(usual))
    counts, search = CountVectorizer().fit_transform(texts), NearestNeighbors().fit(X[:n])

    def fresh():
        return replace(topics)

    def by_topic(labels=labels):
        return pd.get_dummies(labels, sparse=True, dtype=float).sparse.to_coo().T @ counts

    def agreement():
        table = metrics.cluster.contingency_matrix(classes, labels)
        return table.max(axis=0), metrics.normalized_mutual_info_score(classes, labels)

    def crosstab(dates=dates, labels=labels):
        return pd.crosstab(pd.to_datetime(dates).dt.to_period("M").array, labels)

    def nearest():
        found, old = usual.predict(new), usual[-1].labels_
        products = (X[n:][found == topic] @ X[:n][old == topic][:2000].T for topic in range(K))
        return [np.sort(block)[:, -3:] for block in products]

    summing = "least: summing each topic's words", by_topic
    framing = "least: a frame of the labels", partial(pd.DataFrame, {"cluster": labels})
    nearby = "least: each text's nearest", partial(search.kneighbors, X[:n])
    neighbours = "that pipeline, and the topic's nearest texts", nearest
    names = {0: "one", 1: "two", 2: "two"}
    rows = {
        "predict": (partial(topics.predict, new), USUAL, partial(usual.predict, new)),
        "predict of one text": (
            partial(topics.predict, new[:1]),
            USUAL,
            partial(usual.predict, new[:1]),
        ),
        "confidence": (partial(topics.confidence, new), *neighbours),
        "assign": (partial(topics.assign, new, reject=0.05), *neighbours),
        "confidences": (lambda: fresh().confidences, *nearby),
        "outliers": (lambda: fresh().outliers(), *nearby),
        "update": (
            partial(topics.update, new),
            f"{USUAL} anew",
            partial(make_pipeline(_lsa(), _kmeans()).fit, every),
        ),
        "at": (lambda: fresh().at(K // 2), *summing),
        "merge": (partial(topics.merge, [0, 1]), *summing),
        "correct": (partial(topics.correct, names), *summing),
        "split": (partial(topics.split, 0), *summing),
        "move": (partial(topics.move, np.argmax(labels == 0), 1), *summing),
        "drop": (partial(topics.drop, 0), *summing),
        "breakdown": (
            partial(topics.breakdown, classes),
            "pandas",
            partial(pd.crosstab, classes, labels),
        ),
        "remember": (
            partial(topics.remember, dates=dates),
            "pandas",
            partial(pd.to_datetime, dates),
        ),
        "own_words": (
            partial(topics.own_words, new),
            "least: splitting them into words",
            lambda: [text.split() for text in new],
        ),
        "rename": (partial(topics.rename, names), "least: sorting the labels", labels.argsort),
        "vectorizer": (lambda: fresh().vectorizer, "least: making an estimator", TextVectorizer),
        "agreement": (partial(topics.agreement, classes), "scikit-learn", agreement),
        "over_time": (partial(topics.over_time, dates), "pandas", crosstab),
        "locate": (
            partial(topics.locate, range(min(n, 1000))),
            "t-SNE of those rows",
            partial(TSNE(max_iter=250).fit, X[: min(n, 1000)]),
        ),
        "tables": (lambda: dict(fresh().tables()), *summing),
        "to_frame": (topics.to_frame, *framing),
        "save": (
            partial(topics.save, path),
            "least: pickling that pipeline",
            lambda: pickled.write_bytes(pickle.dumps(usual)),
        ),
        "load": (
            partial(TextClusters.load, path),
            "least: unpickling that pipeline",
            lambda: pickle.loads(pickled.read_bytes()),
        ),
    }
    for call, row in rows.items():
        method, _, way = call.partition(" ")
        also = ", TextVectorizer.own_words" * (method == "own_words")  # which it calls
        yield f"TextClusters.{method}{also}", way, *row
    yield "Assignment.tables", "", lambda: dict(batch.tables()), *framing
    yield "Assignment.to_frame", "", batch.to_frame, *framing
    later = frame.date[n:]
    ours, theirs = partial(batch.over_time, later), partial(crosstab, later, batch.labels)
    yield "Assignment.over_time", "", ours, "pandas", theirs
    groups = frame.label[n:]
    ours, theirs = partial(batch.breakdown, groups), partial(pd.crosstab, groups, batch.labels)
    yield "Assignment.breakdown", "", ours, "pandas", theirs
    sides = pd.Series(labels), pd.Series(batch.labels)
    shares = "pandas", lambda: [side.value_counts(normalize=True) for side in sides]
    yield "Assignment.trend, Assignment.earlier", "", batch.trend, *shares
    reading = "least: counting their words", partial(CountVectorizer().fit_transform, new)
    yield "Assignment.examples", "", partial(batch.examples, new), *reading
    for way, (result, shown) in {"topics": (topics, texts), "new texts": (batch, new)}.items():
        yield _report(f"of {way}", result, shown, folder)
    places, totals = X[:4000, :2], crosstab()
    yield figure("topic_map", [topics], lambda axes: axes.scatter(*places.T, s=4))
    yield figure("topic_sizes", [topics], lambda axes: axes.barh(topics.names, topics.sizes))
    yield figure("topics_over_time", [topics, dates], lambda axes: axes.plot(totals.values[:, :7]))
    yield figure("merit_curve", [chosen], lambda axes: axes.plot(list(chosen.curve.values())))


def _report(way, result, data, folder):
    path, shown = folder / "report.html", data if isinstance(data, list) else list(data)
    ours = partial(write_report, result, data, path)
    return (
        "write_report",
        way,
        ours,
        "least: writing its JSON",
        lambda: path.write_text(json.dumps(shown)),
    )


def figure(name, arguments, plain):
    def drawn(draw):
        draw(axes := Figure().add_subplot())
        axes.figure.savefig(io.BytesIO(), format="raw")

    ours = partial(drawn, lambda axes: getattr(plots, name)(*arguments, ax=axes))
    return f"plots.{name}", "", ours, "least: a bare figure", partial(drawn, plain)


def _comparisons(frame, X, folder):
    texts, k = frame.text.tolist(), frame.label.nunique()
    for metric in ("cosine", "euclidean", "manhattan"):
        ours = textflock.Cludipso(4, metric=metric, n_cycles=1000, random_state=0)
        floor = partial(metrics.silhouette_score, X, np.arange(len(X)) % 4, metric=metric)
        yield from _estimator(ours, metric, X, "least: one silhouette", floor)

    def by_hand():
        words = _tfidf().fit_transform(texts)
        fits = (KMeans(k, n_init=1, random_state=seed).fit(words) for seed in range(3))
        return [metrics.normalized_mutual_info_score(frame.label, fit.labels_) for fit in fits]

    compare = partial(
        textflock.compare_methods, corpora := {"titles": (texts, frame.label)}, runs=3
    )
    yield (
        "compare_methods",
        "k-means",
        partial(compare, ["kmeans"]),
        "a loop over scikit-learn",
        by_hand,
    )
    ours = partial(compare, ["kmajorclust", "chameleon", "swarm"])
    yield "compare_methods", "three others", ours, "least: as many of k-means", by_hand
    found = ours()
    floor = "least: a frame of the runs", partial(pd.DataFrame, found.runs)
    yield "Comparison.scores", "", partial(found.scores, "titles"), *floor
    yield "Comparison.tables", "", lambda: dict(found.tables()), *floor
    yield "Comparison.to_frame", "", found.to_frame, *floor
    path = folder / "report.html"
    ours, floor = partial(write_report, found, corpora, path), _report("", found, texts, folder)[3:]
    yield "write_report", "of a comparison", ours, *floor
    scores = found.scores("titles")
    yield figure("score_boxes", [scores], lambda axes: axes.boxplot(list(scores.values())))


def _embedding(texts, folder):
    """benchmarks/texts/test_embeddings.py has fastembed and sentence-transformers."""
    export = partial(hf_hub_download, "Xenova/all-MiniLM-L6-v2")
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # before our turn
    session = onnxruntime.InferenceSession(export("onnx/model.onnx"), options)
    tokenizer = tokenizers.Tokenizer.from_file(export("tokenizer.json"))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = None
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()

    def plain():
        tokens = sorted((tokenizer.encode(text).ids for text in texts), key=len)
        for batch in (tokens[start : start + 32] for start in range(0, len(tokens), 32)):
            ids = np.array([[*row, *[0] * (len(batch[-1]) - len(row))] for row in batch])
            feed = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
            np.einsum("ijk,ij->ik", session.run(None, feed)[0], ids > 0)

    def stored():
        return [path.read_bytes() for path in (folder / "cache").rglob("*.sqlite")]

    for way, cache in {"MiniLM": "off", "MiniLM, again": str(folder / "cache")}.items():
        with patch.dict(os.environ, TEXTFLOCK_CACHE=cache):
            fitted = TextVectorizer("embeddings", embeddings="all-MiniLM-L6-v2").fit(texts)
            yield (
                "TextVectorizer.transform",
                way,
                partial(fitted.transform, texts),
                *(
                    ("ONNX Runtime", plain)
                    if cache == "off"
                    else ("least: reading the file", stored)
                ),
            )
