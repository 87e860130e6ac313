"""The report on a tree of domains."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains
from textflock._core.tables import Columns, list_records
from textflock._domains.analysis import DomainClusters
from textflock._domains.grouping import REFINED
from textflock._domains.keywords import Keywords
from textflock._domains.labels import members_by_label
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import labels_of
from textflock._render.domain_findings import cut_of, explain_clusters, gain_in_words, title_of
from textflock._render.report.blocks import Block, Page, curves, table
from textflock._render.updates import with_update


def explorer(
    domains: Domains,
    keywords: Keywords,
    trees: Mapping[str, tuple[DomainTree, int]],
    charts: list[Block],
    refined: NDArray[Any] | None = None,
) -> Block:
    """Trees by title, each with the k to open at, under a slider that the `charts` follow."""
    clusters = {} if refined is None else members_by_label(refined)
    return {
        "type": "tree",
        "names": list(domains),
        "segments": list(map(len, domains.values())),
        "trees": [
            {
                "title": title,
                "k": k,
                "children": tree.linkage[:, :2].astype(int),
                "heights": [float(f"{height:.6g}") for height in tree.linkage[:, 2]],
                "keywords": _join_each(keywords.of_nodes(tree.linkage)),
            }
            for title, (tree, k) in trees.items()
        ],
        "charts": charts,
        "refined": None
        if refined is None
        else {
            "labels": labels_of(list(clusters.values())),
            "ids": list(clusters),
            "keywords": _join_each(map(keywords.of, clusters.values())),
        },
    }


def _join_each(keywords: Iterable[list[str]]) -> list[str]:
    return [", ".join(words) for words in keywords]


def firmness_table(columns: Columns, grouping: str) -> Block:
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


def _clusters_table(found: DomainClusters) -> Block:
    rows = (
        [row["cluster"], row["size"], ", ".join(row["keywords"]), "; ".join(row["members"][:5])]
        for row in list_records(found.tables()["clusters"])
        if row["grouping"] == found.method
    )
    return table(
        "Clusters", {"Cluster": 0, "Domains": 0, "Key words": None, "Examples": None}, rows
    )


def domains_page(found: DomainClusters, brief: bool) -> Page:
    titles, tables = {key: title_of(tree) for key, tree in found.trees.items()}, found.tables()
    silhouettes = {titles[key]: dict(enumerate(x, 1)) for key, x in found.silhouettes.items()}
    charts = [curves("Silhouette", silhouettes, "Higher means better separated clusters.")]
    facts, k = {}, cut_of(found, found.method)
    if found.settings["n_clusters"] is not None or found.update or len(titles) == 1:
        facts["clusters in assignments.csv"] = f"{k:,}"
    if tried := found.validation:
        note = "Of refined groupings, on text that was held out. Lower is better."
        charts.append(curves("Validation perplexity", {REFINED: tried}, note))
        facts["validation perplexity"] = gain_in_words(tried[k], tried[1])
    trees = {titles[key]: (tree, cut_of(found, key)) for key, tree in found.trees.items()}
    blocks = [explorer(found.domains, found.keywords, trees, charts, found.groupings.get(REFINED))]
    blocks.append(firmness_table(tables["firmness"], found.method))
    facts["domains"] = f"{len(found.domains):,}"
    facts["segments"] = f"{sum(map(len, found.domains.values())):,}"
    if len(titles) == 1:
        [facts["method"]] = titles.values()
    else:
        columns = {"Method": None, "Best silhouette": 3, "at k": 0}
        columns |= {"Cut at k": 0, "Silhouette there": 3, "Largest cluster": 0}
        rows = [[titles[key], *x] for key, *x in zip(*tables["methods"].values(), strict=True)]
        blocks.insert(0, table("Methods", columns, rows))
    if brief:
        blocks = [_clusters_table(found)]
    page = Page("Clusters of domains", facts, explain_clusters(found), blocks, found.names)
    return with_update(page, found.update, brief)
