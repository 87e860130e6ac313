from typing import Any

from textflock._kernels.arrays import Floats, Int64s, Labels

def add_matrix(
    matrix: Any, start: int, stop: int, mirror: bool, labels: Int64s, sums: Floats
) -> bool: ...
def score_points(sums: Floats, labels: Int64s, sizes: Floats, scores: Floats) -> None: ...
def score_cuts(
    matrix: Any, tree: Any, by_clusters: bool, floored: bool, start: int, stop: int, totals: Floats
) -> bool: ...
def add_tile(
    tile: Floats,
    groups: Int64s,
    top: int,
    left: int,
    across: Floats,
    first_group: int,
    down: Floats | None,
) -> None: ...
def score_first_cuts(
    top: Any, by_clusters: bool, groups: Labels, sums: Floats, totals: Floats
) -> bool: ...
