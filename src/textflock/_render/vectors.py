"""What `textflock vectors` prints and writes, beyond what `texts` does."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from textflock._render.outcome import strings_of_array
from textflock._render.report.topics import SHOWN_OUTLIERS
from textflock._render.topics import TextsOutcome


@dataclass(frozen=True)
class VectorsOutcome(TextsOutcome):
    vectors: NDArray[Any]

    def read(self) -> Iterable[Iterable[str]]:
        return [strings_of_array(self.vectors)]

    def chosen_settings(self) -> dict[str, Any]:
        return {}

    def summary(self) -> list[str]:
        if self.only_labels or not len(rows := self.clusters.outliers()[:SHOWN_OUTLIERS]):
            return super().summary()
        return [*super().summary(), "", f"Rows that fit worst: {', '.join(map(str, rows + 1))}"]

    def document(self) -> dict[str, Any]:
        return super().document() | {"outlier_rows": self.clusters.outliers() + 1}
