"""TMX once more, with all that each unit holds."""

from collections.abc import Collection
from pathlib import Path

from textflock._core.checks.origins import WholeUnit
from textflock._core.files.tmx import start_tag, xml_text
from textflock._readers.languages import Units
from textflock._readers.reporting import Report
from textflock._readers.tmx import Tmx
from textflock._readers.xml_stream import Attributes

_INHERITED = ("srclang", "segtype", "datatype")


class WholeTmx(Tmx):
    def __init__(self, requested: Collection[str | None]) -> None:
        super().__init__(requested)
        self._whole: list[WholeUnit] = []
        self._inherited: Attributes = {}
        self._namespaces: Attributes = {}
        self._attributes: Attributes = {}
        self._markup: list[str] | None = None  # of the open unit or header
        self._about_file = ""

    def start(self, name: str, attributes: Attributes) -> None:
        super().start(name, attributes)
        if self._markup is not None:
            if name == "tuv" and "lang" in attributes:  # as TMX 1.1 has it
                attributes.setdefault("xml:lang", attributes.pop("lang"))
            self._markup.append(start_tag(name, attributes))
        elif name == "tu":
            self._attributes, self._markup = attributes, []
        else:
            self._namespaces |= {k: x for k, x in attributes.items() if k.startswith("xmlns:")}
            if name == "header":
                self._inherited = {k: attributes[k] for k in _INHERITED if attributes.get(k)}
                self._markup = []

    def text(self, text: str) -> None:
        super().text(text)
        if self._markup is not None:
            self._markup.append(xml_text(text))

    def end(self, name: str) -> None:
        super().end(name)
        if self._markup is None:
            return
        if name not in ("tu", "header"):
            self._markup.append(f"</{name}>")
            return
        content, self._markup = "".join(self._markup), None
        if name == "header":
            self._about_file = content.strip()
            return
        everything = content + "".join(self._attributes)
        used = {k: x for k, x in self._namespaces.items() if f"{k[6:]}:" in everything}
        self._whole.append(
            WholeUnit(used | self._attributes, content, self._inherited, (), self._about_file)
        )

    def finish(self, path: Path, report: Report) -> list[Units]:
        [units] = super().finish(path, report)
        units.whole = self._whole
        return [units]
