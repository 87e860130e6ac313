"""What `textflock evaluate` prints and writes."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.files.escaping import printable, safe_file_name
from textflock._core.files.spreadsheets import write_columns, write_texts
from textflock._domains.evaluation.recommendation import Recommendation
from textflock._domains.evaluation.result import (
    MEASURES,
    PERPLEXITIES,
    TOLERANCES,
    TRANSLATION_MEASURES,
    Evaluation,
)
from textflock._domains.keywords import Keywords
from textflock._render.domain_findings import cut_to_show, explain_recommendation, margin_in_words
from textflock._render.naming import shorten, wrapped
from textflock._render.outcome import ReportedOutcome, strings_of
from textflock._render.plots.evaluation import plot_curves, plot_tree
from textflock._render.report.blocks import Page
from textflock._render.report.evaluation import evaluation_page
from textflock._render.updates import (
    describe_update,
    update_record,
    with_update,
    write_parts,
    write_update,
)

_SHOWN_CUTS, _SHOWN_DOMAINS = 12, 5
_PAPER_FIGURES = {"delta": "figure-4-delta", "perplexity": "figure-5-perplexity"}


@dataclass(frozen=True)
class EvaluateOutcome(ReportedOutcome):
    found: Recommendation
    bleu_tolerance: float = TOLERANCES["bleu"]

    @property
    def split(self) -> str:
        return str(self.found.settings["test_text"])

    @property
    def tolerances(self) -> dict[str, float]:
        """For each measure, as `Evaluation.smallest_k` takes it."""
        points = dict.fromkeys(TRANSLATION_MEASURES, self.bleu_tolerance)
        return dict.fromkeys(PERPLEXITIES, self.found.tolerance) | points

    def read(self) -> Iterable[Iterable[str]]:
        return chain(strings_of(self.found.train), strings_of(self.found.test))

    def chosen_settings(self) -> dict[str, Any]:
        return {"groupings": list(self.found.evaluations), "test_text": self.split}

    def summary(self) -> list[str]:
        lines = wrapped(explain_recommendation(self.found, self.bleu_tolerance))
        for loser in self.found.losers[:_SHOWN_DOMAINS]:
            change = f"{loser.one_model:.1f} to {loser.cluster:.1f}, or {loser.adapted:.1f} mixed"
            name = shorten(printable(loser.name), 40)
            lines.append(f"  {name}: {change}, on {loser.test_tokens:,} test tokens")
        if self.found.update is not None:
            lines += ["", *describe_update(self.found.update)]
        lines += ["", "The evidence, and the paper's questions for each tree:", *self._conditions()]
        for title, evaluation in self.found.evaluations.items():
            lines += ["", printable(title), *_table(evaluation), ""]
            lines += answers(evaluation, self.tolerances)
        return lines

    def _conditions(self) -> list[str]:
        first = next(iter(self.found.evaluations.values()))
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
        train, built = self.found.train, self.found.trees
        keywords = Keywords(train, None, *(self.found.settings[x] for x in ("language", "n_jobs")))
        # The explorer numbers a tree's leaves as the domains are.
        given = {
            x: tree
            for x, tree in self.found.given_trees.items()
            if tree.names == [*train] and x not in built
        }
        page = evaluation_page(
            self.found, keywords, built | given, self.tolerances, self._conditions()
        )
        page = replace(page, blocks=page.blocks[:1]) if brief else page
        return with_update(page, self.found.update, brief)

    def document(self) -> dict[str, Any]:
        first = next(iter(self.found.evaluations.values()))
        scored = first.translations
        return {
            "domains": first.names,
            "test": {"split": self.split, **asdict(first.overlap)},
            "baseline": first.baseline,
            "signatures": scored and {"bleu": scored.bleu.signature, "chrf": scored.chrf.signature},
            "groupings": {
                title: self._describe(one) for title, one in self.found.evaluations.items()
            },
            "decision": self._describe_choice(),
            "digests": self.found.digests,
            "update": self.found.update and update_record(self.found.update),
        }

    def _describe_choice(self) -> dict[str, Any]:
        found, bleu = self.found, None
        if (gain := found.bleu_gain) is not None:
            bleu = {name: getattr(gain, name) for name in ("one_model", "clustered", "low", "high")}
            bleu["verdict"] = gain.verdict(self.bleu_tolerance)
        return {
            "method": found.method,
            "recommended_k": found.n_clusters,
            "good_range": found.good_range,
            **found.scores,
            "bleu": bleu,
            "labels": found.labels,
            "firmness": found.firmness,
            "next_best": found.next_best,
            "losers": list(map(asdict, found.losers)),
            "curves": found.evaluation.curves(),
        }

    def _describe(self, evaluation: Evaluation) -> dict[str, Any]:
        k = cut_to_show(evaluation, self.tolerances["perplexity"])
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
        for title, tree in self.found.trees.items():
            tree.save(folder / f"{title}.tree")
        for name, columns in self.found.tables().items():
            if name == "translations":
                write_texts(folder / name, [*columns], [*zip(*columns.values(), strict=True)])
            else:
                write_columns(folder / f"{name}.csv", columns)
        write_update(folder, update := self.found.update)
        if update and self.found.settings["has_parts"]:
            write_parts(folder, update.domains)

    def draw(self, folder: Path) -> None:
        plot_curves(folder / "curves.png", self.found.evaluations)
        for title, evaluation in self.found.evaluations.items():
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
    k = cut_to_show(evaluation, tolerances["perplexity"])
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
