"""Any program as a translation engine."""

import json
import os
import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from textflock._core.checks.arguments import real_number
from textflock._core.execution.command_lines import split_command
from textflock._core.execution.processes import EngineError, run_program, temporary_folder
from textflock._core.files.ledger import StrPath
from textflock._core.files.spreadsheets import one_line, write_lines
from textflock._core.public import public
from textflock._domains.corpus import SIDES, Side
from textflock._domains.engine.protocol import Document, Memories

DEFAULT_TIMEOUT = 3600.0

_JOB_VERSION = 1


@public
class CommandEngine:
    """Runs `command` once for each cut, with no shell, for at most `timeout` seconds each time.

    The program reads source lines and writes as many translations, both in UTF-8. The variable
    TEXTFLOCK_JOB names a JSON file with the training files, the clusters and the documents'
    weights. A string is split into arguments at spaces, with quotes as in a POSIX shell or, on
    Windows, as its programs read them.
    """

    def __init__(
        self, command: str | Sequence[StrPath], *, timeout: float | None = DEFAULT_TIMEOUT
    ) -> None:
        try:
            words = split_command(command) if isinstance(command, str) else command
            self._arguments = [os.fspath(word) for word in words]
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot read the engine's command {command!r}: {error}") from error
        if not self._arguments:
            raise ValueError("the engine's command is empty")
        if shutil.which(self._arguments[0]) is None:
            raise EngineError(f"the engine {self._arguments[0]!r} is not a program that can be run")
        self._timeout = None if timeout is None else real_number("timeout", timeout, 0)
        self._folder: Path | None = None
        self._training: dict[str, dict[Side, str]] = {}

    def train(self, domains: Memories) -> None:
        """As `Engine.train`."""
        self._folder = folder = temporary_folder(self)
        (folder / "work").mkdir()
        self._training = {}
        for number, (name, pairs) in enumerate(domains.items()):
            files = {side: str(folder / f"{number}.{side}") for side in SIDES}
            for side, path in enumerate(files.values()):
                write_lines(path, [pair[side] for pair in pairs])
            self._training[name] = files

    def translate(
        self, clusters: Sequence[Sequence[str]], documents: Sequence[Document]
    ) -> list[list[str]]:
        """As `Engine.translate`."""
        if self._folder is None:
            raise ValueError("the engine must be trained before it translates")
        job = {
            "version": _JOB_VERSION,
            "train": self._training,
            "work": str(self._folder / "work"),
            "clusters": clusters,
            "documents": [
                {"lines": len(d.sources), "cluster": d.cluster, "weights": list(d.weights.items())}
                for d in documents
            ],
        }
        path = self._folder / "job.json"
        path.write_text(json.dumps(job), encoding="ascii")
        sources = [one_line(source) + "\n" for d in documents for source in d.sources]
        what = f"the engine {self._arguments[0]!r}"
        given = "".join(sources).encode()
        output = run_program(
            what, self._arguments, {"TEXTFLOCK_JOB": str(path)}, given, self._timeout
        )
        try:
            text = output.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            line = output.count(b"\n", 0, error.start) + 1
            raise EngineError(f"line {line:,} from {what} is not UTF-8") from error
        lines = text.removesuffix("\n").split("\n") if text else []
        if len(lines) != len(sources):
            raise EngineError(f"{what} was given {len(sources):,} lines, but wrote {len(lines):,}")
        remaining = iter(lines)
        return [list(islice(remaining, len(d.sources))) for d in documents]

    def __repr__(self) -> str:
        """Without its arguments, which may hold a password."""
        return f"<CommandEngine {Path(self._arguments[0]).name}>"
