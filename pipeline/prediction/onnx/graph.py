"""Writing an ONNX graph as if calling functions: `graph.Add(graph.Relu(x), 1.0)`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FLOAT, FLOAT16 = TensorProto.FLOAT, TensorProto.FLOAT16
INT64, BOOL = TensorProto.INT64, TensorProto.BOOL
_OPSET, _IR_VERSION = 20, 9
_LARGE_BYTES, _ALIGNMENT = 1024, 64


class Graph:
    """A value is its name. Large constants go straight to `weights`, which runtimes can map."""

    def __init__(self, weights: BinaryIO, numbers: Iterator[int] | None = None) -> None:
        self._weights, self._numbers = weights, numbers or count()
        self._nodes, self._constants, self._inputs, self._outputs = [], [], [], []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        return partial(self._add_node, operator)

    def add_input(self, name: str, kind: int, *shape: int | str, default: Any = None) -> str:
        """Declare an input, which callers may leave out if it has a default."""
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        if default is not None:
            self._constants.append(numpy_helper.from_array(np.array(default, np.float32), name))
        return name

    def add_output(self, name: str, value: str, *shape: int | str) -> None:
        """Declare a float32 output."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, FLOAT, shape))

    def add_constant(self, value: Any) -> str:
        """Keep an array or a tensor as it is, Python's ints as int64 and its floats as float32."""
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
        array, name = array.astype(np.float32) if array.dtype == float else array, self._name("w")
        if array.nbytes < _LARGE_BYTES:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, data_type=kind, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell()}
        for key, entry in (place | {"length": array.nbytes}).items():
            tensor.external_data.add(key=key, value=str(entry))
        self._weights.write(np.ascontiguousarray(array).data)
        self._constants.append(tensor)
        return name

    def map_spans(self, rows: str, lengths: str, work: Callable[["Graph", str], str]) -> str:
        """Cut rows into spans of these lengths, work on each alone, and join the results.

        Padding would change the order of sums, and int8 magnifies such rounding. So whatever mixes
        a post's tokens goes through here, and no post's numbers depend on its batch.
        """
        body = Graph(self._weights, self._numbers)
        number, goes_on, before = (self._name(role) for role in ("span", "goes_on", "before"))
        ends = self.CumSum(lengths, 0)
        starts, place = self.Sub(ends, lengths), body.Unsqueeze(number, [0])
        span = body.Slice(rows, body.Gather(starts, place), body.Gather(ends, place), [0])
        after = body.SequenceInsert(before, work(body, span))
        body.add_input(number, INT64)
        body.add_input(goes_on, BOOL)
        body._inputs.append(helper.make_tensor_sequence_value_info(before, FLOAT, None))
        body._outputs = [
            helper.make_tensor_value_info(body.Identity(goes_on), BOOL, []),
            helper.make_tensor_sequence_value_info(after, FLOAT, None),
        ]
        loop = self.Size(lengths), True, self.SequenceEmpty(dtype=FLOAT)
        return self.ConcatFromSequence(self.Loop(*loop, body=body._finish()), axis=0)

    def join(self, values: Sequence[str], axis: int) -> str:
        """Concatenate one value or more."""
        return self.Concat(*values, axis=axis) if len(values) > 1 else values[0]

    def average(self, values: Sequence[str]) -> str:
        """Take the elementwise mean of one value or more."""
        return self.Mean(*values) if len(values) > 1 else values[0]

    def dump(self) -> bytes:
        """Return the content of the model's file."""
        opsets = [helper.make_opsetid("", _OPSET)]
        about = {"opset_imports": opsets, "ir_version": _IR_VERSION, "producer_name": "deadpan"}
        return helper.make_model(self._finish(), **about).SerializeToString()

    def _add_node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.add_constant(value) for value in inputs]
        output = self._name(operator)
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def _name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def _finish(self) -> Any:
        parts = self._inputs, self._outputs, self._constants
        return helper.make_graph(self._nodes, self._name("graph"), *parts)
