"""Routing new text to the clusters of an exported grouping."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.arguments import real_number
from textflock._core.checks.inputs import DomainsLike, as_domains, as_texts
from textflock._core.execution.threads import thread_count
from textflock._core.files.earlier import BACKGROUND, SOURCES
from textflock._core.files.ledger import StrPath
from textflock._core.public import public
from textflock._core.tokens.numbering import (
    Tokenizer,
    check_tokenizer,
    number_texts,
    tokenizer_named,
)
from textflock._domains.context_analyser import ContextIndex
from textflock._domains.corpus import side_of
from textflock._domains.export import layout
from textflock._domains.export.sources import SourceModels, load_sources
from textflock._domains.labels import Label
from textflock._domains.mixtures import BACKGROUND_SHARE, pick_tokens
from textflock._kernels.mixing import fitted_weights
from textflock._lm.backoff.arpa_reading import read_arpa
from textflock._lm.backoff.interpolation import Interpolation
from textflock._lm.backoff.lexicon import UNKNOWN
from textflock._lm.backoff.scoring import score_batch
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.trie import BackoffModel
from textflock._lm.model import NgramModel
from textflock._migrations.domains import upgrade_router_pickle

_MOST_CANDIDATES = 32  # clusters whose likelihood is computed for one assignment
_ROUNDED_WEIGHTS = 0.02  # by which those that a person has copied may miss 1


@public
@dataclass(frozen=True)
class Mixture:
    """How to mix an export's models for one document.

    weights: by label, largest first. With `background`, they sum to 1.
    novelty: how badly the mixture predicts the source text. Above 1, it is like no cluster.
    """

    weights: dict[Label, float]
    background: float
    novelty: float


@public
@dataclass(frozen=True)
class Route:
    """A document's answers from `Router.assign`, `distribution` and `mixture`.

    `mixture` is None if the export has no source models.
    """

    cluster: Label | None
    distribution: dict[Label, float]
    mixture: Mixture | None


class _Evidence:
    """A document's log10 probabilities under the source models, each found once."""

    def __init__(self, lines: list[str], sources: SourceModels, tokenizer: Tokenizer) -> None:
        sources.check_file()
        worded = [line for line in lines if line.strip()] or [""]  # a blank line is no evidence
        batch = TokenBatch.of(number_texts(worded, tokenizer))
        self._under = cache(lambda c: score_batch(sources.of(c), batch, True, True).token_log10)
        self._background = score_batch(sources.background, batch, True, True)
        self._known, self._word_entropy = self._background.ids != UNKNOWN, sources.word_entropy

    def likeliest(self, ranking: list[int]) -> int:
        return max(ranking[:_MOST_CANDIDATES], key=lambda c: math.fsum(self._under(c)[self._known]))

    def fit_mixture(self, shares: dict[int, float], labels: list[Label]) -> Mixture:
        p = 10 ** np.array([*map(self._under, shares), self._background.token_log10])
        fitted_to = np.ascontiguousarray(p[:, pick_tokens(self._known)], np.float32)
        weights = fitted_weights(fitted_to, np.array(list(shares.values()), float))
        entropy = -np.log((weights[:, None] * p).sum(axis=0)).mean()
        by_label = zip((labels[c] for c in shares), weights[:-1].tolist(), strict=True)
        return Mixture(
            dict(sorted(by_label, key=lambda item: -item[1])),
            float(weights[-1]),
            float(entropy / self._word_entropy),
        )


