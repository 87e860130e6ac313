"""Lines, tables and folders in; texts out, with their labels and other columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from textflock._core.checks.broken_files import broken
from textflock._core.public import public
from textflock._kernels.cell_lists import distinct
from textflock._readers.cleaning import (
    clean_name,
    clean_names,
    note_lookalikes,
    recompose,
    valid_text,
)
from textflock._readers.decoding import read_text
from textflock._readers.files import (
    MEMORY_FORMATS,
    TABLE_FORMATS,
    UNKNOWN_FORMAT,
    File,
    Paths,
    describe_paths,
    find_files,
)
from textflock._readers.headers import HEAD_ROWS, Row, Table, could_be_header, is_numeric, key
from textflock._readers.reporting import Report, file_progress, option, some
from textflock._readers.settings import Settings
from textflock._readers.tables import read_table_or_lines

_TEXT = ("text", "texts")
_PROSE = (
    *("sentence", "content", "body", "document", "message", "comment", "review", "tweet"),
    *("abstract", "description", "question", "query", "utterance", "headline", "title"),
)
_LABEL = ("label", "labels"), ("class", "category", "topic", "intent")
_USUAL = {*_TEXT, *_PROSE, *_LABEL[0], *_LABEL[1]}


@public
@dataclass
class TextTable:
    """What `read_texts` found, in the order of the input.

    Attributes:
        texts: One for each line, row or file. That of a row may be empty.
        labels: Each text's class, or None unless every text has one.
        columns: Every other column by its name, that of the labels included.
        text_columns: The names of the columns that the texts came from, if any.
    """

    texts: list[str]
    labels: list[str] | None
    columns: dict[str, list[str]]
    text_columns: tuple[str, ...] = field(default=(), compare=False)


@public
def read_texts(
    paths: Paths,
    *,
    text_column: str | int | Sequence[str | int] | None = None,
    likely_columns: Sequence[str] = (),
    label_column: str | int | None = None,
    need_labels: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    quoted: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    skip_broken: bool = False,
) -> TextTable:
    """Reads texts from plain lines, from tables, or from a folder for each class.

    Whatever is left out or guessed is reported in a warning.

    Args:
        paths: A file or folder, or several.
        text_column: By name or by number from 1. Several are joined, with a line break between.
        likely_columns: Names that stand for `text_column`, in a table that has them all.
        label_column: By name or number, the one that holds each text's class.
        need_labels: Raise ValueError if a text has no label.
        encoding, delimiter, quoted, header, sheet: How files were saved; inferred by default.
        skip_broken: Warn of a file that cannot be read, instead of raising ValueError.
    """
    report = Report(skip_broken)
    settings = Settings(encoding, delimiter, quoted, header, sheet, report)
    several = [text_column] if isinstance(text_column, str | int | None) else text_column
    reader = _Reader(
        [x for x in several if x is not None],
        label_column,
        need_labels,
        settings,
        [likely_columns] if isinstance(likely_columns, str) else [*likely_columns],
    )
    try:
        files = _readable(find_files(paths, report), report)
        parts = []
        with file_progress(len(files)) as advance:
            for file, label in zip(files, _classes(files), strict=True):
                with report.reading(among_others=len(files) > 1):
                    part = reader.read(file, label)
                    if len(files) > 1 or file.folder:
                        part.columns.setdefault(
                            "file", [valid_text(str(file.path))] * len(part.texts)
                        )
                    parts.append(part)
                advance(1)
        table = _join(parts, report)
        if not any(table.texts):
            where = files[0].path if len(files) == 1 else describe_paths(paths)
            raise ValueError(f"found no texts in {where}")
        note_lookalikes(distinct(table.labels or []), "labels", report)
        return table
    finally:
        report.warn()


def _readable(files: list[File], report: Report) -> list[File]:
    with_classes = {file.folder for file in files if file.subfolders}
    readable = []
    for file in files:
        # Numbered documents, such as cv000_29416.1, have no suffix to speak of.
        known = file.format in ("plain", *TABLE_FORMATS) or file.suffix[1:].isdigit()
        if file.folder and not known:
            report.skip_file(file.path, UNKNOWN_FORMAT)
        elif file.folder in with_classes and not file.subfolders:
            report.skip_file(file.path, "beside the folders of the classes")
        else:
            readable.append(file)
    for folder in dict.fromkeys(file.folder for file in readable if len(file.subfolders) > 1):
        report.note("folders are nested, and only the outermost give the classes", folder)
    return readable


def _classes(files: list[File]) -> list[str | None]:
    """The class that each file's folder gives it, if the files lie in several folders."""
    if len({file.folder for file in files if file.folder}) > 1:
        folders = [(file.folder.absolute().name,) if file.folder else () for file in files]
    else:
        folders = [() for _ in files]
    return [
        clean_name(names[0]) if (names := file.subfolders or folder) else None
        for file, folder in zip(files, folders, strict=True)
    ]


