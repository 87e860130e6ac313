# Call prepare_sets at import.

from libc.stdint cimport int32_t, int64_t, uint8_t

from core.simd cimport Simd


cdef extern from "vectors/linkage/place_sets.h" nogil:
    void prepare_sets "tf_prepare_sets"() noexcept
    void set_member "tf_set_member"(uint8_t *set, int64_t place, bint is_member) noexcept
    int64_t list_members "tf_list_members"(
        Simd simd, const uint8_t *set, int64_t start, int64_t stop, int32_t *places) noexcept
