# See crew.h. A crew lives in an array of bytes, which Python hands to its leader and helpers.

from libc.stdint cimport int64_t, uint8_t

from core.scratch cimport next_cache_line

ctypedef void (*Chunk)(void *context, int64_t index) noexcept nogil

cdef extern from "core/crew.h" nogil:
    ctypedef struct Crew "tf_crew":
        pass
    void share_out "tf_crew_share_out"(Crew *crew, Chunk chunk, void *job, int64_t count) noexcept
    int64_t crew_size "tf_crew_size"(Crew *crew) noexcept
    void tf_crew_enlist(Crew *crew) noexcept
    bint tf_crew_help(Crew *crew) noexcept
    void tf_crew_dismiss(Crew *crew) noexcept


cdef inline Crew *view_crew(uint8_t[::1] crew) noexcept nogil:
    return <Crew *>next_cache_line(&crew[0])
