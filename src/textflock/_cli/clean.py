"""`textflock clean`: write memories anew, without their faults."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options
from textflock._cli.options import PATH, option
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand


@click.command("clean", cls=RecordedCommand)
@options.paths("PATH...")
@option("--out DIR", PATH, "A new or empty folder for the memories and changes.csv.", required=True)
@option(
    "--findings FILE",
    click.Path(exists=True, path_type=Path),
    "Act only on this findings.csv of `textflock audit`, which you may have edited.",
)
@options.json
@domain_reading
def command(
    paths: tuple[Path, ...], out: Path, findings: Path | None, as_json: bool, **reading: Any
) -> None:
    """Write memories anew, without the faults that `textflock audit` finds.

    Drops copies, turns swapped units round, and leaves out untranslated, foreign and shifted ones.
    Every other unit stays whole, and the input is never changed.
    """
    # Here, so that --help needs none of them.
    from textflock._cli.output import show
    from textflock._domains.cleaning.mending import clean
    from textflock._domains.cleaning.result import require_empty
    from textflock._render.audit import CleanOutcome

    require_empty(out)
    cleaning = clean(read_memories(paths, **reading), findings)
    cleaning.save(out)
    show(CleanOutcome(cleaning, out), as_json)
