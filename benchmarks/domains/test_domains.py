"""Domains: beside KenLM's programs and the usual TF-IDF pipeline, and at every size."""

import math
import multiprocessing
import pickle
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from itertools import combinations, islice

import fastcluster
import numpy as np
import psutil
import pytest
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.pairwise import cosine_distances

from benchmarks.domains import memories
from benchmarks.isolated import isolated
from benchmarks.lm import lmplz
from benchmarks.tables import best_time, duration, megabytes, ratio
from textflock import cluster_domains, domain_distances, group_domains
from textflock._core.execution.threads import thread_count
from textflock._domains.corpus import Corpus
from textflock._domains.held_out import HeldOut

SAMPLED_PAIRS = 60
CUTS = {40: (5, 10), 200: (5, 20), 2150: (5, 20, 100), 20_000: (100,)}
PAPER_MINUTES = {
    "perplexity": 15,
    "perplexity single": 10,
    "perplexity complete": 10,
    "delta": 100,
    "context": 50,
}
OURS = ["tfidf ward", "tfidf", "information", "continuation", "continuation ward"]


@pytest.mark.usefixtures("built_kenlm")
def test_delta_beside_lmplz(benchmark, data, table, tmp_path):
    domains = memories.real(data, 40)
    texts = [lmplz.tokenised(target for _, target in pairs) for pairs in domains.values()]
    size = len(set("".join(texts).split())) + 2
    pairs = list(combinations(range(40), 2))
    sample = random.Random(0).sample(pairs, SAMPLED_PAIRS)

    def own_loss(members):
        text = "".join(texts[d] for d in members)
        return lmplz.loss(text, text, size, tmp_path / f"{members}.arpa")

    def peer(workers):
        with ThreadPoolExecutor(workers) as pool:
            start = time.perf_counter()
            alone = list(pool.map(own_loss, [(d,) for d in range(40)]))
            middle = time.perf_counter()
            joined = list(pool.map(own_loss, sample))
        return middle - start + (time.perf_counter() - middle) * len(pairs) / len(sample), [
            math.exp(loss / n) - math.exp((alone[i][0] + alone[j][0]) / n)
            for (i, j), (loss, n) in zip(sample, joined, strict=True)
        ]

    matrix = benchmark.pedantic(domain_distances, (domains, "delta"), rounds=7)
    ours = benchmark.stats["min"]
    for workers, how in [(1, "one pair at a time"), (thread_count(None), "a pair on each core")]:
        seconds, expected = peer(workers)
        np.testing.assert_allclose([matrix[pair] for pair in sample], expected, atol=5e-4)
        row = {"`lmplz` and `query`": how, "their time": duration(seconds)}
        table("delta", row | {"textflock": duration(ours), "ratio": ratio(seconds / ours)})


def usual_ward(domains):
    texts = [" ".join(target for _, target in pairs) for pairs in domains.values()]
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    return fastcluster.linkage(squareform(cosine_distances(vectors), checks=False), "ward")


@pytest.mark.parametrize("k", CUTS[2150])
def test_grouping_beside_the_usual_pipeline(benchmark, data, table, k):
    domains = memories.real(data, 2150)
    benchmark.pedantic(group_domains, (domains, k), rounds=3)
    ours, theirs = benchmark.stats["min"], best_time(usual_ward, domains)
    times = {"`group_domains`": duration(ours), "scikit-learn and fastcluster": duration(theirs)}
    table("grouping", {"k": k, **times, "ratio": ratio(theirs / ours)})


@pytest.fixture(scope="module")
def small_domains(data):
    return memories.every_tenth_held_out(memories.cut_into_runs(memories.real(data, 2150), 20))


def run_large_job(table, job, *call):
    run = isolated(partial(*call))
    table("large", {"job": job, "time": duration(run.seconds), "memory": megabytes(run.memory)})
    return run.result


def merges_of(*arguments):
    """Without the matrix, which would have to travel between processes."""
    return cluster_domains(*arguments).merges


@pytest.mark.long
def test_default_tree_of_small_domains(small_domains, table):
    run_large_job(table, "the default tree, 16,121 domains", merges_of, small_domains[0])


@pytest.mark.long
def test_delta_tree(data, table):
    train, _ = memories.every_tenth_held_out(memories.real(data, 2150))
    run_large_job(table, "`delta`, 2,150 domains", merges_of, train, "delta")


@pytest.mark.long
def test_grouping_of_small_domains(small_domains, table):
    train, test = small_domains
    job = "`group_domains`, 16,121 domains, k = 100"
    labels = run_large_job(table, job, group_domains, train, 100)
    perplexity = HeldOut(Corpus(train), test, "target").perplexity(labels)
    table("small-quality", {"domains": f"{len(train):,}", "perplexity": f"{perplexity:.2f}"})
    assert perplexity <= 53.3


