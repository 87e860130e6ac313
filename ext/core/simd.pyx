from core.simd cimport chosen_simd, simd_name


def instruction_set():
    """The name of the set that a kernel would use if it were called now."""
    return simd_name(chosen_simd()).decode("ascii")
