"""Dense vectors for texts, learned from the corpus itself.

Short texts on one topic often share no word, so they are compared by the company that their words
keep. Each view projects a text, scales it to length 1, takes away the corpus's mean and scales it
again. Joined views cancel each other's accidents.
"""

import math
from functools import partial
from typing import TypedDict

import numpy as np
from scipy import sparse

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Singles
from textflock._vectors.axes import principal_axes
from textflock._vectors.multiplying import times
from textflock._vectors.neighbours.screens import sample_of
from textflock._vectors.pairwise.rows import Rows, nonzero_rows, unit_rows

_SAMPLE = 50_000
_BLOCK = 2560  # rows, which stay in the cache
# Mean numbers of terms in a text.
_SHORT, _LONG = 20, 60
# The weight of the words, against 1 for embeddings, if each term is in one text; and the most.
_LEAST_WORD_WEIGHT, _MOST_WORD_WEIGHT = 0.42, 0.785
# A vector this short is rounding noise, and has no direction.
_NOISE = 1e-4


_directions = partial(unit_rows, in_place=True, noise=_NOISE)


class View(TypedDict):
    """Plain data, since a pickle holds it as it is. The first rows through it set its `mean`."""

    projection: Singles
    weight: float
    mean: Singles | None


def _write_view(view: View, rows: Rows, out: Singles, n_threads: int) -> None:
    blocks = [slice(*span) for span in spans(len(out), _BLOCK)]

    def project(block: slice) -> None:
        out[block] = _directions(times(rows[block] if blocks[1:] else rows, view["projection"]))

    def add_up(block: slice) -> tuple[Singles, int]:
        return out[block].sum(axis=0, dtype=np.float64), int(nonzero_rows(out[block]).sum())

    def centre(mean: Singles, block: slice) -> None:
        centred = out[block] - mean
        centred[~nonzero_rows(out[block])] = 0
        np.multiply(_directions(centred), view["weight"], out=out[block])

    run_tasks(project, blocks, n_threads)
    if (mean := view["mean"]) is None:
        total, count = map(sum, zip(*run_tasks(add_up, blocks, n_threads), strict=True))
        mean = view["mean"] = np.asarray(total / max(count, 1), np.float32)
    run_tasks(partial(centre, mean), blocks, n_threads)


def join_views(views: list[tuple[View, Rows]], n_threads: int) -> Singles:
    widths = [view["projection"].shape[1] for view, _ in views]
    out = np.empty((views[0][1].shape[0], sum(widths)), np.float32)
    for (view, rows), stop, width in zip(views, np.cumsum(widths), widths, strict=True):
        _write_view(view, rows, out[:, stop - width : stop], n_threads)
    run_tasks(lambda span: _directions(out[slice(*span)]), spans(len(out), _BLOCK), n_threads)
    return out


def word_views(weights: Rows, count: int, n_threads: int) -> list[View]:
    """Views of TF-IDF rows, with `count` dimensions each.

    Long texts overlap enough to need little help, and lose by being smoothed as short ones are.
    """
    length = max(1, weights.nnz / weights.shape[0])
    shortness = float(np.interp(np.log(length), np.log([_SHORT, _LONG]), [1, 0]))
    makers = [_topic_view, _company_view] if shortness else [_topic_view]
    return run_tasks(lambda make: make(weights, count, shortness), makers, n_threads)


def _scale(weights: Rows, by_text: Singles, by_term: Singles | None = None) -> Rows:
    values = weights.data * np.repeat(by_text, np.diff(weights.indptr))
    if by_term is not None:
        values *= by_term[weights.indices]
    return sparse.csr_array((values, weights.indices, weights.indptr), weights.shape)


def _topic_view(weights: Rows, count: int, shortness: float) -> View:
    """LSA in which a text counts for less the more texts resemble it.

    Otherwise large topics take many dimensions each, and small ones get none. Stressing the
    strong dimensions further draws each topic's variants together.
    """
    reach = weights @ weights.sum(axis=0)
    by_text = (reach + 0.1 * reach.mean() + 1e-6) ** -0.5
    axes, strengths = principal_axes(_scale(weights, by_text), count)
    return View(projection=axes * strengths ** ((1 + shortness) / 2), weight=1, mean=None)


def _company_view(weights: Rows, count: int, shortness: float) -> View:
    """Word vectors from the degree-normalised graph of texts and terms.

    All have length 1, so a rare word says as much about its topic as a common one does.
    """
    by_term, by_text = weights.sum(axis=0), weights.sum(axis=1) + 1e-6
    by_term += 4 * by_term.sum() / max(1, len(by_term))  # keeps rare words from forming islands
    axes, strengths = principal_axes(_scale(weights, by_text**-0.5, by_term**-0.5), count)
    words = _directions(_directions(axes * strengths) * strengths**2)
    return View(projection=words, weight=shortness, mean=None)


def embedding_view(embedded: Singles, count: int) -> View:
    """The principal components of unit embeddings.

    The first would hide close clusters, so they are evened out; but not very many, whose last are
    mostly noise. That also cuts large clusters in two, and pays only with ample rows or clusters.
    """
    if embedded.dtype == np.float16:  # those of an approximate fit
        embedded = embedded[sample_of(np.arange(len(embedded)), _SAMPLE)].astype(np.float32)
    mean = embedded.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(embedded.T @ embedded / len(embedded) - np.outer(mean, mean))
    shares = np.maximum(variances / max(variances[-1], _NOISE**2), 0.01)
    ample = max(np.interp(len(embedded), (2000, 4000), (0, 1)), np.interp(count, (48, 118), (0, 1)))
    axes *= shares ** -(ample * np.interp(count, (50, 150), (0.25, 0)))
    return View(projection=axes[:, ::-1][:, :count].astype(np.float32), weight=1, mean=None)


def beside_embeddings(views: list[View], weights: Rows) -> list[View]:
    """The views of the TF-IDF rows `weights`, with the weight that their evidence deserves.

    An embedding is as good in a small corpus as in a large one. But all that is known of a term
    comes from the texts that use it, and a few of those show mostly accidents.
    """
    uses = weights.nnz / max(1, weights.shape[1])
    deserved = min(_LEAST_WORD_WEIGHT * uses**0.25, _MOST_WORD_WEIGHT)
    scale = deserved / math.hypot(*(view["weight"] for view in views))
    return [view | {"weight": scale * view["weight"]} for view in views]
