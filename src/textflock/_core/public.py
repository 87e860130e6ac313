"""Public names as pickles hold them, so that the files behind them are free to move."""

from typing import TypeVar

Named = TypeVar("Named")


def public(thing: Named) -> Named:
    """Marks a class or function as `textflock.NAME`."""
    thing.__module__ = "textflock"
    return thing
