from typing_extensions import disjoint_base

from textflock._kernels.arrays import Floats, Int64s, Singles

def objective(mean: float, sizes: Floats, least_size: float, balance: float) -> float: ...
def unevenness(sizes: Floats) -> float: ...

@disjoint_base
class Particle:
    def __init__(
        self,
        gram: Singles,
        weights: Floats,
        labels: Int64s,
        k: int,
        least_size: float,
        balance: float,
        seed: int,
    ) -> None: ...
    @property
    def score(self) -> float: ...
    def position(self) -> Int64s: ...
    def learn(self, teacher: Int64s, n_moves: int) -> None: ...
    def mutate(self, n_moves: int) -> None: ...
