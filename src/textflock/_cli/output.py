"""How every command hands over its result: a summary or JSON, and a folder with a report."""

import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from textflock._cli.record import record
from textflock._output.files import atomic_file, staged
from textflock._output.ledger import RESULTS, checksum, earlier_results
from textflock._output.strict_json import to_json
from textflock._report.assembly import write_page
from textflock._report.blocks import Page
from textflock._validation.extras import MissingExtraError

JSON_VERSION = 1  # rises only if a field goes, or changes its meaning
_REPORT = "report.html"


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

    def resolved(self) -> Mapping[str, Any]:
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
    def page(self) -> Page:
        """What the report shows."""


def prepare(out: Path | None) -> None:
    """Makes the folder and tries it, so that a bad one shows before any long work."""
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        with staged(out):
            pass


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
        "format": f"textflock {click.get_current_context().command.name}",
        "version": JSON_VERSION,
        "run": record(outcome.resolved(), outcome.read()),
        **fields,
    }


def _fill(out: Path, outcome: ReportedOutcome) -> str:
    with staged(out) as drafts:
        outcome.write(drafts)
        try:
            outcome.draw(drafts)
        except MissingExtraError as error:
            warnings.warn(f"only {_REPORT} has the figures; as PNG files, {error}", stacklevel=1)
        files = sorted([_REPORT, RESULTS, *(path.name for path in drafts.iterdir())])
        if left := sorted(n for n, ours in earlier_results(out).items() if ours and n not in files):
            warnings.warn(f"{out} still holds {', '.join(left)} from an earlier run", stacklevel=1)
        document = _document(outcome)
        document["run"]["files"] = files
        write_page(drafts / _REPORT, outcome.page(), document["run"])
        tables = sorted([*drafts.glob("*.csv"), *drafts.glob("*.jsonl")])
        tables += (out / name for name in left)
        document["run"]["checksums"] = {t.name: checksum(t) for t in tables}
        with atomic_file(drafts / RESULTS, text=True) as file:
            file.write((results := to_json(document)) + "\n")
    return results
