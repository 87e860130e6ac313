"""The perplexity curve against refitting with lmplz, and the engine against two plain rivals."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import cpu_count

from benchmarks.domains.memories import real
from benchmarks.lm import lmplz
from benchmarks.tables import duration, ratio
from tests.domains.evaluation.rivals import Copying, NearestSegment
from textflock import PhraseEngine, cluster_domains, evaluate, hold_out
from textflock._domains.evaluation.recommending import spread_cuts
from textflock._domains.labels import clusters_of

STRATA = 6  # of clusters by size, each of which gives a sample
SAMPLED_TOKENS, MOST_SAMPLED = 1_000_000, 24  # from one stratum


@pytest.mark.long
@pytest.mark.usefixtures("built_kenlm")
def test_perplexity_curve(benchmark, data, table, tmp_path):
    train, test = hold_out(real(data, 2150), every=10)
    tree, cuts = cluster_domains(train), spread_cuts(len(train))
    result = benchmark.pedantic(evaluate, (tree, train, test), {"n_clusters": cuts})
    ours = benchmark.stats["min"]

    uses, cut_of = Counter(), {}
    for row, labels in enumerate(result.labels):
        for members in clusters_of(labels.tolist()).values():
            uses[members] += 1
            cut_of[members] = row
    clusters = [members for members in uses if result.test_tokens[list(members)].any()]
    sizes = np.array([result.training_tokens[list(members)].sum() for members in clusters])
    repeats = np.array([uses[members] for members in clusters])

    def texts(c):
        names = [result.names[d] for d in clusters[c]]
        return [
            lmplz.tokenised(target for name in names for _, target in part.get(name, []))
            for part in (train, test)
        ]

    def refit(c, texts):
        arpa = tmp_path / f"{c}.arpa"
        start = time.perf_counter()
        loss, _ = lmplz.loss(*texts, result.vocabulary_size, arpa)
        seconds = time.perf_counter() - start
        arpa.unlink()
        members = [d for d in clusters[c] if result.test_tokens[d]]
        perplexities = result.domain_perplexity[cut_of[clusters[c]], members]
        expected = np.log(perplexities) @ result.test_tokens[members]
        if sizes[c] > 10_000:  # in small corpora, lmplz's discounts can depend on line order
            assert loss == pytest.approx(expected, rel=0.002)
        return seconds

    # One lmplz runs on each core, on text that is already tokenised.
    rng, cores = np.random.default_rng(0), cpu_count()
    edges = np.geomspace(sizes.min(), sizes.max() + 1, STRATA + 1)
    strata = np.digitize(sizes, edges[1:-1])
    sample = []
    for stratum in np.unique(strata):
        own = np.flatnonzero(strata == stratum)
        count = int(np.clip(SAMPLED_TOKENS // sizes[own].mean(), 2 * cores, MOST_SAMPLED))
        sample += rng.permutation(own)[:count].tolist()
    prepared = list(map(texts, sample))
    with ThreadPoolExecutor(cores) as pool:
        seconds = np.array(list(pool.map(refit, sample, prepared)))
    # A fixed cost and a cost for each token, fitted to relative errors.
    slope, fixed = np.polyfit(sizes[sample], seconds, 1, w=1 / seconds)
    costs = (fixed + slope * sizes) / cores
    for name, fits in (("every cluster of every cut", repeats), ("each distinct cluster once", 1)):
        theirs = (costs * fits).sum()
        row = {
            "`lmplz` and `query` refit": name,
            "models": f"{np.sum(fits * np.ones_like(repeats)):,}",
            "models timed": len(sample),
            "their time, estimated": duration(theirs),
            "textflock": duration(ours),
            "ratio": ratio(theirs / ours),
        }
        table("curve", row)


@pytest.mark.long
def test_engine(benchmark, data, table):
    train, test = hold_out(real(data, 40), every=10)

    def judge(engine):
        return evaluate([0] * len(train), train, test, engine=engine, drop_seen=True)

    ours = benchmark.pedantic(judge, (PhraseEngine(),))
    results = {
        "copying the source": judge(Copying()).baseline,
        "the nearest stored segment": judge(NearestSegment()).baseline,
        "`PhraseEngine`, unadapted (k = 1)": {"bleu": ours.bleu[0], "chrf": ours.chrf[0]},
        "`PhraseEngine`, adapted (k = 40)": ours.baseline,
    }
    for name, scores in results.items():
        row = {"system": name, "BLEU": f"{scores['bleu']:.2f}", "chrF": f"{scores['chrf']:.2f}"}
        table("engine", row)
    *rivals, unadapted, adapted = (scores["bleu"] for scores in results.values())
    assert adapted > unadapted > max(rivals)
