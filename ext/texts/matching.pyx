"""The best matching of rows to columns, by shortest augmenting paths (Crouse, 2016).

SciPy has it too, but importing scipy.optimize takes longer than a whole small fit.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

import numpy as np

cdef int64_t STEPS_BETWEEN_SIGNALS = 1 << 26


def match_rows(const double[:, ::1] gains):
    """A different column for each row, for the greatest sum. Rows must not outnumber columns."""
    cdef Py_ssize_t n_rows = gains.shape[0], n = gains.shape[1]
    cdef Py_ssize_t start, row, column, place, nearest, n_open
    cdef double reached, least, length
    cdef int64_t steps = 0
    matched = np.full(n_rows, -1, np.int64)
    cdef int64_t[::1] column_of = matched, row_of = np.full(n, -1, np.int64)
    # The open columns come first in `order`, and those that the search has settled follow.
    cdef int64_t[::1] order = np.empty(n, np.int64), came_from = np.empty(n, np.int64)
    cdef double[::1] row_prices = np.zeros(n_rows), prices = np.zeros(n), lengths = np.empty(n)
    with nogil:
        for start in range(n_rows):
            for place in range(n):
                order[place], lengths[place] = n - 1 - place, INFINITY
            row, reached, n_open = start, 0, n
            while row >= 0:
                least, nearest = INFINITY, 0
                for place in range(n_open):
                    column = order[place]
                    length = reached - gains[row, column] - row_prices[row] - prices[column]
                    if length < lengths[column]:
                        lengths[column], came_from[column] = length, row
                    length = lengths[column]
                    if length < least or (length == least and row_of[column] < 0):
                        least, nearest = length, place  # of equals, a free one ends the search
                steps += n_open
                n_open -= 1
                column = order[nearest]
                order[nearest], order[n_open] = order[n_open], column
                row, reached = row_of[column], least
            row_prices[start] += reached
            for place in range(n_open + 1, n):
                prices[order[place]] -= reached - lengths[order[place]]
                row_prices[row_of[order[place]]] += reached - lengths[order[place]]
            while column >= 0:
                row = row_of[column] = came_from[column]
                column_of[row], column = column, column_of[row]
            if steps > STEPS_BETWEEN_SIGNALS:
                steps = 0
                with gil:
                    PyErr_CheckSignals()
    return matched
