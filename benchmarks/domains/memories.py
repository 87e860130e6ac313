"""Inputs for the domain benchmarks: slices of the real memories, and synthetic ones."""

from functools import cache

import numpy as np

from textflock import read_domains


@cache
def real(data, size):
    listed = data / "memories" / f"en-it-{size}.txt"
    only = None if size == 2150 else listed.read_text().split()
    return read_domains(data / "memories" / "en-it.tsv.xz", only=only)


def cut_into_runs(domains, length):
    """Many small domains, of consecutive segments. A last run under half that length is dropped."""
    return {
        f"{name}/{start}": segments[start : start + length]
        for name, segments in domains.items()
        for start in range(0, len(segments), length)
        if 2 * (len(segments) - start) >= length
    }


def families(data):
    """Each domain's upstream project: a rough truth, for scoring only."""
    header, *rows = (
        line.split("\t") for line in (data / "memories" / "DOMAINS.tsv").read_text().splitlines()
    )
    return {row[header.index("domain")]: row[header.index("family")] for row in rows}


def every_tenth_held_out(domains):
    train = {name: [x for i, x in enumerate(v, 1) if i % 10] for name, v in domains.items()}
    return train, {name: segments[9::10] for name, segments in domains.items()}


def synthetic(n_domains, segments, segment_words, n_families, words=200_000, seed=0, spread=1):
    """Domains of log-normal size, and their families. The text is synthetic.

    Words follow Zipf's law. Most depend on the word before them, by rules that are common to all
    text, to a family or to one domain, so that n-grams recur within and across domains.
    """
    rng = np.random.default_rng(seed)
    spelled = np.array([np.base_repr(word, 36).lower() for word in range(words + 1)], object)
    sizes = rng.lognormal(0, spread, n_domains)
    sizes = np.maximum(10, sizes * segments / sizes.sum()).astype(int)
    domains, truth = {}, {}
    for d, size in enumerate(sizes):
        family = d % n_families
        shape = size, 2 * segment_words - 1
        scope = rng.choice(np.array([0, 1 + family, 1000 + d], np.uint64), shape, p=[0.5, 0.4, 0.1])
        rules = scope << np.uint64(44) | np.minimum(rng.zipf(1.7, shape), 999).astype(np.uint64)
        text = (words ** rng.random(shape)).astype(np.uint64)
        for t in range(1, shape[1]):
            mixed = (text[:, t - 1] << np.uint64(12) ^ rules[:, t]) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93)
            follows = words ** (mixed / 2.0**64)
            text[:, t] = np.where(rng.random(size) < 0.9, follows, text[:, t])
        lengths = rng.integers(1, 2 * segment_words, size).tolist()
        name = f"family{family}/{d}"
        rows = spelled[text].tolist()
        domains[name] = [" ".join(row[:length]) for row, length in zip(rows, lengths, strict=True)]
        truth[name] = family
    return domains, truth
