# SPDX-License-Identifier: LGPL-2.1-or-later
"""DETR's second input, pixel_mask, is a constant of ones, from which position embeddings follow."""

import numpy as np
import pytest
from builder import Graph
from checks import TOLERANCES, assert_close
from onnx import TensorProto, helper
from runner import ModelError


def write_model(path, rng, declared, position=1, name="pixel_mask"):
    """Returns the input and the expected output. `declared` is the mask's shape in the file."""
    g = Graph(rng, (1, 3, 6, 10))
    mask = g.constant(np.ones(declared if isinstance(declared[1], int) else (1, 6, 10), np.int64))
    g.initializers.pop()
    mask.name = name
    mask = g.Unsqueeze(g.Cast(mask, to=TensorProto.FLOAT), [0])
    mask = g.Resize(mask, None, np.float32([1, 1, 0.5, 0.5]), mode="nearest")
    mask = g.Cast(g.Cast(mask, to=TensorProto.BOOL), to=TensorProto.FLOAT)
    embedding = g.Add(g.Sin(g.CumSum(mask, 2)), g.Cos(g.CumSum(mask, 3, reverse=1, exclusive=1)))
    output = g.Add(g.GlobalMaxPool(g.input), embedding)

    model = g.model(output)
    model.graph.input.insert(
        position, helper.make_tensor_value_info(name, TensorProto.INT64, declared)
    )
    path.write_bytes(model.SerializeToString())
    return g.input.array, output.array


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("declared", [("n", "h", "w"), (1, 8, 4)], ids=str)
def test_mask_is_all_ones(runner, tmp_path, rng, declared, position):
    path = tmp_path / "model.onnx"
    array, expected = write_model(path, rng, declared, position)
    assert_close(runner.run(path, array, "float32").output, expected, TOLERANCES["float32"])


def test_another_second_input_is_refused(runner, tmp_path, rng):
    path = tmp_path / "model.onnx"
    array, _ = write_model(path, rng, (1, 6, 10), name="mask")
    with pytest.raises(ModelError, match="only one input"):
        runner.run(path, array, "float32")
