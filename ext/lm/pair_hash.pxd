# Open addressing on pairs of 32-bit numbers.

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef inline uint64_t pair_key(int32_t left, int32_t right) noexcept nogil:
    return <uint64_t><uint32_t>left << 32 | <uint32_t>right


cdef inline size_t home_slot(uint64_t key, size_t mask) noexcept nogil:
    key *= 0x9E3779B97F4A7C15ULL
    return (((key ^ key >> 32) * 0xD6E8FEB86659FD93ULL) >> 31) & mask


cdef inline size_t slots_for(size_t entries) noexcept nogil:
    """A power of two that leaves at least half of the slots empty."""
    cdef size_t slots = 16
    while slots < 2 * entries:
        slots *= 2
    return slots
