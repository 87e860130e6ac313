"""Reading the ARPA text format, as lmplz, IRSTLM and SRILM write it."""

import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.broken_files import BrokenFileError, broken
from textflock._core.execution.threads import in_waves, run_tasks, stop_if_cancelled
from textflock._core.files.ledger import StrPath
from textflock._core.files.streams import read_chunks
from textflock._kernels import arpa_parse, trie_sort, trie_walk
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._kernels.ngram_count import HIGHEST_ORDER
from textflock._lm.backoff.arpa_sections import LineBlock, Sections
from textflock._lm.backoff.arpa_tokenizer import name_in
from textflock._lm.backoff.arpa_words import NUL, SPELLED_NUL, token_of
from textflock._lm.backoff.counting import shares_of, sort_by_key
from textflock._lm.backoff.lexicon import CLOSE, FIRST_WORD, MARKERS, OPEN, UNKNOWN, Lexicon, Words
from textflock._lm.backoff.trie import MOST_NODES, NEVER, BackoffModel, Trie, first_children

_COUNT = re.compile(rb"\s*ngram\s+(\d{1,18})\s*=\s*(\d{1,18})\s*")
_FIELD = re.compile(rb"[^ \t\r]+")
_UNLISTED = -100.0  # the log10 probability of <unk> in a model without it, as for KenLM
_FEWEST_SHARED = 30_000  # n-grams, for which it pays to start threads
_ROUNDING = 1e-3  # IRSTLM can write a log10 probability a little above 0


class _Entries(NamedTuple):
    parent: Int32s
    word: Int32s
    log_p: Floats
    backoff: Floats
    line: Int64s

    def take(self, rows: NDArray[Any]) -> "_Entries":
        columns: list[Any] = list(self)
        return _Entries(*(column[rows] if len(column) else column for column in columns))


def read_arpa(
    path: StrPath, n_threads: int, *, default_tokens: bool = False
) -> tuple[BackoffModel, str]:
    """The model, and the name of its tokeniser.

    Among default tokens, the word \\0 can only be our own spelling of NUL.
    """
    with closing(read_chunks(Path(path))) as chunks:
        reader = _Reader(Sections(chunks, Path(path)), n_threads)
        trie, words = reader.read()
        deque(chunks, maxlen=0)  # a compressed file's checksum stands at its end
    tokens = words[FIRST_WORD:]
    if b"\\" in (joined := b" ".join(tokens)):
        tokens = [token_of(word) if word[-1:] == b">" else word for word in tokens]
        if (default_tokens or reader.tokenizer == "default") and SPELLED_NUL in tokens:
            tokens[tokens.index(SPELLED_NUL)] = NUL
    try:
        joined.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        warnings.warn(
            f"some words in {path} are not UTF-8, so no text will match them", stacklevel=3
        )
    tokens = [*MARKERS, *tokens]
    lexicon = Lexicon.of(reader.words if tokens == words else Words.of(tokens))
    return BackoffModel(trie, lexicon, len(words) - 1), reader.tokenizer


def _shown(text: bytes) -> str:
    return repr(text[:60].decode(errors="replace"))


