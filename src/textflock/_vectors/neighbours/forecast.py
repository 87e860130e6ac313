"""Tells the user early that comparing all pairs will take long."""

import time
import warnings

_LONG_SECONDS, _TRIAL_SECONDS = 600, 2


class Forecast:
    """It judges by the pace of the first search that lasts. A whole job takes `times` as long."""

    def __init__(self, times: float = 1) -> None:
        self._times, self._verdicts = times, [True]
        self.start(0)

    def start(self, n_steps: int) -> None:
        self._n_steps, self._steps, self._began = n_steps, list[int](), 0.0

    def advance(self, steps: int) -> None:
        """From any thread. The clock starts at the first call, and so after any setting up."""
        if not self._verdicts:
            return
        if not self._began:
            self._began = time.monotonic()
            return
        self._steps.append(steps)
        if (seconds := time.monotonic() - self._began) < _TRIAL_SECONDS:
            return
        try:
            self._verdicts.pop()
        except IndexError:  # another thread has judged
            return
        if (seconds := seconds * self._times * self._n_steps / sum(self._steps)) > _LONG_SECONDS:
            span = (
                f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
            )
            warnings.warn(
                f"comparing all pairs exactly will take about {span}. For dense rows, exact=False "
                "is far quicker and approximate: nearest_neighbors, radius_neighbors, deduplicate, "
                "HDBSCAN and linkage_vector take it",
                stacklevel=1,
            )
