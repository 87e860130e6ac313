"""Which files in a folder an earlier run wrote, and whether anybody has changed them since."""

import hashlib
import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from textflock._core.execution.threads import run_tasks, thread_count
from textflock._core.files.strict_json import to_json

RESULTS = "results.json"
MANIFEST, INDEX, BACKGROUND = "grouping.json", "context.index", "background.arpa"  # of an export
SOURCES = "source.models"
CHANGES, CLEANED = "changes.csv", "cleaned.json"  # beside cleaned memories
CLEANED_FORMAT = "textflock cleaned memories"

_CLOCK_TICK = 2  # seconds, in which a file system may give two changes one date
_NOT_OURS = OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError


def checksum(path: Path) -> str:
    """An export is checked several times in a run. A file that stands as it did is read once."""
    status = path.stat()
    if time.time() - max(status.st_mtime, status.st_ctime) < _CLOCK_TICK:
        return _checksum.__wrapped__(path, None)
    stamp = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _checksum(path, stamp)


@lru_cache(4096)
def _checksum(path: Path, stamp: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums_of(folder: Path, names: list[str], n_threads: int) -> dict[str, str]:
    ranked = sorted(names, key=lambda name: -(folder / name).stat().st_size)
    return dict(
        zip(ranked, run_tasks(lambda x: checksum(folder / x), ranked, n_threads), strict=True)
    )


def manifest_checksum(manifest: Mapping[str, Any]) -> str:
    """Of all that it says but its checksums, among which this one stands."""
    return hashlib.sha256(json.dumps({**manifest, "checksums": None}).encode()).hexdigest()


def results_checksum(results: Mapping[str, Any]) -> str:
    """Likewise. The same for any layout of the JSON."""
    run = {key: x for key, x in results["run"].items() if key not in ("checksums", "checksum")}
    return hashlib.sha256(to_json({**results, "run": run}).encode()).hexdigest()


class EarlierRun(NamedTuple):
    """`names` are those of our files that are still in the folder, from this run or one before."""

    folder: Path
    names: frozenset[str] = frozenset()
    checksums: Mapping[str, str] = {}
    files: Sequence[str] = ()  # of this run alone
    results: Mapping[str, Any] = {}

    def checksum_of(self, name: str) -> str:
        """As the file was written, or empty if that is not known."""
        if name in self.checksums:
            return self.checksums[name]
        return checksum(self.folder / name) if self._seems_unchanged(name) else ""

    def is_unchanged(self, name: str) -> bool:
        return self.checksum_of(name) == checksum(self.folder / name)

    def _seems_unchanged(self, name: str) -> bool:
        """Without a checksum. Tables are made to be edited, so their time is not enough."""
        if name not in self.names or name.endswith((".csv", ".jsonl")):
            return False
        if name == RESULTS:
            return self.results["run"].get("checksum") in (None, results_checksum(self.results))
        own, last = ((self.folder / x).stat().st_mtime for x in (name, RESULTS))
        return own <= last + 1


def earlier_results(folder: Path) -> EarlierRun:
    with suppress(*_NOT_OURS):
        path = folder / RESULTS
        if path.is_file() and b'"textflock ' in (content := path.read_bytes()):
            results = json.loads(content)
            files, sums = results["run"]["files"], dict(results["run"].get("checksums", {}))
            names = frozenset([*files, *sums]).intersection(os.listdir(folder))
            return EarlierRun(folder, names, sums, files, results)
    return EarlierRun(folder)


def export_at(path: Path) -> Path | None:
    """The folder of the export, if the path is that or its manifest."""
    folder = path.parent if path.name == MANIFEST else path
    return folder if (folder / MANIFEST).is_file() else None


def earlier_export(folder: Path) -> set[str]:
    """The names in `folder` that belong to an exported grouping."""
    with suppress(*_NOT_OURS):
        if (folder / MANIFEST).is_file():
            clusters = json.loads((folder / MANIFEST).read_bytes())["clusters"]
            listed = (name for entry in clusters for name in (entry["model"], *entry["corpus"]))
            return {MANIFEST, INDEX, BACKGROUND, SOURCES, *listed}.intersection(os.listdir(folder))
    return set()


def earlier_cleaning(folder: Path) -> set[str]:
    """The names in `folder` that tell how its memories were cleaned."""
    with suppress(*_NOT_OURS):
        if json.loads((folder / CLEANED).read_bytes())["format"] == CLEANED_FORMAT:
            return {CHANGES, CLEANED}
    return set()


def is_cleaned_from(folder: Path, outer: Path) -> bool:
    """Whether `outer` also holds the memories that those in `folder` were made from."""
    with suppress(*_NOT_OURS):
        way: str = json.loads((folder / CLEANED).read_bytes())["original"]
        original = (folder / way).resolve()
        return original.is_file() and original.is_relative_to(outer.resolve())
    return False


def edited_in_export(folder: Path) -> list[str] | None:
    """None for an export that has no checksums to tell by."""
    if not (names := sorted(earlier_export(folder))):
        return []
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if not isinstance(sums := manifest.get("checksums"), dict):
        return None
    found = checksums_of(folder, names, thread_count(None))
    found[MANIFEST] = manifest_checksum(manifest)
    return [name for name in names if sums.get(name) != found[name]]
