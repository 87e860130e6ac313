"""gettext catalogues, PO and MO, through polib."""

import re
import struct
from pathlib import Path

import polib

from textflock._readers.decoding import decode, read_bytes, split_lines, unix_newlines
from textflock._readers.files import File
from textflock._readers.languages import SOURCE, Units, bilingual
from textflock._readers.settings import Settings
from textflock._validation import limits
from textflock._validation.broken_files import broken

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
# polib would end a line at each of these. All are whitespace, which is collapsed anyway.
_FALSE_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_OPEN_STRING = re.compile(r'^[ \t]*(?:msg|")(?!.*"[ \t]*$).*', re.MULTILINE)
_ESCAPES = re.compile(r"\\\\|\\a|(?:\\[0-3][0-7]{2}|\\x[0-9a-fA-F]{2})+")


def read_catalogue(file: File, settings: Settings) -> Units:
    path, data = file.path, read_bytes(file.path)
    charset = re.search(rb"Content-Type:[^\n]*charset=([\w.:-]+)", data)
    declared = charset[1].decode() if charset else None
    read = _read_po if file.format == "po" else _read_mo
    metadata, texts = read(data, path, declared, settings)
    if max(map(len, texts), default=0) > limits.SEGMENT_CHARACTERS:
        raise broken(path, limits.TOO_LONG)
    source, target = (
        re.split(r"[.,\s]", metadata.get(field, ""))[0]  # as in it_IT.UTF-8
        for field in ("X-Source-Language", "Language")
    )
    units = bilingual(path, None if source == "C" else source, target, texts[::2], texts[1::2])
    units.presumed = "en" if units.source == SOURCE else None
    return units


def _texts(entry: polib.POEntry | polib.MOEntry) -> list[str]:
    """Source and target in turn. A language with one form uses it for the plural too."""
    if not entry.msgid_plural:
        return [entry.msgid, entry.msgstr]
    singular = entry.msgstr_plural.get(0, "")
    return [entry.msgid, singular, entry.msgid_plural, entry.msgstr_plural.get(1, singular)]


def _read_po(
    data: bytes, path: Path, declared: str | None, settings: Settings
) -> tuple[dict[str, str], list[str]]:
    text = _FALSE_LINE_ENDS.sub(" ", unix_newlines(decode(data, path, settings, declared)))
    if not split_lines(text, path):
        raise broken(path, "the file is empty")
    if unclosed := _OPEN_STRING.search(text):  # polib would drop its last character
        raise broken(
            path,
            "this line does not end in a closing quote",
            text.count("\n", 0, unclosed.start()) + 1,
        )
    try:
        catalogue = polib.pofile(_ESCAPES.sub(_unescape, text) + "\n", encoding="utf-8")
    except (OSError, ValueError, IndexError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise broken(path, "this is not valid PO syntax", int(line[1]) if line else None) from None
    current = [entry for entry in catalogue if not entry.obsolete]
    reviewed = [entry for entry in current if not entry.fuzzy]
    settings.report.skip_units(path, len(catalogue) - len(current), "obsolete")
    settings.report.skip_units(path, len(current) - len(reviewed), "fuzzy")
    return catalogue.metadata, [text for entry in reviewed for text in _texts(entry)]


def _unescape(match: re.Match[str]) -> str:
    """The C escapes that polib leaves alone: the bell, and bytes in octal or hexadecimal."""
    raw = match[0].encode().decode("unicode_escape").encode("latin-1")
    return polib.escape(raw.decode(errors="backslashreplace"))


def _read_mo(
    data: bytes, path: Path, declared: str | None, settings: Settings
) -> tuple[dict[str, str], list[str]]:
    try:
        order = _BYTE_ORDERS[data[:4]]
        revision, count, *tables = struct.unpack_from(f"{order}4I", data, 4)
        # polib believes the tables, and would return what is left of a string that is cut short.
        for table in tables:
            places = struct.unpack_from(f"{order}{2 * count}I", data, table)
            sizes, starts = places[::2], places[1::2]
            if any(start + size > len(data) for start, size in zip(starts, sizes, strict=True)):
                raise broken(path, "this MO file is cut short")
            if limits.too_packed(sum(sizes), len(data)):
                raise broken(path, limits.TOO_PACKED)
        if revision & 0xFFFF:
            (special,) = struct.unpack_from(f"{order}I", data, 36)
            settings.report.skip_units(path, special, "system-dependent; the PO file has them")
        catalogue = polib.mofile(data, encoding="latin-1")  # type: ignore[call-overload]
    except (KeyError, OSError, struct.error):
        raise broken(path, "this is not an MO file, or it is damaged") from None
    # Decoded all at once, to be judged as one text. Latin-1 gave back the bytes as they were.
    texts = [text.replace("\n", " ") for entry in catalogue for text in _texts(entry)]
    joined = decode("\n".join(texts).encode("latin-1"), path, settings, declared)
    if joined.count("\n") != max(len(texts) - 1, 0):
        raise broken(path, "this MO file is not in the encoding that it declares")
    return catalogue.metadata, joined.split("\n") if texts else []
