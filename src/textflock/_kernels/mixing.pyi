from textflock._kernels.arrays import Floats, Int64s, Singles

MOST_TOKENS: int

def fitted_weights(probabilities: Singles, shares: Floats) -> Floats: ...
def losses(
    documents: Int64s,
    requests: Int64s,
    shares: Floats,
    source: object,
    target: object,
    background_share: float,
    out: Floats,
) -> None: ...
