"""The error for a file that cannot be read, which names the file and the line."""

from pathlib import Path


class BrokenFileError(ValueError):
    """A file that cannot be read as it is. `skip_broken` passes over these."""


def broken(path: Path, cause: str, line: int | None = None) -> BrokenFileError:
    return BrokenFileError(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")