@dataclass
class _Reader:
    text_columns: list[str | int]
    label_column: str | int | None
    need_labels: bool
    settings: Settings
    likely: list[str]

    def recognise(self, row: Row) -> int:
        asked = (*(self.text_columns or self.likely), self.label_column)
        given = {key(str(name)) for name in asked if name}
        names = {key(cell) for cell in row if len(cell) < 100}
        # The surest names count twice.
        return len(names & (_USUAL | given)) + len(names & {*_TEXT, *given})

    def read(self, file: File, label: str | None) -> TextTable:
        if file.format in MEMORY_FORMATS:
            raise broken(file.path, "texts are read from plain lines and tables, not from this")
        if file.folder and file.format not in TABLE_FORMATS:
            part = TextTable(recompose([read_text(file.path, self.settings).strip()]), None, {})
            if label is None and "\n" in part.texts[0]:
                message = "each file in a folder is one text; for a text a line, name the files"
                self.settings.report.note(message, file.folder)
        elif isinstance(content := read_table_or_lines(file, self.recognise, self.settings), Table):
            part = self._from_table(content, label)
        else:
            part = self._from_lines(content, file.path)
        if part.labels is None and label is not None:
            part.labels = [label] * len(part.texts)
            part.columns.setdefault("label", part.labels)
        if part.labels is None and self.need_labels:
            raise broken(
                file.path,
                "these texts have no labels: give a folder for each class, or a table with a "
                f"label column; see {option('label_column')}",
            )
        return part

    def _from_lines(self, lines: list[str], path: Path) -> TextTable:
        if self.text_columns or self.label_column is not None:
            cause = f"this is read as plain lines, with no columns; see {option('delimiter')}"
            raise broken(path, cause)
        texts = list(filter(None, map(str.strip, lines)))
        if len(texts) == len(lines):
            return TextTable(texts, None, {})
        self.settings.report.skip_units(path, len(lines) - len(texts), "a blank line")
        numbers = [str(number) for number, line in enumerate(lines, 1) if line.strip()]
        return TextTable(texts, None, {"line": numbers})

    def _from_table(self, table: Table, folder_label: str | None) -> TextTable:
        try:
            label = table.column("label", self.label_column, *_LABEL)
        except ValueError:
            if self.need_labels or self.label_column is not None:
                raise
            label = None  # several could be, and none is needed
        likely = self.likely if set(map(key, self.likely)) <= set(table.keys.values()) else []
        asked: list[str | int | None] = [*(self.text_columns or likely)] or [None]
        named = dict.fromkeys(table.column("text", name, _TEXT) for name in asked)
        used = [name or self._infer_text(table, label) for name in named]
        others = {name: cells for name, cells in table.columns.items() if [name] != used}
        if label is None and self.need_labels and folder_label is None:
            if len(others) != 1 or len(set(*others.values())) == len(table.lines):
                cause = f"cannot tell which column holds the labels; {table.listing()}"
                raise broken(table.path, f"{cause}. Choose with {option('label_column')}")
            (label,) = others
            self._note_choice("label", label, table)
        labels = (
            clean_names(table.cells(label) if self.need_labels else table.columns[label])
            if label
            else None
        )
        if labels and "" in labels:
            line = table.lines[labels.index("")]
            if self.need_labels:
                raise broken(table.path, f"this row has nothing in the column {label!r}", line)
            message = "some labels are missing, so none is used"
            self.settings.report.note(message, f"{table.path}, line {line}")
            labels = None
        parts = [recompose(list(map(str.strip, table.cells(name)))) for name in used]
        if len(parts) > 1:
            parts = [["\n".join(filter(None, row)) for row in zip(*parts, strict=True)]]
        return TextTable(parts[0], labels, others, tuple(used))

    def _infer_text(self, table: Table, label: str | None) -> str:
        """The only column that can be the text, or the only one that reads like prose."""
        if not (table.sure_of_header or _reads_as_header(table)):
            raise broken(
                table.path,
                f"cannot tell whether its first row is a header or data; {table.listing()}. "
                f"Choose a column by name with {option('text_column')}, or say which it is with "
                "--header or --no-header (header=)",
            )
        candidates = [
            name
            for name, cells in table.columns.items()
            if name != label and (name in table.uncalculated or _has_words(cells[:1000]))
        ]
        if len(candidates) > 1:
            candidates = [
                name
                for name in candidates
                if key(name) in _PROSE or _is_prose(table.columns[name][:1000])
            ]
        if len(candidates) != 1:
            cause = f"cannot tell which column holds the texts; {table.listing()}"
            raise broken(table.path, f"{cause}. Choose with {option('text_column')}")
        if not table.sure_of_header:
            message = "took the first row for a header; if it is not, use --no-header (header=)"
            self.settings.report.note(message, table.path)
        if key(candidates[0]) not in _PROSE and len(table.columns) > 1:
            self._note_choice("text", candidates[0], table)
        return candidates[0]

    def _note_choice(self, role: str, name: str, table: Table) -> None:
        message = f"took the column {name!r} for the {role}s; see {option(role + '_column')}"
        self.settings.report.note(message, table.path)


