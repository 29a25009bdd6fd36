# SPDX-License-Identifier: LGPL-2.1-or-later
"""ONNX's own node tests, from Debian's libonnx-testdata, with their extra inputs made constants.

They run in float32 alone, since their inputs do not survive rounding to float16.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import reference
from checks import TOLERANCES, assert_close
from onnx import TensorProto, helper, numpy_helper
from runner import ModelError

DATA = Path(os.environ.get("VKF_TEST_ONNX_DATA") or "/usr/share/libonnx-testdata/data")
# The folder of node tests, or the one above it.
NODES = DATA / "node" if (DATA / "node").is_dir() else DATA

# These operators are tested on constants, as most are supported only there, or take no floats.
ON_CONSTANTS = {"Constant", "Shape", "Size", "ConstantOfShape", "Range", "Mod", "Where", "Gather"}
ON_CONSTANTS |= {"Equal", "Less", "Greater", "Not", "And", "Or", "Xor", "ReduceProd", "CumSum"}
TYPES = [TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL]
# ONNX's expected data divides by the unrounded output length. ONNX Runtime rounds it, as we do.
DISPUTED = {f"resize_downsample_scales_{mode}_align_corners" for mode in ["linear", "cubic"]}
# These tests must be refused with an error. Every other test must run.
REFUSED = {
    # Ranks and modes that are not supported
    "averagepool_1d_default",
    "averagepool_3d_default",
    "batchnorm_epsilon_training_mode",
    "batchnorm_example_training_mode",
    "convtranspose_1d",
    "convtranspose_3d",
    "gridsample_bicubic",
    "maxpool_1d_default",
    "maxpool_3d_default",
    "resize_tf_crop_and_resize",
    "scatternd_add",
    "scatternd_multiply",
    # Empty tensors
    "constantofshape_int_shape_zero",
    "reshape_allowzero_reordered",
    "slice_start_out_of_bounds",
    "split_zero_size_splits",
}
# In these, the first output must be right, and the second, a mask or indices, must be refused.
# So must the mean and the deviation that LayerNormalization outputs for training.
SECOND_OUTPUT_REFUSED = {
    "dropout_default_mask",
    "dropout_default_mask_ratio",
    "maxpool_with_argmax_2d_precomputed_pads",
    "maxpool_with_argmax_2d_precomputed_strides",
}


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list[np.ndarray]
    outputs: list[np.ndarray]

    @property
    def operators(self):
        return {node.op_type for node in self.model.graph.node}


def load_cases():
    """Yields the tests whose operators and data types are supported."""
    for path in sorted(NODES.glob("test_*/model.onnx")):
        model = onnx.load(path)
        graph = model.graph
        if any(node.op_type not in reference.OPERATORS for node in graph.node):
            continue
        if any(x.type.tensor_type.elem_type not in TYPES for x in [*graph.input, *graph.output]):
            continue
        inputs, outputs = (
            [
                numpy_helper.to_array(onnx.load_tensor(file))
                for file in sorted(path.parent.glob(f"test_data_set_0/{kind}_*.pb"))
            ]
            for kind in ["input", "output"]
        )
        # Some tests keep the opset in which their operator last changed, which may be too old.
        model.opset_import[0].version = max(model.opset_import[0].version, 7)
        name = path.parent.name.removeprefix("test_")
        if name in DISPUTED:
            feeds = {value.name: array for value, array in zip(graph.input, inputs, strict=True)}
            outputs = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
        yield Case(name, model, inputs, outputs)


def is_runnable(case):
    """run-model takes one tensor of floats, and draws no random numbers."""
    if case.name.startswith("training_dropout"):
        return False
    if case.operators <= ON_CONSTANTS:
        return True
    return bool(case.inputs) and case.inputs[0].dtype == np.float32 and case.inputs[0].ndim > 0


CASES = list(filter(is_runnable, load_cases()))


def adapt(case, index):
    """Returns a model that has only the output `index`, its input, and the expected result."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    graph = model.graph
    folded = case.operators <= ON_CONSTANTS
    kept = 0 if folded else 1
    for value, array in zip(graph.input[kept:], case.inputs[kept:], strict=True):
        graph.initializer.append(numpy_helper.from_array(array, value.name))
    del graph.input[kept:]
    del graph.output[index + 1 :]
    del graph.output[:index]
    expected = case.outputs[index].astype(np.float64)
    if not folded:
        return model, case.inputs[0], expected

    # To read a constant, add it to an input of zero.
    expected = np.atleast_1d(expected)
    graph.node.append(helper.make_node("Cast", [graph.output[0].name], ["f"], to=TensorProto.FLOAT))
    graph.node.append(helper.make_node("Add", ["zero", "f"], ["seen"]))
    graph.input.append(helper.make_tensor_value_info("zero", TensorProto.FLOAT, [1]))
    graph.output[0].CopyFrom(
        helper.make_tensor_value_info("seen", TensorProto.FLOAT, expected.shape)
    )
    return model, np.zeros(1), expected


def check_output(runner, path, case, index):
    model, array, expected = adapt(case, index)
    path.write_bytes(model.SerializeToString())
    output = runner.run(path, array, "float32").output
    assert output.shape == expected.shape
    # GLSL promises nothing where the result is not finite.
    if (finite := np.isfinite(expected)).any():
        assert_close(output[finite], expected[finite], TOLERANCES["float32"])


def test_the_data_is_there():
    advice = "install libonnx-testdata or set VKF_TEST_ONNX_DATA"
    assert len(CASES) >= 377, f"too few tests in {NODES}: {advice}"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(runner, tmp_path, case):
    for index in range(len(case.outputs)):
        is_extra = case.name in SECOND_OUTPUT_REFUSED or "LayerNormalization" in case.operators
        if case.name in REFUSED or (is_extra and index > 0):
            with pytest.raises(ModelError):
                check_output(runner, tmp_path / "model.onnx", case, index)
        else:
            check_output(runner, tmp_path / "model.onnx", case, index)
