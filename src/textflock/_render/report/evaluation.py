"""The report on an evaluation."""

from collections.abc import Mapping
from dataclasses import astuple

from textflock._domains.evaluation.recommendation import Recommendation
from textflock._domains.evaluation.result import MEASURES, TRANSLATION_MEASURES, Evaluation
from textflock._domains.keywords import Keywords
from textflock._domains.labels import members_by_label
from textflock._domains.tree import DomainTree
from textflock._render.domain_findings import (
    cut_to_show,
    explain_recommendation,
    gain_in_words,
    margin_in_words,
)
from textflock._render.report.blocks import Block, Page, curves, table
from textflock._render.report.domains import explorer, firmness_table
from textflock._render.report.terms import conflicts_table

Evaluations = Mapping[str, Evaluation]


def evaluation_page(
    found: Recommendation,
    keywords: Keywords,
    trees: Mapping[str, DomainTree],
    tolerances: Mapping[str, float],
    findings: list[str],
) -> Page:
    """`trees` has the tree of each evaluation that came from one."""
    evaluations = found.evaluations
    first = next(iter(evaluations.values()))
    ks = {title: cut_to_show(one, tolerances["perplexity"]) for title, one in evaluations.items()}
    charts = [_chart(evaluations, measure, next(iter(ks.values()))) for measure in first.baseline]
    blocks = [_answers(evaluations, tolerances), _gains(evaluations, ks)]
    if trees:
        opened = {title: (tree, ks[title]) for title, tree in trees.items()}
        blocks.insert(1, explorer(found.train, keywords, opened, charts))
    else:
        blocks[1:1] = charts
    if flat := {title: one for title, one in evaluations.items() if title not in trees}:
        blocks.append(_members(flat, ks, keywords))
    scores = found.scores
    facts = {"clusters recommended": f"{found.n_clusters:,}"}
    if (gain := found.bleu_gain) is not None and found.n_clusters > 1:
        if gain.verdict(tolerances["bleu"]) != "gain":
            facts = {"clusters, by perplexity alone": f"{found.n_clusters:,}"}
        facts["BLEU with those"] = f"{gain.clustered:.2f} ({gain.clustered - gain.one_model:+.2f})"
    facts |= {
        "perplexity with mixtures": gain_in_words(
            scores["adapted_perplexity"], scores["one_model"]
        ),
        "with one model": f"{scores['one_model']:.2f}",
        "domains": f"{len(found.train):,}",
        "test segments": f"{first.overlap.segments:,}",
        **{f"{MEASURES[m]}, one model per domain": f"{x:.2f}" for m, x in first.baseline.items()},
    }
    blocks = [*_evidence(found), *blocks, _cuts(evaluations)]
    findings = explain_recommendation(found, tolerances["bleu"]) + findings
    return Page(
        "How few models are enough?", facts, findings, blocks, first.names, titles=[*evaluations]
    )


def _evidence(found: Recommendation) -> list[Block]:
    judged = found.evaluation
    series = {
        title: dict(zip(judged.n_clusters.tolist(), curve, strict=True))
        for title, curve in (
            ("own cluster", judged.perplexity),
            ("fitted mixture", judged.adapted_perplexity),
        )
    }
    note = f"Held-out perplexity ({found.method}). The level line is one model of all."
    blocks = [curves("Why this k", series, note, found.n_clusters) | {"level": judged.one_model}]
    if found.losers:
        columns = {"Domain": None, "Test tokens": 0, "One model": 1, "Own cluster": 1, "Mixture": 1}
        note = "Held-out perplexity. A loss on a few dozen tokens may be noise."
        blocks.append(
            table("Domains that lose by clustering", columns, map(astuple, found.losers), note)
        )
    blocks.append(firmness_table(found.tables()["decision"], found.method))
    return blocks + [conflicts_table(found.conflicts)] * bool(found.conflicts)


def _heading(measure: str) -> str:
    name = MEASURES[measure]
    return name.capitalize() if name.islower() else name


def _chart(evaluations: Evaluations, measure: str, k: int) -> Block:
    series = {
        title: dict(zip(one.n_clusters.tolist(), getattr(one, measure), strict=True))
        for title, one in evaluations.items()
    }
    better = "Higher" if measure in TRANSLATION_MEASURES else "Lower"
    note = f"{better} is better. The level line is one model per domain."
    level = next(iter(evaluations.values())).baseline[measure]
    return curves(_heading(measure), series, note, k) | {"level": level}


def _answers(evaluations: Evaluations, tolerances: Mapping[str, float]) -> Block:
    measures = next(iter(evaluations.values())).baseline
    columns = {f"{_heading(m)} within {margin_in_words(m, tolerances[m])}": 0 for m in measures}
    rows = [
        [title, *(one.smallest_k(m, tolerances[m]) for m in measures)]
        for title, one in evaluations.items()
    ]
    title = "Fewest clusters that keep the quality of one model per domain"
    return table(title, {"Grouping": None, **columns}, rows, "Among the cuts that were tried.")


def _gains(evaluations: Evaluations, ks: Mapping[str, int]) -> Block:
    columns = {"Grouping": None, "k": 0, "Domain": None, "Training tokens": 0, "Test tokens": 0}
    columns |= {"Alone": 1, "Merged": 1, "Change, %": 1}
    rows = [
        [title, ks[title], *vars(change).values(), 100 * (change.merged / change.alone - 1)]
        for title, one in evaluations.items()
        for change in one.small_domains(ks[title])
    ]
    note = "Held-out perplexity of the smaller half of the domains. A fall is a gain."
    return table("Small domains that merged", columns, rows, note)


def _members(evaluations: Evaluations, ks: Mapping[str, int], keywords: Keywords) -> Block:
    rows = []
    for title, one in evaluations.items():
        labels = one.labels[one.n_clusters.tolist().index(ks[title])]
        for number, members in members_by_label(labels).items():
            words = ", ".join(keywords.of(members.tolist()))
            rows += [[title, ks[title], number, words, one.names[d]] for d in members]
    columns = {"Grouping": None, "k": 0, "Cluster": 0, "Key words": None, "Domain": None}
    return table("Clusters of the groupings that have no tree", columns, rows)


def _cuts(evaluations: Evaluations) -> Block:
    first = next(iter(evaluations.values()))
    shown = {measure: (_heading(measure), 2) for measure in first.baseline}
    shown["outvoted_share"] = "Outvoted share of term uses", 3
    if first.translations:
        shown |= {"bleu_difference": ("BLEU change", 2), "bleu_p_value": ("p", 3)}
    rows = [
        [title, *row]
        for title, one in evaluations.items()
        for row in zip(*map(one.curves().__getitem__, ["k", *shown]), strict=True)
    ]
    return table("Every cut", {"Grouping": None, "k": 0, **dict(shown.values())}, rows)
