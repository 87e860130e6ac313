"""What `textflock export` and `textflock route` print."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from textflock._core.checks.inputs import Domains
from textflock._core.files.escaping import printable
from textflock._domains.export.layout import ExportedCluster
from textflock._domains.export.router import Mixture, Route, Router
from textflock._domains.labels import Label, number_labels
from textflock._domains.months.updating import GroupingUpdate
from textflock._render.naming import describe_members, wrapped
from textflock._render.outcome import Outcome, strings_of
from textflock._render.updates import describe_update, listed, training_in_words, update_record

_LEAST_SHOWN = 0.005


@dataclass(frozen=True)
class ExportOutcome(Outcome):
    domains: Domains
    clusters: dict[Label, ExportedCluster]
    update: GroupingUpdate | None = None

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.domains)

    def _changed(self) -> list[Label] | None:
        """None if no earlier export tells."""
        if any(one.changed is None for one in self.clusters.values()):
            return None
        return number_labels([x for x, one in self.clusters.items() if one.changed])[0]

    def summary(self) -> list[str]:
        lines = [
            printable(f"{one.model}{' (kept)' * one.kept}: cluster {label}, ")
            + f"{one.segments:,} segments of {describe_members(one.domains, width=60)}"
            for label, one in self.clusters.items()
        ]
        changed = self._changed()
        if self.update is not None:
            lines += ["", *describe_update(self.update, changed)]
        elif changed is not None:
            lines += ["", *wrapped([training_in_words(changed, len(self.clusters))])]
        if same := [x for x, one in self.clusters.items() if one.changed is False and not one.kept]:
            cause = "The settings or the units' notes differ, or the vocabulary has doubled."
            lines += wrapped([f"Written again with the same text: {listed(same)}. {cause}"])
        return lines

    def document(self) -> dict[str, Any]:
        clusters: list[dict[str, Any]] = [
            {"cluster": label, "model": one.model, "segments": one.segments}
            | {"domains": one.domains, "kept": one.kept, "changed": one.changed}
            for label, one in self.clusters.items()
        ]
        update = None if self.update is None else update_record(self.update)
        if update and (changed := self._changed()) is not None:
            update["to_train"] = changed
        return {"clusters": clusters, "update": update}


def _list_weights(weights: dict[Label, float]) -> list[dict[str, Any]]:
    return [{"cluster": label, "weight": weight} for label, weight in weights.items()]


def _explain(cluster: Label, mixture: Mixture) -> list[str]:
    """A broad cluster can be the best alone, and still add little to a mixture of narrow ones."""
    if cluster == next(iter(mixture.weights), None):
        return []
    return [
        "  Alone, that cluster's model predicts it best, so that is where to file it. To translate",
        "  it, use the mixture below: there, other models together cover what that one knows.",
    ]


@dataclass(frozen=True)
class RouteOutcome(Outcome):
    documents: Domains
    routes: dict[str, Route]
    router: Router

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.documents)

    def document(self) -> dict[str, Any]:
        documents: list[dict[str, Any]] = []
        for name, route in self.routes.items():
            weights = _list_weights(route.distribution)
            documents.append({"name": name, "cluster": route.cluster, "weights": weights})
            if (mixture := route.mixture) is not None:
                mixed = {
                    "weights": _list_weights(mixture.weights),
                    "background": mixture.background,
                }
                documents[-1] |= {"mixture": mixed, "novelty": mixture.novelty}
        return {"documents": documents}

    def summary(self) -> list[str]:
        lines = []
        for name, route in self.routes.items():
            cluster, weights, mixture = route.cluster, route.distribution, route.mixture
            if cluster is None:
                lines.append(f"{name}: matches no cluster; use the background model alone")
            else:
                doubt = ", if anywhere" if mixture is not None and mixture.novelty > 1 else ""
                lines.append(f"{name}: belongs in cluster {cluster}{doubt}")
                if mixture is not None:
                    lines += _explain(cluster, mixture)
            if mixture is not None:
                weights = {c: w for c, w in mixture.weights.items() if w >= _LEAST_SHOWN}
            lines += [
                f"  {weight:.3f}  cluster {label}: "
                + describe_members(self.router.clusters[label].domains, width=70)
                for label, weight in weights.items()
            ]
            if mixture is not None:
                lines.append(f"  {mixture.background:.3f}  the background model")
                unlike = ", so it is like no cluster" * (mixture.novelty > 1)
                lines.append(f"  novelty {mixture.novelty:.2f}{unlike}")
        return list(map(printable, lines))
