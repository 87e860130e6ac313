"""`textflock run`: a Python program, under `accelerate`."""

import os
import runpy
import signal
import sys

import click

from textflock._accelerate.acceleration import accelerate


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--report", is_flag=True, help="At the end, say what was taken over and what was passed on."
)
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is a module's name, as for python -m.")
@click.argument("script")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(report: bool, is_module: bool, script: str, arguments: tuple[str, ...]) -> None:
    """Run a Python script, with textflock behind SciPy, fastcluster and scikit-learn.

    The script needs no edit. All that follows its name is passed to it.
    """
    if not is_module and not os.path.exists(script):
        raise click.BadParameter(f"there is no file {script!r}", param_hint="SCRIPT")
    sys.argv = [script, *arguments]
    if not sys.flags.safe_path:
        sys.path[0] = os.getcwd() if is_module else os.path.dirname(os.path.realpath(script))
    accelerate(report=report)
    try:
        if is_module:
            runpy.run_module(script, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(script, run_name="__main__")
    except (Exception, KeyboardInterrupt) as error:  # as Python would end, which click would not
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1 if isinstance(error, Exception) else 128 + signal.SIGINT)