@pytest.mark.long
def test_grouping_of_very_many_domains(data, table):
    domains = dict(islice(memories.cut_into_runs(memories.real(data, 2150), 3).items(), 100_000))
    run = isolated(partial(group_domains, domains, 100))
    row = {"domains": f"{len(domains):,}", "time": duration(run.seconds)}
    table("very-many", row | {"memory": megabytes(run.memory)})


@pytest.mark.parametrize("segments", [20, 60, 180])
def test_which_data_suits_the_default(segments, table):
    domains, truth = memories.synthetic(2000, 2000 * segments, 8, 20, spread=0)
    bags = Corpus(domains).bags("target")
    row = {"segments": segments, "words a token": f"{bags.nnz / bags.sum():.2f}"}
    cuts = {
        method: cluster_domains(domains, *method.split()).cut(20)
        for method in ("continuation", "information", "tfidf ward")
    }
    for method, labels in (cuts | {"group_domains": group_domains(domains, 20)}).items():
        row[named(method)] = f"{normalized_mutual_info_score([*truth.values()], labels):.2f}"
    sizes = np.bincount(cuts["information"])
    table("suits", row | {"powers of 2": f"{np.sum(sizes & (sizes - 1) == 0)} of 20"})


def measured(path, method, cuts):
    """Runs in a process of its own, so that the peak memory is this run's, input included."""
    domains = pickle.loads(path.read_bytes())
    peak, done, process = [0], threading.Event(), psutil.Process()

    def watch():
        while not done.wait(0.01):
            peak[0] = max(peak[0], process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    if method == "group_domains":
        group_domains(domains, cuts[-1])
    else:
        tree = cluster_domains(domains, *method.split())
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    cut = (lambda k: group_domains(domains, k)) if method == "group_domains" else tree.cut
    return seconds, peak[0], [cut(k) for k in cuts]


def run_apart(benchmark, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        found = benchmark.pedantic(lambda: pool.submit(measured, *arguments).result(), rounds=1)
    seconds, peak, labels = found
    return {"time": duration(seconds), "peak memory": f"{peak / 1e9:.2f} GB"}, labels


@pytest.fixture(scope="module")
def prepared(request, tmp_path_factory):
    """For a size: the file of its training text, its held-out text, and its families."""

    @cache
    def prepare(size):
        if size == 20_000:
            domains, truth = memories.synthetic(size, 1_200_000, 8, 100)
        else:
            data = request.getfixturevalue("data")
            domains, truth = memories.real(data, size), memories.families(data)
        train, test = memories.every_tenth_held_out(domains)
        path = tmp_path_factory.mktemp("domains") / "train"
        path.write_bytes(pickle.dumps(train))
        return path, HeldOut(Corpus(train), test, "target"), [truth[name] for name in train]

    return prepare


def cases():
    for size in CUTS:
        fast = ["tfidf ward", "information", "continuation"]
        for method in [*(fast if size == 20_000 else [*PAPER_MINUTES, *OURS]), "group_domains"]:
            marks = [pytest.mark.long] if size > 200 else []
            yield pytest.param(size, method, marks=marks, id=f"n{size}-{method.replace(' ', '_')}")


def named(method):
    return ", ".join(f"`{word}`" for word in method.split())


@pytest.mark.parametrize(("size", "method"), list(cases()))
def test_every_method(benchmark, table, prepared, size, method):
    path, held_out, truth = prepared(size)
    cuts = CUTS[size]
    cost, [at_families, *labels] = run_apart(benchmark, path, method, (len(set(truth)), *cuts))
    row = {"method": named(method), **cost}
    for k, cut in zip(cuts, labels, strict=True):
        row[f"perplexity, k = {k}"] = f"{held_out.perplexity(cut):.2f}"
    row["NMI"] = f"{normalized_mutual_info_score(truth, at_families):.2f}"
    table(f"size-{size}", row)


@pytest.fixture(scope="module")
def papers_size(tmp_path_factory):
    domains, _ = memories.synthetic(40, 5_300_000, 16, 8)
    path = tmp_path_factory.mktemp("domains") / "train"
    path.write_bytes(pickle.dumps(domains))
    return path, sum(line.count(" ") + 1 for lines in domains.values() for line in lines)


@pytest.mark.long
@pytest.mark.parametrize("method", PAPER_MINUTES)
def test_the_papers_size(benchmark, table, papers_size, method):
    path, tokens = papers_size
    cost, _ = run_apart(benchmark, path, method, ())
    row = {"method": named(method), "tokens": f"{tokens / 1e6:.1f}M", **cost}
    table("paper", row | {"the paper's Table 2": f"{PAPER_MINUTES[method]} min"})
