import math
import re

import numpy as np
import pytest

from tests.domains import plain
from textflock import (
    ContextAnalyser,
    NgramModel,
    Router,
    cluster_domains,
    evaluate,
    export_grouping,
    hold_out,
)
from textflock._lm import pooled


def targets(segments):
    return [target for _, target in segments]


def kenlm_perplexities(folder, test, window):
    """The three perplexities, from nothing but an export and the real kenlm."""
    kenlm = pytest.importorskip("kenlm")
    router = Router(folder)
    models = {label: kenlm.Model(str(c.model)) for label, c in router.clusters.items()}
    background = kenlm.Model(str(router.background))

    def p(model, segments):
        lines = (" ".join(re.findall(r"\w+|[^\w\s]", t.lower())) for t in targets(segments))
        return 10 ** np.array([s for line in lines for s, _, _ in model.full_scores(line)])

    own, mixed, fitted = [], [], []
    for label, cluster in router.clusters.items():
        for segments in (test.get(name, []) for name in cluster.domains):
            own += [*p(models[label], segments)]
            for start in range(0, len(segments), window or 10**9):
                document = segments[start : start + (window or 10**9)]
                weights = router.distribution([source for source, _ in document])
                adapted = sum(w * p(models[c], document) for c, w in weights.items())
                general = p(background, document)
                mixed += [*(0.5 * general + 0.5 * adapted if weights else general)]
                mixture = router.mixture([source for source, _ in document])
                parts = (w * p(models[c], document) for c, w in mixture.weights.items())
                fitted += [*(mixture.background * general + sum(parts))]
    return [math.exp(-np.log(values).mean()) for values in (own, mixed, fitted)]


@pytest.mark.parametrize(("top", "window"), [(10, None), (2, None), (None, 2), (3, 1)])
def test_every_cut_equals_kenlm_on_the_exported_models(split, tree, tmp_path, top, window):
    train, test = split
    test = {
        **test,
        "shop/returns": [("Zzz qqq", "Il tuo ordine"), ("", "Il tuo")],
        "health/cream": [],
    }
    result = evaluate(tree, train, test, top=top, window=window)
    assert result.n_clusters.tolist() == list(range(1, 10))
    for k in result.n_clusters:
        size = result.vocabulary_size
        export_grouping(train, tree.cut(k), tmp_path / "g", top=top, vocabulary_size=size)
        ours = (
            result.perplexity[k - 1],
            result.mixture_perplexity[k - 1],
            result.adapted_perplexity[k - 1],
        )
        assert ours == pytest.approx(kenlm_perplexities(tmp_path / "g", test, window), rel=1e-6)


