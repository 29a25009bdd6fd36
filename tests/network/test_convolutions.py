# SPDX-License-Identifier: LGPL-2.1-or-later
"""Convolutions and matrix products match the reference, at odd sizes and channel counts."""

import os

import pytest
from builder import Graph
from checks import PRECISIONS, check_graph
from parameters import CHANNELS, cases, picture
from sets import HALF, thin

# `quick` and `long` together have about every case in one of the two precisions.
pytestmark = [pytest.mark.parametrize("precision", PRECISIONS), thin(quick=2, long=HALF)]


@pytest.fixture
def check(runner, fast_runner, tmp_path):
    """On cooperative matrices, small and large pictures get different kernels. This checks both."""

    def check_both(graph, output, precision):
        check_graph(runner, tmp_path / "model.onnx", graph, output, precision)
        if precision == "float16" and os.environ.get("VKF_TEST_MATRICES") == "1":
            check_graph(fast_runner, tmp_path / "model.onnx", graph, output, precision)

    return check_both


@thin(quick=6, long=HALF)
@cases("kernel", [(1, 1), (3, 3)])
@cases(
    ("shape", "channels"),
    [
        ((1, 1, 1, 1), 1),
        ((1, 1, 35, 67), 17),
        ((1, 3, 37, 45), 64),
        ((1, 5, 1, 131), 3),
        ((1, 8, 131, 1), 8),
        ((1, 16, 32, 32), 16),
        ((1, 17, 33, 35), 33),
        ((1, 33, 9, 17), 70),
        ((1, 64, 17, 33), 3),
        ((1, 70, 7, 5), 1),
        ((1, 192, 5, 9), 130),
    ],
)
def test_conv_sizes(check, rng, precision, shape, channels, kernel):
    g = Graph(rng, shape)
    check(g, g.conv(g.input, channels, kernel), precision)


@cases(
    ("method", "inputs", "outputs", "options"),
    [
        ("conv", 32, 64, {}),
        ("conv", 64, 128, {"kernel": (1, 1)}),
        ("conv", 3, 64, {}),
        ("conv", 12, 128, {"strides": [2, 2]}),
        ("conv", 64, 48, {}),
        ("conv", 30, 41, {"kernel": (1, 1)}),
        ("conv", 29, 61, {"kernel": (2, 3), "strides": [2, 2]}),
        ("deconv", 32, 16, {"kernel": (4, 4), "strides": [2, 2], "pads": [1, 1, 1, 1]}),
    ],
)
def test_conv_of_many_channels(check, rng, precision, method, inputs, outputs, options):
    """On a GPU, these get the workgroup shapes that are tuned for common layers."""
    g = Graph(rng, (1, inputs, 27, 35))
    check(g, getattr(g, method)(g.input, outputs, **options), precision)


@thin(quick=6, long=HALF)
@cases(
    "options",
    [
        {"bias": False},
        {"kernel_shape": [3, 3]},
        *(
            {"kernel": kernel}
            for kernel in [(2, 2), (1, 3), (3, 1), (3, 2), (5, 5), (9, 9), (1, 7), (17, 17)]
        ),
        {"kernel": (5, 17)},
        *({"pads": pads} for pads in [[0, 0, 0, 0], [0, 1, 2, 3], [4, 0, 0, 5]]),
        *({"strides": strides} for strides in [[2, 2], [1, 2], [2, 1], [3, 4]]),
        *({"dilations": dilations} for dilations in [[2, 2], [1, 3], [4, 1]]),
        {"kernel": (1, 1), "strides": [2, 2]},
        {"kernel": (1, 1), "pads": [1, 2, 1, 2]},
        {"kernel": (2, 2), "strides": [2, 2], "pads": [0, 0, 0, 0]},
        {"kernel": (4, 4), "strides": [2, 2], "pads": [1, 1, 1, 1]},
        {"kernel": (5, 3), "strides": [2, 3], "dilations": [2, 3], "pads": [3, 0, 1, 2]},
        *(
            {"auto_pad": auto_pad, "kernel": kernel, "strides": strides}
            for auto_pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]
            for kernel, strides in [((2, 3), [1, 1]), ((3, 2), [2, 2]), ((4, 1), [3, 3])]
        ),
    ],
)
def test_conv_attributes(check, rng, precision, options):
    g = picture(rng)
    check(g, g.conv(g.input, rng.choice(CHANNELS[:-1]), **options), precision)


