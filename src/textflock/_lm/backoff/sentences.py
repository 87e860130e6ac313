"""Users' sentences, tokenised a batch at a time."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, TypeVar

import numpy as np

from textflock._core.checks.inputs import TEXTS_AT_ONCE, TextsLike, as_texts, text_batches
from textflock._core.execution.threads import in_waves
from textflock._core.files.streams import CHUNK, text_blocks
from textflock._core.tokens.numbering import (
    NumberedTexts,
    Tokenizer,
    check_tokenizer,
    name_of_tokenizer,
    number_in_kernel,
    number_lines,
    number_texts,
    runs_in_kernel,
    split_as_lmplz,
    tokenize,
    tokens_by,
)
from textflock._kernels.arrays import Int32s, Int64s, offsets_of
from textflock._kernels.text_lists import total_length
from textflock._lm.backoff.lexicon import Words, as_bytes

Sentences = TextsLike | IO[bytes] | io.BufferedIOBase
ModelTokenizer = Tokenizer | Literal["lmplz"]
Batch = list[str] | str  # sentences, or lines that each end in a newline
Result = TypeVar("Result")

BATCH_CHARACTERS = 1 << 18


class TokenBatch(NamedTuple):
    """`NumberedTexts`, with no Python object for each word."""

    words: Words
    ids: Int32s
    offsets: Int64s

    @classmethod
    def of(cls, texts: NumberedTexts) -> "TokenBatch":
        return cls(Words.of(as_bytes(texts.words)), texts.ids, texts.offsets)

    @classmethod
    def unnumbered(cls, texts: list[str], split: Callable[[str], Iterable[str]]) -> "TokenBatch":
        """Each token is a word of its own, which spares the calling thread from hashing it."""
        lines, counts = [], []
        for text in texts:
            if type(tokens := split(text)) is not list:
                tokens = _checked(tokens)
            counts.append(len(tokens))
            try:
                lines.append("\n".join(tokens))
            except TypeError:
                _checked(tokens)  # which names the one that is no string
                raise
        words = Words.of_lines("\n".join([*compress(lines, counts), ""]))
        offsets = offsets_of(np.array(counts, np.int64))
        if len(words.starts) - 1 != offsets[-1]:  # a token holds a line feed
            return cls.of(number_texts(texts, split))
        return cls(words, np.arange(offsets[-1], dtype=np.int32), offsets)


def _checked(tokens: Iterable[str]) -> list[str]:
    return tokens_by(lambda _: tokens, "")


class SentenceStream:
    """Blocks of whole lines, which the kernels take with no Python object for each line."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self.blocks = blocks

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(_split_lines, self.blocks))

    def take_if_few(self) -> list[str] | None:
        """All the lines, if they are few and in one block. Otherwise none is used up."""
        first = list(islice(self.blocks, 1))
        is_short = bool(first) and first[0].count("\n") <= TEXTS_AT_ONCE
        if is_short and len(first := [*first, *islice(self.blocks, 1)]) == 1:
            return _split_lines(first[0])
        self.blocks = chain(first, self.blocks)
        return None


def few_sentences(sentences: Any) -> list[str] | None:
    """None unless they are plain strings that would make a single batch."""
    if type(sentences) is not list:
        if isinstance(sentences, SentenceStream):
            return sentences.take_if_few()
        is_tuple = type(sentences) is tuple
        shape: Any = (len(sentences),) if is_tuple else getattr(sentences, "shape", ())
        if not (len(shape) == 1 and isinstance(shape[0], int) and shape[0] <= TEXTS_AT_ONCE):
            return None
        sentences = as_texts(sentences, "sentences")
    is_few = type(sentences) is list and 0 < len(sentences) <= TEXTS_AT_ONCE
    return sentences if is_few and total_length(sentences) >= 0 else None


def _split_lines(block: str) -> list[str]:
    return (block.replace("\r\n", "\n") if "\r" in block else block).split("\n")[:-1]


def resolve_tokenizer(tokenizer: ModelTokenizer) -> Tokenizer:
    check_tokenizer(tokenizer, ("whitespace", "lmplz"))
    return split_as_lmplz if tokenizer == "lmplz" else tokenizer


def as_given(tokenizer: Tokenizer) -> ModelTokenizer:
    """Undoes `resolve_tokenizer`, so that what is stored names no private function."""
    return "lmplz" if tokenizer is split_as_lmplz else tokenizer


def stored_name(tokenizer: Tokenizer) -> str:
    """What a file says of it. Only "custom" does not tell how to split new text."""
    if tokenizer is tokenize:
        return "default"
    return "whitespace" if tokenizer is str.split else name_of_tokenizer(as_given(tokenizer))


def batches_of(sentences: Sentences) -> Iterator[Batch]:
    """A file that is open in binary mode is read as UTF-8."""
    if isinstance(sentences, SentenceStream):
        return sentences.blocks
    if isinstance(sentences, os.PathLike):
        raise ValueError("sentences is a path: open the file, or pass read_sentences(path)")
    file: Any = sentences
    binary = isinstance(file, io.BufferedIOBase | io.RawIOBase)
    if binary or (
        hasattr(file, "read") and "b" in str(getattr(file, "mode", "")) and file.read(0) == b""
    ):
        name = Path(str(getattr(file, "name", "") or "sentences"))
        chunks, advice = iter(partial(file.read, CHUNK), b""), "open it as text, with its encoding"
        return text_blocks(chunks, name, "utf-8", BATCH_CHARACTERS, advice)
    return text_batches(sentences, "sentences", BATCH_CHARACTERS)


def map_tokenised(
    task: Callable[[TokenBatch], Result],
    batches: Iterable[Batch],
    tokenizer: Tokenizer,
    n_threads: int,
    distinct: bool,
) -> Iterator[Result]:
    """The task's result for each batch, in order. Each batch numbers its own words.

    Unless they must be `distinct`, it may list one several times.
    """

    def tokenise(batch: Batch) -> TokenBatch:
        if not runs_in_kernel(tokenizer):
            texts = _split_lines(batch) if isinstance(batch, str) else batch
            if distinct or not callable(tokenizer):
                return TokenBatch.of(number_texts(texts, tokenizer))
            return TokenBatch.unnumbered(texts, tokenizer)
        if isinstance(batch, str):
            spelled, ids, offsets = number_lines(batch, tokenizer)
        else:
            spelled, ids, offsets = number_in_kernel(batch, tokenizer, 1)
        return TokenBatch(Words.of_lines(spelled), ids, offsets)

    if runs_in_kernel(tokenizer):
        return in_waves(lambda batch: task(tokenise(batch)), batches, n_threads)
    return in_waves(task, map(tokenise, batches), n_threads)
