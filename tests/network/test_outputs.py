# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tests graphs that have several outputs, which are stored as they are, in float32."""

import numpy as np
import pytest
from builder import Graph
from checks import PRECISIONS, TOLERANCES, assert_close
from runner import ModelError


def run_all(runner, tmp_path, graph, outputs, precision="float32"):
    path = tmp_path / "model.onnx"
    path.write_bytes(graph.model(*outputs).SerializeToString())
    return runner.run(path, graph.input.array, precision, all_outputs=True).outputs


@pytest.mark.parametrize("precision", PRECISIONS)
def test_outputs_of_any_rank(runner, tmp_path, rng, precision):
    g = Graph(rng, (1, 3, 7, 9))
    features = g.conv(g.input, 10)
    # The second output reads a node that repeats one of the first, and so is removed.
    activated = g.Relu(features)
    pooled = g.Flatten(g.GlobalAveragePool(g.Relu(features)))
    outputs = [
        g.Reshape(activated, [1, 2, 5, 7, 9]),
        pooled,
        features,
        g.ReduceMax(pooled, keepdims=0),
        g.input,
        g.Transpose(features, perm=[0, 2, 3, 1]),
        features,
    ]

    results = run_all(runner, tmp_path, g, outputs, precision)
    for result, output in zip(results, outputs, strict=True):
        assert_close(result, output.array, 2 * TOLERANCES[precision])


def test_steps_after_the_last_convolution_keep_float32(runner, tmp_path, rng):
    """A detector adds offsets of hundreds of pixels, where float16 has steps of up to a pixel."""
    g = Graph(rng, (1, 3, 4, 8))
    offsets = rng.uniform(1000, 2000, (1, 1, 32))
    boxes = g.Add(g.Sigmoid(g.Reshape(g.conv(g.input, 4), [1, 4, 32])), offsets)

    (result,) = run_all(runner, tmp_path, g, [g.Concat(boxes, boxes, axis=1)], "float16")
    assert np.abs(result[:, 4:] - boxes.array).max() < 0.01


def test_only_the_outputs_in_use_must_be_supported(runner, tmp_path, rng):
    g = Graph(rng, (1, 3, 4, 5))
    first, second = g.Relu(g.input), g.Tanh(g.input)
    g.nodes[-1].op_type = "NonZero"

    with pytest.raises(ModelError, match="not supported: NonZero"):
        run_all(runner, tmp_path, g, [first, second])
    result = runner.run(tmp_path / "model.onnx", g.input.array, "float32")
    assert_close(result.output, first.array, 0)


def test_limit_on_outputs(runner, tmp_path, rng):
    g = Graph(rng, (1, 1, 2, 2))
    outputs = [g.Add(g.input, float(n)) for n in range(17)]

    results = run_all(runner, tmp_path, g, outputs[:16])
    assert_close(results[15], outputs[15].array, TOLERANCES["float32"])
    with pytest.raises(ModelError, match="limit of 16 outputs"):
        run_all(runner, tmp_path, g, outputs)
