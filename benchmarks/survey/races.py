"""One row of the survey, and how it is timed."""

import time
from collections.abc import Callable
from typing import NamedTuple

_ENOUGH = 0.2  # seconds for the two sides together, after which no further round starts
_MOST_ROUNDS = 3
_TURN, _MOST_CALLS = 0.06, 200  # seconds and calls in one side's turn


class Race(NamedTuple):
    """`names` are the public names that `ours` calls, apart by commas, as names.py spells them.

    The first one heads the row, with `way` to tell it from others of that name. With `least`,
    `theirs` is no peer, but the least work that the job needs. Both sides may run many times.
    """

    names: str
    way: str
    input: str
    ours: Callable[[], object]
    peer: str
    theirs: Callable[[], object]
    least: bool = False

    @property
    def call(self):
        return f"`{self.listed[0]}` {self.way}".strip()

    @property
    def listed(self):
        return [name.strip() for name in self.names.split(",")]


class Result(NamedTuple):
    call: str
    input: str
    peer: str
    least: bool
    large: bool
    ours: float
    theirs: float

    @property
    def speed_up(self):
        return self.theirs / self.ours

    @property
    def falls_short(self):
        """Of the aim for all that takes over 0.1 ms: level with a peer, or twice it if large."""
        return not self.least and self.ours > 1e-4 and self.speed_up < 1 + self.large


def _take_turn(call):
    times = []
    while sum(times) < _TURN and len(times) < _MOST_CALLS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def run(race, large):
    """The best time of each side. They take turns, so that a busy spell costs both alike.

    A first call may import or compile, so a side that takes under a second runs at least twice.
    A turn has many calls, since the other side's idle threads spin on through its first ones.
    """
    sides, best, spent = (race.ours, race.theirs), [float("inf")] * 2, 0
    for turn in range(_MOST_ROUNDS):
        for side, call in enumerate(sides):
            if turn == 0 or best[side] < 1:
                times = _take_turn(call)
                best[side], spent = min(best[side], *times), spent + sum(times[turn == 0 :])
        if (turn and spent > _ENOUGH) or min(best) >= 1:
            break
    return Result(race.call, race.input, race.peer, race.least, large, *best)
