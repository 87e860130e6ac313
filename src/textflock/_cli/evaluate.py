"""`textflock evaluate`: judge groupings of domains on held-out text."""

import re
import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np

from textflock._cli import domain_options, groupings, options
from textflock._cli.options import AMOUNT, FILE, NOT_NEGATIVE, PATH, POSITIVE, option
from textflock._cli.output import deliver, prepare
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand
from textflock._core.checks.inputs import Domains
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.clustering import build_tree, build_trees
from textflock._domains.corpus import Corpus, Side
from textflock._domains.evaluation.command_engine import DEFAULT_TIMEOUT, CommandEngine
from textflock._domains.evaluation.decision import Decision, searched
from textflock._domains.evaluation.evaluator import DEFAULT_SAMPLE, Design, Evaluator
from textflock._domains.evaluation.holding_out import DEFAULT_SHARE, hold_out
from textflock._domains.evaluation.result import MEASURES, TOLERANCES, TRANSLATION_MEASURES
from textflock._domains.evaluation.scoring import BLEU_TOKENIZERS, BleuTokenizer
from textflock._domains.grouping import Grouper
from textflock._domains.groupings.engines import Engine
from textflock._domains.groupings.labels import cut_sizes, label_rows
from textflock._domains.recipe import (
    DEFAULT_DISTANCE,
    DISTANCES,
    DistanceName,
    DomainLinkage,
    Recipe,
)
from textflock._domains.study import REFINED
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Int64s
from textflock._render.evaluation import EvaluateOutcome

_EVERY_CUT_UP_TO, _SPREAD_CUTS = 200, 50
_RANGE = re.compile(r"\s*([0-9]{1,9})(?:-([0-9]{1,9}))?\s*")


@click.command("evaluate", cls=RecordedCommand)
@options.paths("PATH...")
@option(
    "-k --clusters LIST",
    str,
    f"The cuts, such as 1-10,20 or all.  [default: all, or {_SPREAD_CUTS} of them "
    f"above {_EVERY_CUT_UP_TO} domains]",
    "cuts",
)
@click.option(
    "--distance",
    "distances",
    type=click.Choice(DISTANCES),
    multiple=True,
    help=f"Cluster the training text with it. May be repeated.  [default: {DEFAULT_DISTANCE}]",
)
@domain_options.linkage
@click.option("--paper", is_flag=True, help="Compare delta, perplexity and the default distance.")
@click.option("--refined", is_flag=True, help="Judge the refined grouping at every cut too.")
@option("--tree FILE", FILE, "Judge a saved tree. May be repeated.", "trees", multiple=True)
@groupings.grouping
@groupings.column
@option(
    "--test PATH",
    PATH,
    "Test text, under the same domain names.  [default: split off]",
    "test_paths",
    multiple=True,
)
@option(
    "--test-share FRACTION",
    click.FloatRange(0, 1, min_open=True, max_open=True),
    f"Hold out this much of each domain, at random.  [default: {DEFAULT_SHARE}]",
)
@option("--test-every N", click.IntRange(min=2), "Hold out segments N, 2N, ...")
@click.option("--drop-seen", is_flag=True, help="Drop test segments that training has too.")
@click.option("--bleu", is_flag=True, help="Also measure BLEU and chrF, with the built-in engine.")
@option("--engine COMMAND", str, "Measure them with this program instead.")
@option(
    "--timeout SECONDS",
    click.FloatRange(min=0, min_open=True),
    "For each run of that program.",
    default=DEFAULT_TIMEOUT,
)
@option(
    "--sample N", NOT_NEGATIVE, "Test segments to translate; 0 takes all.", default=DEFAULT_SAMPLE
)
@click.option(
    "--bleu-tokenizer",
    type=click.Choice(BLEU_TOKENIZERS),
    help="[default: zh for Chinese, char for other scripts without spaces, or else 13a]",
)
@option(
    "--tolerance FRACTION",
    AMOUNT,
    "How much perplexity to give up for fewer clusters.",
    default=TOLERANCES["perplexity"],
)
@option(
    "--bleu-tolerance POINTS", AMOUNT, "The same for BLEU and chrF.", default=TOLERANCES["bleu"]
)
@option(
    "--window N", POSITIVE, "Test segments that share one context.  [default: all of a domain's]"
)
@domain_options.top
@domain_options.side
@domain_options.order
@domain_options.tokenizer
@options.language
@options.seed
@options.out
@options.json
@options.jobs
@domain_reading
def command(
    paths: tuple[Path, ...],
    cuts: str | None,
    distances: tuple[DistanceName, ...],
    linkage: DomainLinkage | None,
    paper: bool,
    refined: bool,
    trees: tuple[Path, ...],
    grouping: Path | None,
    grouping_column: str | None,
    test_paths: tuple[Path, ...],
    test_share: float | None,
    test_every: int | None,
    drop_seen: bool,
    bleu: bool,
    engine: str | None,
    timeout: float,
    sample: int,
    bleu_tokenizer: BleuTokenizer | None,
    tolerance: float,
    bleu_tolerance: float,
    window: int | None,
    top: int | None,
    side: Side | None,
    order: int,
    tokenizer: Tokenizer,
    language: str | None,
    seed: int,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    **reading: Any,
) -> None:
    """Judge groupings of domains by held-out perplexity and BLEU.

    Clusters the training text as `domains` and `export` do, and recommends a number of clusters.
    It also tells how few models keep the quality of one per domain, and which domains gain or lose.
    --out writes report.html, decision.csv, terms.csv, curves.csv, domains.csv, the trees and the
    figures.
    """
    if sum(map(bool, (test_paths, test_share, test_every))) > 1:
        raise click.UsageError("give only one of --test, --test-share and --test-every")
    distances += ("delta", "perplexity", DEFAULT_DISTANCE) if paper else ()
    if not distances and (linkage or not (trees or grouping)):
        distances = (DEFAULT_DISTANCE,)
    recipes = [Recipe(d, linkage or "refit", side, top, language) for d in dict.fromkeys(distances)]
    translator = _engine(bleu, engine, timeout, order, n_jobs)
    design = Design(
        "target", top, window, language, drop_seen, translator, sample or None, bleu_tokenizer, seed
    )
    saved = {path: DomainTree.load(path) for path in trees}
    tolerances = {m: bleu_tolerance if m in TRANSLATION_MEASURES else tolerance for m in MEASURES}

    train = read_memories(paths, **reading)
    if test_paths:
        test, split = _read_test(test_paths, reading), "given"
    else:
        share = test_share or DEFAULT_SHARE
        train, test = hold_out(train, share, every=test_every, random_state=seed)
        split = f"one in {test_every}, in order" if test_every else f"split off with seed {seed}"
        if trees or grouping:
            warnings.warn(
                "a tree or grouping that was made from all of this text has seen the test "
                "segments; --test gives it fresh ones",
                stacklevel=1,
            )
    corpus = Corpus(train, order, tokenizer, n_jobs)
    sizes = _cuts(cuts, len(corpus))
    labels = {str(path): label_rows(tree, corpus.names, sizes) for path, tree in saved.items()}
    if grouping is not None:
        given = groupings.read_grouping(grouping, grouping_column, corpus.names)
        labels[str(grouping)] = label_rows(given, corpus.names, None)
    prepare(out)

    evaluator = Evaluator(corpus, test, design)
    built = build_trees(corpus, recipes)
    rows = {title: label_rows(tree, corpus.names, sizes) for title, tree in built.items()}
    main_side = recipes[0].chosen_side if recipes else side or "target"
    grouper = None
    if built or refined:  # as in `textflock domains`, which starts from its first tree
        start = next(iter(built.values())) if built else build_tree(corpus, Recipe(side=side))
        grouper = Grouper(corpus, main_side, start)
        if refined:
            rows[REFINED] = _refined(grouper, sizes)
    for name, given_rows in labels.items():
        rows[f"./{name}" if name in rows else name] = given_rows
    evaluations = {title: evaluator.run(cut_labels) for title, cut_labels in rows.items()}
    shown = {
        str(path): tree
        for path, tree in saved.items()
        if tree.names == corpus.names and rows[str(path)] is labels[str(path)]
    }
    if grouper is None:
        method, judged = next(iter(evaluations.items()))
    elif cuts is None or len(sizes) > _SPREAD_CUTS:
        method, judged = REFINED, searched(evaluator, grouper, corpus, tolerance)
    elif refined:
        method, judged = REFINED, evaluations[REFINED]
    else:
        method, judged = REFINED, evaluator.run(_refined(grouper, sizes), translate=False)
    decision = Decision(method, judged, tolerance, corpus, main_side, evaluator.terms)
    outcome = EvaluateOutcome(
        evaluations, built, split, tolerances, shown, corpus, test, language, decision
    )
    deliver(outcome, out, as_json)


