# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lists and reads the exports in tests/data/families/NAME.tar.xz, which have random weights."""

import tarfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

FOLDER = Path(__file__).resolve().parents[1] / "data/families"


class Export(NamedTuple):
    by_script: bool  # By docs/examples/export-onnx.py, or else as chaiNNer exports.
    opset: int
    half: bool = False

    def __str__(self):
        return f"{'script' if self.by_script else 'chainner'}{self.opset}{'-half' * self.half}"


# LayerNormalization came with opset 17, and Gelu with 20. The script uses the dynamo exporter from
# opset 18 on.
SCRIPT = [Export(True, 17), Export(True, 20)]
CHAINNER = [Export(False, 14), Export(False, 17), Export(False, 20), Export(False, 17, half=True)]


def exports_of(name):
    # chaiNNer cannot export SAFMN's adaptive pooling, and DySample's GridSample needs opset 16.
    if name == "safmn":
        return SCRIPT
    return SCRIPT + [each for each in CHAINNER if each.opset >= 16 or "dysample" not in name]


def load(name, export):
    with tarfile.open(FOLDER / f"{name}.tar.xz") as archive:
        return onnx.load_from_string(archive.extractfile(f"{export}.onnx").read())


def in_float32(model):
    """Returns a copy in which float32 replaces float16, so that its result is a reference."""
    model = onnx.load_from_string(model.SerializeToString())
    graph = model.graph
    tensors = list(graph.initializer)
    for node in graph.node:
        for attribute in node.attribute:
            tensors.append(attribute.t)
            if attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
                attribute.i = TensorProto.FLOAT
    for tensor in tensors:
        if tensor.data_type == TensorProto.FLOAT16:
            values = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for value in (*graph.input, *graph.output):
        value.type.tensor_type.elem_type = TensorProto.FLOAT
    return model
