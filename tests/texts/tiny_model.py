"""A tiny synthetic embedding model, in the layout of sentence-transformers."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WORDS = ["?", "a", "b", "c", "A"]
UNITS = np.eye(len(WORDS))


def modules(transformer="", pooling="1_Pooling"):
    steps = {"Transformer": transformer, "Pooling": pooling}
    return [
        {"type": f"sentence_transformers.models.{x}", "path": path} for x, path in steps.items()
    ]


def write_network(path, outputs):
    """Each output looks tokens up in its table, and one of sentences takes their greatest."""
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["n", "length"])
    tables, nodes = [], []
    for name, table in outputs.items():
        tables.append(numpy_helper.from_array(np.float32(table), f"{name} table"))
        nodes.append(helper.make_node("Gather", [f"{name} table", "input_ids"], [f"{name} rows"]))
        pooled = name in ("sentence_embedding", "pooler_output")
        last, options = ("ReduceMax", {"axes": [1], "keepdims": 0}) if pooled else ("Identity", {})
        nodes.append(helper.make_node(last, [f"{name} rows"], [name], **options))
    declared = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    graph = helper.make_graph(nodes, "tiny", [ids], declared, tables)
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    path.parent.mkdir(parents=True)
    onnx.save(network, path, **apart)


def write_model(folder, settings=(), inside="", outputs=None):
    """Each word's state is a unit vector, so a text's vector shows which words counted."""
    write_network(folder / inside / "onnx" / "model.onnx", outputs or {"states": UNITS})
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    usual = {"modules.json": modules(inside), "1_Pooling/config.json": {"pooling_mode": "mean"}}
    own = {f"{inside}/config.json": {}, f"{inside}/tokenizer.json": tokenizer}
    for name, content in (usual | own | dict(settings)).items():
        (path := folder / name.lstrip("/")).parent.mkdir(exist_ok=True)
        if content is not None:
            path.write_text(json.dumps(content))
    return folder


def words_in(vector):
    return "".join(word for word, value in zip(WORDS, vector, strict=True) if value)
