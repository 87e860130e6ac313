from textflock._kernels.arrays import Floats, Int32s, Int64s

def count_terms(
    ids: Int32s,
    offsets: Int64s,
    term_of_word: Int32s,
    place_of_term: Int64s,
    terms: Int32s,
    counts: Floats,
    ends: Int64s,
    written: int,
) -> None: ...
