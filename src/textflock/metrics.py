"""Measures of a clustering: external ones against true classes, internal ones from distances."""

from textflock._vectors.measures.external import accuracy, f_measure
from textflock._vectors.measures.internal import (
    calinski_harabasz,
    davies_bouldin,
    dunn,
    expected_density,
    lambda_measure,
)
from textflock._vectors.silhouette.curve import silhouette_curve
from textflock._vectors.silhouette.scores import silhouette_samples, silhouette_score

__all__ = [
    "accuracy",
    "calinski_harabasz",
    "davies_bouldin",
    "dunn",
    "expected_density",
    "f_measure",
    "lambda_measure",
    "silhouette_curve",
    "silhouette_samples",
    "silhouette_score",
]

for _measure in (calinski_harabasz, davies_bouldin, dunn, expected_density, lambda_measure):
    _measure.__module__ = __name__  # as a pickle of `Cludipso(objective=...)` names it
