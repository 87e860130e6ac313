"""The forms that a result can take: lines for a terminal, JSON, and a folder with a report."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from textflock._core.checks.origins import Segment
from textflock._render.report.blocks import Page


class Outcome(ABC):
    """A command's result, for people and for programs."""

    @abstractmethod
    def summary(self) -> list[str]:
        """Lines for the terminal."""

    @abstractmethod
    def document(self) -> dict[str, Any]:
        """The command's own fields in its JSON."""

    @abstractmethod
    def read(self) -> Iterable[Iterable[str]]:
        """The input, in runs of strings, for its checksum."""

    def chosen_settings(self) -> Mapping[str, Any]:
        """The values that the run gave to options which were left to it."""
        return {}


class ReportedOutcome(Outcome):
    """A result that also fills a folder."""

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Everything but the figures, the JSON and the report."""

    def draw(self, folder: Path) -> None:
        """The figures that need matplotlib, if there are any."""

    @abstractmethod
    def page(self, brief: bool) -> Page:
        """What the report shows. A `brief` one has only a summary and examples."""


def strings_of_array(array: NDArray[Any]) -> list[str]:
    return [
        f"{array.dtype} {array.shape}",
        xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data),
    ]


def strings_of(domains: Mapping[str, list[Segment]]) -> Iterator[list[str]]:
    from textflock._domains.corpus import as_pair  # which the commands for texts do not need

    for name, segments in domains.items():
        yield [name, *(text for x in segments for text in as_pair(x))]