@public
class Router:
    """Opens the folder that `export_grouping` wrote. It reads no corpus, and ARPA only for `model`.

    clusters: each one's `label`, `domains`, `segments`, ARPA `model` and `corpus` files.
    background: the ARPA file of the model of all the text.
    settings: how the models were made.
    """

    def __init__(self, folder: StrPath, *, tokenizer: Tokenizer = None) -> None:
        check_tokenizer(tokenizer)
        clusters, self.settings, *_, self._checksums = layout.load_manifest(Path(folder))
        self._index = layout.load_index(Path(folder), clusters)
        self._tokenizer = tokenizer_named(self.settings["tokenizer"], tokenizer, str(folder))
        self.clusters = {cluster.label: cluster for cluster in clusters}
        self.background = Path(folder, BACKGROUND)
        self._targets: dict[Path, BackoffModel] = {}
        self._sources = None
        if (path := Path(folder, SOURCES)).exists():
            self._sources = load_sources(path, len(clusters), layout.digest(clusters))

    def distribution(self, text: str | Iterable[str]) -> dict[Label, float]:
        """The context analyser's weights by label, largest first, as in the paper.

        `text` is a source text or the lines of one document. One that matches nothing gets no
        weights. `mixture` gives weights that predict the translation far better.
        """
        shares = self._index.distribution_of(text, self._tokenizer)
        labels = list(self.clusters)
        return {labels[c]: share for c, share in shares.items()}

    def mixture(self, source_text: str | Iterable[str]) -> Mixture:
        """Weights for the clusters' models, fitted by EM to a text or the lines of one document."""
        if self._sources is None:
            raise ValueError(f"{self._lack()}, so it has no mixtures: export again")
        given = source_text.split("\n") if isinstance(source_text, str) else source_text
        lines = as_texts(given, "source_text")
        shares = self._index.distribution_of(lines, self._tokenizer)
        evidence = _Evidence(lines, self._sources, self._tokenizer)
        return evidence.fit_mixture(shares, list(self.clusters))

    def model(
        self, mixture: Mixture | Mapping[Label, float], *, n_jobs: int | None = None
    ) -> NgramModel:
        """The target side's models, mixed linearly into one. Each is read once, and then kept.

        Its scores are exactly the mixture's. What `to_arpa` and `save` write is approximate for
        n-grams that the text lacks, since a file has one back-off weight for each context.

        mixture: a `Mixture`, or the weights of `distribution`. As in the paper, those share half
            of the whole, and the background model has the rest.
        """
        weights, n_threads = self._weights_by_file(mixture), thread_count(n_jobs)
        if unread := [path for path in weights if path not in self._targets]:
            self._require_same_export()
            for path in unread:
                self._targets[path] = read_arpa(
                    path, n_threads, default_tokens=self._tokenizer is None
                )[0]
        models = [self._targets[path] for path in weights]
        return NgramModel(Interpolation(models, [*weights.values()]), self._tokenizer)

    def _require_same_export(self) -> None:
        now = layout.load_manifest(folder := self.background.parent)
        is_same = [x.domains for x in now.clusters] == [x.domains for x in self.clusters.values()]
        if not (is_same and self._checksums.items() <= now.checksums.items()):
            raise ValueError(f"{folder} has been exported again: open it with a new Router")

    def _weights_by_file(self, mixture: Mixture | Mapping[Label, float]) -> dict[Path, float]:
        """With the background last."""
        if isinstance(mixture, Mapping):
            half = {
                x: (1 - BACKGROUND_SHARE) * real_number("a weight", w, 0)
                for x, w in mixture.items()
            }
            mixture = Mixture(half, BACKGROUND_SHARE if half else 1, math.nan)
        if not isinstance(mixture, Mixture):
            raise ValueError(
                f"model takes what `mixture` or `distribution` gives, not {mixture!r:.60}"
            )
        if others := [label for label in mixture.weights if label not in self.clusters]:
            raise ValueError(f"the mixture has a cluster {others[0]!r}, but this export does not")
        by_file = {
            self.clusters[x].model: weight for x, weight in mixture.weights.items() if weight
        }
        by_file[self.background] = mixture.background
        weights = {path: real_number("a weight", weight, 0) for path, weight in by_file.items()}
        if abs((total := math.fsum(weights.values())) - 1) > _ROUNDED_WEIGHTS:
            raise ValueError(
                f"with the background's, the weights must sum to 1, and not to {total:g}"
            )
        return {path: weight / total for path, weight in weights.items()}

    def assign(self, domains: DomainsLike) -> dict[str, Label | None]:
        """For each new domain, the cluster under which its source side is likeliest.

        One that shares no term with any cluster gets None. An export without source models
        answers with the first cluster of `distribution`.
        """
        return {name: route.cluster for name, route in self._route_each(domains, False).items()}

    def route(self, documents: DomainsLike) -> dict[str, Route]:
        """Every answer for each named document, as `textflock route` gives them."""
        return self._route_each(documents, True)

    def _route_each(self, documents: DomainsLike, mix: bool) -> dict[str, Route]:
        if self._sources is None:
            message = f"{self._lack()}, so the context analyser assigns, which is less accurate"
            warnings.warn(message, stacklevel=3)
        labels, routes = list(self.clusters), {}
        for name, segments in as_domains(documents).items():
            lines = side_of(segments, "source")
            ranking, shares = self._index.rank(lines, self._tokenizer)
            best, mixture = next(iter(ranking), None), None
            if self._sources is not None:
                evidence = _Evidence(lines, self._sources, self._tokenizer)
                best = evidence.likeliest(ranking) if ranking else None
                mixture = evidence.fit_mixture(shares, labels) if mix else None
            weights = {labels[c]: share for c, share in shares.items()}
            routes[name] = Route(None if best is None else labels[best], weights, mixture)
        return routes

    def _lack(self) -> str:
        return f"{self.background.parent} lacks the file {SOURCES}"

    def __getstate__(self) -> dict[str, Any]:
        sources = self._sources and self._sources.parts
        own = {name: value for name, value in vars(self).items() if name != "_targets"}
        return own | {"_index": self._index.to_parts(), "_sources": sources}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_checksums": {}} | (state := upgrade_router_pickle(state)))
        self._targets = {}
        self._index = ContextIndex.from_parts(*state["_index"])
        self._sources = state["_sources"] and SourceModels(*state["_sources"])

    def __repr__(self) -> str:
        return f"<Router over {len(self.clusters):,} clusters>"
