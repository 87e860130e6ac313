from textflock._kernels.arrays import Bytes, Floats, Int64s, Singles

def encode(
    source: object, slots: Int64s, origin: Floats, codes: Bytes, bases: Singles, steps: Singles
) -> None: ...
