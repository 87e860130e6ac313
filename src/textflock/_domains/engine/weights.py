"""The engine's fixed settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """Feature weights, with the language model's at 1, and the width of the search.

    The weights come from a coordinate search for BLEU on 40 English-Italian memories, none of
    which is in the benchmark.
    """

    forward: float = 0.5  # log p(target phrase | source phrase), from the biased counts
    backward: float = 0.4
    lexical_forward: float = 0.3
    lexical_backward: float = 0.3
    rarity: float = 0.5  # against 1 / the pair's count
    word: float = 2.5
    distortion: float = 0.8  # against each word jumped
    unbiased_share: float = 0.1  # of the phrase counts' weight, spread over all the text

    beam: int = 12  # hypotheses in a stack
    breadth: int = 8  # options of a source phrase
    margin: float = 5.0  # how far below the best of its stack a hypothesis may be
