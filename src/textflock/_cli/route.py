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
@options.option(
    "--arpa FILE", options.PATH, "Write one document's mixture as one ARPA model, for a decoder."
)
@options.json
@domain_reading
def command(
    folder: Path, paths: tuple[Path, ...], arpa: Path | None, as_json: bool, **reading: Any
) -> None:
    """Route each document among the clusters that `textflock export` wrote to FOLDER.

    FILE is a document in the source language, or a new memory in any format. Each gets the cluster
    where it belongs, a mixture of the clusters' models, and a novelty: above 1, it is like no
    cluster.
    """
    # Here, so that --help needs none of them.
    from textflock._cli.output import show
    from textflock._core.files.drafts import check_writable
    from textflock._core.files.ledger import as_input
    from textflock._domains.export.router import Router
    from textflock._render.deployment import RouteOutcome

    router = Router(folder)
    documents = read_memories(paths, **reading)
    if arpa is not None:
        if len(documents) > 1:
            raise ValueError(
                f"--arpa writes the model of one document, but there are {len(documents):,}: "
                "route them one at a time"
            )
        for path in folder.iterdir():
            as_input(path)
        check_writable(arpa)
    routes = router.route(documents)
    if arpa is not None:
        [route] = routes.values()
        router.model(route.mixture or route.distribution).to_arpa(arpa)
    show(RouteOutcome(documents, routes, router), as_json)
    if arpa is not None:
        click.echo(f"Model: {click.format_filename(arpa)}", err=True)
