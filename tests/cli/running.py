"""Running commands, and reading what they give."""

import csv
import inspect
import json
from pathlib import Path
from types import SimpleNamespace

from click.testing import CliRunner

from textflock._cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
MEMORIES, TICKETS = EXAMPLES / "memories.tsv", EXAMPLES / "tickets.tsv"


def runner():
    """Before click 8.2, stderr is kept apart only on request, and is then missing from `output`."""
    if "mix_stderr" not in inspect.signature(CliRunner).parameters:
        return CliRunner()

    class Runner(CliRunner):
        def invoke(self, *arguments, **options):
            result = super().invoke(*arguments, **options)
            shown = {"output": result.stdout + result.stderr, "stdout": result.stdout}
            return SimpleNamespace(**vars(result), **shown, stderr=result.stderr)

    return Runner(mix_stderr=False)


def run(*arguments, code=0, stdin=None):
    result = runner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def strict(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path
