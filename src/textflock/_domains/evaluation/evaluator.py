"""Evaluating trees and flat groupings on one split of the text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._core.checks.inputs import DomainsLike, as_domains
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._core.tokens.numbering import Tokenizer, tokenizer_named
from textflock._domains.context_analyser import DEFAULT_TOP, check_top
from textflock._domains.corpus import SIDES, Corpus, Side
from textflock._domains.engine.protocol import Engine, require_pairs
from textflock._domains.evaluation.contexts import Cut, Documents
from textflock._domains.evaluation.holding_out import as_test, match_test
from textflock._domains.evaluation.perplexity import Losses
from textflock._domains.evaluation.result import (
    PERPLEXITIES,
    TRANSLATION_MEASURES,
    BleuGain,
    Evaluation,
    Translations,
)
from textflock._domains.evaluation.scoring import BleuTokenizer, Bootstrap, metrics
from textflock._domains.evaluation.translation import Translator
from textflock._domains.held_out import HeldOut
from textflock._domains.labels import Grouping, clusters_of, label_rows
from textflock._domains.terminology import TermUses
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Floats, Int64s
from textflock._lm.counts import DEFAULT_ORDER

DEFAULT_SAMPLE = 2000


@dataclass(frozen=True)
class Conditions:
    """How groupings are judged. See `evaluate` for the fields."""

    side: Side = "target"
    top: int | None = DEFAULT_TOP
    window: int | None = None
    language: str | None = None
    drop_seen: bool = False
    engine: Engine | None = None
    sample: int | None = DEFAULT_SAMPLE
    bleu_tokenizer: BleuTokenizer | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        one_of("side", self.side, SIDES)
        check_top(self.top)
        whole_number("random_state", self.seed, 0)
        for name, count in (("window", self.window), ("sample", self.sample)):
            if count is not None:
                whole_number(name, count, 1)
        if self.engine is not None:
            if isinstance(self.engine, type) or not isinstance(self.engine, Engine):
                raise ValueError(
                    "engine must be an object with the methods train and translate, such as "
                    f"PhraseEngine() or CommandEngine(...), not {self.engine!r:.60}"
                )
            metrics(self.bleu_tokenizer, [])


class Evaluator:
    """Whatever does not depend on the grouping is done once, and serves any number of them."""

    def __init__(self, corpus: Corpus, test: DomainsLike, conditions: Conditions) -> None:
        self._corpus, self._conditions = corpus, conditions
        self.given_test = as_test(test)
        test, self._overlap = match_test(self.given_test, corpus.domains, conditions.drop_seen)
        if conditions.engine is not None:
            require_pairs(corpus.domains)
            require_pairs(test)
        sides = {
            side: HeldOut(corpus, test, side) for side in dict.fromkeys((conditions.side, "source"))
        }
        self._held_out = sides[conditions.side]

        def meanwhile() -> None:
            self._documents = Documents(
                corpus,
                test,
                conditions.side,
                conditions.top,
                conditions.window,
                conditions.language,
            )
            self.terms = TermUses(corpus.domains)

        run_tasks(HeldOut.models, list(sides.values()), corpus.n_threads, meanwhile)
        self._losses = Losses(sides["source"], self._held_out, self._documents, corpus.n_threads)
        self._translator: Translator | None = None
        self._bootstraps: list[Bootstrap] = []
        if conditions.engine is not None:
            self._translator = Translator(
                conditions.engine, corpus, self._documents, conditions.sample, conditions.seed
            )
            self._bootstraps = [
                Bootstrap(metric, self._translator.references, conditions.seed)
                for metric in metrics(conditions.bleu_tokenizer, self._translator.references)
            ]

    def perplexity(self, labels: Int64s) -> float:
        """Each domain under its own cluster's model alone, which is quick to find."""
        return self._held_out.perplexity(labels)

    def _cut(self, labels: NDArray[Any]) -> Cut:
        return self._documents.cut(list(clusters_of(labels.tolist()).values()))

    def bleu_gain(self, labels: NDArray[Any]) -> BleuGain | None:
        """None without an engine."""
        if (translator := self._translator) is None:
            return None
        rows = {"one_per_domain": np.arange(len(labels)), "clustered": labels}
        rows["one_model"] = np.zeros(len(labels), np.int64)
        lines = {name: translator.at(self._cut(row)) for name, row in rows.items()}
        bleu = self._bootstraps[0]
        found = bleu.compare([lines["clustered"]], lines["one_model"])
        columns = {"domain": translator.domains, "source": translator.sources}
        columns |= {"reference": translator.references, **dict(reversed(lines.items()))}
        score, low, high = (float(x[0]) for x in (found.score, found.low, found.high))
        return BleuGain(bleu.score(lines["one_model"]), score, low, high, columns)

    def run(self, labels: Int64s, *, translate: bool = True) -> Evaluation:
        """`labels` has a row for each cut, which numbers its clusters from 0."""
        n = len(self._corpus)
        sizes = labels.max(axis=1) + 1
        rows = dict(zip(sizes.tolist(), labels, strict=True)) | {n: np.arange(n)}
        translator = self._translator if translate else None
        lines: dict[int, list[str]] = {}

        def cuts() -> Iterator[Cut]:
            with progress("Evaluating cuts", len(rows)) as advance:
                for k in sorted(rows, reverse=True):
                    cut = self._cut(rows[k])
                    if translator is not None:
                        lines[k] = translator.at(cut)
                    yield cut
                    advance(1)

        def by_domain(losses: Floats) -> Floats:
            return np.bincount(self._documents.domain, losses, n).astype(float)

        found = [np.array(list(map(by_domain, losses))) for losses in self._losses.at(cuts())]
        losses = dict(zip(sorted(rows, reverse=True), found, strict=True))
        wanted = [*sizes.tolist(), n]  # the baseline goes last
        tokens, stacked = self._held_out.tokens, np.array([losses[k] for k in wanted])
        own, mixed, adapted = curves = np.exp(stacked.sum(axis=2) / tokens.sum()).T
        tested = np.where(tokens > 0, tokens, np.nan)
        of_domains = np.exp(stacked / tested)
        baseline = dict(zip(PERPLEXITIES, curves[:, -1].tolist(), strict=True))
        translations = None
        if translator is not None:
            by_cut = [lines[k] for k in wanted[:-1]]
            bleu, chrf = (bootstrap.compare(by_cut, lines[n]) for bootstrap in self._bootstraps)
            for name, bootstrap in zip(TRANSLATION_MEASURES, self._bootstraps, strict=True):
                baseline[name] = bootstrap.score(lines[n])
            sources, references = translator.sources, translator.references
            translations = Translations(sources, references, by_cut, bleu, chrf)
        return Evaluation(
            names=list(self._corpus.names),
            n_clusters=sizes,
            labels=labels,
            perplexity=own[:-1],
            mixture_perplexity=mixed[:-1],
            translations=translations,
            baseline=baseline,
            domain_perplexity=of_domains[:-1, 0],
            domain_baseline=of_domains[-1, 0],
            training_tokens=self._corpus.tokens(self._conditions.side),
            test_tokens=tokens,
            overlap=self._overlap,
            vocabulary_size=self._held_out.vocabulary_size,
            settings=self._settings(),
            adapted_perplexity=adapted[:-1],
            domain_adapted=of_domains[:-1, 2],
            one_model=float(np.exp(self._losses.alone.sum() / tokens.sum())),
            domain_one_model=np.exp(by_domain(self._losses.alone) / tested),
            outvoted_share=np.array([self.terms.outvoted_share(row) for row in labels]),
        )

    def _settings(self) -> dict[str, Any]:
        conditions = self._conditions
        settings = {
            "side": conditions.side,
            "order": self._corpus.order,
            "tokenizer": self._corpus.tokenizer_name,
            "top": conditions.top,
            "window": conditions.window,
            "language": self._documents.terms.language.name,
        }
        if conditions.engine is not None:
            settings |= {
                "engine": repr(conditions.engine),
                "sample": conditions.sample,
                "seed": conditions.seed,
            }
        return settings


