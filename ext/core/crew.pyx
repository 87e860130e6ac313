"""The helpers' side of crew.h."""

from libc.stdint cimport uint8_t

from core.crew cimport Crew, tf_crew_dismiss, tf_crew_enlist, tf_crew_help, view_crew

N_BYTES = sizeof(Crew) + 128  # all zero at first, with room for cache lines of its own


def enlist(uint8_t[::1] crew not None):
    tf_crew_enlist(view_crew(crew))


def assist(uint8_t[::1] crew):
    """Takes work from the leader for a while. Returns whether to call again."""
    cdef bint again
    with nogil:
        again = tf_crew_help(view_crew(crew))
    return again


def dismiss(uint8_t[::1] crew not None):
    tf_crew_dismiss(view_crew(crew))
