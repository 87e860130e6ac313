"""The user's choices about how files are read."""

from dataclasses import dataclass, field

from textflock._readers.charsets import codec_for
from textflock._readers.reporting import Report


@dataclass
class Settings:
    """None always means "infer it"."""

    encoding: str | None = None
    delimiter: str | None = None
    quoted: bool | None = None
    header: bool | None = None
    sheet: str | None = None
    report: Report = field(default_factory=Report)
    whole: bool = False  # keep all that each unit holds, and not only its text
    ragged: bool = False  # a row may stop short, as one that is typed by hand does

    def __post_init__(self) -> None:
        if self.encoding is not None:
            if not isinstance(self.encoding, str) or not (codec := codec_for(self.encoding)):
                raise ValueError(f"unknown encoding {self.encoding!r}")
            self.encoding = codec
        if self.delimiter in ("tab", "\\t"):
            self.delimiter = "\t"
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(f"delimiter must be one character or 'tab', not {self.delimiter!r}")
