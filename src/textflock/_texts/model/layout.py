"""A map of the texts: t-SNE of the leaves, with each text among the leaves around its own."""

import numpy as np

from textflock._core.execution.blas import serial_blas
from textflock._kernels.arrays import Floats, Labels
from textflock._texts.model.model import TopicModel
from textflock._texts.model.tsne import tsne
from textflock._vectors.pairwise.rows import dense

MOST_POINTS = 4000
_AROUND, _SOFTNESS = 6, 0.15
_FEWEST_FOR_TSNE = 8


def text_map(model: TopicModel, rows: Labels) -> Floats:
    """A point in the unit square for each text. It is approximate: only nearness counts."""
    leaves, own = model.leaves, model.leaves.of_text[rows]
    with serial_blas():
        places = _leaf_places(np.maximum(1 - dense(leaves.centres @ leaves.centres.T), 0))
        cosines = dense(model.kept.vectors[rows] @ leaves.centres.T)
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    around = np.argsort(gaps, axis=1, kind="stable")[own, :_AROUND]
    pulls = np.exp(np.take_along_axis(cosines, around, axis=1) / _SOFTNESS)
    points = (pulls[:, :, None] * places[around]).sum(axis=1) / pulls.sum(axis=1)[:, None]
    # Scattered a little, or texts of one leaf would hide each other.
    spacing = np.median(np.take_along_axis(gaps[own], around[:, -1:], axis=1))
    points += 0.2 * spacing * np.random.default_rng(0).normal(size=points.shape)
    points -= points.min(axis=0)
    return np.asarray(points / np.maximum(points.max(axis=0), 1e-9))


def draw_rows(labels: Labels) -> Labels:
    """A fixed draw of as many texts with a topic as a map can show."""
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))[:MOST_POINTS])


def label_places(points: Floats, labels: Labels) -> dict[int, Floats]:
    """For each topic on the map, its point that is nearest to the median of its points."""
    places = {}
    for topic in np.unique(labels).tolist():
        own = points[labels == topic]
        places[topic] = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
    return places


def _leaf_places(distances: Floats) -> Floats:
    m = len(distances)
    squares = distances - distances.mean(axis=0)
    axes = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)[1]
    start = np.column_stack([axes[:, -1], axes[:, -min(2, m)]])
    return start if m < _FEWEST_FOR_TSNE else tsne(distances, 1e-3 * start, min(20, m / 5))
