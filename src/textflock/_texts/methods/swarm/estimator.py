"""The swarm as a scikit-learn clusterer."""

from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
from sklearn.utils.validation import check_is_fitted

from textflock._core.checks.arguments import (
    one_of,
)
from textflock._core.checks.arrays import MatrixLike
from textflock._core.execution.blas import serial_blas
from textflock._core.public import public
from textflock._kernels.arrays import Labels, Reals
from textflock._texts.methods.base import Clusterer
from textflock._texts.methods.swarm.fitting import Swarm, SwarmMetric
from textflock._texts.methods.swarm.refining import Assigner
from textflock._vectors.pairwise.rows import Rows, check_rows


@public
@dataclass(eq=False, repr=False)
class SilhouetteSwarm(Swarm, Clusterer):
    """A particle swarm that maximises the mean silhouette, on corpora of any size.

    Particles label sub-groups of similar rows, not single rows. They start from linkage trees and
    k-means++ seeds, adopt whole clusters from their neighbours once labels are aligned, and
    mutate by merging and splitting. The search then repeats on finer sub-groups and ends by moving
    single rows. It is a heuristic, but the silhouettes that it reports are exact.

    Parameters
    ----------
    n_clusters : the number of clusters, none of which is left empty. None chooses it, as
        `cluster_texts` does.
    metric : "cosine", which needs no matrix of distances, or "precomputed". All-zero rows take no
        part, and join cluster 0.
    n_particles : the size of the swarm.
    n_cycles : the most cycles on each level. The swarm stops sooner when it stops gaining.
    n_groups : the number of sub-groups. None is 6 for each cluster, from 300 to 3,000.
    min_cluster_size : each smaller cluster costs up to a k-th of the objective, so that outliers
        and pairs of near-duplicates cannot game it. None is a tenth of the mean size, at least 2;
        under a negative balance, a thirtieth.
    balance : what uneven sizes cost, for each nat by which their entropy falls short of ln k, from
        -1 to 1. It keeps close clusters apart, where the silhouette would merge them. "auto" is up
        to 0.6 if a first search finds many fairly even clusters, and down to -0.06 if very uneven.
    max_clusters : the greatest k to try when choosing.
    random_state : one seed gives one result, whatever `n_jobs` is.
    n_jobs : threads.

    Attributes
    ----------
    labels_ : each row's cluster, numbered from the largest down.
    n_clusters_ : the number of clusters.
    score_ : the mean silhouette; NaN for one cluster.
    objective_ : that, less the costs of small clusters and of uneven sizes.
    history_ : the best objective after each level, on the sample if there was one.
    curve_ : if k was chosen, the merit of each k that was tried; otherwise None.
    """

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Clusters the rows of `X`: dense, sparse, or a square matrix of distances."""
        one_of("metric", self.metric, get_args(SwarmMetric))
        return self._fit_rows(check_rows(X, self.metric, self))

    def predict(self, X: MatrixLike) -> Labels:
        """The cluster in which each new row would add most to the sum of all silhouettes.

        With metric="precomputed", `X` holds each new row's distances to the fitted rows.
        """
        check_is_fitted(self)
        if self.capped_:
            return super().predict(X)
        rows = self._new_rows(X)
        labels = np.zeros(rows.shape[0], np.int64)
        space, used = self._space(rows)
        if len(space):
            with serial_blas():
                labels[used] = Assigner(self.centres_, self.offsets_).assign(space)
        return labels

    def _mean_distances(self, rows: Rows) -> Reals:
        if self.metric == "precomputed":
            return super()._mean_distances(rows)
        k = self.n_clusters_
        distances = np.ones((rows.shape[0], k))
        space, used = self._space(rows)
        if k > 1 and len(space):
            with serial_blas():
                blocks = space.map(self.centres_[:, :k], lambda _, to_means: 1 - to_means)
            distances[used] = np.hstack(blocks).T
        return distances
