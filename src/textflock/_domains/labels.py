"""Flat groupings, as users give them."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Whole, whole_number
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Int64s, labels_of, members_of

Label = int | str
Members = tuple[int, ...]  # a cluster, as its domains in rising order
# A label for each domain: in their order, or by their names.
Grouping = Iterable[Label | np.integer[Any]] | Mapping[Any, Label | np.integer[Any]]


def clusters_of(labels: Iterable[Label]) -> dict[Label, Members]:
    """Each label's domains, in order of first appearance."""
    clusters: dict[Label, list[int]] = {}
    for domain, label in enumerate(labels):
        clusters.setdefault(label, []).append(domain)
    return {label: tuple(members) for label, members in clusters.items()}


def number_labels(labels: Sequence[Label]) -> tuple[list[Label], Int64s]:
    """The distinct labels, numbers rising and then strings, and each label's place among them."""
    ids = sorted(set(labels), key=lambda x: (isinstance(x, str), x))
    place = {label: number for number, label in enumerate(ids)}
    return ids, np.array([place[label] for label in labels], np.int64)


def as_number(label: Label) -> int | None:
    """Once one cluster in a table has a name, the others' numbers are read as strings."""
    if isinstance(label, int):
        return label
    return int(label) if re.fullmatch("0|[1-9][0-9]{0,17}", label) else None


def members_by_label(labels: NDArray[Any]) -> dict[Label, Int64s]:
    """In the order of `number_labels`."""
    ids, places = number_labels(labels.tolist())
    return dict(zip(ids, members_of(places), strict=True))


def named_like(labels: NDArray[Any], model: NDArray[Any]) -> NDArray[Any]:
    """The same clusters under the labels of a `model` with as many, so that most domains agree."""
    from scipy.optimize import linear_sum_assignment

    (_, own), (ids, theirs) = number_labels(labels.tolist()), number_labels(model.tolist())
    shared = np.zeros((len(ids), len(ids)))
    np.add.at(shared, (own, theirs), 1)
    return label_array(ids).take(linear_sum_assignment(shared, maximize=True)[1][own])


def label_array(labels: Sequence[Label]) -> NDArray[Any]:
    """Of objects, unless all fit in 64 bits."""
    fits = all(isinstance(x, int) and x.bit_length() < 64 for x in labels)
    return np.array(labels, np.int64 if fits else object)


def check_labels(labels: Any, names: Sequence[str]) -> list[Label]:
    """A label for each name, from a sequence in that order or a mapping from the names."""
    if hasattr(labels, "items") and not _is_numbered_column(labels):
        by_name = {str(name): label for name, label in labels.items()}
        same_domains(by_name, names, "the grouping")
        labels = [by_name[name] for name in names]
    if isinstance(labels, str | bytes | Set) or not isinstance(labels, Iterable):
        raise ValueError(f"a grouping must give a label for each domain, not be {labels!r:.60}")
    checked: list[Label] = []
    for label in labels:
        if not isinstance(label, Integral | str):
            raise ValueError(f"a cluster's label must be a whole number or a string, not {label!r}")
        checked.append(str(label) if isinstance(label, str) else int(label))
    if len(checked) != len(names):
        raise ValueError(f"the grouping has {len(checked):,} labels for {len(names):,} domains")
    return checked


def _is_numbered_column(labels: Any) -> bool:
    """A pandas column whose index holds row numbers, not names."""
    return getattr(getattr(getattr(labels, "index", None), "dtype", None), "kind", "") == "i"


def same_domains(found: Iterable[str], names: Sequence[str], what: str) -> None:
    if missing := set(names).difference(found):
        raise ValueError(f"{what} lacks the domain {min(missing)!r}")
    if extra := set(found).difference(names):
        raise ValueError(f"{what} has a domain {min(extra)!r} that is not in the training text")


def cut_sizes(n_clusters: Whole | Iterable[Whole] | None, n_domains: int) -> list[int]:
    if n_clusters is None:
        return list(range(1, n_domains + 1))
    several = isinstance(n_clusters, Iterable) and not isinstance(n_clusters, str)
    given: Any = n_clusters if several else [n_clusters]
    if not (sizes := [whole_number("n_clusters", k, 1, n_domains) for k in given]):
        raise ValueError("n_clusters is empty")
    return sizes


def label_rows(
    grouping: Any, names: list[str], n_clusters: Whole | Iterable[Whole] | None
) -> Int64s:
    """For each cut of a tree, or for one flat grouping, a row of labels in the order of `names`."""
    if isinstance(grouping, DomainTree):
        same_domains(grouping.names, names, "the tree")
        place = {name: d for d, name in enumerate(grouping.names)}
        columns = grouping.cut(cut_sizes(n_clusters, len(names)))
        return columns[[place[name] for name in names]].T.astype(np.int64)
    if n_clusters is not None:
        raise ValueError("n_clusters needs a tree: a flat grouping has only one number of clusters")
    return labels_of(list(clusters_of(check_labels(grouping, names)).values()))[None]
