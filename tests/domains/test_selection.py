from itertools import chain

import numpy as np
import pandas as pd
import pytest

from textflock import NgramModel, select, split_domains

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")


@pytest.fixture
def pool(memories):
    return {name: pairs for name, pairs in memories.items() if name != "health/syrup"}


def test_any_form_of_sample_finds_its_subject(memories, pool):
    pairs = memories["health/syrup"]
    sources, targets = map(list, zip(*pairs, strict=True))
    frame = pd.DataFrame(pairs, columns=["source", "target"])
    for sample in (pairs, sources, targets, "\n".join(sources), {"x": pairs}, frame, iter(pairs)):
        chosen = select(pool, sample, 0.2)
        assert set(chosen) == {"health/cream", "health/tablets"}
        assert sum(map(len, chosen.values())) == 16
        assert all(own == [x for x in pool[name] if x in own] for name, own in chosen.items())
    assert select(pool, pairs, 0.1, side="target") == select(pool, targets, 0.1)


def test_shares_at_the_edges(pool):
    assert select(pool, ["order"], 1) == pool
    assert select(pool, ["order"], 0) == {}
    assert sum(map(len, select(pool, ["order"], 1e-9).values())) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample": []}, "sample is empty"),
        ({"sample": ["zzz."]}, "shares no word"),
        ({"share": 5}, "share must be"),
        ({"side": "both"}, "unknown side"),
    ],
)
def test_bad_requests_are_named(pool, arguments, message):
    with pytest.raises(ValueError, match=message):
        select(pool, **{"sample": ["order"], **arguments})


def test_a_real_selection_trains_a_better_model_than_chance(real_slice):
    pool, _ = real_slice("en-it-200")
    new = pool.pop(max((x for x in pool if x.startswith("odoo/")), key=lambda x: len(pool[x])))
    chosen = list(chain.from_iterable(select(pool, [s for s, _ in new[::2][:100]]).values()))
    ours, chance = (
        NgramModel.fit([t for _, t in pairs], vocabulary_size=10**5).perplexity(
            [t for _, t in new[1::2]]
        )
        for pairs in (chosen, list(chain.from_iterable(pool.values()))[::20])
    )
    assert ours < 0.6 * chance


@pytest.mark.parametrize("n_parts", [1, 2, 3, 7])
@pytest.mark.parametrize(
    "lines",
    [["same"] * 7, [f"w{i}" for i in range(30)], [f"a{i % 3} b{i % 5}" for i in range(200)]],
)
def test_n_parts_gives_exactly_that_many(lines, n_parts):
    parts = split_domains({"x": lines}, n_parts=n_parts)
    assert len(parts) == n_parts
    assert all(parts.values())
    assert sorted(chain.from_iterable(parts.values())) == sorted(lines)
    with pytest.raises(ValueError, match="too few segments"):
        split_domains({"x": lines}, n_parts=len(lines) + 1)


def test_either_side_can_part_a_memory():
    rng = np.random.default_rng(0)
    pairs = [(" ".join(f"t{i % 2}w{w}" for w in rng.integers(30, size=8)), "x") for i in range(200)]
    assert list(split_domains({"m": pairs}).values()) == [pairs[::2], pairs[1::2]]
    assert split_domains({"m": pairs}, both_sides=False) == {"m": pairs}
