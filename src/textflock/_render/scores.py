"""What `textflock lm score` prints: its own table, or the lines of KenLM's query."""

import sys
from collections.abc import Collection, Iterable
from itertools import pairwise

import numpy as np

from textflock._lm.backoff.lexicon import CLOSE, MARKERS
from textflock._lm.backoff.scoring import RunningScore, ScoredBatch

PARTS = ("word", "sentence", "summary")
LEVELS = {"0": PARTS[2:], "1": PARTS[1:], "2": PARTS}


def parts_for(values: Iterable[str]) -> tuple[str, ...]:
    """As in query, a name adds a part, and a number takes the place of all before it."""
    parts: tuple[str, ...] = ()
    for value in values:
        parts = LEVELS.get(value, (*parts, value))
    return parts


def format_sentences(scored: ScoredBatch, parts: Collection[str], eos: bool) -> bytes:
    """A line for each sentence."""
    log10, unknown = scored.sentence_log10.tolist(), scored.unknown.tolist()
    if not parts:
        rows = zip(log10, np.diff(scored.offsets).tolist(), unknown, strict=True)
        return b"".join(map(b"%.6f\t%d\t%d\n".__mod__, rows))
    if "word" not in parts and "sentence" not in parts:
        return b""
    ends = [b"\n"] * len(log10)
    if "sentence" in parts:
        ends = [b"Total: %.8g OOV: %d\n" % row for row in zip(log10, unknown, strict=True)]
    if "word" not in parts:
        return b"".join(ends)
    batch = scored.texts
    spelled = [*batch.words.to_list(), MARKERS[CLOSE]]
    local = np.insert(batch.ids, batch.offsets[1:], -1) if eos else batch.ids
    columns = (x.tolist() for x in (local, scored.ids, scored.matched, scored.token_log10))
    words = [b"%b=%d %d %.8g\t" % (spelled[w], *rest) for w, *rest in zip(*columns, strict=True)]
    spans = zip(pairwise(scored.offsets.tolist()), ends, strict=True)
    return b"".join(b"".join(words[start:stop]) + end for (start, stop), end in spans)


def format_summary(total: RunningScore) -> str:
    with_unknown, without = total.perplexities()
    return (
        f"Perplexity including OOVs:\t{with_unknown}\nPerplexity excluding OOVs:\t{without}\n"
        f"OOVs:\t{total.unknown}\nTokens:\t{total.tokens}"
    )


def print_scores(batches: Iterable[ScoredBatch], parts: Collection[str], eos: bool) -> str:
    """Each batch goes to standard output as it comes. Returns the summary."""
    total = RunningScore()
    for scored in batches:
        total.add(scored)
        sys.stdout.buffer.write(format_sentences(scored, parts, eos))
        sys.stdout.buffer.flush()
    return format_summary(total)
