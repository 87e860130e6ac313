"""Twenty kinds of data that are hard on a screen or on rounds of merges. All are synthetic.

Each function takes ordinary rows, and returns as many awkward ones.
"""

import numpy as np
from scipy import sparse


def _rng():
    return np.random.default_rng(0)


def _with_columns(X, columns, mean, deviation):
    X = X.copy()
    X[:, columns] = _rng().normal(mean, deviation, (len(X), len(columns)))
    return X


def _clumps(X, count):
    return 100 * X[np.arange(len(X)) % count] + X / 10


def _repeated(X, count):
    return X[np.where(np.arange(len(X)) < count, 0, np.arange(len(X)))]


def _near_copies(X):
    return X[_rng().integers(len(X) // 50, size=len(X))] + X / 1e4


def _with_price(X):
    prices = _rng().lognormal(3, 1, (X.shape[0], 1))
    return sparse.csr_array(sparse.hstack([X[:, 1:], prices]))


def _sharing_nothing(X):
    """Half of the rows have one feature each, which no other row has."""
    half = X.shape[0] // 2
    alone = sparse.eye_array(half, X.shape[1] + half, k=X.shape[1])
    rest = sparse.hstack([X[half:], sparse.csr_array((X.shape[0] - half, half))])
    return sparse.csr_array(sparse.vstack([alone, rest]))


def _noise(X):
    return _rng().standard_normal(X.shape, np.float32)


# Each kind's ordinary rows, and what makes them awkward.
KINDS = {
    "one column times 1,000": ("narrow", lambda X: X * np.append(1000, np.ones(X.shape[1] - 1))),
    "columns of all scales": ("narrow", lambda X: X * np.logspace(0, 6, X.shape[1])),
    "small whole numbers": ("narrow", lambda X: np.round(X)),
    "heavy tails": ("narrow", lambda X: _rng().standard_cauchy(X.shape)),
    "one column of deviation 20": ("minilm", lambda X: _with_columns(X, [7], 0, 20)),
    "one strong direction": ("minilm", lambda X: X + 20 * _noise(X)[:, :1] * X[0]),
    "far from the origin": ("minilm", lambda X: X.astype(float) + 1e6),
    "a few huge outliers": (
        "minilm",
        lambda X: X * np.where(np.arange(len(X)) % 999, 1, 1e30)[:, None].astype("f4"),
    ),
    "one row repeated once": ("minilm", lambda X: _repeated(X, 2)),
    "half the rows equal": ("minilm", lambda X: _repeated(X, len(X) // 2)),
    "near copies, in fifties": ("minilm", _near_copies),
    "5 tight clumps": ("minilm", lambda X: _clumps(X, 5)),
    "40 tight clumps": ("minilm", lambda X: _clumps(X, 40)),
    "rows of all lengths": (
        "minilm",
        lambda X: X * _rng().lognormal(0, 1, (len(X), 1)).astype("f4"),
    ),
    "sorted along a line": (
        "minilm",
        lambda X: X / 100 + np.linspace(0, 99, len(X), dtype="f4")[:, None],
    ),
    "no structure": ("minilm", _noise),
    "bits": ("minilm", lambda X: (X > 0).astype("f4")),
    "two large activations": ("wide", lambda X: _with_columns(X, [5, 900], 10, 3)),
    "TF-IDF and a price": ("tfidf", _with_price),
    "sparse, sharing nothing": ("tfidf", _sharing_nothing),
}
