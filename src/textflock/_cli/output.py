"""How every command hands over its result: a summary or JSON, and a folder with a report."""

import filecmp
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import click

from textflock._cli.options import REPORT_FORM
from textflock._cli.record import record, to_pass_on
from textflock._core.checks.extras import MissingExtraError
from textflock._core.files.drafts import atomic_file, stage_files, try_folder
from textflock._core.files.earlier import (
    RESULTS,
    EarlierRun,
    checksum,
    earlier_results,
    export_at,
    results_checksum,
)
from textflock._core.files.ledger import refuse_if_input
from textflock._core.files.moving import lock_folder
from textflock._core.files.strict_json import to_json
from textflock._render.outcome import Outcome, ReportedOutcome
from textflock._render.report.assembly import write_page

JSON_VERSION = 1  # rises only if a field goes, or changes its meaning
_REPORT = "report.html"


def prepare(out: Path | None) -> None:
    """So that a bad folder, or an edited result in it, shows before any long work."""
    if out is not None:
        try_folder(out)
        with lock_folder(out):
            if (earlier := earlier_results(out)).results.get("format") == _format():
                for name in sorted(earlier.checksums.keys() & earlier.files):
                    _refuse_loss(earlier, name)


def prepare_next(out: Path | None, previous: Path | None) -> None:
    """Likewise, for a run that may go on from a `previous` one."""
    if (
        out
        and previous
        and out.exists()
        and (export := export_at(previous))
        and out.samefile(export)
    ):
        raise ValueError(f"{out} is an export, which must hold nothing else: choose another --out")
    prepare(out)


def _refuse_losses(out: Path, drafts: list[Path]) -> None:
    earlier = earlier_results(out)
    for draft in drafts:
        if (path := out / draft.name).is_file():
            refuse_if_input(path)
            if not filecmp.cmp(path, draft, shallow=False):
                _refuse_loss(earlier, draft.name)


def _refuse_loss(earlier: EarlierRun, name: str) -> None:
    """Only a file that is as an earlier run wrote it may be replaced: it can be made again."""
    path = earlier.folder / name
    if path.is_file() and path.stat().st_size and not earlier.is_unchanged(name):
        is_known = earlier.checksums.get(name) or (name == RESULTS and earlier.results)
        whose = "has been edited" if is_known else "may be a file of yours"
        raise ValueError(
            f"{path} {whose}, and the results would replace it: "
            "choose another --out, or move that file away"
        )


def _format() -> str:
    return f"textflock {click.get_current_context().command.name}"


def show(outcome: Outcome, as_json: bool) -> None:
    _echo(to_json(_document(outcome)) if as_json else "\n".join(outcome.summary()))


def deliver(outcome: ReportedOutcome, out: Path | None, as_json: bool) -> None:
    """Fills `out`, if given, and then prints. A reader that stops early thus loses no file."""
    if out is None:
        show(outcome, as_json)
        return
    try:
        results = _fill(out, outcome)
    except (OSError, ValueError):
        if not as_json:  # long work should not vanish with its files
            show(outcome, as_json)
        raise
    _echo(results if as_json else "\n".join(outcome.summary()))
    click.echo(f"Report: {click.format_filename(out / _REPORT)}", err=True)


def _echo(text: str) -> None:
    """Spells out what the terminal's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def _document(outcome: Outcome) -> dict[str, Any]:
    fields = outcome.document()
    return {
        "format": _format(),
        "version": JSON_VERSION,
        "run": record(outcome.chosen_settings(), outcome.read()),
        **fields,
    }


def _fill(out: Path, outcome: ReportedOutcome) -> str:
    with stage_files(out, partial(_refuse_losses, out)) as drafts:
        outcome.write(drafts)
        try:
            outcome.draw(drafts)
        except MissingExtraError as error:
            warnings.warn(f"only {_REPORT} has the figures; as PNG files, {error}", stacklevel=1)
        files = sorted([_REPORT, RESULTS, *(path.name for path in drafts.iterdir())])
        earlier = earlier_results(out)
        if left := sorted(earlier.names.difference(files)):
            warnings.warn(f"{out} still holds {', '.join(left)} from an earlier run", stacklevel=1)
        document = _document(outcome)
        document["run"]["files"] = files
        form = click.get_current_context().meta[REPORT_FORM]
        run, names = (document["run"], {}) if form == "full" else to_pass_on(document["run"])
        write_page(drafts / _REPORT, outcome.page(form == "summary"), form, run, names)
        sums = {name: earlier.checksum_of(name) for name in left}
        sums |= {draft.name: checksum(draft) for draft in drafts.iterdir()}
        document["run"]["checksums"] = dict(sorted(sums.items()))
        document["run"]["checksum"] = results_checksum(document)
        with atomic_file(drafts / RESULTS, text=True) as file:
            file.write((results := to_json(document)) + "\n")
    return results
