from textflock._kernels.arrays import Poll, Singles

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
) -> None: ...
