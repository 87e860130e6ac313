"""Synthetic texts on two levels: three families of four topics each."""

import numpy as np

N_TOPICS = 12


def planted(topics, seed=0):
    """A text for each entry. It has words of its topic and of its family, and one of neither."""
    rng = np.random.default_rng(seed)

    def words(stock, size, count):
        return [f"{stock}x{number}" for number in rng.choice(size, count, replace=False)]

    return [
        " ".join(words(f"t{t}", 10, 4) + words(f"f{t // 4}", 8, 3) + words("any", 200, 1))
        for t in topics
    ]


def classes(n, n_topics=N_TOPICS):
    return np.arange(n) % n_topics


def vectors_of(topics, seed=0):
    """Synthetic embeddings."""
    return np.eye(16)[topics] + np.random.default_rng(seed).normal(0, 0.1, (len(topics), 16))


def lies_inside(finer, coarser):
    return len(set(zip(finer, coarser, strict=True))) == len(set(finer))
