"""What the checks need to know of every segment, from one pass over the text."""

from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains
from textflock._core.tokens.characters import splitting_at
from textflock._kernels.arrays import Int64s
from textflock._kernels.segment_keys import keys_of


class SegmentFacts(NamedTuple):
    """An array for each domain. Letter case and spacing do not count."""

    numbers: list[Int64s]  # which equal segments share
    untranslated: list[NDArray[np.bool_]]

    @classmethod
    def of(cls, domains: Domains) -> "SegmentFacts":
        facts, first_place, places = cls([], []), dict[bytes, int]().setdefault, count()
        for segments in domains.values():
            keys, untranslated = keys_of(segments, splitting_at(None))
            facts.numbers.append(np.fromiter(map(first_place, keys, places), np.int64, len(keys)))
            facts.untranslated.append(untranslated)
        return facts
