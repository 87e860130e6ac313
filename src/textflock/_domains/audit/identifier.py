"""py3langid's model, for passages too short to have stop words, on many of them at once."""

import io
import lzma
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.unicode import normalize
from textflock._core.execution.threads import run_tasks, spans, thread_count
from textflock._kernels import language_scores
from textflock._kernels.arrays import Singles
from textflock._lm.backoff.lexicon import Words, as_bytes

Result = TypeVar("Result")

_PIECES_AT_ONCE = 2048


class Identifier:
    """It scores as the library's `rank` does, which walks through each text in Python."""

    def __init__(self, model: Mapping[str, NDArray[Any]]) -> None:
        self._tables = (
            np.asarray(model["nextmove"], np.uint32),
            np.asarray(model["nextmove_row"], np.uint32),
            np.asarray(model["out_feat"], np.int32),
            np.ascontiguousarray(model["ptc"], np.float16).view(np.uint16),
        )
        self._priors = model["pc"]
        self._languages: list[str] = model["classes"].tolist()
        self._first_columns = [self._languages.index(code) for code in self._languages]

    def scores(self, pieces: list[str]) -> Singles:
        """A row for each. A language with two scripts has the better score in its first column."""
        letters, starts = Words.of(as_bytes(normalize("NFC", piece) for piece in pieces))
        scores, n_features = language_scores.score(letters, starts, *self._tables)
        scores += self._priors
        scores[n_features == 0] = 0
        for column, first in enumerate(self._first_columns):
            if first != column:
                np.maximum(scores[:, first], scores[:, column], out=scores[:, first])
        return scores

    def guesses(self, pieces: list[str], advance: Callable[[int], None]) -> list[str]:
        """The code of each one's likeliest language."""

        def guess(some: list[str]) -> list[str]:
            columns = self.scores(some).argmax(axis=1).tolist()
            advance(len(some))
            return list(map(self._languages.__getitem__, columns))

        return _in_parts(guess, pieces)

    def leads(self, pieces: list[str], language: str) -> list[float]:
        """By how many nats each one's likeliest language beats this one."""

        def lead(some: list[str]) -> list[float]:
            scores = self.scores(some)
            return list(scores.max(axis=1) - scores[:, self._languages.index(language)])

        return _in_parts(lead, pieces)

    def odds(self, pieces: list[str], language: str, other: str) -> list[float]:
        """By how many nats each one's letters favour this language over the other."""
        a, b = map(self._languages.index, (language, other))

        def lead(some: list[str]) -> list[float]:
            scores = self.scores(some)
            nats = scores[:, a] - scores[:, b] - (self._priors[a] - self._priors[b])
            return list(np.where(scores[:, a] == scores[:, b], 0, nats))

        return _in_parts(lead, pieces)


def _in_parts(task: Callable[[list[str]], list[Result]], pieces: list[str]) -> list[Result]:
    parts = [pieces[start:stop] for start, stop in spans(len(pieces), _PIECES_AT_ONCE)]
    return list(chain.from_iterable(run_tasks(task, parts, thread_count(None))))


@cache
def load_identifier() -> Identifier:
    """Unpacked in one call, which unlike the library's many can run beside a busy thread."""
    from py3langid.langid import MODEL_DIR, MODEL_FILE

    with np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as arrays:
        return Identifier(arrays)
