"""`textflock lm`: train, score with and convert n-gram language models, in pipes."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from textflock._cli import options
from textflock._cli.lm_input import file_behind, is_model, is_piped, note_inputs
from textflock._cli.lmplz_flags import LmplzCommand, ignore_flags
from textflock._cli.options import NOT_NEGATIVE, PATH, option
from textflock._core.files.drafts import all_or_none, check_writable
from textflock._core.files.ledger import refuse_if_input
from textflock._core.tokens.numbering import split_as_lmplz, tokenize
from textflock._lm.backoff.sentences import ModelTokenizer
from textflock._lm.counts import DEFAULT_ORDER
from textflock._lm.model import NgramModel
from textflock._lm.sentence_files import STANDARD, read_sentences
from textflock._render import scores as lm_output

_INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


_TOKENIZERS: dict[str | None, ModelTokenizer] = {
    None: None,
    "whitespace": "lmplz",
    "default": tokenize,
}

_files = click.argument("files", nargs=-1, type=_INPUT, metavar="[FILE]...")
_model = click.argument("path", type=options.FILE, metavar="MODEL")
_encoding = option("--encoding NAME", str, "Of the text.", default="utf-8")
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
@ignore_flags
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
    split: ModelTokenizer = None if tokenizer == "default" else "lmplz"
    allowed = None
    if limit_vocab_file is not None:
        listed = "\n".join(read_sentences(limit_vocab_file, encoding=encoding))
        allowed = split_as_lmplz(listed) if split else tokenize(listed)
    _check_outputs(inputs := (*files, *text), arpa, binary)
    model = NgramModel.fit(
        read_sentences(inputs or STANDARD, encoding=encoding, skip_symbols=skip_symbols),
        order,
        tokenizer=split,
        strict=strict,
        n_jobs=n_jobs,
        prune=prune,
        vocabulary=allowed,
        min_vocabulary_size=vocab_pad,
    )
    _write(model, arpa, binary, n_jobs)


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
    note_inputs([path])
    _check_outputs(files, STANDARD, None)
    unbuffered, markers = unbuffered or (not files and os.isatty(0)), not no_markers
    sentences = read_sentences(
        files or STANDARD, encoding=encoding, skip_symbols=skip_symbols, unbuffered=unbuffered
    )
    model = NgramModel.load(path, tokenizer=_TOKENIZERS[tokenizer], n_jobs=n_jobs)
    batches = model.score_batches(
        sentences, n_jobs=1 if unbuffered else n_jobs, bos=markers, eos=markers
    )
    summary = lm_output.print_scores(batches, show, markers)
    if not show or "summary" in show:
        click.echo(summary, err=not show)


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
    _check_outputs([path], arpa, binary)
    split = _TOKENIZERS[tokenizer]
    _write(
        NgramModel.load(path, tokenizer=split, n_jobs=n_jobs, for_scoring=False),
        arpa,
        binary,
        n_jobs,
    )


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


def _write(model: NgramModel, arpa: Path | None, binary: Path | None, n_jobs: int | None) -> None:
    with all_or_none():
        if binary is not None:
            model.save(binary)
        if _prints(arpa, binary):
            model.to_arpa(sys.stdout.buffer, n_jobs=n_jobs)
            sys.stdout.buffer.flush()
        elif arpa is not None:
            model.to_arpa(arpa, n_jobs=n_jobs)