def _engine(
    bleu: bool, command: str | None, timeout: float, order: int, n_jobs: int | None
) -> Engine | None:
    if command is not None:
        return CommandEngine(command, timeout=timeout)
    if not bleu:
        return None
    from textflock._domains.engine.engine import PhraseEngine

    return PhraseEngine(order=order, n_jobs=n_jobs)


def _read_test(paths: tuple[Path, ...], reading: dict[str, Any]) -> Domains:
    """--only narrows the test text too, but need not find all of its names there."""
    everything = dict(reading)
    only = everything.pop("only")
    test = read_memories(paths, **everything)
    return test if only is None else {name: test[name] for name in only if name in test}


def _refined(grouper: Grouper, sizes: list[int]) -> Int64s:
    return np.array([grouper.labels(k) for k in sizes], np.int64)


def _cuts(text: str | None, n_domains: int) -> list[int]:
    if text is None and n_domains > _EVERY_CUT_UP_TO:
        return spread_cuts(n_domains)
    if text is None or text == "all":
        return cut_sizes(None, n_domains)
    sizes: set[int] = set()
    for part in text.split(","):
        found = _RANGE.fullmatch(part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= n_domains:
            raise ValueError(
                f"-k takes numbers from 1 to {n_domains}, as in 1-3,5, or 'all'; not {part!r}"
            )
        sizes.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(sizes)


def spread_cuts(n_domains: int) -> list[int]:
    """Distinct numbers from 1 to `n_domains`, as evenly spaced on a log scale as they can be."""
    sizes = [1]
    for left in range(_SPREAD_CUTS - 1, 0, -1):
        sizes.append(max(sizes[-1] + 1, round(sizes[-1] * (n_domains / sizes[-1]) ** (1 / left))))
    return sizes
