"""The state of a long run, saved now and then so that it can go on after a crash."""

import os
import time
from typing import Any

import numpy as np

from textflock._core.checks.arguments import one_of
from textflock._core.checks.ram import require_ram
from textflock._core.files.archives import load_archive, save_archive
from textflock._core.files.drafts import remove_drafts
from textflock._core.files.ledger import StrPath
from textflock._core.tokens.language import TERM_RULES, TermRules
from textflock._domains.tree import live_after
from textflock._kernels.arrays import Floats
from textflock._migrations.domains import upgrade_checkpoint

_KIND = "textflock checkpoint"
_VERSION = 3
_LEAST_SECONDS = 5.0
_WORK_PER_SAVE = 20  # saving takes at most a twentieth of the time


class RunState:
    """A distance's first rows in the lower triangle, Algorithm 1's queue in the upper, the merges.

    With a `path`, the state is read from there if it exists, and saved there as work goes on.
    """

    def __init__(
        self, n: int, path: StrPath | None = None, settings: dict[str, Any] | None = None
    ) -> None:
        require_ram(8 * n * n, f"the distance matrix of {n:,} domains")
        self._path, self._settings = path, settings or {}
        self.matrix: Floats = np.zeros((n, n))
        self.rows_done = np.zeros(n, bool)
        self.merges: list[tuple[int, int, float]] = []
        self.term_rules: TermRules = "folded"
        self._due = time.monotonic()  # an early first save shows at once if the path is bad
        if path is not None and os.path.exists(path):
            self._load(path)
        if path is not None:
            remove_drafts(path)

    def _load(self, path: StrPath) -> None:
        header, arrays = load_archive(path, _KIND, _VERSION)
        saved = header.get("settings")
        if not isinstance(saved, dict):
            raise ValueError(f"the checkpoint {path} is damaged")
        changed = [key for key, value in self._settings.items() if saved.get(key) != value]
        if "linkage" in changed and not np.size(arrays.get("merges", ())):
            changed.remove("linkage")  # the first rows serve any linkage
        if changed:
            raise ValueError(
                f"the checkpoint {path} was made with other {', '.join(changed)}: "
                "delete it, or name another"
            )
        try:
            header, arrays = upgrade_checkpoint(header, arrays)
            self.matrix[:], self.rows_done[:] = arrays["matrix"], arrays["rows_done"]
            self.merges = [(int(i), int(j), float(d)) for i, j, d in arrays["merges"]]
            self.term_rules = one_of("terms", header["terms"], TERM_RULES)
            self._check()
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"the checkpoint {path} is damaged") from error
        self._settings = saved | self._settings

    def _check(self) -> None:
        """The kernels trust that only live pairs are in the queue."""
        n = len(self.matrix)
        live = np.isin(np.arange(n), list(live_after(self.merges, n)))
        finished = len(self.merges) == n - 1
        for i, row in enumerate(self.matrix):
            queue = np.where(live[i + 1 :], np.isfinite(row[i + 1 :]), row[i + 1 :] == np.inf)
            if not np.isfinite(row[: i + 1]).all() or (live[i] and not (finished or queue.all())):
                raise ValueError(f"row {i} has impossible distances")

    def is_due(self) -> bool:
        return self._path is not None and time.monotonic() >= self._due

    def save(self) -> None:
        if self._path is None:
            return
        start = time.monotonic()
        merges = np.array(self.merges).reshape(-1, 3)
        arrays = {"matrix": self.matrix, "rows_done": self.rows_done, "merges": merges}
        header = {"settings": self._settings, "terms": self.term_rules}
        while True:
            try:
                save_archive(self._path, _KIND, _VERSION, header, arrays)
                break
            except FileNotFoundError:
                # A second run that starts on this checkpoint takes our draft for a dead run's.
                if not os.path.isdir(os.path.dirname(os.path.realpath(self._path))):
                    raise
        end = time.monotonic()
        self._due = end + max(_LEAST_SECONDS, _WORK_PER_SAVE * (end - start))
