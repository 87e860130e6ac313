"""An earlier grouping, from a mapping, a table or the folder of any command that makes one."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.files.earlier import MANIFEST, earlier_results
from textflock._core.files.ledger import StrPath
from textflock._domains.labels import Label, check_labels

PreviousLike = Mapping[Any, Any] | StrPath


class Previous(NamedTuple):
    """`digests` are those of the domains' text at the time. They are None if it kept none."""

    labels: dict[str, Label]
    digests: Mapping[str, str] | None = None
    has_parts: bool = False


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
            "give the folder that `textflock domains` wrote"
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
    from textflock._domains.export.grouping_files import GroupingFile
    from textflock._domains.export.layout import load_manifest

    if (path / MANIFEST).is_file():
        manifest = load_manifest(path)
        labels = {name: one.label for one in manifest.clusters for name in one.domains}
        return domains, Previous(labels, manifest.digests or None)
    table = GroupingFile(path)
    divided, earlier = table.divide(domains), earlier_results(table.path.parent)
    digests = earlier.results.get("digests") if table.path.name in earlier.files else None
    labels, has_parts = table.labels(column, list(divided)), divided.keys() != domains.keys()
    return divided, Previous(labels, digests if isinstance(digests, dict) else None, has_parts)
