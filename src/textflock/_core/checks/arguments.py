"""Checks of scalar arguments, with errors that name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np

Name = TypeVar("Name", bound=str)
Whole = int | np.integer[Any]
Seed = Whole | np.random.RandomState | np.random.Generator | None


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")


def real_number(
    name: str, value: object, least: float = -math.inf, most: float = math.inf
) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and least <= float(value) <= most:
        return float(value)
    bounds = f" of at least {least}" if least > -math.inf else ""
    if most < math.inf:
        bounds = f" from {least} to {most}"
    raise ValueError(f"{name} must be a number{bounds}, not {value!r}")


def truth(name: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}")


def one_of(name: str, value: object, choices: Collection[Name]) -> Name:
    if isinstance(value, str) and value in choices:
        return cast(Name, value)
    raise ValueError(f"unknown {name} {value!r}: choose one of {', '.join(choices)}")


def generator(random_state: Seed) -> np.random.Generator:
    """A generator of our own, so that NumPy's global one is neither read nor disturbed."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(whole_number("random_state", random_state, 0))
