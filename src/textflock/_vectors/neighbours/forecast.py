"""Tells the user early that a search will take long."""

import logging
import time

from textflock._core.execution.progress import Advance

_LONG_SECONDS, _TRIAL_SECONDS = 600, 2
_ADVICE = (
    ". With exact=False, nearest_neighbors, radius_neighbors, deduplicate, HDBSCAN and "
    "linkage_vector approximate it, and are mostly far quicker"
)


class Forecast:
    """It judges once, by the pace of the first search that lasts. A job takes `times` as long."""

    def __init__(self, times: float = 1, *, could_approximate: bool = False) -> None:
        self._times, self._unsaid = times, [_ADVICE * could_approximate]

    def watch(self, advance: Advance, n_steps: int) -> Advance:
        """The same, for any thread. The clock starts at its first call, after any setting up."""
        starts, done = list[float](), list[int]()

        def timed(steps: int) -> None:
            advance(steps)
            if not starts:
                starts.append(time.monotonic())
            elif self._unsaid:
                done.append(steps)
                if (seconds := time.monotonic() - starts[0]) >= _TRIAL_SECONDS:
                    self._judge(seconds * self._times * n_steps / sum(done))

        return timed

    def _judge(self, seconds: float) -> None:
        try:
            advice = self._unsaid.pop()
        except IndexError:  # another thread has judged
            return
        if seconds > _LONG_SECONDS:
            span = (
                f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
            )
            said = "comparing these rows will take about %s%s"
            logging.getLogger("textflock").warning(said, span, advice)
