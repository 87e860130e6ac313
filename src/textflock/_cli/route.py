"""`textflock route`: weigh an exported grouping's clusters for new text."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from textflock._cli import options
from textflock._cli.output import Outcome, show
from textflock._cli.reading import domain_reading
from textflock._cli.record import RecordedCommand, strings_of
from textflock._export.router import Router, Routes, routes_of
from textflock._output.escaping import printable
from textflock._output.naming import describe_members
from textflock._readers.domains import read_domains
from textflock._validation.inputs import Domains, as_domains


@click.command("route", cls=RecordedCommand)
@click.argument("folder", type=click.Path(path_type=Path))
@options.paths("FILE...")
@options.json
@domain_reading
def command(folder: Path, paths: tuple[Path, ...], as_json: bool, **reading: Any) -> None:
    """Give each document's distribution over the clusters that `textflock export` wrote to FOLDER.

    FILE is a document in the source language, or a new memory in any format: the first cluster is
    where it belongs.
    """
    router = Router(folder)
    documents = as_domains(read_domains(paths, **reading))
    show(RouteOutcome(documents, routes_of(router, documents), router), as_json)


@dataclass(frozen=True)
class RouteOutcome(Outcome):
    documents: Domains
    routes: Routes
    router: Router

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.documents)

    def document(self) -> dict[str, Any]:
        documents = [
            {
                "name": name,
                "cluster": next(iter(weights), None),
                "weights": [{"cluster": label, "weight": w} for label, w in weights.items()],
            }
            for name, weights in self.routes.items()
        ]
        return {"documents": documents}

    def summary(self) -> list[str]:
        lines = []
        for name, weights in self.routes.items():
            if weights:
                lines.append(f"{name}: belongs in cluster {next(iter(weights))}")
            else:
                lines.append(f"{name}: matches no cluster; use the background model alone")
            lines += [
                f"  {weight:.3f}  cluster {label}: "
                + describe_members(self.router.clusters[label].domains, width=70)
                for label, weight in weights.items()
            ]
        return list(map(printable, lines))
