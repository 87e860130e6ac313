"""XML streamed through Expat, which builds no tree and fetches nothing.

Namespaces are not resolved: tools write prefixes that they never declare.
"""

import codecs
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Generic, Protocol, TypeVar
from xml.parsers import expat

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.files.streams import read_chunks
from textflock._readers.charsets import AS_ON_THE_WEB, codec_for
from textflock._readers.reporting import option

Attributes = dict[str, str]

_BAD_CHARACTER = {
    expat.errors.codes[message]
    for message in (expat.errors.XML_ERROR_INVALID_TOKEN, expat.errors.XML_ERROR_PARTIAL_CHAR)
}


class RefusedError(Exception):
    """Raised by a handler, to be given the file's name and line."""


class Handler(Protocol):
    def start(self, name: str, attributes: Attributes) -> None: ...
    def end(self, name: str) -> None: ...
    def text(self, text: str) -> None: ...


H = TypeVar("H", bound=Handler)


def parse_xml(path: Path, handler_for: Callable[[str], H], encoding: str | None) -> H:
    """Feeds a file to the handler that `handler_for` makes for the name of its root element."""
    parser = _Parser(handler_for)
    try:
        with closing(read_chunks(path)) as chunks:
            return parser.run(chunks, encoding)
    except RefusedError as error:
        cause = str(error)
    except UnicodeError:
        cause = f"from here on, this is not {encoding} text; see {option('encoding')}"
    except expat.ExpatError as error:
        cause = f"malformed XML at column {error.offset + 1}: {expat.ErrorString(error.code)}"
        if error.code in _BAD_CHARACTER:
            # As for any text, valid UTF-8 outranks a declaration, which editors leave stale.
            if encoding is None and parser.legacy_encoding:
                return parse_xml(path, handler_for, parser.legacy_encoding)
            cause += (
                f", such as a control character, a bare & or <, or a wrong {option('encoding')}"
            )
    raise broken(path, cause, parser.expat.CurrentLineNumber)


class _Parser(Generic[H]):
    handler: H

    def __init__(self, handler_for: Callable[[str], H]) -> None:
        self.handler_for = handler_for
        self.legacy_encoding: str | None = None
        self.expat = expat.ParserCreate("utf-8")  # it still knows UTF-16 by its first bytes
        self.expat.buffer_text = self.expat.specified_attributes = True
        self.expat.XmlDeclHandler = self._declaration
        self.expat.EntityDeclHandler = _check_entity
        self.expat.SkippedEntityHandler = _refuse_unknown_entity
        self.expat.StartElementHandler = self._root

    def run(self, chunks: Iterable[bytes], encoding: str | None) -> H:
        decoder = codecs.getincrementaldecoder(encoding)(AS_ON_THE_WEB) if encoding else None
        position = stalled = 0
        for chunk in chunks:
            self.expat.Parse(decoder.decode(chunk) if decoder else chunk, False)
            # Expat holds a tag or comment whole, and rescans it as it grows.
            if self.expat.CurrentByteIndex > position:
                position, stalled = self.expat.CurrentByteIndex, 0
            elif (stalled := stalled + len(chunk)) > limits.TAG_BYTES:
                raise RefusedError(limits.TAG_TOO_LONG)
        self.expat.Parse(b"", True)
        return self.handler

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        if encoding and not encoding.lower().startswith(("utf", "unicode")):
            self.legacy_encoding = codec_for(encoding)

    def _root(self, name: str, attributes: Attributes) -> None:
        prefix = name[: name.find(":") + 1]
        self.handler = handler = self.handler_for(name.removeprefix(prefix))

        def start(name: str, attributes: Attributes) -> None:
            handler.start(name.removeprefix(prefix), attributes)

        def end(name: str) -> None:
            handler.end(name.removeprefix(prefix))

        self.expat.StartElementHandler = start if prefix else handler.start
        self.expat.EndElementHandler = end if prefix else handler.end
        self.expat.CharacterDataHandler = handler.text
        start(name, attributes)


def _check_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
    if value is None:
        raise RefusedError(f"the entity {name!r} is external, and those are never fetched")
    if len(value) > limits.ENTITY_CHARACTERS or re.search(r"&(?!#|amp;|lt;|gt;)", value):
        raise RefusedError(
            f"the entity {name!r} holds other entities, or more than the limit of "
            f"{limits.ENTITY_CHARACTERS} characters, and is not expanded"
        )


def _refuse_unknown_entity(name: str, is_parameter: bool) -> None:
    if not is_parameter:
        raise RefusedError(f"the entity &{name}; is not defined in the file")
