"""What `textflock evaluate` prints and writes."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from textflock._cli.groupings import DECISION
from textflock._core.checks.inputs import Domains
from textflock._core.files.escaping import printable, safe_file_name
from textflock._core.files.spreadsheets import write_columns
from textflock._domains.corpus import Corpus
from textflock._domains.evaluation.decision import Decision
from textflock._domains.evaluation.result import MEASURES, Evaluation, margin_in_words
from textflock._domains.keywords import Keywords
from textflock._domains.tree import DomainTree
from textflock._render.naming import shorten
from textflock._render.outcome import ReportedOutcome, strings_of
from textflock._render.plots.evaluation import plot_curves, plot_tree
from textflock._render.report.blocks import Page
from textflock._render.report.evaluation import evaluation_page
from textflock._render.report.terms import write_conflicts

_SHOWN_CUTS, _SHOWN_DOMAINS, _WIDTH = 12, 5, 100
_PAPER_FIGURES = {"delta": "figure-4-delta", "perplexity": "figure-5-perplexity"}


@dataclass(frozen=True)
class EvaluateOutcome(ReportedOutcome):
    """Evaluations on one test text, by title; `trees` holds those that were built for them.

    given_trees: the saved trees among them.
    split: where the test text came from, in words.
    tolerances: for each measure, as `Evaluation.smallest_k` takes it.
    """

    evaluations: dict[str, Evaluation]
    trees: dict[str, DomainTree]
    split: str
    tolerances: dict[str, float]
    given_trees: dict[str, DomainTree]
    corpus: Corpus
    test: Domains
    language: str | None
    decision: Decision

    def read(self) -> Iterable[Iterable[str]]:
        return chain(strings_of(self.corpus.domains), strings_of(self.test))

    def resolved(self) -> dict[str, Any]:
        return {"groupings": list(self.evaluations), "test_text": self.split}

    def summary(self) -> list[str]:
        lines = [
            line for x in self.decision.sentences() for line in textwrap.wrap(printable(x), _WIDTH)
        ]
        for loser in self.decision.losers[:_SHOWN_DOMAINS]:
            change = f"{loser.one_model:.1f} to {loser.cluster:.1f}, or {loser.adapted:.1f} mixed"
            name = shorten(printable(loser.name), 40)
            lines.append(f"  {name}: {change}, on {loser.test_tokens:,} test tokens")
        lines += ["", "The evidence, and the paper's questions for each tree:", *self._conditions()]
        for title, evaluation in self.evaluations.items():
            lines += ["", printable(title), *_table(evaluation), ""]
            lines += answers(evaluation, self.tolerances)
        return lines

    def _conditions(self) -> list[str]:
        first = next(iter(self.evaluations.values()))
        overlap = first.overlap
        fate = ", dropped" if overlap.dropped else "; --drop-seen drops them" * bool(overlap.seen)
        lines = [
            f"{len(first.names):,} domains, {overlap.segments:,} test segments ({self.split})",
            f"Also in training, by source or target: {overlap.seen:,} "
            f"({overlap.seen / overlap.segments:.1%}){fate}",
        ]
        if translations := first.translations:
            lines += [
                f"Translated {len(translations.sources):,} test segments (seed "
                f"{first.settings['seed']}) with {printable(first.settings['engine'])}",
                f"BLEU: {translations.bleu.signature}",
                f"chrF: {translations.chrf.signature}",
            ]
        return lines

    def page(self, brief: bool) -> Page:
        keywords = Keywords(self.corpus, None, self.language)
        trees = self.trees | self.given_trees
        page = evaluation_page(
            self.corpus,
            keywords,
            self.evaluations,
            trees,
            self.tolerances,
            self.decision,
            self._conditions(),
        )
        return replace(page, blocks=page.blocks[:1]) if brief else page

    def document(self) -> dict[str, Any]:
        first = next(iter(self.evaluations.values()))
        scored = first.translations
        return {
            "domains": first.names,
            "test": {"split": self.split, **asdict(first.overlap)},
            "baseline": first.baseline,
            "signatures": scored and {"bleu": scored.bleu.signature, "chrf": scored.chrf.signature},
            "groupings": {title: self._judged(one) for title, one in self.evaluations.items()},
            "decision": self._decided(),
        }

    def _decided(self) -> dict[str, Any]:
        decision = self.decision
        return {
            "method": decision.method,
            "recommended_k": decision.k,
            "good_range": decision.evaluation.good_range(decision.tolerance),
            **decision.scores,
            "labels": decision.domains["cluster"],
            **{name: decision.domains[name] for name in ("firmness", "next_best")},
            "losers": list(map(asdict, decision.losers)),
            "curves": decision.evaluation.curves(),
        }

    def _judged(self, evaluation: Evaluation) -> dict[str, Any]:
        k = evaluation._telling_k(self.tolerances["perplexity"])
        return {
            "curves": evaluation.curves(),
            "smallest_k": {
                name: evaluation.smallest_k(name, self.tolerances[name])
                for name in evaluation.baseline
            },
            "k": k,
            "labels": evaluation.labels[evaluation.n_clusters == k][0],
            "small_domains": list(map(asdict, evaluation.small_domains(k))),
        }

    def write(self, folder: Path) -> None:
        for title, tree in self.trees.items():
            tree.save(folder / f"{title}.tree")
        for name, columns_of in {
            "curves": Evaluation.curves,
            "domains": Evaluation._domain_columns,
        }.items():
            tables = {title: columns_of(one) for title, one in self.evaluations.items()}
            parts = ({"grouping": [title] * len(own["k"]), **own} for title, own in tables.items())
            write_columns(folder / f"{name}.csv", *parts)
        write_columns(folder / DECISION, self.decision.domains)
        write_conflicts(folder / "terms.csv", self.decision.conflicts)

    def draw(self, folder: Path) -> None:
        plot_curves(folder / "curves.png", self.evaluations)
        for title, evaluation in self.evaluations.items():
            name = _PAPER_FIGURES.get(title, f"figure-{safe_file_name(title)}")
            plot_tree(folder / f"{name}.png", title, evaluation)


def _table(evaluation: Evaluation) -> Iterator[str]:
    curves, n = evaluation.curves(), len(evaluation.names)
    scored = evaluation.translations is not None
    yield "      k  perplexity   mixture   adapted  outvoted" + (
        "    chrF    BLEU  change       p" if scored else ""
    )
    rows = np.arange(len(curves["k"]))
    if len(rows) > _SHOWN_CUTS:
        rows = np.unique(np.geomspace(1, len(rows), _SHOWN_CUTS).round().astype(int) - 1)
    shown = [{name: curve[row] for name, curve in curves.items()} for row in rows]
    for row in [*(row for row in shown if row["k"] != n), {"k": n, **evaluation.baseline}]:
        line = "{k:7}  {perplexity:10.2f}  {mixture_perplexity:8.2f}  {adapted_perplexity:8.2f}"
        line += "  {outvoted_share:8.1%}" if "outvoted_share" in row else " " * 10
        if scored:
            line += "  {chrf:6.2f}  {bleu:6.2f}"
            line += "  {bleu_difference:+6.2f}  {bleu_p_value:6.3f}" if row["k"] != n else ""
        yield line.format(**row) + ("  (one model per domain)" if row["k"] == n else "")


def answers(evaluation: Evaluation, tolerances: dict[str, float]) -> list[str]:
    """The paper's two questions, answered in words."""
    n, tried = len(evaluation.names), evaluation.n_clusters
    smallest = {name: evaluation.smallest_k(name, tolerances[name]) for name in evaluation.baseline}
    among = "" if len(tried) == n else ", among the cuts tried"
    lines = [f"Fewest clusters that keep the quality of one model per domain{among}:"]
    for name, k in smallest.items():
        margin = margin_in_words(name, tolerances[name])
        answer = k if k < n else f"all {n:,} are needed"
        if not evaluation.baseline[name]:
            answer = "no answer, since it is 0 even with one model per domain"
        lines.append(f"  {MEASURES[name]} within {margin}: {answer}")
    if not (tried < n).any():
        return lines
    k = evaluation._telling_k(tolerances["perplexity"])
    changes = evaluation.small_domains(k)
    if not changes:
        return [*lines, f"At k = {k}, no small domain with test text has merged."]
    gains = [change for change in changes if change.merged < change.alone]
    lines.append(
        f"At k = {k}, {len(gains):,} of the {len(changes):,} small domains that merged gained "
        f"in perplexity{':' if gains else '.'}"
    )
    lines += [
        f"  {shorten(printable(gain.name), 50)}: {gain.alone:.1f} to {gain.merged:.1f}, "
        f"on {gain.test_tokens:,} test tokens"
        for gain in gains[:_SHOWN_DOMAINS]
    ]
    if len(gains) > _SHOWN_DOMAINS:
        lines.append(f"  and {len(gains) - _SHOWN_DOMAINS:,} more")
    return lines
