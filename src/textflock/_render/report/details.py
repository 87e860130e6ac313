"""What is known of each text besides its words: its date, its id and the groups that it is in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from textflock._core.checks.caching import cached_property
from textflock._core.checks.dates import Days
from textflock._core.checks.dates.periods import Periods
from textflock._kernels.arrays import Labels
from textflock._render.report.blocks import Exact, clipped
from textflock._texts.topic_tables import number_values

_PLAIN_ID = re.compile(r"[\w#-]{1,40}")


@dataclass(frozen=True)
class Details:
    """`by` has the columns to break topics down by."""

    dates: Days | None = None
    ids: Sequence[str] | None = None
    by: Mapping[str, list[str]] = field(default_factory=dict)

    @property
    def days(self) -> Days | None:
        return None if self.dates is None else self.dates.astype("datetime64[D]")

    @cached_property
    def periods(self) -> Periods | None:
        return None if self.dates is None else Periods.of_days(self.dates)

    @cached_property
    def groups(self) -> dict[str, tuple[list[str], Labels]]:
        """For each column of `by`, its values from the commonest down, and each text's."""
        return {name: number_values(cells) for name, cells in self.by.items() if cells}

    def shown_ids(self, rows: Labels) -> list[str] | None:
        """One that could be an address or a link is masked like any text."""
        if self.ids is None:
            return None
        ids = (self.ids[row].strip() for row in rows.tolist())
        return [Exact(x) if _PLAIN_ID.fullmatch(x) else clipped(x, 60) for x in ids]
