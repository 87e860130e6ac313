"""One way in for every file that holds a table or plain lines."""

import re

from textflock._readers.cleaning import recompose
from textflock._readers.decoding import read_utf8, split_lines
from textflock._readers.delimited import has_header, parse_delimited
from textflock._readers.files import TABLE_FORMATS, File
from textflock._readers.headers import Recogniser, Table
from textflock._readers.records import parse_records
from textflock._readers.reporting import option
from textflock._readers.settings import Settings
from textflock._validation.broken_files import broken

_MEMORY = re.compile(rb'(?:\s*<[?!][^>]*>)*\s*<(?:tmx|xliff)\s|(?:#.*\n|\n)*msgid ".*\nmsgstr "')


def read_table_or_lines(file: File, recognise: Recogniser, settings: Settings) -> Table | list[str]:
    """A table, or for plain text its lines, of which some may be blank."""
    path = file.path
    if file.format == "foreign":
        raise broken(path, f"{file.suffix} files are not read: unpack it, or export it as text")
    if file.format == "workbook":
        from textflock._readers.workbook import read_workbook

        return read_workbook(path, recognise, settings)
    data = read_utf8(path, settings)
    if file.format not in TABLE_FORMATS and _MEMORY.match(data[:4000]):
        raise broken(path, "this is not plain text: give it its suffix, .tmx, .xlf or .po")
    if file.format == "json" or (file.format != "delimited" and re.match(rb'{".*}\n', data)):
        return parse_records(data.decode(), path, settings.report)
    is_table = file.format == "delimited" or settings.delimiter or settings.header
    if is_table or (settings.header is None and has_header(data, recognise)):
        return parse_delimited(data, path, recognise, settings)
    lines = split_lines(data.decode(), path)
    if not lines:
        raise broken(path, "the file is empty")
    if all("\t" in line.strip() for line in lines if line):
        message = f"each line has a tab, but is read whole; for a table, set {option('delimiter')}"
        settings.report.note(message, path)
    return recompose(lines)
