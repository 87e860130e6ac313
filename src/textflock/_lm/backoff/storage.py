"""The binary model: a mapped file, and what a pickle holds."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import run_tasks, spans
from textflock._core.files.ledger import StrPath
from textflock._core.files.mapped import load_mapped, save_mapped
from textflock._core.tokens.numbering import (
    TOKENIZER_NAMES,
    Tokenizer,
    split_as_lmplz,
    tokenize,
    tokenizer_named,
)
from textflock._kernels.ngram_count import HIGHEST_ORDER
from textflock._lm.backoff.lexicon import FIRST_WORD, Lexicon
from textflock._lm.backoff.ordering import ready_to_store
from textflock._lm.backoff.sentences import resolve_tokenizer, stored_name
from textflock._lm.backoff.trie import BackoffModel, Trie

KIND, VERSION = "textflock language model", 1
TYPES = {
    "bounds": "<i4",
    "first": "<i4",
    "word": "<i4",
    "log_p": "<f8",
    "backoff": "<f8",
    "letters": "u1",
    "starts": "<i8",
    "slots": "<i4",
}
_CHECKED_AT_ONCE = 1 << 19


def parts_of(model: BackoffModel) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    model = ready_to_store(model)
    header = {"vocabulary_size": model.vocabulary_size, "fallback_orders": model.fallback_orders}
    return header, model.trie._asdict() | model.lexicon._asdict()


def from_parts(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> BackoffModel:
    return BackoffModel(
        Trie(*(arrays[name] for name in Trie._fields)),
        Lexicon(*(arrays[name] for name in Lexicon._fields)),
        header["vocabulary_size"],
        tuple(header["fallback_orders"]),
    )


def save_model(path: StrPath, model: BackoffModel, tokenizer: Tokenizer) -> None:
    header, arrays = parts_of(model)
    header["tokenizer"] = stored_name(tokenizer)
    save_mapped(path, KIND, VERSION, header, arrays)


def load_model(path: StrPath, n_threads: int) -> tuple[BackoffModel, str]:
    """The model, and the name of its tokeniser."""
    header, arrays = load_mapped(path, KIND, VERSION, TYPES, n_threads)
    try:
        model, name = from_parts(header, arrays), header["tokenizer"]
        numbers = model.vocabulary_size, *model.fallback_orders
        valid = name in (*TOKENIZER_NAMES, "lmplz") and all(type(x) is int for x in numbers)
    except (KeyError, TypeError):
        valid = False
    if not (valid and is_safe_to_walk(model.trie, model.lexicon, n_threads)):
        raise ValueError(f"{path} is damaged: its parts do not fit together")
    return replace(model, check_file=overwrite_guard(model.trie.bounds, path)), name


def overwrite_guard(mapped: NDArray[Any], path: StrPath) -> Callable[[], None]:
    """A check that raises once a program such as cp has written into the file under `mapped`.

    Reading it then would give another model's numbers, or kill the process if it is shorter.
    """
    file = cast(Any, mapped.base).obj
    size, checksum = len(file), file[-8:]

    def check() -> None:
        if file.size() != size or file[-8:] != checksum:
            raise ValueError(f"{path} was overwritten while it was open: load it again")

    return check


def tokenizer_for(name: str, given: Tokenizer, path: StrPath, needed: bool) -> Tokenizer:
    """A stored model's own, unless another is given."""

    def refuse(text: str = "") -> NoReturn:
        raise ValueError(
            f"{path} was made with a tokenizer of your own: pass it as tokenizer, or split the "
            "text with it and use --tokenizer whitespace"
        )

    if name == "custom" and given is None:
        return refuse() if needed else refuse
    if given == "whitespace" and name != "whitespace":
        return split_as_lmplz
    split = resolve_tokenizer(tokenizer_named(name, given, str(path)))
    return None if split is tokenize else split  # the kernel's, which is far quicker


def is_safe_to_walk(trie: Trie, lexicon: Lexicon, n_threads: int) -> bool:
    """Whether no kernel can leave its arrays. A checksum does not show that."""
    bounds, slots, n_words = trie.bounds, lexicon.slots, lexicon.size
    if not (
        1 <= trie.order <= HIGHEST_ORDER
        and bounds[0] == 0
        and FIRST_WORD <= bounds[1] == n_words
        and _rises(bounds)
        and len(trie.word) == len(trie.log_p) == bounds[-1]
        and len(trie.backoff) == len(trie.first) - 1 == bounds[-2]
        and np.array_equal(trie.first[bounds[:-1]], bounds[1:])
        and lexicon.starts[0] == 0
        and lexicon.starts[-1] < len(lexicon.letters)
        and _rises(lexicon.starts)
        and len(slots).bit_count() == 1
        and slots.min() == -1
        and slots.max() < n_words
    ):
        return False

    def fits(span: tuple[int, int]) -> bool:
        start, stop = span
        words = trie.word[start:stop].view(np.uint32)
        return _rises(trie.first[start : stop + 1]) and bool(words.max() < n_words)

    return all(run_tasks(fits, spans(len(trie.word), _CHECKED_AT_ONCE), n_threads))


def _rises(values: NDArray[Any]) -> bool:
    return bool((values[1:] >= values[:-1]).all())
