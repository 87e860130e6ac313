"""Which units of a memory have a fault, when one unit says little and faults may come in runs."""

from cpython.exc cimport PyErr_CheckSignals

import numpy as np

cdef enum:
    ROUNDS = 12


def chances_of_fault(const double[::1] odds):
    """From how many times likelier each unit's text is if it is faulty.

    It fits a hidden Markov model of two states by Baum and Welch's method. So a unit's neighbours
    count for much if the faults lie together, and for nothing if they are scattered.
    """
    cdef Py_ssize_t i, a, b, n = odds.shape[0]
    found = np.empty(n)
    cdef double[::1] chance = found
    cdef double to_faulty[2]  # by the state before
    cdef double counts[2][2]
    cdef double joint[2][2]
    cdef double ahead, total
    to_faulty[:] = [0.3, 0.7]
    for _ in range(ROUNDS if n else 0):
        PyErr_CheckSignals()
        with nogil:
            ahead = to_faulty[0] / (to_faulty[0] + 1 - to_faulty[1])
            for i in range(n):
                chance[i] = ahead * odds[i] / (ahead * odds[i] + 1 - ahead)
                ahead = to_faulty[0] + chance[i] * (to_faulty[1] - to_faulty[0])
            counts[0][0] = counts[0][1] = counts[1][0] = counts[1][1] = 0.1
            for i in range(n - 2, -1, -1):
                for b in range(2):
                    joint[0][b] = (1 - chance[i]) * (to_faulty[0] if b else 1 - to_faulty[0])
                    joint[1][b] = chance[i] * (to_faulty[1] if b else 1 - to_faulty[1])
                    total = joint[0][b] + joint[1][b]
                    for a in range(2):
                        joint[a][b] *= (chance[i + 1] if b else 1 - chance[i + 1]) / total
                        counts[a][b] += joint[a][b]
                chance[i] = joint[1][0] + joint[1][1]
            for a in range(2):
                to_faulty[a] = counts[a][1] / (counts[a][0] + counts[a][1])
    return found
