"""Awkward and malformed versions of a good array."""

import numpy as np
from scipy import sparse

# Any other exception is a fault, as is a crash.
REFUSALS = ValueError, TypeError, MemoryError


def same_values(array):
    """Other layouts, which must give the same result."""
    frozen = array.copy()
    frozen.flags.writeable = False
    unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    unaligned[...] = array
    in_records = np.zeros(array.shape, [("gap", np.uint8), ("value", array.dtype)])
    in_records["value"] = array
    return {
        "read-only": frozen,
        "strided": np.repeat(array, 2, axis=-1)[..., ::2],
        "reversed": np.flip(np.flip(array).copy()),
        "by columns": np.asfortranarray(array),
        "byte-swapped": array.astype(array.dtype.newbyteorder()),
        "unaligned": unaligned,
        "a field of records": in_records["value"],
        "a list": array.tolist(),
    }


def no_values(array):
    """What no call may accept."""
    holed = array.astype(float)
    holed.flat[1] = np.nan
    return ["text", [[1], [1, 2]], np.full(array.shape, np.nan), holed, array[None, None]]


def other_values(array):
    """Arrays that may be refused or not."""
    yield from (array[:0], array[..., :0], array[:1], array[..., :1], array[:2], array[1:])
    yield from (array.T, array.ravel(), array[None], array.flat[0], None, "text", [[1], [1, 2]])
    yield from (np.zeros_like(array), np.broadcast_to(array.flat[1], array.shape), -array)
    yield from (array.astype(kind) for kind in (bool, "u1", "f2", "f4", "g", complex, object, str))
    yield np.ma.masked_greater(array, array.mean())
    yield from (array * scale for scale in (1e-320, 1e-160, 1e38, 1e160, 1e307))
    for value in (np.nan, np.inf, -np.inf, -1, 2.0**31, 2.0**63):
        yield np.full(array.shape, value)
        for at in (1, -1):
            changed = array.astype(float)
            changed.flat[at] = value
            yield changed


def same_sparse_values(array):
    rows = sparse.csr_array(array)
    order = np.lexsort((-rows.indices, rows.tocoo().row))
    wide, frozen, strided = rows.copy(), rows.copy(), rows.copy()
    wide.indices, wide.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    for name in ("data", "indices", "indptr"):
        getattr(frozen, name).flags.writeable = False
        setattr(strided, name, np.repeat(getattr(rows, name), 2)[::2])
    halves = np.repeat(rows.data / 2, 2), np.repeat(rows.indices, 2), 2 * rows.indptr
    return {
        "unsorted": sparse.csr_array((rows.data[order], rows.indices[order], rows.indptr)),
        "repeated entries": sparse.csr_array(halves),
        "64-bit indices": wide,
        "read-only": frozen,
        "strided": strided,
        "a matrix": sparse.csr_matrix(rows),
        **{form: rows.asformat(form) for form in ("bsr", "coo", "csc", "dok", "lil")},
    }


def broken_sparse(array):
    """SciPy checks neither the arrays that it is handed nor later changes to them."""
    yield from (sparse.csr_array(shape) for shape in ((0, 3), (len(array), 0)))
    parts = {"csr": ["indices", "indptr"], "csc": ["indices", "indptr"], "coo": ["row", "col"]}
    for form, names in (parts | {"bsr": parts["csr"]}).items():
        for name in names:
            changes = [(0, -1), (1, -(2**30)), (1, 2**30), (-1, 2**30)]
            for at, value in changes + [(-1, 0)] * (name == "indptr"):
                broken = sparse.coo_array(array).asformat(form)
                getattr(broken, name)[at] = value
                yield broken
        short = sparse.coo_array(array).asformat(form)
        short.data = short.data[:3].copy()
        yield short


def broken_trees(tree):
    n = len(tree) + 1
    for row in (0, n // 2, n - 2):
        for column in range(4):
            for value in (-1, 0, 0.5, n + row, 2 * n - 2, 2 * n, 1e9, 1e300, np.nan, np.inf):
                broken = tree.copy()
                broken[row, column] = value
                yield broken
    yield from (tree[::-1], np.tile(tree[0], (n - 1, 1)), np.vstack([tree, tree]))


def is_tree(Z):
    """Whether the first two columns use each node but the root once, and only after it is made."""
    n = len(Z) + 1
    in_time = (Z[:, :2] < np.arange(n, 2 * n - 1)[:, None]).all()
    return in_time and sorted(Z[:, :2].ravel()) == list(range(2 * n - 2))
