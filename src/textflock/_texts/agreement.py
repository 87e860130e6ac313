"""How well labels agree with the texts' known classes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from textflock._core.checks.arrays import label_codes
from textflock._kernels.arrays import Labels
from textflock._vectors.measures.external import accuracy, f_measure


def _entropy(labels: Labels) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log(shares)).sum())


def _nmi(classes: Labels, labels: Labels) -> float:
    """Mutual information over the mean of the two entropies, as in scikit-learn."""
    both = _entropy(classes) + _entropy(labels)
    pairs = classes.astype(np.int64) * (int(labels.max()) + 2) + labels
    return min(max(2 - 2 * _entropy(pairs) / both, 0), 1) if both else 1


# The measures against true classes that commands report, with their titles. F comes first.
AGREEMENTS: dict[str, tuple[str, Callable[[Labels, Labels], float]]] = {
    "f": ("F-measure", f_measure),
    "accuracy": ("accuracy", accuracy),
    "nmi": ("NMI", _nmi),
}


def measure_agreement(classes: Any, labels: Labels) -> dict[str, float]:
    classes = label_codes(classes)
    return {key: float(measure(classes, labels)) for key, (_, measure) in AGREEMENTS.items()}
