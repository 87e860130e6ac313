"""The `textflock` command: one module for each subcommand."""

import signal
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from textflock import __version__
from textflock._core.checks.extras import MissingExtraError
from textflock._core.execution.progress import show_progress
from textflock._core.execution.signals import ending_as_on_ctrl_c
from textflock._core.files.escaping import printable
from textflock._core.files.ledger import one_run

# Each names a module here that defines `command`, imported only when it is needed.
_COMMANDS: tuple[str, ...] = (
    "domains",
    "texts",
    "vectors",
    "assign",
    "compare",
    "evaluate",
    "export",
    "route",
    "select",
    "audit",
    "lm",
)


def _say(level: str, message: object) -> None:
    click.echo(f"{level}: {printable(str(message))}", err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"textflock._cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Turns expected failures into one line each, never a traceback."""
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
