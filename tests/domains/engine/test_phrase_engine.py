import math
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from tests.domains import plain
from tests.domains.evaluation.rivals import Copying, NearestSegment
from textflock import Document, PhraseEngine, evaluate
from textflock._core.tokens.numbering import number_texts
from textflock._domains.corpus import Corpus
from textflock._domains.engine import phrase_table
from textflock._domains.engine.bitext import LONGEST_TARGET, Bitext, Text
from textflock._domains.engine.cluster_models import ClusterModels
from textflock._domains.engine.phrase_table import PhraseTable
from textflock._domains.engine.spelling import Speller
from textflock._domains.engine.weights import Weights
from textflock._domains.labels import clusters_of
from textflock._kernels.phrase_decoder import LONGEST_PHRASE, WINDOW, Decoder


def random_bitext(seed):
    """Synthetic text in three domains, with random links near the diagonal."""
    rng = np.random.default_rng(seed)

    def sentence(letters):
        return " ".join(rng.choice(list(letters), rng.integers(1, 8)))

    pairs = {d: [(sentence("abcdefgh"), sentence("stuvwxyz")) for _ in range(6)] for d in "ABC"}
    corpus = Corpus(pairs)
    source, target = corpus.number_side("source"), corpus.number_side("target")
    links = {
        (s, min(max(c + s - a + rng.integers(-1, 2), c), d - 1))
        for (a, b), (c, d) in zip(pairwise(source.offsets), pairwise(target.offsets), strict=True)
        for s in rng.integers(a, b, b - a)
    }
    bitext = Bitext(source, target, corpus.bounds, tuple(np.array(sorted(links)).T))
    return corpus, links, bitext


def options_of(table, start, length):
    phrase = table.phrase_at[start, length - 1]
    for option in range(*table.option_start[phrase : phrase + 2]) if phrase >= 0 else ():
        yield phrase, option, tuple(table.words[slice(*table.word_start[option : option + 2])])


def repeats(ids):
    return sum(a == b for a, b in pairwise(ids))


def row(rows, number):
    start, domain, count = rows
    return np.bincount(*(x[start[number] : start[number + 1]] for x in (domain, count)), 3)


