"""Tokenising texts and numbering their words."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count, repeat
from typing import Literal, cast

import numpy as np

from textflock._core.execution.threads import (
    run_tasks,
    spans_by_cost,
    stop_if_cancelled,
    thread_count,
)
from textflock._core.tokens.characters import (
    ENTRIES,
    Codes,
    as_codes,
    as_text,
    code_points,
    learn_all,
    settle,
    splitting_at,
)
from textflock._kernels.arrays import Int32s, Int64s, offsets_of
from textflock._kernels.text_lists import end_to_end, lengths_of
from textflock._kernels.tokenise import Splitter, Vocabulary

Tokenizer = Callable[[str], Iterable[str]] | Literal["whitespace"] | None
TOKENIZER_NAMES = ("default", "whitespace", "custom")  # as stored files have them

_BATCH_CHARACTERS = 1 << 17
_TEXTS_IN_CACHE = 2048
ASCII_SPACES = " \t\n\v\f\r\0"
_SPLITTER = Splitter(ENTRIES)


@dataclass(frozen=True)
class NumberedTexts:
    """Text t is `words[i] for i in ids[offsets[t]:offsets[t + 1]]`."""

    words: list[str]
    ids: Int32s
    offsets: Int64s


def ids_in(numbers: Mapping[str, int], words: Iterable[str]) -> Int32s:
    """For each word, its number in a vocabulary, or -1."""
    return np.fromiter(map(numbers.get, words, repeat(-1)), np.int32)


def places_in(vocabulary: Iterable[str], words: Iterable[str]) -> Int32s:
    return ids_in(dict(zip(vocabulary, count())), words)


def check_tokenizer(tokenizer: object, names: tuple[str, ...] = ("whitespace",)) -> None:
    if not (tokenizer is None or callable(tokenizer) or tokenizer in names):
        raise ValueError(
            f"tokenizer must be None, {', '.join(map(repr, names))}, or a function from a text to "
            f"its tokens, not {tokenizer!r}"
        )


def name_of_tokenizer(tokenizer: Tokenizer | str) -> str:
    return "custom" if callable(tokenizer) else tokenizer or "default"


def tokenize(text: str) -> list[str]:
    """The default tokens of a text: words and punctuation marks, in lower case and NFC."""
    if not isinstance(text, str):
        raise ValueError(f"text must be one string, not {text!r:.60}")
    tokens = _SPLITTER.split(text, False)
    if tokens is None:
        tokens = _SPLITTER.split(settled := settle(text), True)
        if tokens is None:
            learn_all(as_codes(text + settled))
            return tokenize(text)
    return tokens


def split_as_lmplz(text: str) -> list[str]:
    """Unlike `str.split`, this leaves a no-break space and its like inside a word."""
    return re.findall(f"[^{ASCII_SPACES}]+", text)


def runs_in_kernel(tokenizer: Tokenizer) -> bool:
    """Any other is the user's code, which only the calling thread may run."""
    return not callable(tokenizer) or tokenizer is str.split or tokenizer is split_as_lmplz


def number_texts(
    texts: list[str], tokenizer: Tokenizer = None, *, n_jobs: int | None = None
) -> NumberedTexts:
    r"""Tokenises `texts`, and numbers the words in order of first use.

    By default tokens are `\w+|[^\w\s]` on lower-cased NFC text, except that combining marks stay
    with the character before them and scripts without spaces split into characters.
    """
    check_tokenizer(tokenizer)
    n_threads = thread_count(n_jobs)
    if callable(tokenizer) and not runs_in_kernel(tokenizer):
        return _number_with(tokenizer, texts)

    spelled, ids, offsets = number_in_kernel(texts, tokenizer, n_threads)
    return NumberedTexts(spelled.split("\n")[:-1], ids, offsets)


def number_in_kernel(
    texts: list[str], tokenizer: Tokenizer, n_threads: int
) -> tuple[str, Int32s, Int64s]:
    """The fields of `NumberedTexts`, but with the words in one string, each before a newline."""
    entries = entries_for(tokenizer)
    texts = texts if type(texts) is list else list(texts)
    parts = run_tasks(partial(_number_share, texts, entries), _shares(texts, n_threads), n_threads)
    vocabulary, ids, counts = parts[0]
    for other, more_ids, more_counts in parts[1:]:
        words = other.spelled()
        numbers, _ = vocabulary.number(words, np.array([len(words)]), splitting_at("\n"))
        ids += map(numbers.take, more_ids)
        counts += more_counts
    return as_text(vocabulary.spelled()), np.concatenate(ids), offsets_of(np.concatenate(counts))


