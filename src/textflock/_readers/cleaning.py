"""The few changes that are made to text, and the check for names that nearly agree."""

from collections.abc import Iterable
from functools import partial
from itertools import filterfalse
from unicodedata import is_normalized

from textflock._core.checks.unicode import normalize
from textflock._kernels.cell_lists import distinct
from textflock._readers.reporting import Report


def valid_text(name: str) -> str:
    """A file's name may hold bytes that are not Unicode, which could not be written out again."""
    return name.encode(errors="backslashreplace").decode()


def is_whole(value: object) -> bool:
    """Spreadsheets and JSON writers turn 3 into 3.0, which should read as it was typed."""
    return isinstance(value, float) and value.is_integer() and abs(value) < 1e15


def clean_name(name: str) -> str:
    return normalize("NFC", " ".join(valid_text(name).split()))


def clean_names(names: list[str]) -> list[str]:
    cleaned = {name: clean_name(name) for name in distinct(names)}
    if all(name == clean for name, clean in cleaned.items()):
        return names
    return list(map(cleaned.__getitem__, names))


def recompose(texts: list[str]) -> list[str]:
    """Undoes a save that decomposed every accent. Text that mixes both forms is as it was typed."""
    verdicts = map(partial(is_normalized, "NFD"), filterfalse(str.isascii, texts))
    if next(verdicts, False) and all(verdicts):
        return [text if text.isascii() else normalize("NFC", text) for text in texts]
    return texts


def note_lookalikes(names: Iterable[str], kind: str, report: Report) -> None:
    seen: dict[str, str] = {}
    for name in names:
        first = seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            message = f"these {kind} differ only in case, width or a full stop, and are kept apart"
            report.note(message, f"{first!r} and {name!r}")
