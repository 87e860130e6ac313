"""The survey's rows for translation memories: reading, clustering, judging and deploying them."""

import csv
import json
import lzma
import pickle
import shutil
import subprocess
import sys
from collections import defaultdict
from functools import partial
from itertools import chain, islice

import fastcluster
import numpy as np
import pandas as pd
import polib
import py3langid
from lxml import etree
from scipy.cluster.hierarchy import dendrogram, fcluster
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import cosine_distances
from sklearn.model_selection import train_test_split

import textflock as tf
from benchmarks.domains import memories
from benchmarks.readers.test_readers import group, lxml_pairs
from benchmarks.survey.races import Race
from benchmarks.survey.texts import figure
from tests.readers import documents
from textflock._domains.recipe import DISTANCES

PIPELINE = "scikit-learn and fastcluster"
COPIER = [sys.executable, "-c", "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"]


def races(large, data, folder):
    """Every third of the 2,150 memories, or every 200th."""
    every = memories.real(data, 2150)
    domains = dict(islice(every.items(), 2, None, 3 if large else 200))
    fewer, k = dict(islice(domains.items(), 0, None, 8 if large else 1)), 20 if large else 3
    for rows, given in [
        (_reading(domains, folder), domains),
        (_clustering(domains, k), domains),
        (_trees(domains, k, folder), domains),
        (_preparing(domains), domains),
        (_cleaning(domains, folder), domains),
        (_judging(domains, k), domains),
        (_deploying(domains, k, folder), domains),
        (_translating(fewer), fewer),
    ]:
        size = f"{len(given):,} memories, {sum(map(len, given.values())):,} pairs"
        for names, way, ours, peer, theirs in rows:
            yield Race(names, way, size, ours, peer, theirs, peer.startswith("least"))


def _rows(domains):
    return [(name, *pair) for name, pairs in domains.items() for pair in pairs]


def _frame(domains):
    return pd.DataFrame(_rows(domains), columns=["domain", "source", "target"])


def _joined(domains, side=1):
    return [" ".join(pair[side] for pair in pairs) for pairs in domains.values()]


def _splitting(domains):
    return "least: splitting the text", lambda: [len(x.split()) for x in _joined(domains)]


def _ngrams(domains):
    lines = [target for _, _, target in _rows(domains)]
    return "least: one model of all the text", partial(tf.NgramModel.fit, lines)


def _tables(name, result):
    """A table is made when it is asked for."""

    def every():
        return dict(result.tables())

    yield (
        f"{name}.tables",
        "all of them",
        every,
        "least: pickling them",
        partial(pickle.dumps, every()),
    )
    floor = partial(pd.DataFrame, result.to_frame().to_dict("list"))
    yield f"{name}.to_frame", "", result.to_frame, "least: a frame", floor


