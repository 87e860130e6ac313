"""A model's ONNX export, run by ONNX Runtime."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from textflock._kernels.arrays import Int64s, Singles
from textflock._texts.embeddings.files import ModelFiles
from textflock._validation.extras import require

Network = Callable[[Int64s], Singles]

# In the protocol buffer, a tensor that is stored apart has the key "location" and a file's name.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


def onnx_network(files: ModelFiles, folder: str) -> Network | None:
    """None if the model has no export."""
    for name in (f"{folder}onnx/model.onnx", f"{folder}model.onnx"):
        if path := files.find(name, unless_offline=True):
            for location in _external_files(path):
                files.needed(posixpath.join(posixpath.dirname(name), location))
            return _loaded(path)
    return None


def _external_files(path: Path) -> set[str]:
    content = path.read_bytes()
    names = (content[x.end() : x.end() + ord(x[1])] for x in _LOCATION.finditer(content))
    return {name.decode(errors="replace") for name in names}


def _loaded(path: Path) -> Network:
    runtime = require("onnxruntime", "embeddings")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # our own threads share out the batches
    try:
        session = runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(f"cannot load {path}: {error}") from error

    def network(ids: Int64s) -> Singles:
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        feed = {item.name: known[item.name] for item in session.get_inputs() if item.name in known}
        return np.asarray(session.run(None, feed)[0], np.float32)

    return network
