"""Writing TMX 1.4."""

import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from xml.sax.saxutils import escape, quoteattr

from textflock import __version__
from textflock._core.checks.origins import WholeUnit

_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HEADER = {
    "creationtool": "textflock",
    "creationtoolversion": __version__,
    "segtype": "sentence",
    "o-tmf": "textflock",
    "adminlang": "en",
    "datatype": "plaintext",
}


def xml_text(text: str) -> str:
    """Characters that XML cannot hold become spaces."""
    return escape(_NOT_XML.sub(" ", text)).replace("\r", "&#13;")


def start_tag(name: str, attributes: Mapping[str, str]) -> str:
    spelled = (f" {key}={quoteattr(_NOT_XML.sub(' ', x))}" for key, x in attributes.items())
    return f"<{name}{''.join(spelled)}>"


def element(name: str, attributes: Mapping[str, str], markup: str) -> str:
    return f"{start_tag(name, attributes)}{markup}</{name}>"


def prop(kind: str, text: str) -> str:
    return element("prop", {"type": kind}, xml_text(text))


def with_languages(unit: WholeUnit, languages: Iterable[str]) -> WholeUnit:
    """With a `tuv` for each of its sides."""
    variants = (
        element("tuv", {"xml:lang": tag}, f"<seg>{markup}</seg>")
        for tag, markup in zip(languages, unit.sides, strict=False)
    )
    return unit._replace(content=unit.content + "".join(variants), sides=())


def write_tmx(path: Path, source_lang: str, units: Iterable[WholeUnit]) -> None:
    """What a unit took from its own header, it states itself if this one says otherwise."""
    header = _HEADER | {"srclang": source_lang}
    about: dict[str, None] = {}
    # The header is known only once all units are.
    with TemporaryFile(dir=path.parent) as body, path.open("wb") as file:
        for own, content, inherited, _, about_file in units:
            stated = {k: x for k, x in inherited.items() if x.lower() != header.get(k, "").lower()}
            body.write(f"{element('tu', {**stated, **own}, content)}\n".encode())
            about[about_file] = None
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n')
        file.write(f"{element('header', header, ''.join(about))}\n<body>\n".encode())
        body.seek(0)
        shutil.copyfileobj(body, file)
        file.write(b"</body>\n</tmx>\n")