def _reading(domains, folder):
    frame, pairs = _frame(domains), list(chain.from_iterable(domains.values()))
    pairs = [pair for pair in pairs if "".join(pair).isprintable()]  # as XML must be
    frame.to_csv(folder / "m.csv", index=False)
    frame.to_json(folder / "m.jsonl", orient="records", lines=True, force_ascii=False)
    tsv = "".join("\t".join(row) + "\n" for row in [frame.columns, *_rows(domains)]).encode()
    for name, content in {
        "m.tsv": tsv,
        "m.tsv.xz": lzma.compress(tsv, preset=0),
        "m.tmx": documents.tmx(pairs).encode(),
        "m.xlf": documents.xliff1(pairs).encode(),
        "m.po": documents.po(pairs),
        "m.mo": documents.mo(pairs),
        "m.txt": "".join(f"{source}\n" for source, _ in pairs).encode(),
    }.items():
        (folder / name).write_bytes(content)
    (folder / "parallel").mkdir()
    for number, own in enumerate(domains.values()):
        for code, lines in zip(("en", "it"), zip(*own, strict=True), strict=True):
            (folder / "parallel" / f"{number}.{code}").write_text("\n".join(lines), "utf-8")

    def table(path, **dialect):
        opener = lzma.open if path.suffix == ".xz" else open
        with opener(path, "rt", encoding="utf-8", newline="") as file:
            return group(islice(csv.reader(file, **dialect), 1, None))

    def records(path):
        with path.open(encoding="utf-8") as file:
            return group(json.loads(line).values() for line in file)

    def units(path):
        found = etree.parse(path).iter("{*}trans-unit")
        return [
            tuple("".join(x.itertext()) for x in unit.iter("{*}source", "{*}target"))
            for unit in found
        ]

    def lines_in(path):
        return path.read_text("utf-8").split("\n")

    def parallel(path):
        sides = ((x, x.with_suffix(".it")) for x in path.glob("*.en"))
        return {x.stem: list(zip(lines_in(x), lines_in(y), strict=True)) for x, y in sides}

    tabs = partial(table, delimiter="\t", quoting=csv.QUOTE_NONE)
    for name, peer, read in [
        ("m.tsv", "`csv`", tabs),
        ("m.tsv.xz", "`csv`", tabs),
        ("m.csv", "`csv`", table),
        ("m.jsonl", "`json`", records),
        ("m.tmx", "lxml", lxml_pairs),
        ("m.xlf", "lxml", units),
        ("m.po", "polib", lambda path: [(x.msgid, x.msgstr) for x in polib.pofile(str(path))]),
        ("m.mo", "polib", lambda path: [(x.msgid, x.msgstr) for x in polib.mofile(str(path))]),
        ("m.txt", "least: splitting lines", lines_in),
        ("parallel", "least: splitting lines", parallel),
    ]:
        way, path = f"of {name.removeprefix('m')} files", folder / name
        ours = partial(tf.read_domains, path, source_lang="en" if path.is_dir() else None)
        yield "read_domains", way, ours, peer, partial(read, path)


def _usual_matrix(domains, side=1, **options):
    vectorizer = TfidfVectorizer(sublinear_tf=True, **options)
    return cosine_distances(vectorizer.fit_transform(_joined(domains, side)))


def _usual_tree(domains, method="ward"):
    return fastcluster.linkage(squareform(_usual_matrix(domains), checks=False), method)


def _clustering(domains, k):
    """Distances between bags stand beside the usual TF-IDF pipeline. The paper's have no peer."""
    matrix, tree = partial(_usual_matrix, domains), partial(_usual_tree, domains)
    for distance in DISTANCES:
        floor = _ngrams(domains) if distance in ("perplexity", "delta") else None
        ours = partial(tf.domain_distances, domains, distance)
        yield "domain_distances", distance, ours, *(floor or ("scikit-learn", matrix))
        for linkage in ("refit", "ward" if distance == "tfidf" else "average"):
            if distance != "delta" or linkage == "refit":
                ours = partial(tf.cluster_domains, domains, distance, linkage)
                yield (
                    "cluster_domains",
                    f"{distance}, {linkage}",
                    ours,
                    *(floor or (PIPELINE, tree)),
                )
    frame = _frame(domains)

    def from_frame():
        return _usual_tree(group(frame.itertuples(index=False)))

    def cut():
        return fcluster(tree(), k, "maxclust")

    yield "cluster_domains", "of a frame", partial(tf.cluster_domains, frame), PIPELINE, from_frame
    yield "group_domains", "with k", partial(tf.group_domains, domains, k), PIPELINE, cut
    yield "group_domains", "without k", partial(tf.group_domains, domains), *_ngrams(domains)
    previous = dict(
        islice(
            zip(domains, tf.group_domains(domains, k).tolist(), strict=True),
            1 + len(domains) // 100,
            None,
        )
    )
    ours = partial(tf.group_domains, domains, previous=previous)
    yield "group_domains", "with 1% new", ours, PIPELINE, cut
    ours = partial(tf.update_grouping, domains, previous)
    yield "update_grouping", "with 1% new", ours, *_ngrams(domains)
    yield from _tables("GroupingUpdate", ours())
    ours = partial(tf.analyse_domains, domains, k)
    yield "analyse_domains", "with k", ours, *_ngrams(domains)
    yield "analyse_domains", "without k", partial(tf.analyse_domains, domains), *_ngrams(domains)
    yield "DomainClusters.keywords", "with the analysis", lambda: ours().keywords, *_ngrams(domains)
    yield from _tables("DomainClusters", ours())


