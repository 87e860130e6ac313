"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Imports `module`, or says how to install the extra that holds it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, from textflock's {extra!r} extra. "
            f'In a clone of textflock, run: pip install ".[{extra}]"'
        ) from error