def _reads_as_header(table: Table) -> bool:
    """Whether the names are short, or one stands over numbers and none is a number itself."""
    names = list(table.columns)
    return could_be_header(names) or (
        not any(map(is_numeric, names))
        and any(own and all(map(is_numeric, own[:HEAD_ROWS])) for own in table.columns.values())
    )


def _has_words(cells: list[str]) -> bool:
    """A cell that holds a JSON array of records is no text."""
    return any(
        map(str.isalpha, chain.from_iterable(x for x in cells if not x.startswith(('[{"', '[["'))))
    )


def _is_prose(cells: list[str]) -> bool:
    """Whether most cells are distinct and have three words, or as much of an unspaced script."""
    wordy = {
        cell
        for cell in cells
        if sum(any(map(str.isalpha, word)) for word in cell[:200].split()) >= 3
        or sum(char >= "\u0e00" and char.isalpha() for char in cell[:200]) >= 6
    }
    return 2 * len(wordy) > sum(map(bool, cells))


def _join(parts: list[TextTable], report: Report) -> TextTable:
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part.columns)
    labelled = [part.labels for part in parts if part.labels is not None]
    if 0 < len(labelled) < len(parts):
        unlabelled = next(part for part in parts if part.labels is None)
        report.note(
            "some files have no labels, so none is used", some(unlabelled.columns["file"][:1])
        )
    return TextTable(
        [text for part in parts for text in part.texts],
        [label for labels in labelled for label in labels] if len(labelled) == len(parts) else None,
        {
            name: [cell for p in parts for cell in p.columns.get(name, [""] * len(p.texts))]
            for name in names
        },
        parts[0].text_columns if len({part.text_columns for part in parts}) == 1 else (),
    )
