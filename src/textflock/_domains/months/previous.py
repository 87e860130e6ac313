"""An earlier grouping, from a mapping, a table or the folder of any command that makes one."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.files.earlier import MANIFEST, earlier_results, export_at
from textflock._core.files.ledger import StrPath
from textflock._domains.labels import Label, as_number, check_labels

PreviousLike = Mapping[Any, Any] | StrPath


class Previous(NamedTuple):
    """`digests` are those of the domains' text at the time. They are None if it kept none.

    Every id below `spent` may once have been a cluster's.
    """

    labels: dict[str, Label]
    digests: Mapping[str, str] | None = None
    has_parts: bool = False
    spent: int = 0

    def next_id(self) -> int:
        """A named cluster counts too, since its files have a number."""
        ids = set(self.labels.values())
        return max(self.spent, len(ids), *((as_number(x) or 0) + 1 for x in ids))


def read_previous(
    previous: Any, domains: DomainsLike, column: str | None = None
) -> tuple[Domains, Previous]:
    """With the domains, which are divided into parts again if they were then."""
    checked = as_domains(domains)
    if isinstance(previous, str | os.PathLike):
        checked, found = _read_path(Path(previous), checked, column)
    elif hasattr(previous, "items"):
        by_name = {str(name): label for name, label in previous.items()}
        found = Previous(dict(zip(by_name, check_labels(by_name, [*by_name]), strict=True)))
    else:
        raise ValueError(
            "previous must map the names of domains to their labels, or be the folder of "
            f"`textflock domains`, `evaluate` or `export`, not {previous!r:.60}"
        )
    if parted := [x for x in checked if x not in found.labels and f"{x}#1" in found.labels]:
        raise ValueError(
            f"the previous grouping has parts of {parted[0]!r}, but not their text: "
            "give the folder that `textflock domains` or `evaluate` last wrote, and not an export"
        )
    if found.labels.keys().isdisjoint(checked):
        theirs = f", but names such as {min(found.labels)!r}" if found.labels else ""
        raise ValueError(
            f"the previous grouping has none of the domains, such as {min(checked)!r}{theirs}: "
            "give the old memories too, under their old names"
        )
    return checked, found


def _read_path(path: Path, domains: Domains, column: str | None) -> tuple[Domains, Previous]:
    # Here, so that grouping alone loads no reader.
    from textflock._domains.export.grouping_files import GroupingFile, tables_in
    from textflock._domains.export.layout import load_manifest, next_id

    if folder := export_at(path):
        if folder == path and (tables := tables_in(path)):
            raise ValueError(
                f"{path} holds both {MANIFEST} and {tables[0]}: give one of those files"
            )
        manifest = load_manifest(folder)
        labels = {name: one.label for one in manifest.clusters for name in one.domains}
        return domains, Previous(labels, manifest.digests or None, spent=next_id(manifest))
    table = GroupingFile(path)
    divided, earlier = table.divide(domains), earlier_results(table.path.parent)
    results = earlier.results if table.path.name in earlier.files else {}
    digests, update = results.get("digests"), results.get("update")
    spent = update.get("next_id") if isinstance(update, dict) else None
    return divided, Previous(
        table.labels(column, list(divided)),
        digests if isinstance(digests, dict) else None,
        divided.keys() != domains.keys(),
        spent if isinstance(spent, int) else 0,
    )
