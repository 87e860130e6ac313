"""What `textflock domains` prints and writes."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns, write_csv, write_texts
from textflock._domains.corpus import SIDES, side_of
from textflock._domains.keywords import Keywords
from textflock._domains.study import REFINED, Study
from textflock._kernels.arrays import members_of
from textflock._render.naming import describe_members, shorten, width_of
from textflock._render.outcome import ReportedOutcome, strings_of
from textflock._render.plots.domains import plot_dendrograms, plot_silhouettes
from textflock._render.report.blocks import Page
from textflock._render.report.domains import domains_page

_SHOWN_CLUSTERS, _WIDTH, _INDENT = 25, 100, 14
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
    """`in_parts` says that the domains are parts of split memories."""

    study: Study
    keywords: Keywords
    in_parts: bool

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.study.corpus.domains)

    def resolved(self) -> dict[str, Any]:
        first, *others = self.study.trees.values()
        return {} if others else first.settings

    def page(self, brief: bool) -> Page:
        return domains_page(self.study, self.keywords, brief)

    def summary(self) -> list[str]:
        study, corpus = self.study, self.study.corpus
        lines = [f"{len(corpus):,} domains, {corpus.bounds[-1]:,} segments", ""]
        lines.append(f"{'method':<40}  best silhouette  at k    cut at k  silhouette  largest")
        for key in study.trees:
            row = "{:<40}  {:15.3f} {:5}  {:10}  {:10.3f}  {:7,}"
            line = row.format(study.title(key), *study.scores(key).values())
            lines.append(line.replace(" nan ", "   - "))  # one cluster has no silhouette
        for key, labels in study.groupings.items():
            heading = "Refined grouping" if key == REFINED else f"Cut of {study.title(key)}"
            same = next(o for o, other in study.groupings.items() if np.array_equal(other, labels))
            if same != key:
                lines += ["", f"{heading}: the same as the cut of {study.title(same)}"]
            else:
                lines += ["", f"{heading}, k = {labels.max() + 1}:", *self._listing(labels)]
        if loose := self._loosest():
            lines += ["", "Least firmly placed, with the next best cluster:", *loose]
        for finding in study.findings():
            lines += ["", *textwrap.wrap(finding, _WIDTH, break_on_hyphens=False)]
        return lines

    def _loosest(self) -> list[str]:
        rows = [
            row for row in zip(*self.study.firmness.values(), strict=True) if row[3] is not None
        ]
        return [
            f"  {lead:6.2f}  {shorten(printable(name), 60)}: in {own}, or {other}"
            for name, own, lead, other in sorted(rows, key=lambda row: row[2])[:_SHOWN_LOOSE]
        ]

    def _listing(self, labels: NDArray[np.integer]) -> list[str]:
        clusters = sorted(enumerate(members_of(labels)), key=lambda item: -len(item[1]))
        lines = []
        for label, members in clusters[:_SHOWN_CLUSTERS]:
            names = [self.study.corpus.names[d] for d in members]
            listed = _wrapped(names)
            if len(listed) > _MOST_LINES or max(map(width_of, listed)) > _WIDTH - _INDENT:
                listed = [describe_members(names, width=_WIDTH - _INDENT)]
            lines.append(f"{label:4} {f'({len(members):,})':>7}  {listed[0]}")
            lines += [" " * _INDENT + line for line in listed[1:]]
            if words := self.keywords.of(members.tolist()):
                lines.append(f"{'':{_INDENT}}about: {_wrapped(words, 8)[0].removesuffix(',')}")
        if rest := clusters[_SHOWN_CLUSTERS:]:
            held = sum(len(members) for _, members in rest)
            lines.append(f"  and {len(rest):,} smaller clusters, which hold {held:,} domains")
        return lines

    def document(self) -> dict[str, Any]:
        study = self.study
        tried = {} if study.choice is None else study.choice.perplexities
        return {
            "domains": study.corpus.names,
            "segments": np.diff(study.corpus.bounds),
            "trees": {
                key: {
                    "settings": tree.settings,
                    **study.scores(key),
                    "merges": [[int(i), int(j), distance] for i, j, distance in tree.merges],
                    "silhouettes": study.curves[key],
                }
                for key, tree in study.trees.items()
            },
            "groupings": {
                key: {"labels": labels, "clusters": self._clusters(labels)}
                for key, labels in study.groupings.items()
            },
            "validation": [{"k": k, "perplexity": value} for k, value in tried.items()],
            "firmness": {"grouping": study.shipped}
            | {name: study.firmness[name] for name in ("firmness", "next_best")},
        }

    def _clusters(self, labels: NDArray[np.integer]) -> list[dict[str, Any]]:
        corpus = self.study.corpus
        segments = np.diff(corpus.bounds)
        return [
            {
                "cluster": label,
                "size": len(members),
                "segments": int(segments[members].sum()),
                "keywords": self.keywords.of(members.tolist()),
                "members": [corpus.names[d] for d in members],
            }
            for label, members in enumerate(members_of(labels))
        ]

    def write(self, folder: Path) -> None:
        study = self.study
        for key, tree in study.trees.items():
            tree.save(folder / f"{key}.tree")
        write_columns(folder / "assignments.csv", {"domain": study.corpus.names, **study.groupings})
        write_csv(
            folder / "clusters.csv",
            ["grouping", "cluster", "size", "segments", "keywords"],
            (
                (key, row["cluster"], row["size"], row["segments"], " ".join(row["keywords"]))
                for key, labels in study.groupings.items()
                for row in self._clusters(labels)
            ),
        )
        write_columns(folder / "firmness.csv", study.firmness)
        ks = range(1, len(study.corpus) + 1)
        write_columns(folder / "silhouettes.csv", {"k": ks, **study.curves})
        if study.choice is not None:
            tried = study.choice.perplexities.items()
            write_csv(folder / "validation.csv", ["k", "perplexity"], tried)
        if self.in_parts:
            rows = [
                (name, *pair)
                for name, own in study.corpus.domains.items()
                for pair in zip(*(side_of(own, side) for side in SIDES), strict=True)
            ]
            write_texts(folder / "parts", ["domain", *SIDES], rows)

    def draw(self, folder: Path) -> None:
        study = self.study
        paper = len(study.trees) > 1
        for name, keys in (_PAPER_FIGURES if paper else {"dendrogram": [*study.trees]}).items():
            trees = {study.title(key): (study.trees[key], study.k_of(key)) for key in keys}
            plot_dendrograms(folder / f"{name}.png", trees, self.keywords.of)
        curves = {study.title(key): curve for key, curve in study.curves.items()}
        name = "figure-3-silhouettes" if paper else "silhouettes"
        plot_silhouettes(folder / f"{name}.png", curves)


def _wrapped(names: list[str], margin: int = 1) -> list[str]:
    """Lines break between names, never inside one."""
    lines: list[str] = []
    for name in map(printable, names):
        if lines and width_of(longer := f"{lines[-1]} {name}") <= _WIDTH - _INDENT - margin:
            lines[-1] = f"{longer},"
        else:
            lines.append(f"{name},")
    return [*lines[:-1], lines[-1].removesuffix(",")]
