"""From the paths that a user gives to files with a format and a name of their own."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from textflock._core.files.earlier import (
    CLEANED,
    earlier_cleaning,
    earlier_export,
    earlier_results,
    is_cleaned_from,
)
from textflock._core.files.ledger import StrPath, is_output
from textflock._core.files.streams import COMPRESSED_SUFFIXES
from textflock._readers.cleaning import clean_name
from textflock._readers.reporting import Report, some

Paths = StrPath | Iterable[StrPath]

_FORMATS = {
    "xml": (".tmx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".xml"),
    "po": (".po", ".pot"),
    "mo": (".mo", ".gmo"),
    "delimited": (".csv", ".tsv", ".tab"),
    "json": (".jsonl", ".ndjson", ".json"),
    "workbook": (".xlsx", ".xlsm", ".xls", ".ods"),
    "plain": (".txt", ".text", ""),
    "foreign": (
        *(".xlsb", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".parquet"),
        *(".zip", ".tar", ".tgz", ".7z", ".zst", ".sdltm", ".sdlppx", ".mqxlz"),
        *(".pptx", ".epub", ".eml", ".mbox", ".tex", ".qm", ".rc", ".js", ".php", ".py", ".sql"),
        *(".properties", ".strings", ".ini", ".toml", ".yaml", ".yml", ".ftl", ".dtd"),
        *(".html", ".htm", ".sgm", ".sgml", ".mif", ".sbv", ".ics", ".arff", ".conllu"),
    ),
}
TABLE_FORMATS, MEMORY_FORMATS = ("delimited", "json", "workbook"), ("xml", "po", "mo")
_FORMAT_OF = {suffix: name for name, suffixes in _FORMATS.items() for suffix in suffixes}
_ABOUT_THE_FOLDER = ("readme", "license", "licence", "copying")
UNKNOWN_FORMAT = "not in a format that is read"


@dataclass
class File:
    path: Path
    folder: Path | None  # the folder that the user named, if the file was found in one

    def __post_init__(self) -> None:
        bare = self.path
        if bare.suffix.lower() in COMPRESSED_SUFFIXES:
            bare = bare.with_suffix("")
        self.stem, self.suffix = bare.stem, bare.suffix
        self.format = _FORMAT_OF.get(self.suffix.lower())
        self.subfolders = self.path.relative_to(self.folder).parts[:-1] if self.folder else ()


def find_files(paths: Paths, report: Report) -> list[File]:
    """Each file once: in the order given, and by name within a folder."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(given, Iterable) or isinstance(given, bytes):
        raise ValueError(f"paths must be a path or a list of paths, not {paths!r:.60}")
    files: dict[str, File] = {}
    for item in given:
        if not isinstance(item, str | os.PathLike) or item == "":
            raise ValueError(f"paths must be a path or a list of paths, but holds {item!r:.60}")
        path = Path(item)
        path.stat()  # a mistyped path is never merely skipped
        for file in _walk(path, report) if path.is_dir() else [File(path, None)]:
            if files.setdefault(os.path.abspath(file.path), file) is not file:
                report.skip_file(file.path, "given twice")
    return list(files.values())


def describe_paths(paths: Paths) -> str:
    """For a message, after `find_files`, which leaves nothing of an iterator."""
    if isinstance(paths, str | os.PathLike):
        return str(paths)
    return some(list(paths)) or "the paths given"


def _walk(folder: Path, report: Report) -> Iterator[File]:
    def fail(error: OSError) -> None:
        with report.reading(among_others=True):
            raise error

    visited = set()
    for parent, subfolders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            report.skip_file(Path(parent), "a link to a folder that was already read")
            subfolders.clear()
            continue
        visited.add(real)
        if CLEANED in names and Path(parent) != folder and is_cleaned_from(Path(parent), folder):
            report.skip_file(Path(parent), "a folder that was cleaned from others here")
            subfolders.clear()
            continue
        hidden = {name for name in subfolders + names if name.startswith((".", "~$", "__MACOSX"))}
        for name in sorted(hidden):
            report.skip_file(Path(parent, name), "hidden")
        subfolders[:] = sorted(set(subfolders) - hidden)
        ours = _our_files(Path(parent), folder, report)
        for name in sorted(set(names) - hidden - ours):
            file = File(Path(parent, name), folder)
            if file.format == "plain" and file.stem.lower() in _ABOUT_THE_FOLDER:
                report.skip_file(file.path, "notes on the folder")
            elif file.format == "foreign" or not file.path.is_file():
                report.skip_file(file.path, UNKNOWN_FORMAT)
            elif file.suffix.lower() == ".json":  # more often settings than records
                report.skip_file(file.path, "JSON, which is read only if named by itself")
            else:
                yield file


def _our_files(parent: Path, given: Path, report: Report) -> set[str]:
    ours = set() if parent == given else earlier_export(parent)  # one given by name is to be read
    earlier = earlier_results(parent)
    ours |= earlier.names
    reported = ours
    if is_output(parent):  # a rerun says what the first run said
        reported = {name for name in earlier.names if not earlier.is_unchanged(name)}
    for name in sorted(reported):
        report.skip_file(parent / name, "written by an earlier run")
    return ours | earlier_cleaning(parent)


def name_files(files: list[File]) -> list[str]:
    """Each file's path below its folder, without the suffix, and longer only where names clash."""
    folders = [Path(os.path.abspath(file.path)).parts[1:-1] for file in files]
    depths = [len(file.subfolders) for file in files]
    leaves = [file.stem for file in files]
    shortened = set(range(len(files)))
    while True:
        names = [
            clean_name("/".join([*parts[len(parts) - depth :], leaf]))
            for parts, depth, leaf in zip(folders, depths, leaves, strict=True)
        ]
        owners = defaultdict(list)
        for index, name in enumerate(names):
            owners[name].append(index)
        if len(owners) == len(files):
            return names
        for clash in (indices for indices in owners.values() if len(indices) > 1):
            deeper = [index for index in clash if depths[index] < len(folders[index])]
            if deeper and len({folders[index] for index in clash}) > 1:
                for index in deeper:
                    depths[index] += 1
            elif with_suffix := shortened.intersection(clash):
                shortened -= with_suffix
                for index in with_suffix:
                    leaves[index] = files[index].path.name
            else:
                for number, index in enumerate(clash[1:], 2):
                    leaves[index] += f" ({number})"
