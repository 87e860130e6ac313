"""The ARPA text format."""

import re
from collections.abc import Iterator

import numpy as np

from textflock._execution.threads import spans
from textflock._kernels import kneser_ney
from textflock._lm.estimate import Estimate
from textflock._output.files import atomic_file
from textflock._output.ledger import StrPath

_MARKER = re.compile(r"\\*<(s|/s|unk|UNK)>")
_UNWRITABLE = re.compile(r"[\s\0]|^$")
_LINES_PER_WRITE = 100_000


def arpa_word(token: str) -> str:
    """A token as ARPA files hold it: one that looks like a marker gains a backslash."""
    if _MARKER.fullmatch(token):
        return "\\" + token
    if token == "\0":  # the default tokeniser can yield it, and C readers stop at it
        return "\\0"
    if _UNWRITABLE.search(token):
        raise ValueError(f"ARPA models cannot hold the token {token!r}: it is blank or has a space")
    return token


def write_arpa(path: StrPath, model: Estimate, words: list[str]) -> None:
    with atomic_file(path) as file:
        file.writelines(part.encode(errors="surrogatepass") for part in _parts(model, words))


def _parts(model: Estimate, words: list[str]) -> Iterator[str]:
    level, context, _ = kneser_ney.links(model.counts)
    order = len(level) - 2
    last_word = kneser_ney.last_words(model.counts)
    markers = ["<unk>", "<s>", "</s>"]  # the root stands for <unk>
    spelled = {
        word: markers[word] if word < len(markers) else arpa_word(words[word - len(markers)])
        for word in last_word[: level[2]].tolist()
    }
    log_p = np.minimum(np.log10(model.probability), 0)
    log_p[1] = -99  # by convention: <s> is never predicted
    log_backoff = np.log10(model.backoff)
    log_p[0], log_backoff[0] = log_p[0] + log_backoff[0], 0

    bounds = [0, *level[2:].tolist()]
    yield "\\data\\\n"
    yield from (f"ngram {n}={bounds[n] - bounds[n - 1]}\n" for n in range(1, order + 1))
    shorter: list[str] = []
    for n in range(1, order + 1):
        yield f"\n\\{n}-grams:\n"
        nodes = slice(bounds[n - 1], bounds[n])
        grams = [spelled[word] for word in last_word[nodes].tolist()]
        if n > 1:
            heads = (context[nodes] - bounds[n - 2]).tolist()
            grams = [f"{shorter[head]} {word}" for head, word in zip(heads, grams, strict=True)]
        line = "{:.9g}\t{}\t{:.9g}\n" if n < order else "{:.9g}\t{}\n"
        backoffs = log_backoff[nodes] if n < order else log_p[nodes]
        for start, stop in spans(len(grams), _LINES_PER_WRITE):
            columns = log_p[nodes][start:stop].tolist(), grams[start:stop], backoffs[start:stop]
            yield "".join(map(line.format, *columns))
        shorter = grams
    yield "\n\\end\\\n"
