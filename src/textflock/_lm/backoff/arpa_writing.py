"""Writing the ARPA text format."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import TASKS_PER_WAVE, run_tasks, spans, stop_if_cancelled
from textflock._core.files.drafts import atomic_file, write_through
from textflock._core.files.ledger import StrPath
from textflock._core.files.streams import packer_for
from textflock._core.tokens.numbering import Tokenizer
from textflock._kernels.arpa_format import LineFormatter
from textflock._lm.backoff.arpa_tokenizer import comment_for
from textflock._lm.backoff.arpa_words import NUL, arpa_word
from textflock._lm.backoff.lexicon import FIRST_WORD, Lexicon, Words
from textflock._lm.backoff.ordering import ready_to_store
from textflock._lm.backoff.trie import BackoffModel

_LINES_PER_TASK = 1 << 14
_ROOM = 1 << 20  # bytes that are spelled, and compressed, in one call


def write_arpa(path: StrPath, model: BackoffModel, tokenizer: Tokenizer, n_threads: int) -> None:
    """Atomically, and compressed if the name ends in .gz, .xz or .bz2."""
    with atomic_file(path) as file:
        stream_arpa(partial(write_through, file), model, tokenizer, n_threads, packer_for(path))


def stream_arpa(
    write: Callable[[list[Any]], None],
    model: BackoffModel,
    tokenizer: Tokenizer,
    n_threads: int,
    pack: Callable[[Any], bytes] | None = None,
) -> None:
    model = ready_to_store(model)
    trie = model.trie
    formatter = LineFormatter(trie, *_spellings(model.lexicon))

    def spell(part: bytes | tuple[int, int, int]) -> list[Any]:
        if isinstance(part, bytes):
            return [pack(part) if pack else part]
        n, start, stop = part
        blocks = []
        while start < stop:
            stop_if_cancelled()
            text, start = formatter.lines(n, start, stop, _ROOM)
            blocks.append(pack(text.data) if pack else text.data)
        return blocks

    sizes = list(enumerate(np.diff(trie.bounds).tolist(), 1))
    parts: list[bytes | tuple[int, int, int]] = [
        comment_for(tokenizer) + b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % size for size in sizes)
    ]
    for n, size in sizes:
        base = int(trie.bounds[n - 1])
        parts.append(b"\n\\%d-grams:\n" % n)
        parts += [(n, base + start, base + stop) for start, stop in spans(size, _LINES_PER_TASK)]
    parts.append(b"\n\\end\\\n")
    with progress("Writing", len(parts)) as advance:
        ready: list[Any] = []
        for start, stop in spans(len(parts), TASKS_PER_WAVE * n_threads):
            wave = run_tasks(spell, parts[start:stop], n_threads, partial(write, ready))
            ready = list(chain.from_iterable(wave))
            advance(stop - start)
        write(ready)


def _spellings(lexicon: Lexicon) -> Words:
    """Only a word that is empty, ends in > or holds a control character or space can change."""
    words, starts = lexicon.words, lexicon.starts
    odd = (np.diff(starts) == 0) | (words.letters[starts[1:] - 1] == ord(">"))
    odd[np.searchsorted(starts, np.flatnonzero(words.letters[: starts[-1]] <= 32), "right") - 1] = 1
    odd[:FIRST_WORD] = False
    tokens = words.only(odd).to_list()
    changed = list(map(arpa_word, tokens))
    if changed == tokens:
        return words
    listed = words.to_list()
    for word, token, spelled in zip(np.flatnonzero(odd).tolist(), tokens, changed, strict=True):
        while token == NUL and lexicon.find(Words.of([spelled]))[0] >= 0:
            spelled += b"0"  # no two words may be spelled alike
        listed[word] = spelled
    return Words.of(listed)