def _trees(domains, k, folder):
    tree, path = tf.cluster_domains(domains, "tfidf", "average"), folder / "m.tree"
    cut = partial(fcluster, tree.linkage, k, "maxclust")
    yield "DomainTree.cut", "", partial(tree.cut, k), "SciPy", cut
    one = partial(silhouette_score, tree.distances, cut(), metric="precomputed")
    yield "DomainTree.silhouettes", "", tree.silhouettes, "least: scikit-learn's, of one cut", one
    yield "DomainTree.to_frame", "", tree.to_frame, "least: scikit-learn's, of one cut", one
    ours = partial(tree.to_frame, "distances")
    floor = partial(pd.DataFrame, tree.distances, tree.names, tree.names)
    yield "DomainTree.distances", "as a frame", ours, "least: a frame", floor
    bare = partial(dendrogram, tree.linkage, 60, "lastp")
    yield figure("dendrogram", (tree, k), lambda axes: bare(ax=axes))
    yield figure("silhouettes", (tree,), lambda axes: axes.plot(tree.linkage[:, 2]))
    tree.save(path)
    floor = partial((folder / "copy").write_bytes, path.read_bytes())
    yield "DomainTree.save", "", partial(tree.save, path), "least: writing the bytes", floor
    ours = partial(tf.DomainTree.load, path)
    yield "DomainTree.load", "", ours, "least: reading the bytes", path.read_bytes


def _preparing(domains):
    rows, sample = _rows(domains), [target for _, target in next(iter(domains.values()))]
    targets = [target for _, _, target in rows]

    def identify():  # from far less of each memory than we look at
        held = [{(a.casefold(), b.casefold()) for a, b in own} for own in domains.values()]
        return held, [py3langid.classify(x[:300]) for i in (0, 1) for x in _joined(domains, i)]

    def conflicts():
        translations = defaultdict(set)
        for _, source, target in rows:
            if source.count(" ") < 3:
                translations[source.casefold()].add(target.casefold())
        return [term for term, found in translations.items() if len(found) > 1]

    def nearest():
        vectors = (vectorizer := TfidfVectorizer()).fit_transform(targets)
        return np.argsort((vectors @ vectorizer.transform([" ".join(sample)]).T).toarray().ravel())

    def halves():
        for pairs in domains.values():
            if len(pairs) >= 100:
                KMeans(2, random_state=0).fit(TfidfVectorizer().fit_transform(map(" ".join, pairs)))

    def at_random():
        return [train_test_split(own, test_size=0.1) for own in domains.values() if len(own) > 1]

    def sliced():
        return memories.every_tenth_held_out(domains)

    yield "audit", "", partial(tf.audit, domains), "least: sets, and a language a side", identify
    ours = partial(tf.term_conflicts, domains)
    yield "term_conflicts", "", ours, "least: a dictionary of terms", conflicts
    yield "select", "", partial(tf.select, domains, sample), "scikit-learn's TF-IDF", nearest
    yield "split_domains", "", partial(tf.split_domains, domains), "scikit-learn's k-means", halves
    ours = partial(tf.hold_out, domains)
    yield "hold_out", "a share", ours, "least: a split that ignores copies", at_random
    yield "hold_out", "every tenth", partial(ours, every=10), "least: slicing", sliced


def _cleaning(domains, folder):
    """Of TMX files, a tenth of which are swapped."""
    (folder / "faulty").mkdir()
    for number, own in enumerate(domains.values()):
        pairs = [x[:: 1 if number % 10 else -1] for x in own if "".join(x).isprintable()]
        (folder / "faulty" / f"{number}.tmx").write_text(documents.tmx(pairs), "utf-8")
    faulty, out = tf.read_domains(folder / "faulty"), folder / "cleaned"
    yield "clean", "", partial(tf.clean, faulty), "least: one audit", partial(tf.audit, faulty)
    cleaning = tf.clean(faulty)

    def anew(write):
        shutil.rmtree(out, ignore_errors=True)
        write(out)

    floor = partial(anew, partial(shutil.copytree, folder / "faulty"))
    yield "Cleaning.save", "", partial(anew, cleaning.save), "least: copying the files", floor
    yield from _tables("Cleaning", cleaning)


