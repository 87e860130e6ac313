"""Mixtures and assignments, from exports of both formats."""

import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from textflock import NgramModel, Router, export_grouping
from textflock._core.files.mapped import load_mapped, save_mapped
from textflock._domains.export import sources
from textflock._kernels.mixing import fitted_weights

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")

FIXTURES = Path(__file__).parents[2] / "fixtures"
TEXT = ["Take the tablets with water.", "Your order has been shipped."]


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIXTURES / "grouping-v2", tmp_path / "g")


def test_a_grouping_of_format_2_still_opens():
    """Never regenerate the fixture: users have folders like it."""
    router = pickle.loads(pickle.dumps(Router(FIXTURES / "grouping-v2")))
    mixture = router.mixture(TEXT)
    assert mixture.weights == pytest.approx({"shop": 0.319423, "health": 0.046408}, abs=1e-5)
    assert (mixture.background, mixture.novelty) == pytest.approx((0.634169, 0.604890), abs=1e-5)
    assert router.assign({"a": TEXT[:1], "b": TEXT[1:]}) == {"a": "health", "b": "shop"}


def test_format_1_assigns_as_before_and_has_no_mixtures():
    router = Router(FIXTURES / "grouping-v1")
    with pytest.warns(UserWarning, match="the context analyser assigns"):
        assert router.assign({"a": TEXT}) == {"a": next(iter(router.distribution(TEXT)))}
    with pytest.raises(ValueError, match="no mixtures: export again"):
        router.mixture(TEXT)


def test_an_export_without_its_source_models_still_assigns(copy):
    (copy / "source.models").unlink()
    with pytest.warns(UserWarning, match="less accurate"):
        assert Router(copy).assign({"a": TEXT[:1]}) == {"a": "health"}
    with pytest.raises(ValueError, match=r"lacks the file source\.models"):
        Router(copy).mixture(TEXT)


def test_damaged_or_foreign_source_models_are_refused(copy, memories, tmp_path):
    path = copy / "source.models"
    whole = path.read_bytes()
    header, arrays = load_mapped(path, sources._KIND, 1, sources._TYPES, 1)
    arrays = {name: array.copy() for name, array in arrays.items()}  # which frees the file
    for name in ("sizes", "first", "word", "slots"):
        save_mapped(path, sources._KIND, 1, header, arrays | {name: arrays[name] + 999})
        with pytest.raises(ValueError, match="damaged"):
            Router(copy).mixture(TEXT)
    export_grouping(memories, [0, 1, 2] * 3, tmp_path / "other")
    for content in (b"", whole[:-9], (tmp_path / "other" / "source.models").read_bytes()):
        path.unlink()
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            Router(copy)


@pytest.mark.parametrize("text", [TEXT, TEXT[0], TEXT * 500, "zzz", "", []])
def test_weights_sum_to_one(text):
    mixture = Router(FIXTURES / "grouping-v2").mixture(text)
    assert sum(mixture.weights.values()) + mixture.background == pytest.approx(1)
    assert list(mixture.weights.values()) == sorted(mixture.weights.values(), reverse=True)
    assert 0 < mixture.novelty < np.inf


def test_how_a_document_is_passed_does_not_matter():
    router = Router(FIXTURES / "grouping-v2")
    assert (
        router.mixture("\r\n\n".join(TEXT))
        == router.mixture([*TEXT, "", " "])
        == router.mixture(TEXT)
    )


def test_a_domain_goes_where_its_source_is_likeliest(memories, tmp_path):
    export_grouping(memories, list(memories), tmp_path)
    lines = {name: [source for source, _ in pairs] for name, pairs in memories.items()}
    size = NgramModel.fit([x for own in lines.values() for x in own]).vocabulary_size
    models = {name: NgramModel.fit(own, vocabulary_size=size) for name, own in lines.items()}
    queries = {
        name: [" ".join(own[0].split()[1:]), lines["shop/returns"][1]]
        for name, own in lines.items()
    }
    expected = {x: min(models, key=lambda m: models[m].perplexity(q)) for x, q in queries.items()}
    assert Router(tmp_path).assign(queries) == expected


@pytest.mark.parametrize("size", [1, 7, 200, 512])
def test_the_weights_come_near_where_plain_em_ends(size):
    rng = np.random.default_rng(size)
    p, shares = rng.random((4, size)) ** 6, np.array([0.5, 0.3, 0.2])
    p[1] *= 3
    prior, weights = 1.5 * np.append(0.2 * shares, 0.8), np.full(4, 0.25)
    for _ in range(500):
        weights = (weights * (p @ (1 / (weights @ p))) + prior) / (size + 1.5)
    assert fitted_weights(p.astype(np.float32), shares) == pytest.approx(weights, abs=0.01)


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a mapped file cannot be overwritten")
def test_source_models_that_were_overwritten_while_open_are_refused(copy):
    router = Router(copy)
    (copy / "source.models").write_bytes(b"shorter")
    with pytest.raises(ValueError, match="overwritten while it was open"):
        router.mixture(TEXT)
