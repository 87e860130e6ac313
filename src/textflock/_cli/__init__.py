"""The `textflock` command: one module for each subcommand."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import click

from textflock import __version__
from textflock._core.checks.extras import MissingExtraError
from textflock._core.execution.progress import show_progress
from textflock._core.execution.signals import ending_as_on_ctrl_c
from textflock._core.files.escaping import printable
from textflock._core.files.ledger import one_run

# Each names a module here that defines `command`. It is imported only when it is needed, and not
# for these lines of --help.
_COMMANDS = {
    "domains": "Cluster translation memories, or any named corpora, into a tree.",
    "texts": "Find the topics of short texts.",
    "vectors": "Cluster the embeddings in a .npy or Parquet file.",
    "assign": "Give new texts the topics of a saved model.",
    "compare": "Compare methods on labelled corpora.",
    "evaluate": "Judge groupings of domains by held-out perplexity and BLEU.",
    "export": "Export a grouping of domains, for an engine and for `route`.",
    "route": "Route documents among the clusters of an export.",
    "select": "Choose the segments of memories that best suit a sample.",
    "audit": "Find copies, swapped sides and other faults in memories.",
    "clean": "Write memories anew, without the faults that `audit` finds.",
    "lm": "Train n-gram language models, and score text with them.",
    "run": "Run a Python script, with textflock behind its clustering.",
}
_IS_A_SCRIPT = "textflock.script"
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _say(level: str, message: object) -> None:
    click.echo(f"{level}: {printable(str(message))}", err=True)


def _with_room_for_frames(function: _Function) -> _Function:
    """Spares the import of large libraries thousands of system calls.

    Python keeps frames in chunks of 16 KiB, and maps and unmaps one for each call that crosses the
    end of another. A frame of just over 256 KiB gets a chunk with nearly as much to spare.
    """
    function.__code__ = function.__code__.replace(co_stacksize=1 << 15)
    return function


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        if cmd_name == "lm" and "numpy" not in sys.modules:
            # It multiplies no matrices, and OpenBLAS's new threads would spin on our cores.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        command: click.Command = import_module(f"textflock._cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_IS_A_SCRIPT] = args[:1] == ["run"]
        return super().parse_args(ctx, args)

    @_with_room_for_frames
    def invoke(self, ctx: click.Context) -> Any:
        """Turns expected failures into one line each, never a traceback."""
        if ctx.meta[_IS_A_SCRIPT]:  # whose warnings, signals and errors are its own
            return super().invoke(ctx)
        atexit.register(gc.freeze)  # spares a last collection of all that the libraries loaded
        ctx.obj = []  # the warnings, for the record of the run

        def warn(message: Warning | str, *_: object, **__: object) -> None:
            ctx.obj.append(str(message))
            _say("Warning", message)

        try:
            with warnings.catch_warnings(), show_progress(), one_run(), ending_as_on_ctrl_c():
                warnings.showwarning = warn
                return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT))
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            _say("Error", f"{error.filename}: {error.strerror}" if error.filename else error)
        except (ValueError, MemoryError, MissingExtraError) as error:
            _say("Error", str(error) or "out of memory")
        sys.exit(1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="textflock")
def main() -> None:
    """Cluster translation memories, short texts and embeddings."""
