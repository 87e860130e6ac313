"""`textflock evaluate`: judge groupings of domains on held-out text."""

import re
from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, options
from textflock._cli.options import AMOUNT, FILE, NOT_NEGATIVE, PATH, POSITIVE, option
from textflock._cli.output import deliver, prepare_next
from textflock._cli.reading import domain_reading, read_memories, take_reading
from textflock._cli.record import RecordedCommand
from textflock._core.checks.inputs import Domains
from textflock._domains.engine.protocol import Engine
from textflock._domains.evaluation.command_engine import DEFAULT_TIMEOUT, CommandEngine
from textflock._domains.evaluation.evaluator import DEFAULT_SAMPLE
from textflock._domains.evaluation.holding_out import DEFAULT_SHARE
from textflock._domains.evaluation.recommending import (
    EVERY_CUT_UP_TO,
    SPREAD_CUTS,
    recommend_grouping,
)
from textflock._domains.evaluation.result import TOLERANCES
from textflock._domains.evaluation.scoring import BLEU_TOKENIZERS
from textflock._domains.export.grouping_files import read_grouping
from textflock._domains.labels import Grouping
from textflock._domains.recipe import (
    DEFAULT_DISTANCE,
    DISTANCES,
)
from textflock._domains.tree import DomainTree
from textflock._render.evaluation import EvaluateOutcome

_RANGE = re.compile(r"\s*([0-9]{1,9})(?:-([0-9]{1,9}))?\s*")


@click.command("evaluate", cls=RecordedCommand)
@options.paths("PATH...")
@option(
    "-k --clusters LIST",
    str,
    f"The cuts, such as 1-10,20 or all.  [default: all, or {SPREAD_CUTS} of them "
    f"above {EVERY_CUT_UP_TO} domains]",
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
@domain_options.grouping
@domain_options.grouping_column
@domain_options.previous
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
    trees: tuple[Path, ...],
    grouping: Path | None,
    grouping_column: str | None,
    test_paths: tuple[Path, ...],
    bleu: bool,
    engine: str | None,
    timeout: float,
    sample: int,
    bleu_tolerance: float,
    seed: int,
    out: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Judge groupings of domains by held-out perplexity and BLEU.

    Clusters the training text as `domains` and `export` do, and recommends a number of clusters.
    It also tells how few models keep the quality of one per domain, and which domains gain or lose.
    --out writes report.html, decision.csv, terms.csv, curves.csv, domains.csv, the trees, the
    figures and any translations.
    """
    reading = take_reading(given)
    translator = _engine(bleu, engine, timeout, given["order"], given["n_jobs"])
    groupings: dict[str, DomainTree | Grouping] = {str(x): DomainTree.load(x) for x in trees}
    domains = read_memories(paths, **reading)
    if grouping is not None:
        domains, groupings[str(grouping)] = read_grouping(grouping, domains, column=grouping_column)
    prepare_next(out, given["previous"])
    found = recommend_grouping(
        domains,
        _read_test(test_paths, reading) if test_paths else None,
        n_clusters=None if cuts is None else _parse_cuts(cuts, len(domains)),
        groupings=groupings,
        engine=translator,
        sample=sample or None,
        random_state=seed,
        **given,
    )
    deliver(EvaluateOutcome(found, bleu_tolerance), out, as_json)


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


def _parse_cuts(text: str, n_domains: int) -> list[int]:
    if text == "all":
        return list(range(1, n_domains + 1))
    sizes: set[int] = set()
    for part in text.split(","):
        found = _RANGE.fullmatch(part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= n_domains:
            raise ValueError(
                f"-k takes numbers from 1 to {n_domains}, as in 1-3,5, or 'all'; not {part!r}"
            )
        sizes.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(sizes)
