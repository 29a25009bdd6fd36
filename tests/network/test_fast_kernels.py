# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Winograd kernels, which only large pictures normally get, and each vendor's shapes."""

import os

import common_layers
import numpy as np
import pytest
from builder import Graph
from checks import PRECISIONS, check_graph
from parameters import cases
from runner import Runner
from sets import thin

pytestmark = pytest.mark.parametrize("precision", PRECISIONS)

TUNINGS = ["nvidia", "nvidia-pascal", "nvk", "amd-gcn", "amd-rdna", "intel"]


@pytest.fixture
def check_fast(fast_runner, tmp_path):
    """Like `check`, but returns the names of the kernels that ran."""
    return lambda *arguments: check_graph(fast_runner, tmp_path / "model.onnx", *arguments).kernels


def expected_kernel(precision, has_many_channels):
    if precision == "float32":
        return "conv-winograd"
    if os.environ.get("VKF_TEST_MATRICES") == "1":
        return "conv-winograd-coopmat" if has_many_channels else "conv-coopmat"
    return "conv-winograd-float16"


def assert_ran(kernels, precision, has_many_channels=False):
    # Without this variable, the test does not know whether the device has cooperative matrices.
    if precision == "float32" or "VKF_TEST_MATRICES" in os.environ:
        assert expected_kernel(precision, has_many_channels) in kernels
    assert "conv-direct" not in kernels


def as_inner_layer(g, x):
    """Makes the convolution write packed channels, as it does within a model."""
    return g.MaxPool(x, kernel_shape=[1, 2])


@thin(quick=2, long=6)
@cases(
    ("shape", "channels", "pads"),
    [
        ((1, 1, 1, 2), 1, [1] * 4),
        ((1, 3, 37, 45), 17, [1] * 4),
        ((1, 5, 1, 131), 3, [1] * 4),
        ((1, 8, 131, 4), 8, [0] * 4),
        ((1, 13, 51, 35), 9, [0, 2, 3, 1]),
        ((1, 192, 5, 9), 13, [4, 0, 0, 5]),
    ],
)
def test_few_output_channels(check_fast, rng, precision, shape, channels, pads):
    g = Graph(rng, shape)
    kernels = check_fast(g, as_inner_layer(g, g.conv(g.input, channels, pads=pads)), precision)
    assert_ran(kernels, precision)


@thin(quick=1, long=4)
@cases(
    ("shape", "channels", "pads"),
    [
        ((1, 32, 1, 2), 64, [1] * 4),
        ((1, 17, 37, 131), 33, [1] * 4),
        ((1, 24, 131, 5), 48, [0] * 4),
        ((1, 30, 9, 67), 61, [0, 2, 3, 1]),
        ((1, 32, 11, 65), 128, [4, 0, 0, 5]),
    ],
)
def test_many_output_channels(check_fast, rng, precision, shape, channels, pads):
    g = Graph(rng, shape)
    y = g.prelu(g.conv(g.input, channels, pads=pads))
    assert_ran(check_fast(g, as_inner_layer(g, y), precision), precision, has_many_channels=True)


@thin(quick=0, long=2)
@cases("gain", [2.0**-12, 2.0**12])
def test_tiny_and_huge_weights(check_fast, rng, precision, gain):
    """float16 could hold neither the sums of the huge weights nor the digits of the tiny ones."""
    g = Graph(rng, array=rng.normal(0, gain**-0.5, (1, 32, 9, 21)))
    weights = g.random(64, 32, 3, 3, deviation=0.06) * gain
    check_fast(g, as_inner_layer(g, g.prelu(g.Conv(g.input, weights, pads=[1] * 4))), precision)


@thin(quick=0, long=2)
@pytest.mark.parametrize("model", common_layers.MODELS)
def test_layers_of_common_models(check_fast, rng, precision, model):
    check_fast(*common_layers.build(model, rng, 18, 70), precision)


@thin(quick=0, long=4)
@cases("gate", ["product", "span"])
@cases("order", [1, -1])
def test_gates(check_fast, rng, precision, gate, order):
    g = Graph(rng, (1, 40, 7, 13))
    x = g.conv(g.input, 40)
    if gate == "span":
        factors = [g.Add(*[x, g.input][::order]), g.Sub(g.Sigmoid(x), 0.5)]
    else:
        factors = [g.Sigmoid(x), g.input]
    kernels = check_fast(g, as_inner_layer(g, g.Mul(*factors[::order])), precision)
    assert "elementwise" not in kernels


@thin(quick=0)
@cases("tuning", TUNINGS)
def test_tuned_shapes(tmp_path, rng, precision, tuning):
    """Each of the three layers gets another kernel, in the vendor's shape."""
    environment = {"GST_VKF_TUNING": tuning, "GST_VKF_FAST_PATHS": "1"}
    runner = Runner([os.environ["VKF_RUN_MODEL"]], tmp_path, environment)
    g = Graph(rng, array=rng.normal(size=(1, 32, 53, 37)).astype(np.float16))
    y = g.conv(g.conv(g.prelu(g.conv(g.input, 64)), 64, dilations=[2, 2]), 10, (2, 2), group=2)
    try:
        kernels = check_graph(runner, tmp_path / "model.onnx", g, y, precision).kernels
    finally:
        runner.close()
    assert [kernel for kernel in kernels if "conv" in kernel][-1] == "conv-direct"
