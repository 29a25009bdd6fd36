# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives a graph of tests/data/families random weights that behave like trained ones."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

CONVOLUTIONS = ("Conv", "ConvTranspose")
# Standard deviations of a convolution's result. With less, float16 loses SPAN's sigmoid(x) - 0.5.
FEATURE_SPREAD = 1.5
PICTURE_SPREAD = 0.15
# ESRGAN takes a fifth of a fifth of a dense block, which would leave little to see of it.
DAMPED_SPREAD = 12.0


def session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


class Skeleton:
    """A graph whose kernels and biases are empty, and can be tried with different ones."""

    def __init__(self, path):
        self.model = onnx.load(path)
        graph = self.model.graph
        self.convolutions = [node for node in graph.node if node.op_type in CONVOLUTIONS]
        names = {name for node in self.convolutions for name in node.input[1:]}
        self.shapes = {t.name: tuple(t.dims) for t in graph.initializer if t.name in names}

        probe = self.with_weights({})
        for name, shape in self.shapes.items():
            probe.graph.input.append(
                onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            )
        for node in self.convolutions:
            if node.output[0] != "output":
                probe.graph.output.add(name=node.output[0])
        self.probe = session(probe)

    def with_weights(self, weights):
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        del model.graph.initializer[:]
        model.graph.initializer.extend(
            [tensor for tensor in self.model.graph.initializer if tensor.name not in self.shapes]
            + [numpy_helper.from_array(array, name) for name, array in weights.items()]
        )
        return model

    def run(self, image, weights, name="output"):
        return self.probe.run([name], {"input": image, **weights})[0]

    def picture_parts(self):
        """The values that reach the output through no further convolution."""
        names = {"output"}
        for node in reversed(self.model.graph.node):
            if node.op_type not in (*CONVOLUTIONS, "Shape") and names.intersection(node.output):
                names.update(node.input)
        return names

    def is_damped(self, name):
        return {node.op_type for node in self.model.graph.node if name in node.input} == {"Mul"}

    def draw_weights(self, image, random):
        """Scales each convolution in turn by what it makes of `image`."""
        weights = {name: np.zeros(shape, np.float32) for name, shape in self.shapes.items()}
        parts = self.picture_parts()
        # A model that adds its input has its brightness from there.
        brightness = 0.0 if "input" in parts else 0.5
        for node in self.convolutions:
            name, (kernel, *biases) = node.output[0], filter(None, node.input[1:])
            weights[kernel] = random.standard_normal(self.shapes[kernel], np.float32)
            result = self.run(image, weights, name)
            spread, mean = FEATURE_SPREAD, 0.0
            if name in parts:
                spread, mean, brightness = PICTURE_SPREAD, brightness, 0.0
            elif self.is_damped(name):
                spread = DAMPED_SPREAD
            weights[kernel] *= spread / result.std()
            for bias in biases:
                weights[bias] += random.normal(mean, spread / 4, self.shapes[bias])
        return weights
