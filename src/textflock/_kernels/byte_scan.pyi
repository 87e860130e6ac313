from textflock._kernels.arrays import Int64s, Poll, Singles

def scan_block(
    screen: object,
    lists: object,
    limits: Singles,
    top: int,
    bottom: int,
    left: int,
    right: int,
    exact: object,
    poll: Poll,
) -> int: ...
def unpack_keys(near_lists: object, slots: Int64s) -> None: ...
