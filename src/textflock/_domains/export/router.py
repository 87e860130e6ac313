"""Routing new text to the clusters of an exported grouping."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textflock._core.checks.inputs import DomainsLike, as_domains, as_texts
from textflock._core.files.earlier import BACKGROUND, SOURCES
from textflock._core.files.ledger import StrPath
from textflock._core.tokens.numbering import (
    Tokenizer,
    check_tokenizer,
    number_texts,
    tokenizer_named,
)
from textflock._domains.corpus import side_of
from textflock._domains.export import layout
from textflock._domains.export.sources import SourceModels
from textflock._domains.groupings.labels import Label
from textflock._domains.groupings.mixtures import fitted_tokens
from textflock._kernels.mixing import fitted_weights
from textflock._lm.backoff.lexicon import UNKNOWN
from textflock._lm.backoff.scoring import score_batch
from textflock._lm.backoff.sentences import TokenBatch

_MOST_CANDIDATES = 32  # clusters whose likelihood is computed for one assignment


@dataclass(frozen=True)
class Mixture:
    """How to mix an export's models for one document.

    weights: by label, largest first. With `background`, they sum to 1.
    novelty: how badly the mixture predicts the source text. Above 1, it is like no cluster.
    """

    weights: dict[Label, float]
    background: float
    novelty: float


def _worded(lines: list[str]) -> list[str]:
    """A blank line is no evidence."""
    return [line for line in lines if line.strip()] or [""]


class Router:
    """Opens the folder that `export_grouping` wrote. It reads no corpus and no ARPA file.

    clusters: each one's `label`, `domains`, `segments`, ARPA `model` and `corpus` files.
    background: the ARPA file of the model of all the text.
    settings: how the models were made.
    """

    def __init__(self, folder: StrPath, *, tokenizer: Tokenizer = None) -> None:
        check_tokenizer(tokenizer)
        clusters, self.settings, self._version = layout.load_manifest(Path(folder))
        self._index = layout.load_index(Path(folder), clusters)
        self._tokenizer = tokenizer_named(self.settings["tokenizer"], tokenizer, str(folder))
        self.clusters = {cluster.label: cluster for cluster in clusters}
        self.background = Path(folder, BACKGROUND)
        self._sources = None
        if self._version > 1 and Path(folder, SOURCES).exists():
            self._sources = SourceModels(
                Path(folder, SOURCES), len(clusters), layout.digest(clusters)
            )

    @property
    def has_mixtures(self) -> bool:
        """False for an export of format version 1."""
        return self._sources is not None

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
            lack = f"lacks its file {SOURCES}" if self._version > 1 else "is of format version 1"
            raise ValueError(
                f"{self.background.parent} {lack}, so it has no mixtures: export again"
            )
        self._sources.check_file()
        given = source_text.split("\n") if isinstance(source_text, str) else source_text
        lines = _worded(as_texts(given, "source_text"))
        shares = self._index.distribution_of(lines, self._tokenizer)
        batch = TokenBatch.of(number_texts(lines, self._tokenizer))
        background = score_batch(self._sources.background, batch, True, True)
        rows = [score_batch(self._sources.of(c), batch, True, True).token_log10 for c in shares]
        p = 10 ** np.array([*rows, background.token_log10])
        fitted_to = np.ascontiguousarray(p[:, fitted_tokens(background.ids != UNKNOWN)], np.float32)
        weights = fitted_weights(fitted_to, np.array(list(shares.values()), float))
        entropy = -np.log((weights[:, None] * p).sum(axis=0)).mean()
        labels = list(self.clusters)
        by_label = zip((labels[c] for c in shares), weights[:-1].tolist(), strict=True)
        return Mixture(
            dict(sorted(by_label, key=lambda item: -item[1])),
            float(weights[-1]),
            float(entropy / self._sources.word_entropy),
        )

    def assign(self, domains: DomainsLike) -> dict[str, Label | None]:
        """For each new domain, the cluster under which its source side is likeliest.

        One that shares no term with any cluster gets None. An export of format version 1 answers
        with the first cluster of `distribution`.
        """
        if self._sources is None and self._version > 1:
            message = f"{self.background.parent} lacks {SOURCES}, so the context analyser assigns"
            warnings.warn(f"{message}, which is less accurate", stacklevel=2)
        checked = as_domains(domains)
        return {name: self._likeliest(side_of(own, "source")) for name, own in checked.items()}

    def _likeliest(self, lines: list[str]) -> Label | None:
        best, _ = self._index.best_matches(lines, self._tokenizer, _MOST_CANDIDATES)
        candidates: list[int] = best.tolist()
        if not candidates:
            return None
        if (sources := self._sources) is None:
            return list(self.clusters)[candidates[0]]
        sources.check_file()
        batch = TokenBatch.of(number_texts(_worded(lines), self._tokenizer))
        known = score_batch(sources.background, batch, True, True).ids != UNKNOWN

        def likelihood(c: int) -> float:
            return math.fsum(score_batch(sources.of(c), batch, True, True).token_log10[known])

        return list(self.clusters)[max(candidates, key=likelihood)]

    def __repr__(self) -> str:
        return f"<Router over {len(self.clusters):,} clusters>"
