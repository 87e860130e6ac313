"""`textflock route`: weigh an exported grouping's clusters for new text."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand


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
    # Here, so that --help needs none of them.
    from textflock._cli.output import show
    from textflock._domains.export.router import Router
    from textflock._render.deployment import RouteOutcome

    router = Router(folder)
    documents = read_memories(paths, **reading)
    show(RouteOutcome(documents, router.route(documents), router), as_json)
