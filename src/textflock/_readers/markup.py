"""An XML file is TMX or XLIFF according to its root, whatever its suffix says."""

from collections.abc import Collection

from textflock._core.checks.broken_files import broken
from textflock._readers.files import UNKNOWN_FORMAT, File
from textflock._readers.languages import Units
from textflock._readers.settings import Settings
from textflock._readers.tmx import Tmx
from textflock._readers.whole_tmx import WholeTmx
from textflock._readers.whole_xliff import WholeXliff
from textflock._readers.xliff import Xliff
from textflock._readers.xml_stream import parse_xml


class _OtherXmlError(Exception):
    pass


def read_markup(file: File, requested: Collection[str | None], settings: Settings) -> list[Units]:
    def handler_for(root: str) -> Tmx | Xliff:
        if root == "tmx":
            return (WholeTmx if settings.whole else Tmx)(requested)
        if root == "xliff":
            return (WholeXliff if settings.whole else Xliff)(file.path)
        raise _OtherXmlError(root)

    try:
        handler = parse_xml(file.path, handler_for, settings.encoding)
    except _OtherXmlError as root:
        if not file.folder or file.suffix.lower() != ".xml":
            raise broken(file.path, f"its root element is <{root}>, not <tmx> or <xliff>") from None
        settings.report.skip_file(file.path, UNKNOWN_FORMAT)
        return []
    return handler.finish(file.path, settings.report)
