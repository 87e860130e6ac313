"""`textflock lm`: train, score with and convert n-gram language models, in pipes."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from textflock._cli import options
from textflock._cli.lm_input import (
    STANDARD,
    file_behind,
    handle_symbols,
    is_model,
    is_piped,
    not_empty,
    note_inputs,
    open_model,
    read_blocks,
    scoring_tokenizer,
)
from textflock._cli.lmplz_flags import LmplzCommand, ignored_flags
from textflock._cli.options import NOT_NEGATIVE, PATH, option
from textflock._core.execution.threads import thread_count
from textflock._core.files.drafts import all_or_none, check_writable
from textflock._core.files.ledger import refuse_if_input
from textflock._core.tokens.numbering import Tokenizer, split_as_lmplz, tokenize
from textflock._lm.backoff.arpa_writing import stream_arpa, write_arpa
from textflock._lm.backoff.scoring import RunningScore, ScoredBatch
from textflock._lm.backoff.sentences import TokenBatch, map_tokenised
from textflock._lm.backoff.storage import save_model
from textflock._lm.backoff.training import report_fallbacks, thresholds_of, train
from textflock._lm.backoff.trie import BackoffModel
from textflock._lm.counts import DEFAULT_ORDER, check_order
from textflock._lm.outside import score_with, with_ngrams
from textflock._render import scores as lm_output

_INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


def _known_encoding(ctx: click.Context, param: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"there is no text encoding {name!r}") from None
    return name


_files = click.argument("files", nargs=-1, type=_INPUT, metavar="[FILE]...")
_model = click.argument("path", type=options.FILE, metavar="MODEL")
_encoding = option(
    "--encoding NAME", str, "Of the text.", default="utf-8", callback=_known_encoding
)
_arpa = option("--arpa FILE", PATH, "Write the ARPA file here; .gz, .xz or .bz2 compresses it.")
_binary = option("--binary FILE", PATH, "Write the binary model here, which loads at once.")
_skip_symbols = click.option(
    "--skip_symbols", is_flag=True, help="Pass over <s>, </s> and <unk> in the text."
)
_tokenizer = click.option(
    "--tokenizer",
    type=click.Choice(["whitespace", "default"]),
    help="whitespace splits as lmplz does; default lower-cases and splits off punctuation.  "
    "[default: whitespace, or the model's own]",
)


@click.group("lm")
def command() -> None:
    """Train n-gram language models, and score text with them."""


@command.command("train", cls=LmplzCommand)
@_files
@option("-o --order N", int, "Of the model.", default=DEFAULT_ORDER)
@option("--text FILE", _INPUT, "The same as FILE.", multiple=True)
@_arpa
@_binary
@option(
    "--prune N...",
    NOT_NEGATIVE,
    "Drop n-grams seen at most N times: one N for each order, the last for all above.",
    multiple=True,
)
@option("--limit_vocab_file FILE", options.FILE, "Drop n-grams with a word that FILE lacks.")
@option("--vocab_pad N", NOT_NEGATIVE, "Take the vocabulary to have at least N words.", default=0)
@_skip_symbols
@click.option("--strict", is_flag=True, help="Fail if an order's discounts cannot be estimated.")
@_tokenizer
@_encoding
@options.jobs
@ignored_flags
def train_command(
    files: tuple[Path, ...],
    order: int,
    text: tuple[Path, ...],
    arpa: Path | None,
    binary: Path | None,
    prune: tuple[int, ...],
    limit_vocab_file: Path | None,
    vocab_pad: int,
    skip_symbols: bool,
    strict: bool,
    tokenizer: str | None,
    encoding: str,
    n_jobs: int | None,
) -> None:
    """Estimate a modified Kneser-Ney model from one sentence a line, as lmplz does.

    FILE may be compressed; without one, standard input is read. Without --arpa or --binary, the
    ARPA file goes to standard output. lmplz's flags for memory and temporary files, such as -S and
    -T, are accepted and do nothing, and --discount_fallback is always on.
    """
    thresholds, n_threads = thresholds_of(prune, check_order(order)), thread_count(n_jobs)
    split = None if tokenizer == "default" else split_as_lmplz
    allowed = None
    if limit_vocab_file is not None:
        allowed = (split or tokenize)("".join(read_blocks([limit_vocab_file], encoding)))
    _check_outputs((*files, *text), arpa, binary)
    blocks = not_empty(read_blocks((*files, *text), encoding))
    batches = map_tokenised(
        lambda batch: batch, handle_symbols(blocks, skip_symbols), split, n_threads
    )
    model = train(batches, thresholds, lambda least: max(least, vocab_pad), n_threads, allowed)
    report_fallbacks(model, strict, "no --strict")
    _write(model, split, arpa, binary, n_threads)


@command.command("score")
@_model
@_files
@click.option(
    "-v",
    "--show",
    type=click.Choice([*lm_output.PARTS, *lm_output.LEVELS]),
    callback=lambda ctx, param, values: lm_output.parts_for(values),
    multiple=True,
    help="Print this as KenLM's query does, and not the table. May be repeated. "
    "0 is the summary, 1 adds sentences, and 2 words.",
)
@click.option("-l", hidden=True, expose_value=False)  # how query loads, which changes no result
@click.option("-n", "--no-markers", is_flag=True, help="Put no <s> and </s> around a sentence.")
@click.option("-b", "--unbuffered", is_flag=True, help="Answer each line as soon as it arrives.")
@_skip_symbols
@_tokenizer
@_encoding
@options.jobs
def score_command(
    path: Path,
    files: tuple[Path, ...],
    show: tuple[str, ...],
    no_markers: bool,
    unbuffered: bool,
    skip_symbols: bool,
    tokenizer: str | None,
    encoding: str,
    n_jobs: int | None,
) -> None:
    """Score one sentence a line with MODEL: an ARPA file, our binary model or KenLM's.

    FILE may be compressed; without one, standard input is read. Each line gives a line of output:
    its log10 probability, its tokens (with </s>) and its unknown words, with tabs between. The
    perplexity of the whole text goes to standard error.
    """
    n_threads, markers = thread_count(n_jobs), not no_markers
    note_inputs([path])
    _check_outputs(files, STANDARD, None)
    model, split = open_model(path, tokenizer, n_threads)
    split = scoring_tokenizer(path, split)
    if unbuffered or (not files and os.isatty(0)):
        blocks, n_threads = read_blocks(files, encoding, 0), 1
    else:
        blocks = read_blocks(files, encoding)

    def score(batch: TokenBatch) -> tuple[ScoredBatch, bytes]:
        scored = score_with(model, batch, markers, markers)
        return scored, lm_output.sentences(batch, scored, show, markers)

    total, out = RunningScore(), sys.stdout.buffer
    for scored, printed in map_tokenised(
        score, handle_symbols(blocks, skip_symbols), split, n_threads
    ):
        total.add(scored)
        out.write(printed)
        out.flush()
    if not show or "summary" in show:
        click.echo(lm_output.summary(total), err=not show)


@command.command("convert")
@_model
@_arpa
@_binary
@_tokenizer
@options.jobs
def convert_command(
    path: Path, arpa: Path | None, binary: Path | None, tokenizer: str | None, n_jobs: int | None
) -> None:
    """Turn MODEL from an ARPA file into a binary model, or back.

    Without --arpa or --binary, the ARPA file goes to standard output.
    """
    n_threads = thread_count(n_jobs)
    _check_outputs([path], arpa, binary)
    model, split = open_model(path, tokenizer, n_threads)
    _write(with_ngrams(model), split, arpa, binary, n_threads)


def _check_outputs(inputs: Sequence[Path], arpa: Path | None, binary: Path | None) -> None:
    """So that a bad name shows before any long work."""
    note_inputs(inputs)
    if _prints(arpa, binary) and (descriptor := file_behind(sys.stdout)) is not None:
        refuse_if_input(descriptor)
    named = [path for path in (arpa, binary) if path is not None and path != STANDARD]
    if len({path.resolve() for path in named}) < len(named):
        raise ValueError("--arpa and --binary name the same file")
    if binary == STANDARD:
        raise ValueError("--binary needs a file, since only a file can be mapped")
    for path in named:
        check_writable(path)
        if is_piped(inputs) and path.is_file() and path.stat().st_size and not is_model(path):
            raise ValueError(
                f"{path} is no model, and may be the text that is piped in: choose another name, "
                "or delete it first"
            )


def _prints(arpa: Path | None, binary: Path | None) -> bool:
    return arpa == STANDARD or (arpa is None and binary is None)


def _write(
    model: BackoffModel, split: Tokenizer, arpa: Path | None, binary: Path | None, n_threads: int
) -> None:
    with all_or_none():
        if binary is not None:
            save_model(binary, model, split)
        if _prints(arpa, binary):
            stream_arpa(sys.stdout.buffer.writelines, model, split, n_threads)
            sys.stdout.buffer.flush()
        elif arpa is not None:
            write_arpa(arpa, model, split, n_threads)