class _Reader:
    """Builds the trie an order at a time, so that each n-gram finds its context in it."""

    words: Words  # as the file spells them, once its unigrams are read

    def __init__(self, sections: Sections, n_threads: int) -> None:
        self._sections, self._n_threads = sections, n_threads
        self.tokenizer = "lmplz"
        self._declared: list[tuple[int, int]] = []  # each order's count, and the line that has it
        self._lexicon: Lexicon | None = None
        self._bounds = [0]
        self._first = self._word = np.empty(0, np.int32)
        self._log_p: list[Floats] = []
        self._backoff: list[Floats] = []

    def read(self) -> tuple[Trie, list[bytes]]:
        self._read_header()
        if sum(count for count, _ in self._declared) < _FEWEST_SHARED:
            self._n_threads = 1
        words = self._read_unigrams()
        for n in range(2, len(self._declared) + 1):
            self._read_order(n)
        self._expect(b"\\end\\")
        backoff = np.concatenate([np.empty(0), *self._backoff[: len(self._declared) - 1]])
        self._backoff.clear()
        bounds = np.array(self._bounds, np.int32)
        return Trie(bounds, self._first, self._word, np.concatenate(self._log_p), backoff), words

    def _error(self, cause: str, line: int) -> BrokenFileError:
        return broken(self._sections.path, cause, max(int(line), 1))

    def _expect(self, *headings: bytes) -> None:
        found, wanted = self._sections.heading, headings[0].decode()
        if found is None:
            raise self._error(
                f"the file ends before {wanted}: it is cut short", self._sections.line
            )
        if found.lower() not in headings:
            shown = found[:60].decode(errors="replace")
            raise self._error(f"expected {wanted}, but found {shown}", self._sections.line)

    def _read_header(self) -> None:
        sections = self._sections
        while (sections.heading or b"").lower() != b"\\data\\":  # any text may stand before it
            for block in sections.blocks():
                self.tokenizer = name_in(block.text) or self.tokenizer
            if sections.heading is None:
                raise self._error(
                    "the file ends with no \\data\\ line: it is not ARPA", sections.line
                )
        for block in sections.blocks():
            for line, text in enumerate(block.text.split(b"\n"), block.first_line):
                if text.strip():
                    self._declare(text, line)
        if not self._declared:
            raise self._error("expected a count, such as 'ngram 1=100'", sections.line)

    def _declare(self, text: bytes, line: int) -> None:
        n, found = len(self._declared) + 1, _COUNT.fullmatch(text.lower())
        if found is None or int(found[1]) != n:
            raise self._error(f"expected 'ngram {n}=COUNT', but found {_shown(text)}", line)
        if n > HIGHEST_ORDER:
            raise self._error(f"the order is above the limit of {HIGHEST_ORDER}", line)
        self._declared.append((int(found[2]), line))
        if sum(count for count, _ in self._declared) > MOST_NODES - len(MARKERS):
            raise self._error(f"there are more n-grams than the limit of {MOST_NODES:,}", line)

    def _section(self, n: int) -> Iterator[tuple[LineBlock, _Entries]]:
        self._expect(b"\\%d-grams:" % n, b"\\%d-gram:" % n)
        (left, header), blocks = self._declared[n - 1], self._sections.blocks()
        stated = f"line {header} declares {left:,} {n}-grams"
        for block, entries in in_waves(lambda b: (b, self._parse(b, n)), blocks, self._n_threads):
            if len(entries.line) > left:
                raise self._error(f"{stated}, and this is one more", entries.line[left])
            left -= len(entries.line)
            yield block, entries
        if left:
            cause = "the file is cut short" if self._sections.heading is None else "they end here"
            raise self._error(f"{stated}, but {cause}, with {left:,} missing", self._sections.line)

    def _parse(self, block: LineBlock, n: int) -> _Entries:
        """For unigrams, `parent` and `word` say where the word starts and ends."""
        ids, (log_p, backoff), lines, bad = arpa_parse.entries(
            block.text, block.n_lines, n, self._lexicon
        )
        nodes = ids[0].copy()
        for k in range(1, n - 1):
            trie_walk.children(self._first, self._word, nodes, ids[k])
        at_top = n == len(self._declared)
        faults = {
            "the log10 probability is above 0": log_p > _ROUNDING,
            f"the first {n - 1} words of this {n}-gram are not among the {n - 1}-grams": nodes < 0,
            f"expected {n} words, and no back-off weight at the top order": at_top & (backoff != 0),
        }
        found = [(int(lines[at.argmax()]), cause) for cause, at in faults.items() if at.any()]
        if found or bad >= 0:
            index, cause = min(found) if found else (bad, self._explain(block.line(bad), n))
            raise self._error(cause, block.first_line + index)
        line = lines.astype(np.int64) + block.first_line
        weights = np.empty(0) if at_top else backoff.copy()
        return _Entries(nodes, ids[-1].copy(), np.minimum(log_p, 0), weights, line)

    def _explain(self, line: bytes, n: int) -> str:
        fields = _FIELD.findall(line)
        if not arpa_parse.is_number(fields[0]):
            return f"expected a log10 probability, but found {_shown(fields[0])}"
        if not n + 1 <= len(fields) <= n + 2:
            return (
                f"a {n}-gram's line has a probability, the words and perhaps a back-off weight, "
                f"but this has {len(fields)} fields"
            )
        for word in fields[1 : n + 1]:
            if self._lexicon is not None and self._lexicon.find(Words.of([word]))[0] < 0:
                return f"the word {_shown(word)} is not among the 1-grams"
        return f"expected a back-off weight, but found {_shown(fields[-1])}"

    def _read_unigrams(self) -> list[bytes]:
        """The file's spelling of each id, the markers first."""
        listed: list[bytes] = []
        parts = []
        for block, entries in self._section(1):
            text = block.text
            places = zip(entries.parent.tolist(), entries.word.tolist(), strict=True)
            listed += [text[start:stop] for start, stop in places]
            parts.append(entries)
        if not listed:
            raise self._error("the model has no 1-grams", self._sections.line)
        entries = _join(parts)
        markers = list(MARKERS)
        if MARKERS[UNKNOWN] not in listed and b"<UNK>" in listed:
            markers[UNKNOWN] = b"<UNK>"
        words = list(dict.fromkeys([*markers, *listed]))
        self.words = Words.of(words)
        self._lexicon = Lexicon.of(self.words, first_id=0)
        ids = self._lexicon.find(self.words if listed == words else Words.of(listed))
        # Of a word's entries KenLM takes the first, but of those for <unk> the last.
        used = np.unique(ids, return_index=True)[1]
        if ids[used[0]] == UNKNOWN:
            used[0] = np.flatnonzero(ids == UNKNOWN)[-1]
        ids, entries = ids[used], entries.take(used)

        log_p, backoff = np.full(len(words), np.nan), np.zeros(len(words))
        log_p[ids] = entries.log_p
        backoff[ids[: len(entries.backoff)]] = entries.backoff
        missing = np.isnan(log_p[:FIRST_WORD])
        for marker, value in ((UNKNOWN, _UNLISTED), (OPEN, NEVER), (CLOSE, None)):
            if missing[marker]:
                log_p[marker] = log_p[UNKNOWN] if value is None else value
        if lacking := [MARKERS[marker].decode() for marker in (OPEN, CLOSE) if missing[marker]]:
            message = f"{self._sections.path} has no {' and no '.join(lacking)}"
            warnings.warn(f"{message}: was it trained without sentence markers?", stacklevel=5)
        self._first = np.array([len(words)], np.int32)
        self._add(np.arange(len(words), dtype=np.int32), log_p, backoff)
        return words

    def _read_order(self, n: int) -> None:
        entries = _join([entries for _, entries in self._section(n)])
        below, base = self._bounds[-2:]
        parent = entries.parent
        parent -= below
        places, counts = sort_by_key(parent, base - below)

        def sort(share: tuple[Int32s, range]) -> bool:
            some = share[0]
            found, _ = trie_sort.deepen(
                entries.word, some, parent.take(some), -1, stop_if_cancelled
            )
            some -= 1
            return bool(found.shape[1] < len(some))

        if any(run_tasks(sort, list(shares_of(places, counts)), self._n_threads)):
            # An n-gram is listed again. KenLM takes the first.
            keys = parent.astype(np.int64) << 32 | entries.word
            places = np.unique(keys, return_index=True)[1].astype(np.int32)
            parent = parent[places]
        self._first = np.append(self._first[:-1], first_children(parent, base - below, base))
        columns: list[NDArray[Any]] = [entries.word, entries.log_p, entries.backoff]
        self._add(*run_tasks(lambda x: x.take(places) if len(x) else x, columns, self._n_threads))

    def _add(self, word: Int32s, log_p: Floats, backoff: Floats) -> None:
        self._word = np.append(self._word, word)
        self._bounds.append(len(self._word))
        self._log_p.append(log_p)
        self._backoff.append(backoff)


def _join(parts: list[_Entries]) -> _Entries:
    none = _Entries(*(np.empty(0, dtype) for dtype in ("i4", "i4", "f8", "f8", "i8")))
    return _Entries(*map(np.concatenate, zip(none, *parts, strict=True)))
