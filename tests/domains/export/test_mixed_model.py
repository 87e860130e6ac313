import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.domains.export.test_export import topics
from textflock import Mixture, NgramModel, Router, export_grouping, group_domains, tokenize

FIXTURES = Path(__file__).parents[2] / "fixtures"
SOURCE = ["Take one tablet with water", "Return the order"]
TEXT = ["Prendere una compressa con acqua.", "", "Restituisci l'ordine sconosciutissimo"]


@pytest.fixture(scope="module", params=[1, 3])
def router(request, memories, tmp_path_factory):
    export_grouping(
        memories, topics(memories), folder := tmp_path_factory.mktemp("g"), order=request.param
    )
    return Router(folder)


def by_hand(router, weights, background, text):
    files = {router.clusters[x].model: w for x, w in weights.items()} | {
        router.background: background
    }
    models = [
        (NgramModel.from_arpa(path, tokenizer=tokenize), weight) for path, weight in files.items()
    ]
    return np.log10(sum(w * 10 ** np.concatenate(model.word_scores(text)) for model, w in models))


def test_it_scores_as_the_weighted_sum(router):
    mixture, shares = router.mixture(SOURCE), router.distribution(SOURCE)
    model = router.model(mixture)
    expected = by_hand(router, mixture.weights, mixture.background, TEXT)
    assert np.concatenate(model.word_scores(TEXT)) == pytest.approx(expected, rel=1e-6)
    assert [model.sentence_score(x) for x in TEXT] == model.score(TEXT).sentence_log10.tolist()
    assert [x[2] for x in model.full_scores(TEXT[2])][-2:] == [True, False]
    expected = by_hand(router, {x: w / 2 for x, w in shares.items()}, 0.5, TEXT)
    assert np.concatenate(router.model(shares).word_scores(TEXT)) == pytest.approx(
        expected, rel=1e-6
    )
    assert pickle.loads(pickle.dumps(model)).perplexity(TEXT) == model.perplexity(TEXT)


def test_its_file_is_exact_for_seen_text_and_sums_to_one(router, memories, tmp_path):
    model, seen = router.model(router.mixture(SOURCE)), [x for _, x in memories["shop/returns"]]
    model.to_arpa(tmp_path / "m.arpa")
    model.to_arpa(tmp_path / "one.arpa", n_jobs=1)
    assert (tmp_path / "m.arpa").read_bytes() == (tmp_path / "one.arpa").read_bytes()
    model.save(tmp_path / "m.lm")
    words = sorted({w for own in memories.values() for _, x in own for w in tokenize(x)})
    for stored in map(NgramModel.load, [tmp_path / "m.arpa", tmp_path / "m.lm"]):
        assert stored.perplexity(seen) == pytest.approx(model.perplexity(seen), rel=1e-5)
        scores = stored.word_scores([f"il tuo {word}" for word in [*words, "zzz", ""]])
        assert sum(10 ** x[2] for x in scores) == pytest.approx(1, abs=0.02)


def test_kenlm_agrees_on_real_memories(real_slice, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    train, test = real_slice("en-it-40")
    export_grouping(train, group_domains(train, 6), tmp_path / "g")
    router = Router(tmp_path / "g")
    for pairs in sorted(test.values(), key=len)[-4:]:
        sources, targets = zip(*pairs, strict=True)
        (model := router.model(router.mixture(sources))).to_arpa(tmp_path / "m.arpa")
        theirs, tokens = kenlm.Model(str(tmp_path / "m.arpa")), list(map(tokenize, targets))
        mean = sum(theirs.score(" ".join(x)) for x in tokens) / sum(len(x) + 1 for x in tokens)
        assert 10**-mean == pytest.approx(model.perplexity(targets), rel=0.02)


@pytest.mark.parametrize(
    ("mixture", "message"),
    [
        ("text", "takes what `mixture` or `distribution` gives"),
        ({"other": 1}, "has a cluster 'other'"),
        ({"shop": -1}, "a weight"),
        (Mixture({"shop": 0.2}, 0.2, 0), "must sum to 1, and not to 0.4"),
    ],
)
def test_bad_weights_are_refused(router, mixture, message):
    with pytest.raises(ValueError, match=message):
        router.model(mixture)


def test_a_router_mixes_no_models_of_a_later_export(memories, tmp_path):
    export_grouping(memories, topics(memories), tmp_path)
    router = Router(tmp_path)
    router.model({"health": 1})
    grown = memories | {"shop/returns": [*memories["shop/returns"], ("New", "Nuovo")]}
    for domains, labels in [(grown, topics(grown)), (memories, [0] * 9)]:
        export_grouping(domains, labels, tmp_path)
        with pytest.raises(ValueError, match="has been exported again"):
            router.model({"shop": 1})


@pytest.mark.parametrize("name", ["grouping-v1", "grouping-v2"])
def test_an_older_export_has_a_model_too(name):
    router = Router(FIXTURES / name)
    first = next(iter(router.clusters))
    found = np.concatenate(router.model({first: 1}).word_scores(TEXT))
    assert found == pytest.approx(by_hand(router, {first: 0.5}, 0.5, TEXT), rel=1e-6)


def test_a_stored_pickle_gives_the_scores_that_it_gave():
    model = pickle.loads((FIXTURES / "mixture-pickles-v1" / "model.pickle").read_bytes())
    answers = json.loads((FIXTURES / "mixture-pickles-v1" / "answers.json").read_bytes())
    assert {text: model.sentence_score(text) for text in answers} == pytest.approx(answers)