@pytest.mark.parametrize("seed", range(4))
def test_the_table_counts_the_pairs_that_agree_with_the_links(seed, monkeypatch):
    monkeypatch.setattr(phrase_table, "_KEPT_OVERALL", 10**6)
    corpus, links, bitext = random_bitext(seed)
    source, target = corpus.number_side("source"), corpus.number_side("target")
    expected, spans = Counter(), []
    for segment, (first, stop) in enumerate(pairwise(source.offsets)):
        own = range(*target.offsets[segment : segment + 2])
        for a in range(first, stop):
            for b in range(a + 1, min(a + LONGEST_PHRASE, stop) + 1):
                spans.append((a, b))
                linked = [t for s, t in links if a <= s < b]
                for c, d in ((c, d + 1) for c in own for d in own if 0 <= d - c < LONGEST_TARGET):
                    agrees = linked and all((a <= s < b) == (c <= t < d) for s, t in links)
                    agrees = agrees and repeats(target.ids[c:d]) <= repeats(source.ids[a:b])
                    if agrees and min(linked) - c <= 1 and d - max(linked) <= 2:
                        expected[tuple(source.ids[a:b]), tuple(target.ids[c:d]), segment // 6] += 1
    table = PhraseTable(bitext, Text(source.ids, source.offsets), 100 + source.ids)
    found = {
        (tuple(source.ids[a:b]), words, domain): count
        for a, b in spans
        for _, option, words in options_of(table, a, b - a)
        for domain, count in enumerate(row(table.pairs, option))
        if count and words[0] < 100
    }
    assert found == expected


def test_a_step_refits_only_the_merged_cluster(split, tree, monkeypatch):
    fit, joined = ClusterModels._fit, []
    monkeypatch.setattr(ClusterModels, "_fit", lambda s, p: joined.append(len(p)) or fit(s, p))
    counted = Corpus(split[0]).count_ngrams("target")
    models = ClusterModels(counted, counted.vocabulary_size, 1)
    for k in range(9, 0, -1):
        models.of(list(clusters_of(tree.cut(k).tolist()).values()))
    assert joined == [9] + [1] * 9 + [2] * 7  # the background, which is the last merge too


@pytest.mark.parametrize("seed", range(6))
def test_an_unpruned_search_finds_the_best_of_all_derivations(seed, monkeypatch):
    monkeypatch.setattr(phrase_table, "_KEPT_OVERALL", 2)
    monkeypatch.setattr(phrase_table, "_KEPT_BY_DOMAIN", 0)
    corpus, _, bitext = random_bitext(seed)
    counted = corpus.count_ngrams("target")
    fitted = ClusterModels(counted, counted.vocabulary_size, 1)
    models, shares = [fitted.background, *fitted.of([(0, 2), (1,)])], np.array([0.5, 0.4, 0.1])
    bias, n = np.array([5.0, 1, 2]), 3 + seed % 4
    weights = replace(Weights(), beam=5000, margin=1e9, distortion=0.1)
    ids = np.resize(corpus.number_side("source").ids[seed:], n)
    ids[seed % n] += 50 * (seed % 2)  # an unknown word
    table = PhraseTable(bitext, Text(ids, np.array([0, n])), 100 + ids)
    table.weigh(weights, fitted.background)
    scores = {}

    def derive(left, end, score, words):
        if not left:
            score -= weights.distortion * (n - end)
            scores[words] = max(scores.get(words, -math.inf), score)
        for start in left:
            for stop in range(start + 1, min(start + LONGEST_PHRASE, n) + 1):
                span = set(range(start, stop))
                if span <= left and (start == min(left) or stop - min(left) <= WINDOW):
                    for phrase, option, more in options_of(table, start, stop - start):
                        p = row(table.pairs, option) @ bias / (row(table.phrases, phrase) @ bias)
                        step = table.fixed[option] + weights.forward * math.log(p)
                        step -= weights.distortion * abs(start - end)
                        derive(left - span, stop, score + step, words + more)

    derive(set(range(n)), 0, 0, ())
    grams = list(plain.events((" ".join(map(str, words)) for words in scores), corpus.order))
    target = corpus.number_side("target")
    lines = [" ".join(map(str, target.ids[a:b])) for a, b in pairwise(target.offsets)]
    texts = [lines[a:b] for a, b in pairwise(corpus.bounds)]
    textbook = [
        plain.KneserNey(text, corpus.order, counted.vocabulary_size)
        for text in (lines, texts[0] + texts[2], texts[1])
    ]
    offsets = np.cumsum([0, *map(len, scores)])
    logs = np.log(shares @ [list(map(cache(model.p), grams)) for model in textbook])
    totals = np.add.reduceat(logs, offsets[:-1] + np.arange(len(scores))) + list(scores.values())
    score, words = Decoder(table, models, shares, bias, weights, n).decode(0, n, lambda: None)
    assert score == pytest.approx(totals.max())
    assert totals[list(scores).index(tuple(words))] == pytest.approx(score)


@pytest.mark.parametrize(
    ("tokens", "source", "expected"),
    [
        ("apri l ' archivio .", "Open the archive.", "Apri l'archivio."),
        ("apri % s ( pdf )", "open %s (Pdf)", "apri %s (Pdf)"),
        ("un pdf . apri roma", "A document. Open it", "Un PDF. Apri Roma"),
        ("打 开", "open", "打开"),
        ("", "", ""),
    ],
)
def test_case_and_spacing_follow_the_source_and_the_training_text(tokens, source, expected):
    texts = ["Apri l'archivio di Roma.", "Un PDF (nuovo).", "", "打开"]
    numbered = number_texts([source])
    source_tokens = [numbered.words[i] for i in numbered.ids]
    speller = Speller(texts, number_texts(texts))
    assert speller.spell(tokens.split(), source, source_tokens) == expected


@pytest.fixture(scope="module")
def engine(mt, memories):
    engine = PhraseEngine()
    engine.train(
        {**memories, "bank": [("the key", "la chiave")] * 3, "pc": [("the key", "il tasto")]}
    )
    return engine


def test_the_context_chooses_between_translations(engine, memories):
    clusters = [["bank"], ["pc"], list(memories)]
    documents = [Document(["The key"], 0, weights) for weights in ({0: 1}, {1: 1}, {})]
    assert engine.translate(clusters, documents) == [["La chiave"], ["Il tasto"], ["La chiave"]]


def test_odd_sources_are_translated_or_copied(engine, memories):
    clusters = [["bank", "pc", *memories]]
    for sources in ([""], [" ", "Xyzzy§4711"], ["İ \0 \ud800"], ["Xyzzy " * 3000], []):
        [lines] = engine.translate(clusters, [Document(sources, 0, {0: 1})])
        assert [line.lower() for line in lines] == [source.strip().lower() for source in sources]


def test_a_line_of_dashes_is_not_stretched(mt):
    engine = PhraseEngine()
    engine.train({"a": [("title " + "-" * n, "titolo " + "-" * (2 * n)) for n in range(1, 20)]})
    [[line]] = engine.translate([["a"]], [Document(["title " + "-" * 30], 0, {0: 1})])
    assert 20 <= line.count("-") <= 31


def test_misuse_is_explained(engine, memories):
    with pytest.raises(ValueError, match="each training domain once"):
        engine.translate([["bank"]], [])
    with pytest.raises(ValueError, match="weights must map"):
        engine.translate([["bank", "pc", *memories]], [Document(["x"], 0, {1: 1})])
    with pytest.raises(ValueError, match="must be trained"):
        PhraseEngine().translate([], [])
    with pytest.raises(ValueError, match="no segment to train on"):
        PhraseEngine().train({"a": [("x " * 99, "y")]})


def test_threads_and_other_cuts_do_not_change_translations(mt, split, tree, threaded):
    with threaded("translate", "_both_ways"):
        whole = evaluate(tree, *split, engine=PhraseEngine(n_jobs=3), top=2)
    alone = evaluate(tree, *split, n_clusters=4, engine=PhraseEngine(n_jobs=1), top=2)
    assert alone.translations.by_cut == whole.translations.by_cut[3:4]


def test_on_real_memories_it_beats_its_rivals_and_gains_by_adapting(mt, real_slice):
    pytest.importorskip("rapidfuzz")
    train, test = real_slice("en-it-12")
    ours, *rivals = (
        evaluate([0] * len(train), train, test, engine=engine, drop_seen=True)
        for engine in (PhraseEngine(), Copying(), NearestSegment())
    )
    assert ours.baseline["bleu"] > ours.bleu[0] > 5 + max(rival.bleu[0] for rival in rivals)
