"""The report on a tree of domains."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._domains.corpus import Corpus
from textflock._domains.grouping import gain_in_words
from textflock._domains.keywords import Keywords
from textflock._domains.study import REFINED, Study
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import members_of
from textflock._render.report.blocks import Block, Page, curves, table


def explorer(
    corpus: Corpus,
    keywords: Keywords,
    trees: Mapping[str, tuple[DomainTree, int]],
    charts: list[Block],
    refined: NDArray[np.integer] | None = None,
) -> Block:
    """Trees by title, each with the k to open at, under a slider that the `charts` follow."""
    return {
        "type": "tree",
        "names": corpus.names,
        "segments": np.diff(corpus.bounds),
        "trees": [
            {
                "title": title,
                "k": k,
                "children": tree.linkage[:, :2].astype(int),
                "heights": [float(f"{height:.6g}") for height in tree.linkage[:, 2]],
                "keywords": _listed(keywords.of_nodes(tree.linkage)),
            }
            for title, (tree, k) in trees.items()
        ],
        "charts": charts,
        "refined": None
        if refined is None
        else {"labels": refined, "keywords": _listed(keywords.of_clusters(refined))},
    }


def _listed(keywords: list[list[str]]) -> list[str]:
    return [", ".join(words) for words in keywords]


def firmness_table(columns: Mapping[str, list[Any]], grouping: str) -> Block:
    """The least firm come first."""
    rows = zip(
        *(columns[name] for name in ("domain", "cluster", "firmness", "next_best")), strict=True
    )
    note = (
        f"In the grouping {grouping}: how much better a domain fits the rest of its "
        "cluster than the next best. Near or below 0, it could as well be there."
    )
    headings = {"Domain": None, "Cluster": 0, "Firmness": 2, "Next best": 0}
    return table(
        "How firmly each domain belongs", headings, sorted(rows, key=lambda row: row[2]), note
    )


def _clusters_table(study: Study, keywords: Keywords) -> Block:
    names, columns = study.corpus.names, {"Cluster": 0, "Domains": 0, "Key words": None}
    rows = (
        [
            label,
            len(own),
            ", ".join(keywords.of(own.tolist())),
            "; ".join(names[d] for d in own[:5]),
        ]
        for label, own in enumerate(members_of(study.groupings[study.shipped]))
    )
    return table("Clusters", {**columns, "Examples": None}, rows)


def domains_page(study: Study, keywords: Keywords, brief: bool) -> Page:
    corpus, first = study.corpus, next(iter(study.trees))
    silhouettes = {
        study.title(key): dict(enumerate(curve, 1)) for key, curve in study.curves.items()
    }
    charts = [curves("Silhouette", silhouettes, "Higher means better separated clusters.")]
    if study.choice is not None:
        note = "Of refined groupings, on text that was held out. Lower is better."
        charts.append(curves("Validation perplexity", {REFINED: study.choice.perplexities}, note))
    trees = {study.title(key): (tree, study.k_of(key)) for key, tree in study.trees.items()}
    blocks = [explorer(corpus, keywords, trees, charts, study.labels.get(REFINED))]
    blocks.append(firmness_table(study.firmness, study.shipped))
    facts = {}
    if study.k is not None or len(trees) == 1:
        facts["clusters in assignments.csv"] = f"{study.k_of(first):,}"
    if study.choice is not None:
        tried = study.choice.perplexities
        facts["validation perplexity"] = gain_in_words(tried[study.choice.n_clusters], tried[1])
    facts |= {"domains": f"{len(corpus):,}", "segments": f"{corpus.bounds[-1]:,}"}
    if len(trees) == 1:
        facts["method"] = study.title(first)
    else:
        columns = {"Method": None, "Best silhouette": 3, "at k": 0}
        columns |= {"Cut at k": 0, "Silhouette there": 3, "Largest cluster": 0}
        rows = [[study.title(key), *study.scores(key).values()] for key in study.trees]
        blocks.insert(0, table("Methods", columns, rows))
    if brief:
        blocks = [_clusters_table(study, keywords)]
    return Page("Clusters of domains", facts, study.findings(), blocks, corpus.names)