@cases("method", ["conv", "deconv"])
@cases(
    ("group", "inputs", "outputs"),
    [(3, 1, 1), (33, 1, 1), (5, 1, 3), (3, 5, 1), (2, 8, 8), (2, 17, 3), (4, 3, 5)],
)
def test_groups(check, rng, precision, method, group, inputs, outputs):
    g = Graph(rng, (1, group * inputs, 9, 35))
    check(g, getattr(g, method)(g.input, group * outputs, group=group, strides=[2, 1]), precision)


@cases(
    ("channels", "options"),
    [
        (32, {}),
        (3, {"kernel": (5, 5), "strides": [2, 2]}),
        (13, {"kernel": (7, 2), "dilations": [2, 3], "pads": [0, 4, 5, 1]}),
        (17, {"kernel": (1, 9), "strides": [1, 3], "bias": False}),
        (9, {"kernel": (3, 11)}),
    ],
)
def test_depthwise(check, rng, precision, channels, options):
    g = Graph(rng, (1, channels, 15, 19))
    check(g, g.prelu(g.conv(g.input, channels, group=channels, **options)), precision)


@thin(quick=4, long=HALF)
@cases(
    "options",
    [
        {},
        {"bias": False, "kernel": (1, 1)},
        {"kernel": (1, 1), "strides": [2, 2]},
        {"kernel": (2, 2), "strides": [2, 2]},
        {"kernel": (4, 4), "strides": [2, 2], "pads": [1, 1, 1, 1]},
        {"kernel": (4, 4), "strides": [2, 2], "pads": [3, 3, 3, 3]},
        {"kernel": (5, 5), "strides": [3, 3], "pads": [2, 2, 2, 2]},
        {"kernel": (2, 3), "strides": [3, 2], "pads": [0, 1, 2, 3]},
        {"strides": [2, 2], "pads": [1, 1, 1, 1], "output_padding": [1, 1]},
        {"strides": [3, 2], "output_padding": [2, 0]},
        {"dilations": [2, 3]},
        {"dilations": [2, 3], "strides": [2, 2], "pads": [1, 0, 0, 2]},
        *({"strides": [2, 2], "auto_pad": pad} for pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]),
        *({"strides": [2, 2], "output_shape": shape} for shape in [[22, 36], [20, 39], [24, 40]]),
        {"strides": [2, 2], "output_shape": [1, 5, 21, 38]},
    ],
)
def test_conv_transpose(check, rng, precision, options):
    g = picture(rng, 11, 19)
    check(g, g.deconv(g.input, rng.choice(CHANNELS[:-1]), **options), precision)


@thin(quick=2, long=18)
@cases("case", range(60))
def test_random_convolutions(check, rng, precision, case):
    group = int(rng.choice([1, 1, 1, 2, 3]))
    inputs, outputs = group * rng.choice(CHANNELS[:5], 2)
    g = Graph(rng, (1, inputs, *rng.integers(9, 36, 2)))
    y = (g.conv if case % 3 else g.deconv)(
        g.input,
        outputs,
        rng.integers(1, 5, 2).tolist(),
        group=group,
        strides=rng.choice([1, 1, 2, 3], 2).tolist(),
        dilations=rng.choice([1, 1, 1, 2], 2).tolist(),
        pads=rng.integers(0, 4, 4).tolist(),
    )
    check(g, y, precision)


@cases("kernel", [(1, 1), (3, 3)])
def test_relu_after_a_residual(check, rng, precision, kernel):
    g = picture(rng, 11, 19)
    x = g.conv(g.input, 19)
    check(g, g.conv(g.Relu(g.Add(g.conv(x, 19, kernel), x)), 3), precision)


@cases(("inputs", "outputs"), [(1, 1), (5, 17), (70, 3), (300, 33)])
def test_matmul(check, rng, precision, inputs, outputs):
    g = Graph(rng, (1, inputs))
    check(g, g.MatMul(g.input, g.random(inputs, outputs)), precision)


@cases("bias", [None, (), (1,), (17,), (1, 17)])
@cases("options", [{}, {"transB": 1}, {"alpha": 0.5, "beta": -2.0}])
def test_gemm(check, rng, precision, options, bias):
    g = Graph(rng, (1, 33))
    weights = g.random(17, 33) if "transB" in options else g.random(33, 17)
    biases = [] if bias is None else [g.random(*bias)]
    check(g, g.Gemm(g.input, weights, *biases, **options), precision)


def test_gemm_of_a_transposed_batch(check, rng, precision):
    g = Graph(rng, (2, 5, 5), opset=29)
    check(g, g.Gemm(g.input, g.random(5, 3), transA=1), precision)
