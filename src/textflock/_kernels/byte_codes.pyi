from textflock._kernels.arrays import Bytes, Floats, Int64s, Reals, Singles

def encode(
    source: object,
    slots: Int64s,
    origin: Floats,
    axes: Floats,
    rows: Int64s,
    codes: Bytes,
    bases: Singles,
    steps: Singles,
    louds: Singles,
) -> None: ...
def quiet_parts(
    source: object,
    slots: Int64s,
    origin: Floats,
    axes: Floats,
    out: Reals,
    lengths: Floats,
    errors: Floats,
) -> None: ...
def encode_rows(
    rows: Singles, errors: Floats, spreads: Floats, codes: Bytes, bases: Singles, steps: Singles
) -> None: ...
