"""The vectors that the benchmarks cluster. Embeddings are kept in build/."""

from pathlib import Path

import numpy as np

from textflock import TextVectorizer, read_domains
from textflock._core.files.drafts import atomic_file
from textflock._readers.texts import read_texts

MINILM = Path(__file__).parents[2] / "build" / "vectors" / "minilm.npy"
N_TEXTS = 100_000


def distinct_texts(data):
    """Those of the labelled corpora, topped up with English segments of the memories, shuffled."""
    rng = np.random.default_rng(0)
    files = sorted((data / "texts").glob("*.tsv.gz"))
    texts = dict.fromkeys(text for path in files for text in read_texts(path).texts)
    memories = read_domains(data / "memories" / "en-it.tsv.xz").values()
    spare = sorted({source for segments in memories for source, _ in segments} - set(texts))
    texts = [*texts, *(spare[at] for at in rng.permutation(len(spare)))][:N_TEXTS]
    return [texts[at] for at in rng.permutation(len(texts))]


def minilm(data):
    """float32 rows of length 1. Making them takes some ten minutes on two cores."""
    if not MINILM.exists():
        encoder = TextVectorizer("embeddings", embeddings="all-MiniLM-L6-v2", language="none")
        MINILM.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(MINILM) as file:
            np.save(file, encoder.fit_transform(distinct_texts(data)))
    return np.load(MINILM)


def gaussian(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def clustered_points(n):
    """Synthetic, in 2-d: 100 Gaussian clusters of unequal sizes and widths."""
    rng = np.random.default_rng(0)
    centres, widths = rng.uniform(0, 100, (100, 2)), rng.uniform(0.2, 2, (100, 1))
    labels = rng.choice(100, n, p=rng.dirichlet(np.ones(100)))
    return centres[labels] + widths[labels] * rng.normal(size=(n, 2))


def synthetic_embeddings(n):
    """float32 rows of length 1, around 2,000 topics. Noise is twice a topic's own variance."""
    rng, d = np.random.default_rng(0), 384
    spectrum = (10 + np.arange(d, dtype=np.float32)) ** -0.5
    topics, X = rng.standard_normal((2000, d), np.float32), np.empty((n, d), np.float32)
    for part in np.array_split(X, 1 + n // 10_000):
        noise = 2**0.5 * rng.standard_normal(part.shape, np.float32)
        part[:] = spectrum * (topics[rng.integers(len(topics), size=len(part))] + noise)
        part /= np.linalg.norm(part, axis=1, keepdims=True)
    return X
