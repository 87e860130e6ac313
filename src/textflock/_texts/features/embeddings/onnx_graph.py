"""Writing a small ONNX graph. The onnx package would bring protobuf for these few fields."""

import struct
from typing import Any

import numpy as np

from textflock._kernels.arrays import Singles

_IR_VERSION, _OPERATOR_SETS = 8, {"": 17, "com.microsoft": 1}
_FLOAT, _EXTERNAL = 1, 1  # values of TensorProto.DataType and TensorProto.DataLocation
# For each type of attribute, its field and its AttributeType.
_ATTRIBUTES = {float: (2, 1), int: (3, 2)}


class Graph:
    """From `inputs` of floats, through nodes in the order of `add`, to those in `outputs`.

    `weights` are not written into it: the runtime is handed them by name.
    """

    def __init__(self, *inputs: str) -> None:
        self.inputs, self.outputs = inputs, list[str]()
        self.weights: dict[str, Singles] = {}
        self._nodes: list[bytes] = []

    def add(self, operator: str, *inputs: str | Singles, **attributes: int | float) -> str:
        """The name of the node's output. An operator may start with its domain and a dot."""
        domain, _, name = operator.rpartition(".")
        output = f"node{len(self._nodes)}"
        fields: list[tuple[int, Any]] = [(1, self._name(given)) for given in inputs]
        for key, value in attributes.items():
            field, kind = _ATTRIBUTES[type(value)]
            fields.append((5, _message((1, key), (field, value), (20, kind))))
        self._nodes.append(_message(*fields, (2, output), (4, name), (7, domain)))
        return output

    def model(self) -> bytes:
        """A ModelProto. The numbers of the fields are those of onnx.proto."""
        floats = 2, _message((1, _message((1, _FLOAT))))
        apart = (13, _message((1, "location"), (2, "memory"))), (14, _EXTERNAL)
        tensors = (
            _message(*((1, size) for size in values.shape), (2, _FLOAT), (8, name), *apart)
            for name, values in self.weights.items()
        )
        graph = _message(
            *((1, node) for node in self._nodes),
            (2, "graph"),
            *((5, tensor) for tensor in tensors),
            *((11, _message((1, name), floats)) for name in self.inputs),
            *((12, _message((1, name), floats)) for name in self.outputs),
        )
        sets = ((8, _message((1, name), (2, number))) for name, number in _OPERATOR_SETS.items())
        return _message((1, _IR_VERSION), (7, graph), *sets)

    def _name(self, given: str | Singles) -> str:
        if isinstance(given, str):
            return given
        self.weights[name := f"weight{len(self.weights)}"] = np.ascontiguousarray(given, np.float32)
        return name


def _message(*fields: tuple[int, int | float | str | bytes]) -> bytes:
    """Numbered fields in the wire format of protocol buffers. No integer may be negative."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    leading = [number >> shift & 127 | 128 for shift in range(0, number.bit_length() - 7, 7)]
    return bytes([*leading, number >> 7 * len(leading)])
