"""What `exact=False` asks for, and what it tells the user."""

import logging
import math
from dataclasses import dataclass

from textflock._core.checks.arguments import Seed, generator, real_number, truth

USUAL_RECALL = 0.99
_MISSES_A_SAMPLE, _LEAST_SAMPLE = 20, 500


@dataclass
class Approximation:
    wanted: float
    seed: int
    reached: float = 1  # the least that a sample has shown
    later: float = 1  # the same, in a tree's later searches, which are between groups of rows
    was_used: bool = False
    n_exact_merges: int | None = None  # at the top of a tree

    @classmethod
    def of(cls, exact: bool, recall: float, random_state: Seed) -> "Approximation | None":
        """From a user's arguments."""
        exact = truth("exact", exact)
        if (recall := real_number("recall", recall, 0, 1)) == 0:
            raise ValueError("recall must be above 0: it is the share of neighbours to find")
        return None if exact else cls(recall, int(generator(random_state).integers(2**63)))

    @property
    def sample_size(self) -> float:
        """Enough rows for a shortfall to show. No sample can show that nothing is missed."""
        if self.wanted == 1:
            return math.inf
        return max(_LEAST_SAMPLE, round(_MISSES_A_SAMPLE / (1 - self.wanted)))

    def note(self, recall: float, *, is_later: bool) -> None:
        self.was_used = True
        if is_later:
            self.later = min(self.later, recall)
        else:
            self.reached = min(self.reached, recall)

    def announce(self, call: str) -> None:
        """To standard error, unless the user has set up logging."""
        if self.was_used:
            reached, later = (math.floor(x * 1e4) / 1e4 for x in (self.reached, self.later))
            said = f"is approximate, with a recall of {reached:g} on a sample of rows"
            if later < 1:
                said += f", and of {later:g} in later searches between groups"
            if self.n_exact_merges is not None:
                said += (
                    f". The top {self.n_exact_merges:,} merges are exact, given the clusters below"
                )
        else:
            said = "is exact, with a recall of 1, since it has no quicker way for these rows"
        logging.getLogger("textflock").warning("%s %s", call, said, extra={"recall": self.reached})
