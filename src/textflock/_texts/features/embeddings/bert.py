"""A BERT's weights, run by ONNX Runtime in a graph of our own.

It needs no mask, as nothing is padded, and so is quicker than an export of the same model.
"""

from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._kernels.arrays import Int64s, Singles
from textflock._texts.features.embeddings.files import UnsupportedError, first_line
from textflock._texts.features.embeddings.onnx_graph import Graph
from textflock._texts.features.embeddings.onnx_network import open_session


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
            graph = _graph(weights, config)
        except KeyError as error:
            raise UnsupportedError(f"its weights or settings lack {error}") from error
        self._session = open_session(path, graph)
        try:
            self(np.zeros((1, 2), np.int64))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{path} does not fit config.json: {first_line(error)}") from error

    def __call__(self, ids: Int64s) -> Singles:
        """The last layer's states, for texts of one length."""
        embedded = self._words[ids] + self._places[: ids.shape[1]]
        states: Singles = self._session.run(None, {Graph.INPUT: embedded})[0]
        return states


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


def _graph(weights: dict[str, Singles], config: dict[str, Any]) -> Graph:
    """From the sums of the embeddings to the last layer's states."""
    graph, epsilon = Graph(), float(config.get("layer_norm_eps", 1e-12))

    def product(states: str, name: str) -> str:
        return graph.add("MatMul", states, weights[f"{name}.weight"].T)

    def linear(states: str, name: str) -> str:
        return graph.add("Add", product(states, name), weights[f"{name}.bias"])

    def normalise(states: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return graph.add("LayerNormalization", states, scale, shift, epsilon=epsilon)

    def add(states: str, update: str, name: str) -> str:
        return normalise(graph.add("Add", linear(update, f"{name}.dense"), states), name)

    states = normalise(Graph.INPUT, "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = graph.add(
            "com.microsoft.MultiHeadAttention",
            *(product(states, part) for part in parts),
            np.concatenate([weights[f"{part}.bias"] for part in parts]),
            num_heads=int(config["num_attention_heads"]),
        )
        states = add(states, attended, f"{layer}.attention.output")
        widened = graph.add("com.microsoft.Gelu", linear(states, f"{layer}.intermediate.dense"))
        states = add(states, widened, f"{layer}.output")
    return graph
