from textflock._kernels.arrays import Int32s, Int64s, Poll

HIGHEST_ORDER: int
RESERVED_IDS: int

def count_ngrams(ids: Int32s, offsets: Int64s, order: int, poll: Poll) -> tuple[Int32s, Int32s]: ...
def mark_continuations(
    ids: Int32s, offsets: Int64s, bounds: Int64s, out: Int32s, poll: Poll
) -> None: ...
def share_level(tries: list[tuple[Int32s, Int32s]], n: int, next_id: int, poll: Poll) -> int: ...
