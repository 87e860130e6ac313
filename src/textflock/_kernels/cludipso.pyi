from collections.abc import Callable

from typing_extensions import disjoint_base

from textflock._kernels.arrays import Floats, Int64s, Singles

N_DRAWS: int

@disjoint_base
class Swarm:
    def __init__(
        self,
        distances: Floats,
        positions: Singles,
        n_clusters: int,
        swap: bool,
        inertia: float,
        personal: float,
        social: float,
        by_cluster: bool,
        objective: Callable[[Int64s], float] | None,
    ) -> None: ...
    @property
    def best_score(self) -> float: ...
    @property
    def n_evaluations(self) -> int: ...
    def best_labels(self) -> Int64s: ...
    def place(self, particle: int) -> None: ...
    def score_starts(self) -> None: ...
    def run(self, draws: Floats, mutation_rates: Floats, history: Floats) -> None: ...