def _judging(domains, k):
    train, test = tf.hold_out(domains)
    tree = tf.cluster_domains(train)
    ours = partial(tf.evaluate, tree, train, test)
    yield "evaluate", "every cut", ours, *_ngrams(train)
    yield "evaluate", "one cut", partial(ours, n_clusters=[k]), *_ngrams(train)
    result = ours()
    floor = "least: a pass over a curve", partial(list, result.perplexity)
    for name in ("curves", "good_range", "losers", "smallest_k"):
        yield f"Evaluation.{name}", "", getattr(result, name), *floor
    yield "BleuGain.verdict", "", tf.BleuGain(30, 31, 0.5, 1.5, {}).verdict, *floor
    yield "Evaluation.small_domains", "", partial(result.small_domains, k), *floor
    yield from _tables("Evaluation", result)
    yield figure("evaluation_curve", (result,), lambda axes: axes.plot(result.perplexity))
    ours = partial(tf.recommend_grouping, domains)
    yield "recommend_grouping", "", ours, *_ngrams(domains)
    yield from _tables("Recommendation", ours())


def _deploying(domains, k, folder):
    labels, out = tf.group_domains(domains, k), folder / "export"
    table = pd.DataFrame({"domain": list(domains), "cluster": labels})
    table.to_csv(path := folder / "grouping.csv", index=False)
    ours = partial(tf.read_grouping, path, domains)
    yield "read_grouping", "", ours, "least: pandas, the table alone", partial(pd.read_csv, path)

    def export(**options):
        shutil.rmtree(out, ignore_errors=True)  # or its clusters would be kept
        tf.export_grouping(domains, labels, out, source_lang="en", target_lang="it", **options)

    yield "export_grouping", "as text", export, *_ngrams(domains)
    yield "export_grouping", "as TMX", partial(export, corpus_format="tmx"), *_ngrams(domains)
    export()

    def usual():
        vectorizer = TfidfVectorizer(stop_words="english")
        return vectorizer, vectorizer.fit_transform(_joined(domains, 0))

    vectorizer, vectors = usual()

    def cosines(lines):
        return np.argsort((vectors @ vectorizer.transform([" ".join(lines)]).T).toarray().ravel())

    new = {name: [x for x, _ in own] for name, own in islice(domains.items(), 0, None, 10)}
    router, analyser = tf.Router(out), tf.ContextAnalyser(domains)
    document = list(chain.from_iterable(new.values()))[:2000]
    ours = partial(tf.ContextAnalyser, domains)
    yield "ContextAnalyser.distribution", "making its index", ours, "scikit-learn", usual
    for way, lines in (("of a line", document[:1]), ("of a document", document)):
        theirs = partial(cosines, lines)
        for name, one in (("ContextAnalyser", analyser), ("Router", router)):
            ours = partial(one.distribution, lines)
            yield f"{name}.distribution", way, ours, "scikit-learn", theirs
        yield "Router.mixture", way, partial(router.mixture, lines), "least: TF-IDF alone", theirs
    mixture, floor = router.mixture(document), partial(tf.NgramModel.from_arpa, router.background)
    yield (
        "Router.model",
        "with opening",
        lambda: tf.Router(out).model(mixture),
        "least: reading the background model",
        floor,
    )
    for name in ("assign", "route"):
        ours, floor = partial(getattr(router, name), new), lambda: list(map(cosines, new.values()))
        yield f"Router.{name}", "of a tenth", ours, "least: TF-IDF alone", floor


def _translating(domains):
    train, test = tf.hold_out(domains)
    sources = [[x for x, _ in test.get(name, [])] for name in train]
    job = [[name] for name in train], [tf.Document(x, i, {i: 1}) for i, x in enumerate(sources)]
    text = "\n".join(chain.from_iterable(sources)).encode()
    copying = partial(subprocess.run, COPIER, input=text, capture_output=True, check=True)
    for engine, floors in [
        (tf.PhraseEngine(), (_ngrams(train), _splitting(test))),
        (tf.CommandEngine(COPIER), (_splitting(train), ("least: the program", copying))),
    ]:
        name = type(engine).__name__
        engine.train(train)
        yield f"{name}.train", "", partial(engine.train, train), *floors[0]
        yield f"{name}.translate", "", partial(engine.translate, *job), *floors[1]
