"""Working space that is dear to make, and that one thread at a time may use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Space = TypeVar("Space")


@contextmanager
def borrow(spares: list[Space], make: Callable[[], Space]) -> Iterator[Space]:
    """One that an error left half changed is not put back."""
    try:
        space = spares.pop()
    except IndexError:
        space = make()
    yield space
    spares.append(space)