def evaluate(
    tree: DomainTree | Grouping,
    train: DomainsLike,
    test: DomainsLike,
    *,
    n_clusters: Whole | Iterable[Whole] | None = None,
    engine: Engine | None = None,
    sample: int | None = DEFAULT_SAMPLE,
    bleu_tokenizer: BleuTokenizer | None = None,
    drop_seen: bool = False,
    top: int | None = DEFAULT_TOP,
    window: int | None = None,
    language: str | None = None,
    side: Side = "target",
    order: int | None = None,
    tokenizer: Tokenizer = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Judges the cuts of a tree on held-out text (Section 6.3 of the domain paper).

    tree: a `DomainTree` built from `train` alone, or a flat grouping: a label for each domain.
    train, test: mappings from name to segments, as from `hold_out`.
    n_clusters: the cuts, in any order. By default all, so that a curve's [k - 1] is at k.
    engine: an `Engine`, for BLEU and chrF. It translates `sample` test segments (None: all).
    bleu_tokenizer: sacrebleu's "13a", "intl", "zh", "char" or "none". By default "zh" for Chinese,
        "char" for other scripts without spaces, and else "13a".
    drop_seen: leave out test segments whose source or target also occurs in training.
    top, language: as in `ContextAnalyser`, which weights the clusters from the source side.
    window: the test segments that share one context. By default, all of a domain's.
    side: whose perplexity is measured.
    order, tokenizer: of the language models. By default, the tree's.
    random_state: seeds the sample and the bootstrap.
    """
    conditions = Conditions(
        side, top, window, language, drop_seen, engine, sample, bleu_tokenizer, random_state
    )
    train = as_domains(train)
    labels = label_rows(tree, list(train), n_clusters)
    made_with = tree.settings if isinstance(tree, DomainTree) else {}
    tokenizer = tokenizer_named(made_with.get("tokenizer", "default"), tokenizer, "the tree")
    order = made_with.get("order", DEFAULT_ORDER) if order is None else order
    return Evaluator(Corpus(train, order, tokenizer, n_jobs, least=1), test, conditions).run(labels)
