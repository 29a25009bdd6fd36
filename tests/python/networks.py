# SPDX-License-Identifier: LGPL-2.1-or-later
"""Small ONNX networks for the tests in this folder."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save(path, nodes, input_shape, outputs, weights, **metadata):
    graph = helper.make_graph(
        nodes,
        path.stem,
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in outputs.items()],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, {key: repr(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return path


def save_identity(path, channels):
    """A ReLU, which leaves a picture of any size as it is."""
    shape = [1, channels, "height", "width"]
    return save(path, [helper.make_node("Relu", ["image"], ["same"])], shape, {"same": shape}, {})


def save_doubler(path):
    """Repeats each pixel twice along both axes, so that the right result is obvious."""
    nodes = [
        helper.make_node("Conv", ["image", "copies"], ["copied"]),
        helper.make_node("DepthToSpace", ["copied"], ["large"], blocksize=2, mode="CRD"),
    ]
    weights = {"copies": np.eye(3, dtype=np.float32).repeat(4, axis=0).reshape(12, 3, 1, 1)}
    return save(path, nodes, [1, 3, None, None], {"large": [1, 3, None, None]}, weights)


def convolve(planes, weights):
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    return np.einsum("chwij,ocij->ohw", windows, weights.astype(float), optimize=True)


class Upscaler:
    """Two convolutions and a pixel shuffle: roughly a doubling, but different in each direction."""

    FACTOR = 2
    RADIUS = 2

    def __init__(self):
        random = np.random.default_rng(4)
        self.first = random.normal(0, 0.04, (6, 3, 3, 3)).astype(np.float32)
        self.second = random.normal(0, 0.04, (12, 6, 3, 3)).astype(np.float32)
        for channel in range(3):
            self.first[channel, channel, 1, 1] += 1
            self.second[4 * channel : 4 * channel + 4, channel, 1, 1] += 0.8

    def save(self, path, side=None):
        nodes = [
            helper.make_node("Conv", ["image", "first"], ["a"], pads=[1] * 4),
            helper.make_node("Relu", ["a"], ["b"]),
            helper.make_node("Conv", ["b", "second"], ["c"], pads=[1] * 4),
            helper.make_node("DepthToSpace", ["c"], ["large"], blocksize=self.FACTOR, mode="CRD"),
        ]
        weights = {"first": self.first, "second": self.second}
        return save(path, nodes, [1, 3, side, side], {"large": [1, 3, None, None]}, weights)

    def forward(self, image):
        """The same network in numpy, on (height, width, 3)."""
        height, width, _ = image.shape
        planes = convolve(convolve(image.transpose(2, 0, 1), self.first).clip(min=0), self.second)
        shuffled = planes.reshape(3, self.FACTOR, self.FACTOR, height, width).transpose(
            3, 1, 4, 2, 0
        )
        return shuffled.reshape(height * self.FACTOR, width * self.FACTOR, 3)

    def upscale(self, pixels, tta):
        """What numpy makes of a whole 8-bit picture, reflected at its edges."""
        margin = self.RADIUS
        image = np.pad(pixels / 255, ((margin, margin), (margin, margin), (0, 0)), "reflect")
        results = [
            np.rot90(self.forward(np.rot90(image[:, ::mirror], turns)), -turns)[:, ::mirror]
            for mirror in ((1, -1) if tta else (1,))
            for turns in range(4 if tta else 1)
        ]
        inner = slice(margin * self.FACTOR, -margin * self.FACTOR)
        return np.mean(results, axis=0)[inner, inner].clip(0, 1) * 255


def save_colour_classifier(path, side):
    """Its logits are the means of the three channels."""
    nodes = [helper.make_node("ReduceMean", ["image"], ["logits"], axes=[2, 3], keepdims=0)]
    return save(path, nodes, [1, 3, side, side], {"logits": [1, 3]}, {})


def save_constant(path, side, outputs, **metadata):
    """Gives these arrays, whatever it sees."""
    nodes = [helper.make_node("Identity", [f"{name}_value"], [name]) for name in outputs]
    weights = {f"{name}_value": np.float32(value) for name, value in outputs.items()}
    shapes = {name: np.shape(value) for name, value in outputs.items()}
    return save(path, nodes, [1, 3, side, side], shapes, weights, **metadata)


def save_redness(path, side=None):
    """Its mask is the red channel."""
    nodes = [helper.make_node("Conv", ["image", "red"], ["mask"])]
    weights = {"red": np.float32([1, 0, 0]).reshape(1, 3, 1, 1)}
    return save(path, nodes, [1, 3, side, side], {"mask": [1, 1, side, side]}, weights)


def save_depth_from_red(path):
    """Ends as Depth Anything does. Its depth is 90 times the red channel, or else 0."""
    nodes = [
        helper.make_node("Conv", ["image", "red"], ["signed"]),
        helper.make_node("Relu", ["signed"], ["depth"]),
    ]
    weights = {"red": np.float32([90, 0, 0]).reshape(1, 3, 1, 1)}
    return save(path, nodes, [1, 3, None, None], {"depth": [1, 1, None, None]}, weights)


def save_stand_ins(folder):
    """Writes small models under the names that the manual uses, with the real models' inputs."""
    # An end-to-end head, whose boxes lie inside a letterboxed picture of up to 2:1.
    boxes = [[80, 200, 240, 320, 0.9, 1], [400, 240, 480, 440, 0.8, 0]]
    save_constant(folder / "yolo11n.onnx", 640, {"output0": [boxes]}, names={0: "person", 1: "car"})
    save_colour_classifier(folder / "resnet18.onnx", 224)
    (folder / "imagenet.txt").write_text("red\ngreen\nblue\n")
    save_redness(folder / "u2netp.onnx", 320)
    save_depth_from_red(folder / "depth-anything.onnx")