def number_lines(block: str, tokenizer: Tokenizer) -> tuple[str, Int32s, Int64s]:
    """The same for lines that each end in a newline, with no Python object for a line."""
    codes, _ = _coded([block], lengths_of([block]), entries_for(tokenizer))
    lengths = np.diff(np.flatnonzero(codes == ord("\n")), prepend=-1)
    vocabulary = Vocabulary()
    ids, counts = vocabulary.number(codes, lengths, entries_for(tokenizer))
    return as_text(vocabulary.spelled()), ids, offsets_of(counts)


def entries_for(tokenizer: Tokenizer) -> Codes:
    if tokenizer is None:
        return ENTRIES
    return splitting_at(ASCII_SPACES if tokenizer is split_as_lmplz else None)


def _coded(texts: list[str], lengths: Int64s, entries: Codes) -> tuple[Codes, Int64s]:
    if entries is ENTRIES:
        return code_points(texts, lengths)
    return end_to_end(texts, lengths), lengths


def _shares(texts: list[str], n_threads: int) -> list[range]:
    """From a sample of their lengths, since every pass over all the texts misses the cache."""
    if n_threads == 1 or len(texts) == 1:
        return [range(len(texts))]
    step = 1 + len(texts) // _TEXTS_IN_CACHE
    costs = step * (lengths_of(texts[::step]) + 1)
    shares = spans_by_cost(costs, max(_BATCH_CHARACTERS, int(costs.sum()) // n_threads + 1))
    return [range(step * start, step * stop) for start, stop in shares or [(0, 0)]]


def _number_share(
    texts: list[str], entries: Codes, share: range
) -> tuple[Vocabulary, list[Int32s], list[Int64s]]:
    vocabulary = Vocabulary()
    all_ids, all_counts = [np.empty(0, np.int32)], [np.empty(0, np.int64)]
    for first in share[::_TEXTS_IN_CACHE]:
        some = texts[first : min(first + _TEXTS_IN_CACHE, share.stop)]
        lengths = lengths_of(some)
        small = lengths.sum() + len(some) <= _BATCH_CHARACTERS
        for start, stop in (
            [(0, len(some))] if small else spans_by_cost(lengths + 1, _BATCH_CHARACTERS)
        ):
            stop_if_cancelled()
            codes, sizes = _coded(some[start:stop], lengths[start:stop], entries)
            ids, counts = vocabulary.number(codes, sizes, entries)
            all_ids.append(ids)
            all_counts.append(counts)
    return vocabulary, all_ids, all_counts


def tokens_by(split: Callable[[str], Iterable[str]], text: str) -> list[str]:
    """What a user's tokeniser gives, checked."""
    return _checked_strings(list(_checked_iterable(split(text))))


def _checked_iterable(tokens: Iterable[str]) -> Iterable[str]:
    if type(tokens) is not list and (isinstance(tokens, str) or not isinstance(tokens, Iterable)):
        raise ValueError(f"the tokenizer must return a list of tokens, not {tokens!r:.60}")
    return tokens


def _checked_strings(words: list[str]) -> list[str]:
    try:
        "".join(words)  # the quickest test of their types
    except TypeError:
        other = next(word for word in words if not isinstance(word, str))
        raise ValueError(f"the tokenizer must give strings, but gave {other!r}") from None
    return words


def _number_with(split: Callable[[str], Iterable[str]], texts: list[str]) -> NumberedTexts:
    numbers = defaultdict[str, int](count().__next__)
    ids: list[int] = []
    offsets = [0]
    for text in texts:
        ids += map(numbers.__getitem__, _checked_iterable(split(text)))
        offsets.append(len(ids))
    words = _checked_strings(list(numbers))
    return NumberedTexts(words, np.array(ids, np.int32), np.array(offsets, np.int64))


def tokenizer_named(name: str, given: Tokenizer, what: str) -> Tokenizer:
    """The tokenizer that `what` was made with, unless another is given."""
    if given is None and name == "custom":
        raise ValueError(f"{what} was made with a tokenizer of your own: pass it as tokenizer")
    return given if given is not None or name == "default" else cast(Tokenizer, name)
