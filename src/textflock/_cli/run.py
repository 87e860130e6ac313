"""`textflock run`: a Python program, under `accelerate`."""

import builtins
import os
import pkgutil
import signal
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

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
    is_file = not is_module and pkgutil.get_importer(script) is None  # and no folder or archive
    home = os.path.dirname(os.path.realpath(script)) if is_file else os.path.abspath(script)
    sys.path[: not sys.flags.safe_path] = [os.getcwd() if is_module else home]
    accelerate(report=report)
    try:
        # Unlike runpy's, this module lasts for the script's threads and its hooks at exit.
        main = sys.modules["__main__"] = ModuleType("__main__")
        spec = None if is_file else _spec_of(script, is_module)
        if spec is None:
            loader: Any = SourceFileLoader("__main__", path := os.path.abspath(script))
            code = loader.source_to_code(loader.get_data(path), path)
        else:
            loader, path = spec.loader, str(spec.origin)
            code, main.__package__, main.__spec__ = loader.get_code(spec.name), spec.parent, spec
            sys.argv[0] = path if is_module else script
        vars(main).update(__file__=path, __loader__=loader, __builtins__=builtins, __cached__=None)
        exec(code, vars(main))
    except (Exception, KeyboardInterrupt) as error:  # as Python would end, which click would not
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals.get("__name__") == __name__:
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1 if isinstance(error, Exception) else 128 + signal.SIGINT)


def _spec_of(script: str, is_module: bool) -> ModuleSpec:
    spec = find_spec(script) if is_module else PathFinder.find_spec("__main__", sys.path[:1])
    if spec is not None and spec.submodule_search_locations is not None:
        spec = find_spec(f"{script}.__main__")
    if spec is None:
        sys.exit(f"Error: found no module to run for {script!r}")
    return spec
