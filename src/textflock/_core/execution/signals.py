"""The signals that ask a program to stop: Ctrl-C, `kill`, and a terminal that closes."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def _handle(numbers: Iterable[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    on_main_thread = threading.get_ident() == threading.main_thread().ident  # no other has signals
    usual = {number: signal.signal(number, handler) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, earlier in usual.items():
            signal.signal(number, earlier)


def ending_as_on_ctrl_c() -> AbstractContextManager[None]:
    """SIGTERM and SIGHUP raise KeyboardInterrupt(number), unless ignored, as under `nohup`."""
    seen: list[int] = []

    def interrupt(number: int, _: object) -> None:
        seen.append(number)
        if len(seen) == 1:  # they often come twice, and the second must not cut the clean-up short
            raise KeyboardInterrupt(number)

    return _handle([n for n in _ENDINGS if signal.getsignal(n) is signal.SIG_DFL], interrupt)


@contextmanager
def ending_after_clean_up() -> Iterator[None]:
    """A signal that would end the process at once unwinds the block first, and then ends it."""
    try:
        with ending_as_on_ctrl_c():
            yield
    except KeyboardInterrupt as interrupt:
        for number in _ENDINGS:
            if interrupt.args == (number,) and signal.getsignal(number) is signal.SIG_DFL:
                signal.raise_signal(number)
        raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back the signals that Python handles, until the block ends."""
    held: list[int] = []
    handled = [n for n in (signal.SIGINT, *_ENDINGS) if callable(signal.getsignal(n))]
    try:
        with _handle(handled, lambda number, _: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])
