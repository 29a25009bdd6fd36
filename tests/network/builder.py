# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes ONNX graphs tersely: g.Add(g.Relu(g.input), 0.5) adds two nodes and an initializer."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import reference
from onnx import TensorProto, helper, numpy_helper


def float16_exact(array):
    """Rounds to float32 values that float16 holds exactly, so that storing them adds no error."""
    return np.asarray(array).astype(np.float16).astype(np.float32)


@dataclass(eq=False)
class Value:
    """A tensor of the graph, with its value according to reference.py."""

    name: str
    array: np.ndarray

    @property
    def shape(self):
        return self.array.shape

    @property
    def channels(self):
        return self.array.shape[1]


class Graph:
    def __init__(self, rng, shape=None, opset=19, array=None):
        self.rng, self.opset = rng, opset
        self.nodes, self.initializers, self.values = [], [], {}
        array = self.random(*shape) if array is None else float16_exact(array)
        self.input = self._value("input", array)

    def __getattr__(self, operator):
        if operator not in reference.OPERATORS:
            raise AttributeError(operator)
        return functools.partial(self.node, operator)

    def _value(self, name, array):
        self.values[name] = Value(name, reference.widen(array))
        return self.values[name]

    def random(self, *shape, deviation=1.0):
        return float16_exact(self.rng.normal(0, deviation, shape))

    def uniform(self, low, high, *shape):
        return float16_exact(self.rng.uniform(low, high, shape))

    def constant(self, array):
        array = np.asarray(array)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = f"constant{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(array, name))
        return self._value(name, array)

    def node(self, operator, *inputs, outputs=1, name=None, **attributes):
        """An input is a Value, None to leave it out, or else a constant."""
        inputs = [x if x is None or isinstance(x, Value) else self.constant(x) for x in inputs]
        name = name or f"node{len(self.nodes)}"
        node = helper.make_node(
            operator,
            [x.name if x else "" for x in inputs],
            [f"value{len(self.nodes)}.{index}" for index in range(outputs)],
            name,
            **attributes,
        )
        self.nodes.append(node)
        arrays = reference.apply(node, [x.array if x else None for x in inputs], self.opset)
        values = [self._value(*pair) for pair in zip(node.output, arrays, strict=True)]
        return values if operator in ("Split", "TopK") else values[0]

    def conv(self, x, channels, kernel=(3, 3), bias=True, **attributes):
        """Random weights that keep the signal's level, and by default padding to keep its size."""
        shape = (channels, x.channels // attributes.get("group", 1), *kernel)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [size // 2 for size in kernel] * 2)
        weights = self.random(*shape, deviation=math.prod(shape[1:]) ** -0.5)
        biases = [self.random(channels, deviation=0.3)] if bias else []
        return self.Conv(x, weights, *biases, **attributes)

    def deconv(self, x, channels, kernel=(3, 3), bias=True, **attributes):
        shape = (x.channels, channels // attributes.get("group", 1), *kernel)
        weights = self.random(*shape, deviation=(x.channels * max(kernel)) ** -0.5)
        biases = [self.random(channels, deviation=0.3)] if bias else []
        return self.ConvTranspose(x, weights, *biases, **attributes)

    def normalize(self, x, **attributes):
        n = x.channels
        scale, variance = self.uniform(-1.5, 1.5, n), self.uniform(0.5, 2, n)
        bias, mean = self.random(2, n, deviation=0.5)
        return self.BatchNormalization(x, scale, bias, mean, variance, **attributes)

    def prelu(self, x):
        return self.PRelu(x, self.uniform(-0.5, 1.5, x.channels, 1, 1))

    def silu(self, x):
        return self.Mul(x, self.Sigmoid(x))

    def enlarge(self, x, factor):
        """Nearest-neighbour upscaling, as PyTorch exports it."""
        mode = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.Resize(x, None, np.float32([1, 1, factor, factor]), mode="nearest", **mode)

    def shuffle(self, x, factor, spelling="CRD"):
        if spelling != "reshape":
            return self.DepthToSpace(x, blocksize=factor, mode=spelling)
        height, width = x.shape[2:]
        x = self.Reshape(x, [1, -1, factor, factor, height, width])
        x = self.Transpose(x, perm=[0, 1, 4, 2, 5, 3])
        return self.Reshape(x, [1, -1, height * factor, width * factor])

    def unshuffle(self, x, factor):
        height, width = (size // factor for size in x.shape[2:])
        x = self.Reshape(x, [1, -1, height, factor, width, factor])
        x = self.Transpose(x, perm=[0, 1, 3, 5, 2, 4])
        return self.Reshape(x, [1, -1, height, width])

    def model(self, *outputs):
        source = helper.make_tensor_value_info("input", TensorProto.FLOAT, self.input.shape)
        results = [
            helper.make_tensor_value_info(each.name, TensorProto.FLOAT, each.shape)
            for each in outputs
        ]
        graph = helper.make_graph(self.nodes, "graph", [source], results, self.initializers)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)
