"""How the readers speak: options by both their names, and warnings gathered by kind."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path

from textflock._core.checks.broken_files import BrokenFileError
from textflock._core.execution.progress import progress
from textflock._core.files.earlier import earlier_cleaning


def option(name: str) -> str:
    """An option as both the command and Python spell it."""
    return f"--{name.replace('_', '-')} ({name}=)"


def some(items: Collection[object], most: int = 8) -> str:
    shown = ", ".join(f"{item!s:.200}" for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def phrase_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def file_progress(count: int) -> Iterator[Callable[[int], None]]:
    """A bar that counts files. A single file is left to show its own."""
    with progress("Reading", count) if count > 1 else nullcontext(lambda _: None) as advance:
        yield advance


class Report:
    """What one call left out or guessed. A thousand files give one warning, not a thousand."""

    def __init__(self, skip_broken: bool = False) -> None:
        self._skip_broken = skip_broken
        self._notes: dict[str, list[object]] = defaultdict(list)
        self._skipped: dict[str, list[Path]] = defaultdict(list)
        self._unusable: dict[str, Counter[Path]] = defaultdict(Counter)
        self._broken: list[Exception] = []

    def note(self, message: str, where: object) -> None:
        if where not in self._notes[message][-1:]:
            self._notes[message].append(where)

    def skip_file(self, path: Path, why: str) -> None:
        self._skipped[why].append(path)

    def lose_domains(self, path: Path, names: list[str]) -> None:
        """A table named these domains on purpose, so by default they may not just drop out."""
        problem = f"in {path}, every segment of these domains lacks a side or is empty"
        listed = some([repr(name) for name in names])
        # Cleaning may have left a domain only the rows that were never usable.
        if not (self._skip_broken or any(map(earlier_cleaning, path.absolute().parents))):
            hint = f"To go on without them, use {option('skip_broken')}"
            raise ValueError(f"{problem}: {listed}. {hint}")
        self.note(problem, listed)

    def skip_units(self, path: Path, count: int, why: str) -> None:
        if count:
            self._unusable[why][path] += count

    @contextmanager
    def reading(self, among_others: bool) -> Iterator[None]:
        """Wraps the reading of one file, which is passed over if broken and the user allows it."""
        try:
            yield
        except (BrokenFileError, OSError) as error:
            if self._skip_broken:
                self._broken.append(error.with_traceback(None))
            elif among_others and isinstance(error, BrokenFileError):
                hint = f"To go on without this file, use {option('skip_broken')}"
                raise BrokenFileError(f"{error}. {hint}") from None
            else:
                raise

    def warn(self) -> None:
        messages = [f"{message}: {some(places)}" for message, places in self._notes.items()]
        for why, paths in self._skipped.items():
            messages.append(f"skipped {phrase_count(len(paths), 'file')} ({why}): {some(paths)}")
        for why, counts in self._unusable.items():
            places = [f"{path} ({count:,})" for path, count in counts.most_common()]
            messages.append(
                f"skipped {phrase_count(counts.total(), 'unit')} ({why}): {some(places, 3)}"
            )
        for number, error in enumerate(self._broken, 1):
            messages.append(f"skipped broken file {number} of {len(self._broken)}: {error}")
        for message in messages:
            warnings.warn(message, stacklevel=3)
