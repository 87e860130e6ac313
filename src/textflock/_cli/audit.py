"""`textflock audit`: find faults in a collection of memories."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand


@click.command("audit", cls=RecordedCommand)
@options.paths("PATH...")
@options.out
@options.json
@domain_reading
def command(paths: tuple[Path, ...], out: Path | None, as_json: bool, **reading: Any) -> None:
    """Find copies, swapped or shifted sides, wrong languages and untranslated text.

    --out writes report.html, findings.csv for `textflock clean`, and terms.csv with the terms that
    are translated in more than one way.
    """
    # Here, so that --help needs none of them.
    from textflock._cli.output import deliver, prepare
    from textflock._domains.audit.auditing import audit
    from textflock._domains.corpus import has_pairs
    from textflock._domains.terminology import term_conflicts
    from textflock._render.audit import AuditOutcome

    domains = read_memories(paths, **reading)
    prepare(out)
    conflicts = term_conflicts(domains) if has_pairs(domains) else []
    deliver(AuditOutcome(domains, audit(domains), conflicts), out, as_json)
