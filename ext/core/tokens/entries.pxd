# What a tokeniser makes of each character. _core/tokens/characters.py fills the tables.

from libc.stdint cimport uint32_t

# An entry holds a kind above bit 24, and the character that a token gets below. 0 is not yet known.
cdef enum:
    SPACE = 1
    LETTER = 2
    SINGLE = 3  # a token by itself
    MARK = 4  # stays with the character before it
    KIND_SHIFT = 24
    UNSETTLED = 0x800000  # its lower case or its normal form depends on its neighbours
    CODE_MASK = 0x1FFFFF


cdef inline uint32_t kinds_that_join(uint32_t first_kind) noexcept nogil:
    """A bit for each kind of character that goes on with a token."""
    return 1 << MARK | 1 << (MARK if first_kind == SINGLE else LETTER)
