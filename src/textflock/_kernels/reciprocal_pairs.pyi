from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s, Poll

UNREAD: int
SPENT: int

def read_lists(
    source: object,
    near_lists: object,
    slots: Int64s,
    nearest: Int32s,
    lows: Floats,
    seconds: Floats,
    closeness: float,
    coded: object,
    poll: Poll,
) -> int: ...
def pair_up(
    alive: Int64s, nearest: Int32s, lows: Floats, most: float, marks: Bytes, pairs: Int64s
) -> int: ...
def join_lists(
    source: object,
    near_lists: object,
    pairs: Int64s,
    weights: Floats,
    values: Floats,
    lightest: float,
) -> None: ...
def measure_pairs(source: object, pairs: Int64s, values: Floats) -> None: ...
