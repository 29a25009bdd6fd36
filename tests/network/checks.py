# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares what run-model computes for a graph with reference.py."""

import os

import numpy as np
import reference

PRECISIONS = ["float16", "float32"]
FLOAT16_SUMS = ["conv-winograd-coopmat", "conv-winograd-float16"]
MATRIX_CONVOLUTIONS = {"conv-coopmat", "conv-im2col-coopmat", "conv-winograd-coopmat"}
CONVOLUTIONS = {
    *MATRIX_CONVOLUTIONS,
    *FLOAT16_SUMS,
    "conv-depthwise",
    "conv-direct",
    "conv-winograd",
}
# Relative to the result's largest magnitude. One rounding to float16 is up to 5e-4.
TOLERANCES = {"float16": 2e-3, "float32": 1e-5}
# What a convolution adds to that if it rounds its sums to float16 as it goes.
FLOAT16_SUMS_TOLERANCE = 3e-3


def assert_close(actual, expected, tolerance):
    assert actual.shape == expected.shape, f"shape {actual.shape}, not {expected.shape}"
    assert np.isfinite(expected).all(), "the test's own values overflow"
    error = np.abs(actual - expected)
    bound = tolerance * np.abs(expected).max()
    wrong = ~(error <= bound)
    worst = tuple(map(int, np.unravel_index(np.argmax(error), error.shape)))
    assert not wrong.any(), (
        f"{wrong.sum()} of {wrong.size} values are off by more than {bound:.3g}; "
        f"at {worst} is {actual[worst]:.7g}, not {expected[worst]:.7g}"
    )


def suits_cooperative_matrices(node):
    return node.op_type == "Conv" and reference.attributes_of(node).get("group", 1) == 1


def multiplies_activations(graph):
    constants = {tensor.name for tensor in graph.initializers}
    return any(n.op_type == "MatMul" and not constants & set(n.input) for n in graph.nodes)


def assert_right_kernels(kernels, graph, precision):
    matrices = os.environ.get("VKF_TEST_MATRICES")
    if matrices == "0" or precision == "float32":
        assert "coopmat" not in str(kernels), f"cooperative matrices were used: {kernels}"
    elif matrices == "1" and any(map(suits_cooperative_matrices, graph.nodes)):
        used = MATRIX_CONVOLUTIONS & set(kernels)
        assert used, f"cooperative matrices were not used: {kernels}"
    if matrices == "1" and precision == "float16" and multiplies_activations(graph):
        assert "matmul-coopmat" in kernels, f"cooperative matrices were not used: {kernels}"


def check_graph(runner, path, graph, output, precision, model=None, exact=False, rounds_steps=True):
    """Runs the graph, or an equivalent `model`, checks the result, and returns it.

    Without `rounds_steps`, the tolerance allows for no rounding of intermediate results.
    """
    plain = graph.model(output)
    path.write_bytes((model or plain).SerializeToString())
    result = runner.run(path, graph.input.array, precision)

    tolerance = 0 if exact else TOLERANCES[precision]
    sums_in_float16 = any(kernel in FLOAT16_SUMS for kernel in result.kernels)
    if sums_in_float16 and not exact:
        tolerance += FLOAT16_SUMS_TOLERANCE
    if len(graph.nodes) > 1 and rounds_steps and not exact:
        # A graph may amplify rounding. Rounding each step of the reference shows by how much.
        rounded = reference.run(plain, graph.input.array, stored_as=np.float16)
        noise = np.abs(rounded - output.array).max() / np.abs(output.array).max()
        assert noise < 0.02, "the test's graph is too ill-conditioned to show a fault"
        tolerance += noise * (4 if precision == "float16" else 0.01)
    assert_close(result.output, output.array, tolerance)
    assert_right_kernels(result.kernels, graph, precision)
    return result
