"""One way in for every file that holds a table or plain lines."""

from textflock._core.checks.broken_files import broken
from textflock._core.files.earlier import earlier_results
from textflock._core.files.spreadsheets import unguarded
from textflock._readers.cleaning import recompose
from textflock._readers.decoding import read_utf8, split_lines
from textflock._readers.delimited import has_header, parse_delimited
from textflock._readers.files import File
from textflock._readers.headers import Recogniser, Table
from textflock._readers.records import parse_records
from textflock._readers.reporting import option
from textflock._readers.settings import Settings
from textflock._readers.structures import is_json, refuse_structure


def read_table_or_lines(file: File, recognise: Recogniser, settings: Settings) -> Table | list[str]:
    """A table, or for plain text its lines, of which some may be blank."""
    path = file.path
    if file.format == "foreign":
        advice = "unpack it, or export it as text, a table, XLIFF or PO"
        raise broken(path, f"{file.suffix} files are not read: {advice}")
    if file.format == "workbook":
        from textflock._readers.workbook import read_workbook

        return read_workbook(path, recognise, settings)
    data = read_utf8(path, settings)
    if file.format == "json" or (file.format != "delimited" and is_json(data)):
        return parse_records(data, file, recognise, settings.report)
    if file.format != "delimited":
        refuse_structure(data, path, odd_suffix=file.format is None)
    is_table = file.format == "delimited" or settings.delimiter or settings.header
    if is_table or (settings.header is None and has_header(data, recognise)):
        table = parse_delimited(data, path, recognise, settings)
        if not file.folder and b"'" in data and path.name in earlier_results(path.parent).names:
            table.columns = {name: [*map(unguarded, x)] for name, x in table.columns.items()}
        return table
    lines = split_lines(data.decode(), path)
    if not lines:
        raise broken(path, "the file is empty")
    if all("\t" in line.strip() for line in lines if line):
        message = f"each line has a tab, but is read whole; for a table, set {option('delimiter')}"
        settings.report.note(message, path)
    return recompose(lines)
