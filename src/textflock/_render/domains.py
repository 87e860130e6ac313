"""What `textflock domains` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns
from textflock._core.tables import Tables, list_records, pick_columns
from textflock._domains.analysis import DomainClusters
from textflock._domains.corpus import digests_of
from textflock._domains.grouping import REFINED
from textflock._render.domain_findings import cut_of, explain_clusters, title_of
from textflock._render.naming import WIDTH, describe_members, shorten, width_of, wrapped
from textflock._render.outcome import ReportedOutcome, strings_of
from textflock._render.plots.domains import plot_dendrograms, plot_silhouettes
from textflock._render.report.blocks import Page
from textflock._render.report.domains import domains_page
from textflock._render.updates import describe_update, update_record, write_parts, write_update

_SHOWN_CLUSTERS, _INDENT = 25, 14
_SHOWN_LOOSE = 3
_MOST_LINES = 3  # of names for one cluster; more names are summed up in one line
# The paper's figures, and then the dendrogram that it leaves out.
_PAPER_FIGURES = {
    "figure-1-dendrograms": ["perplexity", "delta"],
    "figure-2-dendrograms": ["perplexity-single", "perplexity-complete"],
    "dendrogram-context": ["context"],
}


@dataclass(frozen=True)
class DomainsOutcome(ReportedOutcome):
    found: DomainClusters

    @cached_property
    def _tables(self) -> Tables:
        return self.found.tables()

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.found.domains)

    def chosen_settings(self) -> dict[str, Any]:
        first, *others = self.found.trees.values()
        return {} if others else first.settings

    def page(self, brief: bool) -> Page:
        return domains_page(self.found, brief)

    def summary(self) -> list[str]:
        found, titles = self.found, self._titles()
        segments = sum(map(len, found.domains.values()))
        lines = [f"{len(found.domains):,} domains, {segments:,} segments", ""]
        lines.append(f"{'method':<40}  best silhouette  at k    cut at k  silhouette  largest")
        for key, *scores in zip(*self._tables["methods"].values(), strict=True):
            line = "{:<40}  {:15.3f} {:5}  {:10}  {:10.3f}  {:7,}".format(titles[key], *scores)
            lines.append(line.replace(" nan ", "   - "))  # one cluster has no silhouette
        # Beside the ids that last, a tree's own would only confuse.
        shown = {REFINED: found.labels} if found.update else found.groupings
        for key, labels in shown.items():
            heading = "Refined grouping" if key == REFINED else f"Cut of {titles[key]}"
            same = next(o for o, other in shown.items() if np.array_equal(other, labels))
            if same != key:
                lines += ["", f"{heading}: the same as the cut of {titles[same]}"]
            else:
                lines += [
                    "",
                    f"{heading}, k = {cut_of(found, key)}:",
                    *_format_clusters(self._clusters(key)),
                ]
        if loose := self._loosest():
            lines += ["", "Least firmly placed, with the next best cluster:", *loose]
        for finding in explain_clusters(found):
            lines += ["", *wrapped([finding])]
        return lines + (["", *describe_update(found.update)] if found.update else [])

    def _titles(self) -> dict[str, str]:
        return {key: title_of(tree) for key, tree in self.found.trees.items()}

    def _loosest(self) -> list[str]:
        rows = [x for x in zip(*self._tables["firmness"].values(), strict=True) if x[3] is not None]
        return [
            printable(f"  {lead:6.2f}  {shorten(printable(name), 60)}: in {own}, or {other}")
            for name, own, lead, other in sorted(rows, key=lambda row: row[2])[:_SHOWN_LOOSE]
        ]

    def _clusters(self, key: str) -> list[dict[str, Any]]:
        return [row for row in list_records(self._tables["clusters"]) if row.pop("grouping") == key]

    def document(self) -> dict[str, Any]:
        found = self.found
        scores = {row.pop("method"): row for row in list_records(self._tables["methods"])}
        return {
            "domains": found.names,
            "segments": list(map(len, found.domains.values())),
            "digests": digests_of(found.domains),
            "update": found.update and update_record(found.update),
            "trees": {
                key: {
                    "settings": tree.settings,
                    **scores[key],
                    "merges": [[int(i), int(j), distance] for i, j, distance in tree.merges],
                    "silhouettes": found.silhouettes[key],
                }
                for key, tree in found.trees.items()
            },
            "groupings": {
                key: {"labels": labels, "clusters": self._clusters(key)}
                for key, labels in found.groupings.items()
            },
            "validation": list_records(self._tables["validation"]),
            "firmness": {"grouping": found.method}
            | pick_columns(self._tables["firmness"], "firmness", "next_best"),
        }

    def write(self, folder: Path) -> None:
        found, tables = self.found, self._tables
        for key, tree in found.trees.items():
            tree.save(folder / f"{key}.tree")
        for name in ["assignments", "firmness", "silhouettes"] + ["validation"] * bool(
            found.validation
        ):
            write_columns(folder / f"{name}.csv", tables[name])
        clusters = pick_columns(tables["clusters"], "grouping", "cluster", "size", "segments")
        clusters["keywords"] = map(" ".join, tables["clusters"]["keywords"])
        write_columns(folder / "clusters.csv", clusters)
        write_update(folder, found.update)
        if found.settings["has_parts"]:
            write_parts(folder, found.domains)

    def draw(self, folder: Path) -> None:
        found, titles = self.found, self._titles()
        paper = len(found.trees) > 1
        for name, keys in (_PAPER_FIGURES if paper else {"dendrogram": [*found.trees]}).items():
            trees = {titles[key]: (found.trees[key], cut_of(found, key)) for key in keys}
            plot_dendrograms(folder / f"{name}.png", trees, found.keywords.of)
        curves = {titles[key]: curve for key, curve in found.silhouettes.items()}
        name = "figure-3-silhouettes" if paper else "silhouettes"
        plot_silhouettes(folder / f"{name}.png", curves)


def _format_clusters(clusters: list[dict[str, Any]]) -> list[str]:
    clusters, lines = sorted(clusters, key=lambda row: -row["size"]), []
    for row in clusters[:_SHOWN_CLUSTERS]:
        listed = _wrap(names := row["members"])
        if len(listed) > _MOST_LINES or max(map(width_of, listed)) > WIDTH - _INDENT:
            listed = [describe_members(names, width=WIDTH - _INDENT)]
        lines.append(f"{printable(str(row['cluster'])):>4} {f'({len(names):,})':>7}  {listed[0]}")
        lines += [" " * _INDENT + line for line in listed[1:]]
        if words := row["keywords"]:
            lines.append(f"{'':{_INDENT}}about: {_wrap(words, 8)[0].removesuffix(',')}")
    if rest := clusters[_SHOWN_CLUSTERS:]:
        held = sum(row["size"] for row in rest)
        lines.append(f"  and {len(rest):,} smaller clusters, which hold {held:,} domains")
    return lines


def _wrap(names: list[str], margin: int = 1) -> list[str]:
    """Lines break between names, never inside one."""
    lines: list[str] = []
    for name in map(printable, names):
        if lines and width_of(longer := f"{lines[-1]} {name}") <= WIDTH - _INDENT - margin:
            lines[-1] = f"{longer},"
        else:
            lines.append(f"{name},")
    return [*lines[:-1], lines[-1].removesuffix(",")]
