# Finds out by trial whether short jobs are worth sharing. It decides the speed alone.
#
# They are between cores that share a cache. Between others, moving a row costs more than half of
# it saves, and a virtual machine can change from the one to the other at any time.

from libc.stdint cimport int64_t


cdef extern from "core/clock.h" nogil:
    double seconds "tf_seconds"() noexcept

cdef enum:
    STEPS_A_SPELL = 64
    MOST_VOTES = 5

# It starts as zeros.
ctypedef struct Trials:
    bint sparing  # whether this spell shares only long jobs
    int votes  # for that way, less those against
    int spells_left  # before a trial of the other way. In one it is -1
    int64_t steps
    double start, usual  # of this spell, and how long the last one before a trial took


cdef inline void count_step(Trials *trials) noexcept nogil:
    trials.steps += 1
    if trials.steps % STEPS_A_SPELL != 1:
        return
    cdef double now = seconds(), took = now - trials.start
    trials.start = now
    if trials.steps == 1:
        return
    if trials.spells_left < 0:
        trials.votes += 1 if (took < trials.usual) == trials.sparing else -1
        trials.votes = max(-<int>MOST_VOTES, min(trials.votes, <int>MOST_VOTES))
        trials.sparing, trials.spells_left = trials.votes > 0, 1 << max(trials.votes, -trials.votes)
    elif trials.spells_left == 0:
        trials.usual, trials.sparing = took, not trials.sparing
    trials.spells_left -= 1
