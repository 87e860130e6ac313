from textflock._kernels.arrays import Floats

LEAF_SIZE: int

def split_node(rows: Floats, start: int, stop: int, size: int, final_size: int) -> None: ...
