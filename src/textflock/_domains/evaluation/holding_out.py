"""Test text: splitting it off, checking it, and finding what training has already seen."""

from collections.abc import Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from textflock._core.checks.arguments import Seed, generator, real_number, whole_number
from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.public import public
from textflock._domains.corpus import SIDES, side_of, take_segments
from textflock._domains.held_out import split_off

DEFAULT_SHARE = 0.1


@public
@dataclass(frozen=True)
class Overlap:
    """Of the test `segments` given, `seen` have a source or a target that training has too.

    Case is ignored, and any domain counts. `dropped` tells whether they were left out.
    """

    segments: int
    seen: int
    dropped: bool


def hold_out(
    domains: DomainsLike,
    share: float = DEFAULT_SHARE,
    *,
    every: int | None = None,
    random_state: Seed = 0,
) -> tuple[Domains, Domains]:
    """(train, test): a seeded `share` of each domain is held out, or else each `every`-th segment.

    A share never has a source or a target that training has too: copies stay together.
    Every domain keeps some training text. One that can spare none is not in `test`.
    """
    checked = as_domains(domains)
    if every is None:
        rng = generator(random_state)
        train, test = split_off(checked, real_number("share", share, 0, 1), rng)
    else:
        step = whole_number("every", every, 2)
        test = {name: x[step - 1 :: step] for name, x in checked.items()}
        train = checked
        for segments in train.values():
            del segments[step - 1 :: step]
    if not any(test.values()):
        raise ValueError("no segment was held out: the domains are too small, or too repetitive")
    return train, {name: segments for name, segments in test.items() if segments}


def as_test(test: Any) -> Domains:
    """Unlike a training domain, a test domain may be empty."""
    if isinstance(test, dict):
        test = {name: s for name, s in test.items() if not isinstance(s, Sized) or len(s)}
        if not test:
            raise ValueError("there is no test text")
    return as_domains(test)


def match_test(given: Domains, train: Domains, drop_seen: bool) -> tuple[Domains, Overlap]:
    """A list of test segments, perhaps empty, for each training domain in turn."""
    if strangers := [name for name in given if name not in train]:
        raise ValueError(
            f"test domain {strangers[0]!r} is not among the training domains: "
            "each test domain must have the name of the domain that it was taken from"
        )
    stored, tested = (list(chain.from_iterable(x.values())) for x in (train, given))
    seen = np.zeros(len(tested), bool)
    for side in SIDES:
        texts = list(map(str.lower, side_of(tested, side)))
        known = set(texts).intersection(map(str.lower, side_of(stored, side)))
        seen |= [text in known for text in texts]
    if drop_seen and seen.all():
        raise ValueError("every test segment also occurs in training, so none is left to score")
    kept = take_segments(given, ~seen) if drop_seen else given
    overlap = Overlap(len(seen), int(seen.sum()), drop_seen)
    return {name: kept.get(name, []) for name in train}, overlap
