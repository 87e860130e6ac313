"""From a gettext catalogue, PO or MO, to its pairs."""

import re
from contextlib import suppress
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.checks.origins import WholeUnit
from textflock._core.files.spreadsheets import SURROGATES
from textflock._core.files.tmx import element, prop, xml_text
from textflock._readers.catalogue_header import CatalogueHeader
from textflock._readers.charsets import AS_ON_THE_WEB, codec_for
from textflock._readers.decoding import decode, read_bytes, unix_newlines
from textflock._readers.files import File
from textflock._readers.languages import SOURCE, Units, bilingual
from textflock._readers.mo import mo_entries
from textflock._readers.po import Entry, po_entries
from textflock._readers.settings import Settings

_HEADER = re.compile(rb'msgid\s*+""\s*+msgstr((?>\s*+"[^\r\n]*+){1,1000}+)')
_ODD_COMMENT = re.compile(rb"^#[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*+", re.MULTILINE)


def read_catalogue(file: File, settings: Settings) -> Units:
    path, data, report = file.path, read_bytes(file.path), settings.report
    if file.format == "po":
        entries = po_entries(_po_text(data, path, settings), path)
    else:
        entries = mo_entries(data, path, report)
    # Few entries are kept whole: the garbage collector would spend longer on them than we do.
    headers, texts, about, plurals = [], list[str](), [], {}
    n_obsolete = n_fuzzy = 0
    for entry in entries:
        if entry.obsolete:
            n_obsolete += 1
        elif entry.is_header:
            headers.append("".join(entry.targets))
        elif entry.fuzzy:
            n_fuzzy += 1
        else:
            if len(entry.sources) > 1:  # whose forms depend on the header, wherever that is
                plurals[len(texts)] = entry
            texts += _texts(entry, 0, 0)
            if settings.whole:
                about += [_about(entry)] * len(entry.sources)
    header = CatalogueHeader(headers[0] if headers else "")
    for place, entry in plurals.items():
        texts[place : place + 4] = _texts(entry, *header.forms)
    report.skip_units(path, n_obsolete, "obsolete")
    report.skip_units(path, n_fuzzy, "fuzzy")
    _decode_bytes(texts, file, header.charset, settings)
    if max(map(len, texts), default=0) > limits.SEGMENT_CHARACTERS:
        raise broken(path, limits.TOO_LONG)
    units = bilingual(path, *header.languages, texts[::2], texts[1::2])
    units.presumed = "en" if units.source == SOURCE else None
    if settings.whole:
        pairs = zip(about, map(xml_text, texts[::2]), map(xml_text, texts[1::2]), strict=True)
        units.whole = [WholeUnit({}, markup, sides=tuple(sides)) for markup, *sides in pairs]
    return units


def _about(entry: Entry) -> str:
    """Its comments and its context, as TMX has them."""
    markup = [prop("x-context", entry.context)] if entry.context else []
    for line in entry.comments.split("\n"):
        kind, text = line[1:2], line[2:].strip()
        if text and kind != "|":  # which is an earlier source
            markup.append(
                prop("x-reference", text) if kind == ":" else element("note", {}, xml_text(text))
            )
    return "".join(markup)


def _po_text(data: bytes, path: Path, settings: Settings) -> str:
    header = _HEADER.search(data)
    lines = re.sub(rb'"\s*+"', b"", header[1]).decode("latin-1") if header else ""
    declared = CatalogueHeader(lines).charset
    if declared and declared.lower() in ("utf-8", "utf8") and settings.encoding is None:
        # Names in comments often keep an older encoding, which msgfmt allows.
        data = _ODD_COMMENT.sub(lambda line: line[0].decode(errors="replace").encode(), data)
    text = decode(data, path, settings, declared)
    if not text.strip():
        raise broken(path, "the file is empty")
    return text if "\n" in text else unix_newlines(text)


def _texts(entry: Entry, one: int, several: int) -> list[str]:
    """Source and target in turn. As for gettext, the first form stands in for a missing one."""
    forms = entry.targets if any(entry.targets[:1]) else [""]
    if len(entry.sources) == 1:
        return [entry.sources[0], forms[0]]
    singular, plural = (forms[form if 0 <= form < len(forms) else 0] for form in (one, several))
    return [entry.sources[0], singular, entry.sources[1], plural]


def _decode_bytes(texts: list[str], file: File, charset: str | None, settings: Settings) -> None:
    """Decodes, in place, the texts that hold bytes as lone surrogates. All are judged as one."""
    places = [i for i, text in enumerate(texts) if not text.isascii() and SURROGATES.search(text)]
    if not places:
        return
    joined = "\n".join(texts[place].replace("\n", " ") for place in places)
    decoded = None
    if file.format == "po":  # an escape was written for the charset that is declared
        with suppress(LookupError, UnicodeError):
            encoding = codec_for(charset or settings.encoding or "utf-8") or ""
            decoded = joined.encode(encoding, "surrogateescape").decode(encoding, AS_ON_THE_WEB)
    if decoded is None:
        decoded = decode(joined.encode(errors="surrogateescape"), file.path, settings, charset)
    if decoded.count("\n") != len(places) - 1:
        raise broken(file.path, "its strings are not in the encoding that it declares")
    for place, text in zip(places, decoded.split("\n"), strict=True):
        texts[place] = text
