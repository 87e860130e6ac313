"""Running another program, without a shell, so that it never outlives the call."""

import os
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO

from textflock._core.execution.signals import ending_after_clean_up, uninterrupted
from textflock._core.execution.threads import stop_if_cancelled
from textflock._core.public import public

_POLL_SECONDS = 0.1
_QUOTED_BYTES = 400
# It waits for a line, or for its input to close, which the system sees to however we end.
_JANITOR = "import shutil, sys; sys.stdin.readline(); shutil.rmtree(sys.argv[1], True)"


@public
class EngineError(ValueError):
    """A translation engine failed, took too long, or gave a malformed answer."""


def temporary_folder(owner: object) -> Path:
    """It goes when `owner` does, or this process, even if that is killed."""
    folder = mkdtemp(prefix="textflock-")
    janitor = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    weakref.finalize(owner, janitor.communicate, b"\n")
    return Path(folder)


def run_program(
    what: str,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    given: bytes = b"",
    timeout: float | None = None,
) -> bytes:
    """The program's standard output. `what` names it in errors."""
    # Files, unlike pipes, cannot fill up or be held open by the program's own children.
    with (
        ending_after_clean_up(),
        TemporaryFile() as stdin,
        TemporaryFile() as stdout,
        TemporaryFile() as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        process, started = None, time.monotonic()
        try:
            with uninterrupted():  # or the program could start, and we not know it
                process = subprocess.Popen(
                    arguments,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    env={**os.environ, **variables},
                    start_new_session=True,
                )
            while process.poll() is None:
                stop_if_cancelled()
                if timeout is not None and time.monotonic() - started > timeout:
                    raise EngineError(
                        f"{what} did not finish in {timeout:g} s{_last_words(stderr)}"
                    )
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        except OSError as error:
            raise EngineError(f"{what} cannot be started: {error.strerror}") from error
        finally:
            if process is not None and process.returncode is None:
                _kill(process)
        if status := process.returncode:
            how = f"failed with status {status}" if status > 0 else f"died of signal {-status}"
            raise EngineError(f"{what} {how}{_last_words(stderr)}")
        stdout.seek(0)
        return stdout.read()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _last_words(stderr: IO[bytes]) -> str:
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _QUOTED_BYTES))
    words = " ".join(stderr.read().decode(errors="replace").split())
    return f"; it last said: {words}" if words else ""
