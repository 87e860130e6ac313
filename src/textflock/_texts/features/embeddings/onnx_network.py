"""A model's ONNX export, run by ONNX Runtime."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._kernels.arrays import Int64s, Singles
from textflock._texts.features.embeddings.files import ModelFiles, UnsupportedError, first_line
from textflock._texts.features.embeddings.layout import Layout
from textflock._texts.features.embeddings.onnx_graph import Graph

# For each group of texts of one length, from its tokens to a state for each or a vector a text.
Network = Callable[[list[Int64s]], list[Singles]]

_STATES, _POOLED = ("last_hidden_state", "token_embeddings"), "sentence_embedding"

# In the protocol buffer, a tensor that is stored apart has the key "location" and a file's name.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


def onnx_network(files: ModelFiles, layout: Layout) -> Network | None:
    """None if the model has no export."""
    for name in (f"{layout.folder}onnx/model.onnx", f"{layout.folder}model.onnx"):
        if path := files.find(name):
            for location in _external_files(path):
                files.require_file(posixpath.join(posixpath.dirname(name), location))
            return _load(path, layout)
    return None


def _external_files(path: Path) -> set[str]:
    content = path.read_bytes()
    names = (content[x.end() : x.end() + ord(x[1])] for x in _LOCATION.finditer(content))
    return {name.decode(errors="replace") for name in names}


def open_session(path: Path, graph: Graph | None = None) -> Any:
    """For the export at `path`, or for our own `graph` of the weights there."""
    runtime = require("onnxruntime", "embeddings")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # our own threads share out the batches
    options.enable_mem_pattern = False  # which is planned anew for each shape of batch
    try:
        if graph:
            options.enable_cpu_mem_arena = False  # of which each stage would keep its own
            options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
            values = list(map(runtime.OrtValue.ortvalue_from_numpy, graph.weights.values()))
            options.add_external_initializers(list(graph.weights), values)  # which it copies
        return runtime.InferenceSession(
            graph.model() if graph else str(path),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # slower than the steps that it fuses
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(f"cannot load {path}: {error}") from error


def _load(path: Path, layout: Layout) -> Network:
    session = open_session(path)

    def run(ids: Int64s, outputs: list[str]) -> Any:
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        feed = {item.name: known[item.name] for item in session.get_inputs() if item.name in known}
        return session.run(outputs, feed)

    names = [item.name for item in session.get_outputs()]
    try:
        trial = run(np.zeros((2, 3), np.int64), names)  # an export need not declare its shapes
    except Exception as error:
        cause = first_line(error)
        raise UnsupportedError(f"its ONNX export does not run on tokens alone ({cause})") from error
    output = _output(dict(zip(names, map(np.shape, trial), strict=True)), layout)
    return lambda groups: [np.asarray(run(ids, [output])[0], np.float32) for ids in groups]


def _output(shapes: dict[str, tuple[int, ...]], layout: Layout) -> str:
    """The tokens' states if the model says how to pool them, and else the export's own pooling."""
    states = [name for name in _STATES if len(shapes.get(name, ())) == 3]
    pooled = [_POOLED] if len(shapes.get(_POOLED, ())) == 2 else []
    if named := states + pooled if layout.names_its_pooling else pooled + states:
        return named[0]
    # An export by hand may call its one output for tokens anything.
    others = [name for name, shape in shapes.items() if len(shape) == 3]
    if len(others) == 1 and not re.search("logit|score", others[0], re.IGNORECASE):
        width = shapes[others[0]][2]
        if layout.config.get("hidden_size", width) == width:
            return others[0]
    raise UnsupportedError(f"its ONNX export gives {', '.join(shapes)}, and no {_STATES[0]}")
