from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s, Poll

def children(first: Int32s, word: Int32s, nodes: Int32s, wanted: Int32s) -> None: ...
def marked(
    ids: Int32s, offsets: Int64s, renumbered: Int32s, opens: bool, closes: bool
) -> Int32s: ...
def score(
    first: Int32s,
    word: Int32s,
    log_p: Floats,
    backoff: Floats,
    order: int,
    text: Int32s,
    tokens: int,
    poll: Poll,
) -> tuple[Floats, Int32s, Bytes]: ...
def totals(scores: Floats, ids: Int32s, offsets: Int64s) -> tuple[Floats, Floats, Int64s]: ...
