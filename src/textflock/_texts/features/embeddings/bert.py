"""BERT's forward pass in NumPy, for models that come without an ONNX export."""

from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._kernels.arrays import Int64s, Singles
from textflock._texts.features.embeddings.files import UnsupportedError


class Bert:
    @staticmethod
    def can_run(config: dict[str, Any]) -> bool:
        positions = config.get("position_embedding_type", "absolute")
        kind = config.get("model_type"), config.get("hidden_act"), positions
        both_ways = not config.get("is_decoder") and not config.get("is_causal")
        return kind == ("bert", "gelu", "absolute") and both_ways

    def __init__(self, path: Path, config: dict[str, Any]) -> None:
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
        self.weights: dict[str, Singles] = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): (
                values.astype(np.float32, copy=False)
            )
            for name, values in stored.items()
        }
        self.config = config

    def __call__(self, ids: Int64s) -> Singles:
        """The last layer's states, for texts of one length."""
        n, length = ids.shape
        states = self.weights["embeddings.word_embeddings.weight"][ids]
        states += self.weights["embeddings.position_embeddings.weight"][:length]
        states += self.weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalise(states.reshape(n * length, -1), "embeddings")
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attention(states, n, f"{layer}.attention.self")
            states = self._add(states, attended, f"{layer}.attention.output")
            widened = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._add(states, widened, f"{layer}.output")
        return states.reshape(n, length, -1)

    def _attention(self, states: Singles, n: int, name: str) -> Singles:
        shape = (n, len(states) // n, self.config["num_attention_heads"], -1)
        query, key, value = (
            self._linear(states, f"{name}.{part}").reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) * query.shape[3] ** -0.5
        shares = np.exp(scores - scores.max(axis=3, keepdims=True))
        shares /= shares.sum(axis=3, keepdims=True)
        attended: Singles = (shares @ value).swapaxes(1, 2).reshape(states.shape)
        return attended

    def _linear(self, states: Singles, name: str) -> Singles:
        out = states @ self.weights[f"{name}.weight"].T
        out += self.weights[f"{name}.bias"]
        return out

    def _add(self, states: Singles, update: Singles, name: str) -> Singles:
        return self._normalise(states + self._linear(update, f"{name}.dense"), name)

    def _normalise(self, states: Singles, name: str) -> Singles:
        states -= states.mean(axis=1, keepdims=True)
        variances = np.einsum("ij,ij->i", states, states) / states.shape[1]
        states /= np.sqrt(variances + self.config.get("layer_norm_eps", 1e-12))[:, None]
        states *= self.weights[f"{name}.LayerNorm.weight"]
        states += self.weights[f"{name}.LayerNorm.bias"]
        return states


def _gelu(values: Singles) -> Singles:
    """x Phi(x) in place. Abramowitz and Stegun's 26.2.17 gives Phi to single precision."""
    for start in range(0, len(values), 32):  # blocks that stay in the cache
        x = values[start : start + 32]
        size = np.abs(x)
        t = 1 / (1 + 0.2316419 * size)
        tail = 1.330274429 * t
        for coefficient in (-1.821255978, 1.781477937, -0.356563782, 0.319381530):
            tail += coefficient
            tail *= t
        tail *= np.exp(-0.5 * np.minimum(size * size, 100) - 0.9189385332)
        np.subtract(np.maximum(x, 0), size * tail, out=x)
    return values
