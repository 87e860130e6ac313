"""A BERT's weights, run by ONNX Runtime in graphs of our own.

Only attention needs to know where a text ends. So the steps between take the tokens of many texts
as one matrix, whatever their lengths, and nothing is padded or masked.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._kernels.arrays import Int64s, Singles
from textflock._texts.features.embeddings.files import UnsupportedError, first_line
from textflock._texts.features.embeddings.onnx_graph import Graph
from textflock._texts.features.embeddings.onnx_network import open_session

_PARTS = "query", "key", "value"


class Bert:
    @staticmethod
    def can_run(config: dict[str, Any]) -> bool:
        positions = config.get("position_embedding_type", "absolute")
        kind = config.get("model_type"), config.get("hidden_act"), positions
        both_ways = not config.get("is_decoder") and not config.get("is_causal")
        return kind == ("bert", "gelu", "absolute") and both_ways

    def __init__(self, path: Path, config: dict[str, Any]) -> None:
        weights = _read_weights(path)
        try:
            self._words = weights["embeddings.word_embeddings.weight"]
            self._places = weights["embeddings.position_embeddings.weight"]
            self._places = self._places + weights["embeddings.token_type_embeddings.weight"][0]
            self._attention = open_session(path, _attention(int(config["num_attention_heads"])))
            self._first, *self._stages = (open_session(path, x) for x in _stages(weights, config))
        except KeyError as error:
            raise UnsupportedError(f"its weights or settings lack {error}") from error
        try:
            self([np.zeros((1, 2), np.int64)])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{path} does not fit config.json: {first_line(error)}") from error

    def __call__(self, groups: list[Int64s]) -> list[Singles]:
        """The last layer's states, for each group of texts of one length."""
        ends = list(accumulate(ids.size for ids in groups))

        def grouped(rows: Singles) -> Iterator[Singles]:
            for ids, end in zip(groups, ends, strict=True):
                yield rows[end - ids.size : end].reshape(*ids.shape, -1)

        embedded = _joined(self._words[ids] + self._places[: ids.shape[1]] for ids in groups)
        states, *parts = self._first.run(None, {"embedded": embedded})
        for stage in self._stages:
            attended = _joined(
                self._attention.run(None, dict(zip(_PARTS, own, strict=True)))[0]
                for own in zip(*map(grouped, parts), strict=True)
            )
            states, *parts = stage.run(None, {"states": states, "attended": attended})
        return list(grouped(states))


def _joined(groups: Iterable[Singles]) -> Singles:
    rows = [group.reshape(-1, group.shape[2]) for group in groups]
    return np.concatenate(rows) if rows[1:] else rows[0]


def _read_weights(path: Path) -> dict[str, Singles]:
    safetensors = require("safetensors", "embeddings")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            kinds = {file.get_slice(name).get_dtype() for name in file.keys()}  # noqa: SIM118
        # Positions are I64. NumPy has no BF16, and smaller integers are quantised weights.
        if others := sorted(kinds - {"F16", "F32", "F64", "I64"}):
            raise UnsupportedError(f"its weights are {others[0]}")
        stored = require("safetensors.numpy", "embeddings").load_file(path)
    except safetensors.SafetensorError as error:
        raise ValueError(f"cannot load {path}: {error}") from error
    return {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): (
            values.astype(np.float32, copy=False)
        )
        for name, values in stored.items()
    }


def _attention(n_heads: int) -> Graph:
    graph = Graph(*_PARTS)
    graph.outputs = [graph.add("com.microsoft.MultiHeadAttention", *_PARTS, num_heads=n_heads)]
    return graph


def _stages(weights: dict[str, Singles], config: dict[str, Any]) -> Iterator[Graph]:
    """The steps before, between and after the attentions. Each gives states, and their _PARTS."""
    graph, epsilon = Graph("embedded"), float(config.get("layer_norm_eps", 1e-12))

    def linear(states: str, name: str) -> str:
        product = graph.add("MatMul", states, weights[f"{name}.weight"].T)
        return graph.add("Add", product, weights[f"{name}.bias"])

    def normalise(states: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return graph.add("LayerNormalization", states, scale, shift, epsilon=epsilon)

    def add(states: str, update: str, name: str) -> str:
        return normalise(graph.add("Add", linear(update, f"{name}.dense"), states), name)

    states = normalise("embedded", "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        graph.outputs = [states, *(linear(states, f"{layer}.attention.self.{x}") for x in _PARTS)]
        yield graph
        graph = Graph("states", "attended")
        states = add("states", "attended", f"{layer}.attention.output")
        widened = graph.add("com.microsoft.Gelu", linear(states, f"{layer}.intermediate.dense"))
        states = add(states, widened, f"{layer}.output")
    graph.outputs = [states]
    yield graph
