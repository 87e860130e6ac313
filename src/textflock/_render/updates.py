"""What has changed since a previous grouping, for every command that takes one."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from textflock._core.checks.inputs import Domains
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns, write_texts
from textflock._domains.corpus import SIDES, as_pair
from textflock._domains.labels import Label
from textflock._domains.months.updating import Drift, GroupingUpdate
from textflock._readers.reporting import phrase_count
from textflock._render.naming import shorten, wrapped
from textflock._render.report.blocks import Page, table

_SHOWN_CHANGES = 30


def listed(labels: list[Label]) -> str:
    return ", ".join(map(str, labels))


def training_in_words(to_train: list[Label], n_clusters: int) -> str:
    if not to_train:
        return "No cluster needs training again."
    clusters = phrase_count(n_clusters, "cluster")
    return f"Train {len(to_train):,} of the {clusters} again: {listed(to_train)}."


def _drift_in_words(drift: Drift | None, k: int) -> str:
    if drift is None:
        return "Too little has changed for a fresh grouping to be tried."
    change = drift.kept / drift.anew - 1
    gap = f"{abs(change):.1%} {'above' if change > 0 else 'below'}"
    figures = (
        f"held-out perplexity is {drift.kept:.2f}, {gap if round(change, 3) else 'the same as'} "
        f"that of a fresh grouping at k = {drift.n_clusters}."
    )
    if drift.regroup:
        if drift.n_clusters != k:
            figures += f" At your k = {k}, a fresh one has {drift.same_k:.2f}."
        how = (
            f"Give -k {drift.n_clusters} in place of --previous, and train every engine again. "
            "That also drops any edits that you have made to the grouping."
        )
        return f"Group anew: {figures} {how}"
    return f"Keep this grouping: {figures}"


def explain_update(update: GroupingUpdate, to_train: list[Label] | None = None) -> list[str]:
    """`to_train` is for an export, which knows better from its files."""
    n_old = len(update.domains) - len(update.added)
    changed = "" if update.changed is None else f", {len(update.changed):,} changed"
    sentences = [
        f"Since the previous grouping: {phrase_count(len(update.added), 'domain')} added{changed} "
        f"and {len(update.removed):,} removed. All {n_old:,} old ones keep their ids."
    ]
    if update.founded:
        sentences.append(f"New clusters: {listed(update.founded)}.")
    if update.emptied:
        sentences.append(f"Clusters that have no domain left: {listed(update.emptied)}.")
    n_clusters = len(set(update.labels.tolist()))
    sentences.append(
        training_in_words(update.to_train if to_train is None else to_train, n_clusters)
    )
    if update.changed is None and to_train is None:
        sentences.append(
            "The previous grouping has no record of its text, so also train the cluster of any "
            "domain that has grown."
        )
    return [*sentences, _drift_in_words(update.drift, n_clusters)]


def describe_update(update: GroupingUpdate, to_train: list[Label] | None = None) -> list[str]:
    """For a terminal."""
    rows = list(zip(*update.tables()["changes"].values(), strict=True))
    lines = [
        printable(f"  {change:<7}  {shorten(printable(name), 60)}: cluster {label}")
        for name, change, label in rows[:_SHOWN_CHANGES]
    ]
    lines += [f"  and {len(rows) - _SHOWN_CHANGES:,} more"] * (len(rows) > _SHOWN_CHANGES)
    first, *rest = explain_update(update, to_train)
    return [*wrapped([first]), *lines, *wrapped(rest)]


def update_record(update: GroupingUpdate) -> dict[str, Any]:
    """For JSON."""
    names = "added", "changed", "removed", "founded", "emptied", "to_train", "next_id"
    return {x: getattr(update, x) for x in names} | {"drift": update.drift and asdict(update.drift)}


def write_update(folder: Path, update: GroupingUpdate | None) -> None:
    if update is not None:
        write_columns(folder / "update.csv", update.tables()["changes"])


def write_parts(folder: Path, parts: Domains) -> None:
    """By which a later run divides the memories in the same way."""
    rows = [(name, *as_pair(x)) for name, own in parts.items() for x in own]
    write_texts(folder / "parts", ["domain", *SIDES], rows)


def with_update(page: Page, update: GroupingUpdate | None, brief: bool) -> Page:
    if update is None:
        return page
    rows = zip(*update.tables()["changes"].values(), strict=True)
    columns = {"Domain": None, "Change": None, "Cluster": 0}
    blocks = [] if brief else [table("Since the previous grouping", columns, rows)]
    return replace(page, quoting=explain_update(update), blocks=blocks + page.blocks)
