"""What an audit reports."""

from dataclasses import dataclass
from typing import Literal, get_args

from textflock._core.public import public

FindingKind = Literal["copy", "contained", "swapped", "language", "untranslated", "misaligned"]
KINDS: tuple[FindingKind, ...] = get_args(FindingKind)


@public
@dataclass(frozen=True)
class Finding:
    """A likely fault.

    domains: the one at fault. For "copy", all that are alike, the largest first; for "contained",
        the smaller one and then those that hold it.
    share: how much of the domain's text shows the fault, of that which was looked at.
    detail: the same in words.
    """

    kind: FindingKind
    domains: tuple[str, ...]
    share: float
    detail: str
