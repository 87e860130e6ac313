"""Memories after cleaning, and every change that was made."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import locate
from textflock._core.files.drafts import stage_folder
from textflock._core.files.earlier import CHANGES, CLEANED, CLEANED_FORMAT
from textflock._core.files.ledger import StrPath
from textflock._core.files.moving import visible_names
from textflock._core.files.spreadsheets import write_columns
from textflock._core.files.strict_json import to_json
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._domains.audit.finding import Finding, FindingKind
from textflock._domains.cleaning.writing import first_original, write_memories
from textflock._domains.corpus import as_pair

_VERSION = 1


@public
@dataclass(frozen=True, slots=True)
class Edit:
    """A domain's segment, by its place from 0. It was turned round if "swapped", or else left out.

    `like` is the first domain that its own was found to be a copy of, or to lie inside.
    """

    domain: str
    place: int
    kind: FindingKind
    like: str | None


@public
@dataclass(frozen=True, eq=False, repr=False)
class Cleaning:
    """What `clean` did.

    before, domains: the memories as they were, and as they are. One with nothing left is gone.
    unmended: the findings that are left. After given findings, only those that changed nothing,
        and what an audit still finds in the memories that were changed.
    """

    before: Domains
    domains: Domains
    edits: list[Edit]
    unmended: list[Finding]

    def save(self, folder: StrPath) -> None:
        """Writes the memories and changes.csv into a new or empty folder, all or nothing.

        Each file that `read_domains` read is written under its own name, with every other unit
        whole. Text from anywhere else is written as JSON Lines.
        """
        require_empty(folder := Path(folder))
        with stage_folder(folder, lambda: require_empty(folder), CLEANED) as draft:
            write_columns(draft / CHANGES, self._list_changes())
            original = first_original(self.before, folder)
            mark = to_json({"format": CLEANED_FORMAT, "version": _VERSION, "original": original})
            (draft / CLEANED).write_text(mark + "\n", "utf-8")
            turns = defaultdict[str, dict[int, bool]](dict)
            for edit in self.edits:
                turns[edit.domain][edit.place] = edit.kind == "swapped"
            write_memories(draft, self.before, turns)

    def tables(self) -> Tables:
        """The columns of the table of all "changes", and of their "counts" by domain and kind."""
        return Tables(changes=self._list_changes, counts=self._count_changes)

    def to_frame(self, table: str = "changes") -> DataFrame:
        """One of `tables()` as a pandas frame."""
        return chosen_frame(table, self.tables())

    def _list_changes(self) -> Columns:
        edits = self.edits
        located = {name: locate(name, self.before[name]) for name in {x.domain for x in edits}}
        places = [located[x.domain][x.place] for x in edits]
        pairs = [as_pair(self.before[x.domain][x.place]) for x in edits]
        return {
            "domain": [x.domain for x in edits],
            "file": [place and place[0].label for place in places],
            "unit": [p[1] if p else x.place + 1 for x, p in zip(edits, places, strict=True)],
            "kind": [x.kind for x in edits],
            "change": ["turned round" if x.kind == "swapped" else "left out" for x in edits],
            "like": [x.like for x in edits],
            "source": [source for source, _ in pairs],
            "target": [target for _, target in pairs],
        }

    def _count_changes(self) -> Columns:
        counts = Counter((x.domain, x.kind) for x in self.edits)
        return {
            "domain": [name for name, _ in counts],
            "kind": [kind for _, kind in counts],
            "changed": list(counts.values()),
            "segments": [len(self.before[name]) for name, _ in counts],
        }

    def __repr__(self) -> str:
        return f"<Cleaning of {len(self.before):,} domains: {len(self.edits):,} segments changed>"


def require_empty(folder: Path) -> bool:
    """Cleaned memories may be all that their owner keeps, so no run replaces any."""
    if folder.exists() and (not folder.is_dir() or visible_names(folder)):
        raise ValueError(f"{folder} is in use: write the cleaned memories to a new or empty folder")
    return True