@pytest.mark.parametrize("side", ["plain", "source"])
def test_a_mixture_is_never_fitted_to_the_text_that_it_scores(split, tmp_path, side):
    train, test = ({name: [x for x, _ in own] for name, own in part.items()} for part in split)
    test["health/cream"] = test["health/cream"][:1]  # which has no other text
    labels = [0, 0, 0, 1, 1, 1, 2, 2, 2]
    if side == "plain":
        result = evaluate(labels, train, test)
    else:
        pairs = {name: [(x, "y") for x in own] for name, own in test.items()}
        result = evaluate(labels, split[0], pairs, side="source")
    export_grouping(train, labels, tmp_path, vocabulary_size=result.vocabulary_size)
    router, found = Router(tmp_path), []

    def p(path, lines):
        return 10 ** np.concatenate(NgramModel.from_arpa(path, tokenizer=None).word_scores(lines))

    for lines in test.values():
        halves = lines[:2], lines[2:]
        for scored, other in (halves, halves[::-1]):
            if scored:
                mixture = router.mixture(other)
                parts = (
                    w * p(router.clusters[c].model, scored) for c, w in mixture.weights.items()
                )
                found += [*(mixture.background * p(router.background, scored) + sum(parts))]
    assert result.adapted_perplexity == pytest.approx([math.exp(-np.log(found).mean())], rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_share_that_is_held_out_has_nothing_that_training_has(memories, seed):
    copies = {f"{name} again": [(a.upper(), b + "!") for a, b in x] for name, x in memories.items()}
    domains = memories | copies | {"other": [("x" + a, b) for a, b in memories["shop/returns"]]}
    train, test = hold_out(domains, 0.3, random_state=seed)
    assert all(sorted(train[x] + test.get(x, [])) == sorted(domains[x]) for x in domains)
    assert test.keys() >= copies.keys()
    assert evaluate([0] * len(train), train, test).overlap.seen == 0


@pytest.mark.parametrize("seed", range(10))
def test_a_crowd_of_copies_does_not_upset_the_share(seed):
    segments = [("OK", "OK")] * 150 + [(f"source {i}", f"target {i}") for i in range(50)]
    assert len(hold_out({"a": segments}, 0.1, random_state=seed)[1]["a"]) == 20


def test_real_mixtures_equal_kenlm(real_slice, tmp_path):
    train, test = real_slice("en-it-12")
    tree = cluster_domains(train)
    result = evaluate(tree, train, test)
    export_grouping(train, tree.cut(5), tmp_path, vocabulary_size=result.vocabulary_size)
    ours = result.perplexity[4], result.mixture_perplexity[4], result.adapted_perplexity[4]
    assert ours == pytest.approx(kenlm_perplexities(tmp_path, test, None), rel=1e-6)


def test_forty_memories_give_the_perplexities_of_lmplz(real_slice):
    train, test = real_slice("en-it-40")
    result = evaluate([0] * 40, train, test)
    assert result.perplexity == pytest.approx([59.68], rel=0.005)
    assert result.baseline["perplexity"] == pytest.approx(45.78, rel=0.005)


@pytest.mark.filterwarnings("ignore:the text is too small")
@pytest.mark.parametrize(("order", "side"), [(1, "target"), (2, "source"), (4, "target")])
def test_each_domain_is_scored_by_a_model_of_its_clusters_text(split, order, side):
    train, test = split
    tree, which = cluster_domains(train, order=order), ("source", "target").index(side)
    result = evaluate(tree, train, test, n_clusters=[4, 1, 7, 4], side=side)
    assert result.n_clusters.tolist() == [4, 1, 7, 4]
    for labels, found in zip(result.labels, result.domain_perplexity, strict=True):
        for name, label, perplexity in zip(train, labels, found, strict=True):
            mates = np.array(tree.names)[labels == label]
            text = [pair[which] for mate in mates for pair in train[mate]]
            model = NgramModel.fit(text, order, vocabulary_size=result.vocabulary_size)
            assert perplexity == pytest.approx(model.perplexity([p[which] for p in test[name]]))


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_does_not_depend_on_the_cuts_before_it_or_on_threads(seed, threaded, monkeypatch):
    train, test = hold_out(plain.random_domains(seed, n=9, words=60), 0.3, random_state=seed)
    tree = cluster_domains(train)
    monkeypatch.setattr("textflock._domains.evaluation.perplexity._HELD_AT_ONCE", 500 * seed**2)
    monkeypatch.setattr("textflock._domains.evaluation.perplexity._MIXED_PER_TASK", 100)
    monkeypatch.setattr(pooled, "_TOKENS_PER_TASK", 100)
    with threaded("_score", "_apply"):
        whole = evaluate(tree, train, test, top=3, n_jobs=3)
    for k in range(1, 10):
        alone = evaluate(tree.cut(k), train, test, top=3, n_jobs=1)
        assert alone.perplexity[0] == whole.perplexity[k - 1]
        assert alone.mixture_perplexity[0] == whole.mixture_perplexity[k - 1]
        assert alone.adapted_perplexity[0] == whole.adapted_perplexity[k - 1]
        assert alone.baseline == whole.baseline


def test_a_merged_cluster_goes_on_from_its_larger_part():
    sets = [(0,), (1,), (2,), (0, 1), (1, 2), (0, 1, 2)]
    plan = pooled.Plan.of(sets, np.ones(6, int), np.arange(6), np.array([1, 5, 2]))
    assert len(plan.domains) == 6  # of the 10 that the sets hold
    for s, step in enumerate(plan.request_of):
        added = plan.domains[
            plan.domain_starts[plan.chain_start[step]] : plan.domain_starts[step + 1]
        ]
        assert (sorted(added), plan.documents[step]) == (list(sets[s]), s)


def test_fitted_mixtures_pay_on_real_memories(real_slice):
    train, test = real_slice("en-it-200")
    result = evaluate(cluster_domains(train), train, test, n_clusters=[5, 18, 200])
    assert (result.adapted_perplexity <= [48.5, 43, 38.5]).all()
    assert result.mixture_perplexity == pytest.approx([59.891079, 57.663644, 48.819647])


def test_the_recommendation_and_who_loses_by_it(split, tree):
    result = evaluate(tree, *split)
    good = result.n_clusters[result.perplexity <= 1.02 * result.perplexity.min()]
    assert result.good_range() == (result.recommended_k, good[-1]) == (good[0], good[-1])
    assert result.good_range(9) == (1, 9)
    assert result.one_model == pytest.approx(result.perplexity[0])
    assert result.domain_one_model == pytest.approx(result.domain_perplexity[0])
    assert result.losers(1) == []
    worse = np.array(result.names)[result.domain_perplexity[8] > result.domain_perplexity[0]]
    assert {loser.name for loser in result.losers(9)} == set(worse) != set()


def test_the_order_of_the_mappings_is_free(split, tree):
    train, test = split
    turned = evaluate(tree, dict(reversed(train.items())), test)
    assert turned.names == tree.names[::-1]
    assert turned.perplexity == pytest.approx(evaluate(tree, train, test).perplexity)
    by_name = dict(zip(tree.names, map("c{}".format, tree.cut(3)), strict=True))
    assert evaluate(by_name, train, test).perplexity == pytest.approx(turned.perplexity[2:3])


def test_text_that_training_has_is_counted_and_can_be_dropped(split, tree):
    train, test = split
    source, target = train["health/cream"][0]
    repeats = [(source.upper(), "nuovo"), ("new", target)]
    leaky = {**test, "shop/returns": test["shop/returns"] + repeats}
    kept, dropped = (evaluate(tree, train, leaky, drop_seen=drop) for drop in (False, True))
    assert (kept.overlap.segments, kept.overlap.seen, kept.overlap.dropped) == (29, 2, False)
    assert (dropped.overlap.seen, dropped.overlap.dropped) == (2, True)
    assert (dropped.perplexity == evaluate(tree, train, test).perplexity).all()
    assert (dropped.perplexity != kept.perplexity).all()


def test_the_two_answers(split, tree):
    result = evaluate(tree, *split)
    for tolerance in (0, 0.02, 0.5):
        limit = result.mixture_perplexity[-1] * (1 + tolerance)
        first = 1 + np.argmax(result.mixture_perplexity <= limit)
        assert result.smallest_k("mixture_perplexity", tolerance) == first
    assert evaluate(tree, *split, n_clusters=1).smallest_k("mixture_perplexity", 0) == 9
    changes = result.small_domains(3)
    small = np.array(result.names)[result.training_tokens <= np.median(result.training_tokens)]
    assert {change.name for change in changes} == set(small)
    ratios = [change.merged / change.alone for change in changes]
    assert ratios == sorted(ratios)
    assert ratios[0] < 1
    assert result.small_domains(9) == []
    assert len(result.small_domains(8, most_tokens=10**6)) == 2
    with pytest.raises(ValueError, match="with an engine"):
        result.smallest_k("bleu")


def test_hold_out_is_seeded_and_loses_nothing(memories):
    train, test = hold_out(memories, 0.3, random_state=1)
    assert (train, test) == hold_out(memories, 0.3, random_state=1) != hold_out(memories, 0.3)
    assert all(sorted(train[name] + test[name]) == sorted(memories[name]) for name in memories)
    assert hold_out({"a": list("12345"), "b": ["x"]}, every=2) == (
        {"a": list("135"), "b": ["x"]},
        {"a": list("24")},
    )
    with pytest.raises(ValueError, match="too small"):
        hold_out({"a": ["x"], "b": ["y"]}, 0.9)


def test_text_of_nothing_but_stop_words_falls_back_on_the_background():
    train, test = {"a": ["the of", "of"], "b": ["and the"]}, {"a": ["the"], "b": [""]}
    assert ContextAnalyser(train).distribution("the") == {}
    result = evaluate([0, 0], train, test)
    assert result.baseline["mixture_perplexity"] == pytest.approx(result.perplexity[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_clusters": [3, 10]}, "n_clusters must be a whole number from 1 to 9"),
        ({"n_clusters": []}, "n_clusters is empty"),
        ({"test": {"other": ["x"]}}, "'other' is not among"),
        ({"test": {"shop/returns": []}}, "no test text"),
        ({"train": {"a": ["x"]}}, "the tree lacks the domain 'a'"),
        ({"tree": [0, 1]}, "2 labels for 9 domains"),
        ({"tree": [0.5] * 9}, "whole number or a string"),
        ({"tree": None}, "a label for each domain"),
        ({"tree": [0] * 9, "n_clusters": 1}, "needs a tree"),
        ({"window": 0}, "window must be"),
        ({"engine": "cat"}, "methods train and translate"),
    ],
)
def test_bad_arguments_are_explained(split, tree, change, message):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"tree": tree, "train": split[0], "test": split[1], **change})


def test_a_tokenizer_of_ones_own_must_be_passed_again(split):
    tree = cluster_domains(split[0], tokenizer=str.split)
    with pytest.raises(ValueError, match="pass it as tokenizer"):
        evaluate(tree, *split)
    named = evaluate(cluster_domains(split[0], tokenizer="whitespace"), *split)
    assert (evaluate(tree, *split, tokenizer=str.split).perplexity == named.perplexity).all()
    with pytest.raises(ValueError, match="every test segment also occurs"):
        evaluate([0] * 9, split[0], split[0], drop_seen=True)
