"""The vectors that the benchmarks cluster. Embeddings are kept in build/."""

from pathlib import Path

import numpy as np

from textflock import TextVectorizer, read_domains
from textflock._core.files.drafts import atomic_file
from textflock._readers.texts import read_texts

MINILM = Path(__file__).parents[2] / "build" / "vectors" / "minilm.npy"
ALL_MINILM = MINILM.with_name("minilm-all.npy")
N_TEXTS = 100_000


def _texts_and_memories(data):
    files = sorted((data / "texts").glob("*.tsv.gz"))
    texts = dict.fromkeys(text for path in files for text in read_texts(path).texts)
    memories = read_domains(data / "memories" / "en-it.tsv.xz").values()
    return texts, [segment for segments in memories for segment in segments]


def distinct_texts(data):
    """Those of the labelled corpora, topped up with English segments of the memories, shuffled."""
    rng, (texts, segments) = np.random.default_rng(0), _texts_and_memories(data)
    spare = sorted({source for source, _ in segments} - set(texts))
    texts = [*texts, *(spare[at] for at in rng.permutation(len(spare)))][:N_TEXTS]
    return [texts[at] for at in rng.permutation(len(texts))]


def all_distinct_texts(data):
    """With both sides of the memories, shuffled."""
    texts, segments = _texts_and_memories(data)
    texts = sorted({*texts, *(side for segment in segments for side in segment)})
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))]


def _embedded(path, read, **options):
    if not path.exists():
        options |= {"embeddings": "all-MiniLM-L6-v2", "language": "none"}
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as file:
            np.save(file, TextVectorizer("embeddings", **options).fit_transform(read()))
    return np.load(path)


def minilm(data):
    """float32 rows of length 1. Making them takes some minutes on two cores."""
    return _embedded(MINILM, lambda: distinct_texts(data))


def all_minilm(data):
    return _embedded(ALL_MINILM, lambda: all_distinct_texts(data), boilerplate="keep")


def gaussian(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def clustered_points(n):
    """Synthetic, in 2-d: 100 Gaussian clusters of unequal sizes and widths."""
    rng = np.random.default_rng(0)
    centres, widths = rng.uniform(0, 100, (100, 2)), rng.uniform(0.2, 2, (100, 1))
    labels = rng.choice(100, n, p=rng.dirichlet(np.ones(100)))
    return centres[labels] + widths[labels] * rng.normal(size=(n, 2))


def synthetic_embeddings(n, out=None):
    """float32 rows of length 1, around 2,000 topics. Noise is twice a topic's own variance."""
    rng, d = np.random.default_rng(0), 384
    spectrum = (10 + np.arange(d, dtype=np.float32)) ** -0.5
    topics = rng.standard_normal((2000, d), np.float32)
    X = np.empty((n, d), np.float32) if out is None else out
    for part in np.array_split(X, 1 + n // 10_000):
        noise = 2**0.5 * rng.standard_normal(part.shape, np.float32)
        rows = spectrum * (topics[rng.integers(len(topics), size=len(part))] + noise)
        part[:] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return X
