from textflock._kernels.arrays import Poll

def scan_rows(
    screen: object, near_lists: object, top: int, bottom: int, exact: object, poll: Poll
) -> int: ...
