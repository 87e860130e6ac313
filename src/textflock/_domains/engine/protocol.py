"""What a translation engine must do to be evaluated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from textflock._core.checks.origins import Segment
from textflock._core.public import public

Memories = Mapping[str, Sequence[tuple[str, str]]]


@public
@dataclass(frozen=True)
class Document:
    """Source segments that share one context.

    cluster: the place, among the clusters, of the one that holds the document's own domain.
    weights: the context analyser's distribution over places, largest first. It may be empty.
    """

    sources: list[str]
    cluster: int
    weights: dict[int, float]


@runtime_checkable
class Engine(Protocol):
    """A translation engine that adapts to a grouping of its training domains."""

    def train(self, domains: Memories) -> None:
        """Called once, with each domain's (source, target) pairs."""

    def translate(
        self, clusters: Sequence[Sequence[str]], documents: Sequence[Document]
    ) -> Sequence[Sequence[str]]:
        """One translation for each source of each document. A cluster lists its domains' names.

        Called once for each cut, from the finest to the coarsest. A document is not asked for
        again while its own cluster and its weighted clusters stay the same.
        """


def require_pairs(domains: Mapping[str, Sequence[Segment]]) -> None:
    for name, segments in domains.items():
        if str in map(type, segments):
            raise ValueError(
                f"translation needs (source, target) pairs, but domain {name!r} has plain text"
            )
