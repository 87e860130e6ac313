"""Running commands, and reading what they give."""

import csv
import json
from pathlib import Path

from click.testing import CliRunner

from textflock._cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
MEMORIES, TICKETS = EXAMPLES / "memories.tsv", EXAMPLES / "tickets.tsv"


def run(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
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
