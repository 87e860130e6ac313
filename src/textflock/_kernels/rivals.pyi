from textflock._kernels.arrays import Floats, Int32s, Int64s, Singles

def find_rivals(scores: Singles, offsets: Singles, places: Int32s, values: Singles) -> None: ...
def score_rows(
    to_means: Singles,
    places: Int32s,
    labels: Int64s,
    sizes: Floats,
    silhouettes: Floats,
    clusters: Int32s,
    slopes: Singles,
    at_means: Floats,
) -> None: ...
def find_gaps(rows: Singles, centres: Singles, places: Int32s, gaps: Singles) -> None: ...
def choose_rivals(
    places: Int32s, values: Singles, gaps: Singles, offsets: Singles, labels: Int64s
) -> None: ...
