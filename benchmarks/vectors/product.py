"""The yardstick for trees of vectors: NumPy's float32 `X @ X.T`, at its quickest."""

from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.isolated import isolated
from benchmarks.tables import best_time
from textflock._kernels import simd

SIDES = (1024, 2048, 4096)
# OpenBLAS goes by the processor's model, which a virtual machine may hide.
WIDEST_KERNELS = {"avx2": "Haswell", "avx512": "SkylakeX"}


def multiply(rows, columns, side):
    """Every block goes into one buffer, so that no time is spent on fresh pages."""
    buffer = np.empty(side * side, np.float32)
    for top, left in product(range(0, len(rows), side), range(0, len(columns), side)):
        a, b = rows[top : top + side], columns[left : left + side]
        np.matmul(a, b.T, out=buffer[: len(a) * len(b)].reshape(len(a), len(b)))


def _quickest_side(sample):
    (blas, *_) = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    kernel = f"{blas['internal_api']} {blas.get('architecture', '')}".strip()
    # With a copy, NumPy cannot take a symmetric short cut that only diagonal blocks allow.
    times = [(best_time(multiply, sample, sample.copy(), side), side) for side in SIDES]
    return *min(times), kernel


def time_product(X):
    """Seconds, the side of a block and the kernel's name. A sample of `X` chooses the last two."""
    settings = [{}]
    if widest := WIDEST_KERNELS.get(simd.instruction_set()):
        settings.append({"OPENBLAS_CORETYPE": widest})
    trial = partial(_quickest_side, X[: 2 * max(SIDES)])
    trials = [(isolated(trial, environment=setting).result, setting) for setting in settings]
    (_, side, kernel), setting = min(trials, key=lambda pair: pair[0])
    return isolated(partial(multiply, X, X, side), environment=setting).seconds, side, kernel
