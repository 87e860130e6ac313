from textflock._kernels.arrays import Floats, Int64s

def mirror_lower(matrix: Floats, start: int, stop: int) -> None: ...
def scan_row(matrix: Floats, least: Floats, nearest: Int64s, i: int) -> None: ...
def find_closest(matrix: Floats, least: Floats, nearest: Int64s) -> tuple[int, int]: ...
def store_merge(
    matrix: Floats,
    least: Floats,
    nearest: Int64s,
    i: int,
    j: int,
    others: Int64s,
    distances: Floats,
) -> None: ...
