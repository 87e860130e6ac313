"""Sends the calls of a function elsewhere, and back.

The function stays the same object, and only its code changes. So a name that was imported before
is diverted too, one that was imported meanwhile is restored, and pickles see no difference.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any

_TARGET = "_textflock_target"
_signature = cache(inspect.signature)


def divert(function: FunctionType, target: Callable[..., Any]) -> Callable[[], None]:
    """`function(...)` becomes `target(original, ...)`. Returns what undoes that."""
    code, defaults, attributes = function.__code__, function.__kwdefaults__, vars(function)
    original = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    original.__kwdefaults__, original.__qualname__ = defaults, function.__qualname__
    signature, had_signature = _signature(function), "__signature__" in attributes
    attributes.setdefault("__signature__", signature)
    # The target is in place before the code that reads it, since another thread may be calling.
    function.__kwdefaults__ = {**(defaults or {}), _TARGET: partial(target, original)}
    function.__code__ = _forwarding(len(code.co_freevars)).replace(co_name=code.co_name)

    def undo() -> None:
        function.__code__, function.__kwdefaults__ = code, defaults
        if not had_signature:
            attributes.pop("__signature__", None)

    return undo


@cache
def _forwarding(n_cells: int) -> CodeType:
    """Python lets a function take only code that closes over as many variables as its own."""
    cells = "".join(f"cell{number}, " for number in range(n_cells))
    call = f"({cells}{_TARGET})[-1](*args, **kwargs)" if cells else f"{_TARGET}(*args, **kwargs)"
    outer = compile(
        f"lambda {cells}: lambda *args, {_TARGET}, **kwargs: {call}", "<textflock>", "eval"
    )
    return _inner(_inner(outer))


def _inner(code: CodeType) -> CodeType:
    return next(value for value in code.co_consts if isinstance(value, CodeType))
