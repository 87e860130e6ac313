"""Chooses the axes of a screen, from samples. They decide its speed, and never a distance."""

import numpy as np

from textflock._kernels.arrays import Floats, Reals, Singles

_MOST_LOUD = 16  # as in byte_loops.h
_WORTHWHILE = 1.5  # times smaller steps
_HEAD_STEP = 32
# In features of one pair: the cost of a pair that passes the head, and of one byte of a head.
_SURVIVOR, _CODING = 3000, 3000


def loud_axes(sample: Floats) -> Floats:
    """The few directions, as rows, whose spread would drown all the others in rounding.

    It does without BLAS, whose threads would spin against ours, and are slow to hold back.
    """
    trial, rows = sample[::2], sample[1::2]
    if not len(rows):
        return np.empty((0, sample.shape[1]))
    # Rows of one length, so that no outlier takes an axis for itself.
    trial = trial / np.maximum(np.abs(trial).max(axis=1, keepdims=True), 1e-200)
    axes = np.einsum(
        "if,ai->af", trial, _leading_mixes(np.einsum("if,jf->ij", trial, trial)), order="C"
    )
    finest = 1e-6 * _steps(rows) + 1e-200  # which is as much as float32 coordinates can tell
    steps = [np.log(_steps(rows) + finest).mean()]
    for done, axis in enumerate(axes):
        for _ in range(2):  # which leaves it at right angles to the last bits
            axis -= np.einsum("a,af->f", np.einsum("af,f->a", axes[:done], axis), axes[:done])
        axis /= np.sqrt(np.einsum("f,f->", axis, axis))
        rows = rows - np.outer(np.einsum("if,f->i", rows, axis), axis)
        steps.append(np.log(_steps(rows) + finest).mean())
    return np.asarray(axes[: np.argmax(np.array(steps) <= min(steps) + np.log(_WORTHWHILE))])


def _leading_mixes(products: Floats) -> Floats:
    """From the products of some rows, sums of them that lie about along their main axes."""
    mixes, faintest = list[Floats](), 1e-13 * products.diagonal().max()
    while len(mixes) < _MOST_LOUD and products.diagonal().max() > faintest:
        image = products[products.diagonal().argmax()]
        for _ in range(3):
            mix = image / np.abs(image).max()
            image = np.einsum("ij,j->i", products, mix)
        if (square := (mix * image).sum()) <= faintest:
            break
        products = products - np.outer(image, image / square)
        mixes.append(mix)
    return np.reshape(mixes, (len(mixes), len(products)))


def _steps(rows: Floats) -> Floats:
    """About those of code_loops.h."""
    typical = np.sqrt(np.einsum("if,if->i", rows, rows) / max(64, rows.shape[1]))
    return np.asarray(np.maximum(np.abs(rows).max(axis=1) / 100, typical / 26))


def main_axes(sample: Floats) -> Floats:
    """All the principal axes, as columns, the widest first."""
    lengths = np.sqrt(np.einsum("if,if->i", sample, sample))
    tamed = sample / np.maximum(lengths, np.median(lengths) + 1e-200)[:, None]
    return np.linalg.eigh(tamed.T @ tamed)[1][:, ::-1]


def head_width(rows: Floats, columns: Floats, room: Reals, pairs_a_row: float) -> int:
    """The number of main axes that makes a scan quickest, or 0 if a head would not pay.

    `rows` and `columns` are samples, along those axes. A pair passes if its squared distance over
    the head is within its `room`.
    """
    d, squares = rows.shape[1], np.zeros(room.shape)
    costs = {0: 0.95 * d}
    for width in range(_HEAD_STEP, int(0.8 * d), _HEAD_STEP):
        x, y = (part[:, width - _HEAD_STEP : width] for part in (rows, columns))
        squares += 0.96 * np.add.outer(np.vecdot(x, x), np.vecdot(y, y)) - 1.95 * (x @ y.T)
        passing = float(np.mean(squares <= room))
        costs[width] = width * (1 + _CODING / pairs_a_row) + _SURVIVOR * passing
    return min(costs, key=costs.__getitem__)


def evened(axes: Floats) -> Singles:
    """Axes of the same space, mixed by a cosine transform so that all need about one step."""
    halves = np.arange(axes.shape[1]) + 0.5
    mix = np.cos(np.pi / len(halves) * np.outer(halves, halves)) * np.sqrt(2 / len(halves))
    return np.asarray(axes @ mix, np.float32)
