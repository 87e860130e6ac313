from textflock._kernels.arrays import Bytes, Floats, Int32s

def discounts(counts: Int32s) -> tuple[Floats, bool]: ...
def interpolate(
    first: Int32s,
    base: int,
    count: Int32s,
    kept: Bytes | None,
    suffix: Int32s,
    shorter: Floats,
    discount: Floats,
    p: Floats,
    log_backoff: Floats,
) -> None: ...
def take_logs(p: Floats) -> None: ...
