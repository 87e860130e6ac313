"""`textflock route`: weigh an exported grouping's clusters for new text."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from textflock._cli import options
from textflock._cli.output import show
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand
from textflock._core.checks.inputs import Domains, as_domains
from textflock._core.files.escaping import printable
from textflock._domains.corpus import side_of
from textflock._domains.export.router import Mixture, Router
from textflock._domains.groupings.labels import Label
from textflock._render.naming import describe_members
from textflock._render.outcome import Outcome, strings_of

_LEAST_SHOWN = 0.005


class Route(NamedTuple):
    """An export with no source models has no `mixture`."""

    cluster: Label | None
    distribution: dict[Label, float]
    mixture: Mixture | None


@click.command("route", cls=RecordedCommand)
@click.argument("folder", type=click.Path(path_type=Path))
@options.paths("FILE...")
@options.json
@domain_reading
def command(folder: Path, paths: tuple[Path, ...], as_json: bool, **reading: Any) -> None:
    """Route each document among the clusters that `textflock export` wrote to FOLDER.

    FILE is a document in the source language, or a new memory in any format. Each gets the cluster
    where it belongs, a mixture of the clusters' models, and a novelty: above 1, it is like no
    cluster.
    """
    router = Router(folder)
    documents = as_domains(read_memories(paths, **reading))
    routes = {}
    for name, cluster in router.assign(documents).items():
        lines = side_of(documents[name], "source")
        mixture = router.mixture(lines) if router.has_mixtures else None
        routes[name] = Route(cluster, router.distribution(lines), mixture)
    show(RouteOutcome(documents, routes, router), as_json)


def _listed(weights: dict[Label, float]) -> list[dict[str, Any]]:
    return [{"cluster": label, "weight": weight} for label, weight in weights.items()]


def _explained(cluster: Label, mixture: Mixture) -> list[str]:
    """A broad cluster can be the best alone, and still add little to a mixture of narrow ones."""
    if cluster == next(iter(mixture.weights), None):
        return []
    return [
        "  Alone, that cluster's model predicts it best, so that is where to file it. To translate",
        "  it, use the mixture below: there, other models together cover what that one knows.",
    ]


@dataclass(frozen=True)
class RouteOutcome(Outcome):
    documents: Domains
    routes: dict[str, Route]
    router: Router

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.documents)

    def document(self) -> dict[str, Any]:
        documents: list[dict[str, Any]] = []
        for name, (cluster, distribution, mixture) in self.routes.items():
            documents.append({"name": name, "cluster": cluster, "weights": _listed(distribution)})
            if mixture is not None:
                mixed = {"weights": _listed(mixture.weights), "background": mixture.background}
                documents[-1] |= {"mixture": mixed, "novelty": mixture.novelty}
        return {"documents": documents}

    def summary(self) -> list[str]:
        lines = []
        for name, (cluster, weights, mixture) in self.routes.items():
            if cluster is None:
                lines.append(f"{name}: matches no cluster; use the background model alone")
            else:
                doubt = ", if anywhere" if mixture is not None and mixture.novelty > 1 else ""
                lines.append(f"{name}: belongs in cluster {cluster}{doubt}")
                if mixture is not None:
                    lines += _explained(cluster, mixture)
            if mixture is not None:
                weights = {c: w for c, w in mixture.weights.items() if w >= _LEAST_SHOWN}
            lines += [
                f"  {weight:.3f}  cluster {label}: "
                + describe_members(self.router.clusters[label].domains, width=70)
                for label, weight in weights.items()
            ]
            if mixture is not None:
                lines.append(f"  {mixture.background:.3f}  the background model")
                unlike = ", so it is like no cluster" * (mixture.novelty > 1)
                lines.append(f"  novelty {mixture.novelty:.2f}{unlike}")
        return list(map(printable, lines))
