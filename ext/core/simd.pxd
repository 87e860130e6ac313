cdef extern from "core/simd.h":
    ctypedef int Simd "tf_simd"
    Simd chosen_simd "tf_chosen_simd"()
    const char *simd_name "tf_simd_name"(Simd simd)
    void prefetch "TF_PREFETCH"(const void *address) noexcept nogil
