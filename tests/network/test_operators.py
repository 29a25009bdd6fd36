# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each operator and attribute matches the reference, at odd sizes and channel counts.

Convolutions and matrix products are in test_convolutions.py.
"""

import itertools

import numpy as np
import onnxruntime
import pytest
from builder import Graph
from checks import PRECISIONS
from onnx import TensorProto, numpy_helper
from parameters import CHANNELS, cases, picture
from sets import HALF, thin

# `quick` and `long` together have about every case in one of the two precisions.
pytestmark = [pytest.mark.parametrize("precision", PRECISIONS), thin(quick=1, long=HALF)]

PICTURES = [(1, 1, 1, 1), (1, 3, 37, 45), (1, 17, 5, 7), (1, 70, 3, 1)]
SHAPES = [(37,), (5, 3), (3, 5, 7), (2, 3, 4, 5), *PICTURES[1:]]
END = np.iinfo(np.int64).max


@cases("options", [{}, {"epsilon": 0.25, "momentum": 0.5}])
@cases("shape", PICTURES[1:])
def test_batch_normalization(check, rng, precision, shape, options):
    g = Graph(rng, shape)
    check(g, g.normalize(g.input, **options), precision)


ACTIVATIONS = [
    *((operator, {}) for operator in ["Relu", "Sigmoid", "Tanh", "HardSwish", "Mish", "Erf"]),
    *((operator, {}) for operator in ["Softplus", "Softsign", "Abs", "Neg", "Floor", "Ceil"]),
    *((operator, {}) for operator in ["Sin", "Cos"]),
    *((operator, {}) for operator in ["LeakyRelu", "HardSigmoid", "Elu", "Selu", "Celu", "Gelu"]),
    ("LeakyRelu", {"alpha": 1.5}),
    ("LeakyRelu", {"alpha": -0.25}),
    ("HardSigmoid", {"alpha": 0.4, "beta": 0.3}),
    ("Elu", {"alpha": 0.5}),
    ("Selu", {"alpha": 2.0, "gamma": 0.75}),
    ("Celu", {"alpha": 2.5}),
    ("Gelu", {"approximate": "tanh"}),
    ("Swish", {}),
    ("Swish", {"alpha": 1.702}),
]


@thin(quick=len(ACTIVATIONS) + 1, long=0)
@cases(("operator", "options"), [*ACTIVATIONS, ("Exp", {})])
def test_unary(check, rng, precision, operator, options):
    for shape in SHAPES:
        g = Graph(rng, opset=24, array=rng.uniform(-4, 4, shape))
        check(g, g.node(operator, g.input, **options), precision)


@thin(quick=4, long=HALF)
@cases(("operator", "options"), [*ACTIVATIONS, ("Exp", {})])
def test_unary_of_a_constant(check, rng, precision, operator, options):
    g = Graph(rng, (37,), opset=24)
    check(g, g.Add(g.input, g.node(operator, g.uniform(-4, 4, 37), **options)), precision)


def test_swish_after_a_convolution(check, rng, precision):
    g = Graph(rng, (1, 3, 7, 9), opset=24)
    assert "elementwise" not in check(g, g.Swish(g.conv(g.input, 5), alpha=-0.5), precision).kernels


@cases(("operator", "options"), ACTIVATIONS)
def test_activation_of_large_values(check, rng, precision, operator, options):
    """A formula that computes exp(x) directly would overflow here."""
    g = Graph(rng, opset=24, array=[-1000, -200, -90, -20, 0, 20, 90, 200, 1000])
    check(g, g.node(operator, g.input, **options), precision)


@thin(quick=3, long=HALF)
@cases("operator", ["Log", "Sqrt", "Reciprocal"])
def test_unary_of_positive_values(check, rng, precision, operator):
    for shape in SHAPES:
        g = Graph(rng, array=rng.uniform(0.1, 9, shape))
        check(g, g.node(operator, g.input), precision)


@cases("operator", ["Log", "Reciprocal", "Div", "Pow"])
def test_unused_channels_do_not_poison_a_convolution(check, rng, precision, operator):
    """Channels are padded to a multiple of 8. Infinity in the padding would give 0 * inf = NaN."""
    g = Graph(rng, array=rng.uniform(0.5, 2, (1, 3, 7, 9)))
    operands = {"Div": [g.Sqrt(g.input)], "Pow": [-1.0]}.get(operator, [])
    check(g, g.conv(g.node(operator, g.input, *operands), 5), precision)


@cases("slope", [(1,), (17, 1, 1), (1, 17, 1, 1), (7,), (17, 5, 7)])
def test_prelu(check, rng, precision, slope):
    g = Graph(rng, (1, 17, 5, 7))
    check(g, g.PRelu(g.input, g.random(*slope)), precision)


@cases("bounds", [(), (-0.5,), (None, 0.25), (-0.5, 0.25), (0.5, 1.0), (1.0, 0.5)])
def test_clip(check, rng, precision, bounds):
    g = picture(rng)
    check(g, g.Clip(g.input, *bounds), precision, exact=True)


BINARY = ["Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum", "Mean"]
BROADCASTS = [
    *(((1, 17, 5, 7), other) for other in [(), (1,), (7,), (5, 1), (17, 1, 1), (1, 1, 5, 7)]),
    ((1, 3, 37, 45), (1, 3, 37, 45)),
    ((1, 5, 1, 1), (1, 5, 3, 7)),
    ((1, 1, 5, 1), (9, 1, 3)),
    ((7,), (2, 3, 5, 1)),
    ((2, 3, 4, 5), (2, 1, 1, 5)),
    ((3, 5), (3, 1)),
]


@thin(quick=2, long=HALF)
@cases("order", [1, -1])
@cases("operator", BINARY)
def test_binary_with_a_constant(check, rng, precision, operator, order):
    for shape, other in BROADCASTS:
        g = Graph(rng, array=rng.uniform(0.5, 2, shape))
        operands = [g.input, g.uniform(0.5, 2, *other)]
        check(g, g.node(operator, *operands[::order]), precision)


@thin(quick=2, long=HALF)
@cases("order", [1, -1])
@cases("operator", BINARY)
def test_binary_of_runtime_values(check, rng, precision, operator, order):
    for axes in [[], [1], [2], [3], [2, 3], [1, 2, 3]]:
        g = Graph(rng, array=rng.uniform(0.5, 2, (1, 17, 5, 7)))
        other = g.Reciprocal(g.input)
        if axes:
            other = g.Slice(other, [1] * len(axes), [2] * len(axes), axes)
        check(g, g.node(operator, *[g.input, other][::order]), precision)


@cases("exponent", [0.0, 1.0, 2.0, 3.0, -1.0, -2.0, 3, [2.0, 3.0, 4.0]])
def test_whole_powers_of_negative_values(check, rng, precision, exponent):
    """GLSL's pow() is undefined for these."""
    g = Graph(rng, array=rng.uniform(0.5, 2, (5, 7, 3)) * rng.choice([-1, 1], (5, 7, 3)))
    check(g, g.Pow(g.input, exponent), precision)


@cases("count", [1, 3, 4])
@cases("operator", ["Min", "Max", "Sum", "Mean"])
def test_any_number_of_operands(check, rng, precision, operator, count):
    g = Graph(rng, (1, 5, 7, 9))
    operands = [g.input, g.random(5, 1, 1), g.Tanh(g.input), g.random(9)]
    check(g, g.node(operator, *operands[:count]), precision)


@cases("axis", [1, 2, 3, -1, -3])
@cases("shape", [*PICTURES, (1, 8, 3, 5)])
def test_concat(check, rng, precision, shape, axis):
    g = Graph(rng, shape)
    other = list(shape)
    other[axis] = 3
    y = g.Concat(g.Neg(g.input), g.random(*other), g.input, g.input, axis=axis)
    check(g, y, precision, exact=True)


@cases(
    ("axis", "sizes", "options"),
    [
        (1, [[8, 16, 9]], {}),
        (1, [[3, 13, 17]], {}),
        (2, [[1, 2, 4]], {}),
        (-1, [[5, 1, 3]], {}),
        (1, [], {"num_outputs": 3}),
        (2, [], {"num_outputs": 3}),
    ],
)
def test_split(check, rng, precision, axis, sizes, options):
    for index in range(3):
        g = Graph(rng, (1, 33, 7, 9))
        pieces = g.Split(g.input, *sizes, axis=axis, outputs=3, **options)
        check(g, pieces[index], precision, exact=True)


@cases(
    "arguments",
    [
        ([8], [24], [1]),
        ([8], [11], [1]),
        ([3], [END], [1]),
        ([0, 1, 2, 3], [1, -1, -2, -3]),
        ([-5, 2], [1000, 35], [-1, 2]),
        ([1, 0, 1], [END, END, END], [1, 2, 3], [3, 2, 5]),
        ([-1], [-END], [1], [-1]),
        ([1000, 30], [-1000, 3], [2, 3], [-2, -7]),
        ([-1000], [1000], [3]),
    ],
)
def test_slice(check, rng, precision, arguments):
    g = Graph(rng, (1, 33, 37, 41))
    check(g, g.Slice(g.input, *arguments), precision, exact=True)


@cases("index", [0, 2, -1, [1], [-2]])
@cases("axis", [0, 1, 2, -1])
def test_gather(check, rng, precision, axis, index):
    g = Graph(rng, (1 if axis else 3, 17, 5, 7))
    check(g, g.Gather(g.input, index, axis=axis), precision, exact=True)


@thin(quick=4, long=HALF)
@cases("mode", ["constant", "edge", "reflect", "wrap"])
@cases("pads", [(1, 1, 1, 1), (0, 3, 5, 0), (10, 2, 0, 7), (-1, -2, -3, 0), (-2, 3, -1, 4)])
def test_pad(check, rng, precision, pads, mode):
    g = picture(rng)
    y = g.Pad(g.input, [0, 0, *pads[:2], 0, 0, *pads[2:]], mode=mode)
    check(g, y, precision, exact=True)


@cases(
    "arguments",
    [
        ([0, 0, 1, 2, 0, 0, 3, 4], -1.5),
        ([0, 3, 0, 0, 0, 9, 0, 0],),
        ([0, 8, 1, 0, 0, 1, 0, 2], 0.25),
        ([1, 2, 3, 4], 2.0, [-1, 2]),
    ],
)
def test_pad_with_a_value(check, rng, precision, arguments):
    g = picture(rng)
    check(g, g.Pad(g.input, *arguments), precision, exact=True)


@thin(quick=3, long=HALF)
@cases("spelling", ["DCR", "CRD", "reshape"])
@cases(("channels", "factor"), [(1, 2), (3, 4), (5, 3), (8, 2), (17, 2), (3, 1)])
def test_depth_to_space(check, rng, precision, channels, factor, spelling):
    g = Graph(rng, (1, channels * factor**2, 9, 19))
    check(g, g.shuffle(g.input, factor, spelling), precision, exact=True)


@cases(("channels", "factor"), [(1, 2), (3, 4), (5, 3), (17, 2)])
def test_space_to_depth(check, rng, precision, channels, factor):
    g = Graph(rng, (1, channels, 9 * factor, 19 * factor))
    check(g, g.SpaceToDepth(g.input, blocksize=factor), precision, exact=True)
    g = Graph(rng, g.input.shape)
    check(g, g.unshuffle(g.input, factor), precision, exact=True)


@cases("shape", [(1, 17, 5, 33), (2, 3, 4, 5), (3, 5, 7), (9, 35)])
def test_transpose(check, rng, precision, shape):
    for order in itertools.permutations(range(len(shape))):
        g = Graph(rng, shape)
        check(g, g.Transpose(g.input, perm=order), precision, exact=True)


@thin(quick=4, long=HALF)
@cases(
    ("shape", "operator", "arguments", "options"),
    [
        *(
            ((1, 15, 7, 9), "Reshape", [shape], {})
            for shape in [[-1], [0, 0, -1], [1, 5, 21, 9], [0, 0, 9, 7], [3, 5, 7, 9], [35, 27]]
        ),
        ((945,), "Reshape", [[1, 15, 7, 9]], {}),
        ((1, 15, 7, 9), "Transpose", [], {}),
        ((1, 15, 7, 9), "Flatten", [], {}),
        *(((1, 15, 7, 9), "Flatten", [], {"axis": axis}) for axis in [0, 2, 4, -1]),
        ((1, 17, 1, 5), "Squeeze", [], {}),
        ((1, 17, 1, 5), "Squeeze", [[-2]], {}),
        ((1, 17, 1, 1), "Squeeze", [[2, 3]], {}),
        ((1, 17), "Unsqueeze", [[3, 2]], {}),
        ((17, 3, 5), "Unsqueeze", [[0]], {}),
        ((17, 3, 5), "Unsqueeze", [[-1]], {}),
        ((1, 17, 1, 1), "Expand", [[1, 1, 5, 37]], {}),
        ((1, 1, 5, 7), "Expand", [[17, 1, 1]], {}),
        ((5, 1), "Expand", [[2, 3, 5, 7]], {}),
        ((1, 5, 3, 7), "Identity", [], {}),
        ((1, 5, 3, 7), "Dropout", [0.5], {}),
        ((1, 5, 3, 7), "CastLike", [0.5], {}),
    ],
)
def test_shapes(check, rng, precision, shape, operator, arguments, options):
    g = Graph(rng, shape)
    check(g, g.node(operator, g.input, *arguments, **options), precision, exact=True)


@thin(quick=1, long=7)
@cases("case", range(24))
def test_transpose_of_six_axes(check, rng, precision, case):
    g = Graph(rng, (1, 15, 6, 14))
    y = g.Transpose(g.Reshape(g.input, [3, 5, 2, 3, 7, 2]), perm=rng.permutation(6).tolist())
    check(g, g.Reshape(y, [1, 9, 10, 14]), precision, exact=True)


@cases("to", ["FLOAT16", "FLOAT", "DOUBLE"])
def test_cast(check, rng, precision, to):
    g = picture(rng)
    y = g.Cast(g.Cast(g.input, to=getattr(TensorProto, to)), to=TensorProto.FLOAT)
    check(g, y, precision, exact=True)


COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]


@thin(quick=4, long=HALF)
@cases("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
@cases("coordinates", [*COORDINATES, "tf_half_pixel_for_nn"])
def test_resize_nearest(check, rng, precision, coordinates, rounding):
    options = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
    opset = 19 if coordinates in COORDINATES else 11
    nothing = np.float32([])
    for scales in [(2, 3), (4, 1)]:
        g = picture(rng, 9, 13, opset=opset)
        y = g.Resize(g.input, nothing, np.float32([1, 1, *scales]), **options)
        check(g, y, precision, exact=True)
    # From powers of two the scale is exact, so a tie has one right answer.
    for sizes in [(13, 11), (4, 40)]:
        g = picture(rng, 8, 16, opset=opset)
        scales = nothing if opset == 11 else None
        y = g.Resize(g.input, nothing, scales, [1, g.input.channels, *sizes], **options)
        check(g, y, precision, exact=True)


@thin(quick=2, long=HALF)
@cases("coordinates", COORDINATES)
@cases(
    "options",
    [
        {"mode": "linear"},
        {"mode": "linear", "antialias": 1},
        {"mode": "cubic"},
        {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
        {"mode": "cubic", "antialias": 1},
        {"mode": "cubic", "antialias": 1, "exclude_outside": 1},
    ],
)
def test_resize_smoothly(check, rng, precision, options, coordinates):
    options = {**options, "coordinate_transformation_mode": coordinates}
    for scales in [(2, 4), (0.5, 1.75), (0.375, 0.25)]:
        g = picture(rng, 17, 13)
        check(g, g.Resize(g.input, None, np.float32([1, 1, *scales]), **options), precision)
    for sizes in [(37, 35), (5, 13)]:
        g = picture(rng, 17, 13)
        check(g, g.Resize(g.input, None, None, [1, g.input.channels, *sizes], **options), precision)


@cases("mode", ["nearest", "linear", "cubic"])
@cases("scale", [0.5, 1.5])
def test_align_corners_as_onnx_runtime(check, rng, precision, scale, mode):
    """9x11 times these scales is not an integer size."""
    g = Graph(rng, (1, 3, 9, 11))
    options = {"mode": mode, "coordinate_transformation_mode": "align_corners"}
    y = g.Resize(g.input, None, np.float32([1, 1, scale, scale]), **options)
    session = onnxruntime.InferenceSession(g.model(y).SerializeToString())
    (y.array,) = session.run(None, {"input": np.float32(g.input.array)})
    check(g, y, precision)


@cases("coordinates", COORDINATES)
def test_resize_to_and_from_one_pixel(check, rng, precision, coordinates):
    g = picture(rng, 1, 9)
    options = {"mode": "linear", "coordinate_transformation_mode": coordinates}
    check(g, g.Resize(g.input, None, None, [1, g.input.channels, 5, 1], **options), precision)


@cases(("axes", "scales", "sizes"), [([3, 2], [2.0, 3.0], None), ([2], None, [19])])
def test_resize_along_axes(check, rng, precision, axes, scales, sizes):
    g = picture(rng, 7, 9)
    options = {"mode": "linear", "keep_aspect_ratio_policy": "stretch"}
    check(g, g.Resize(g.input, None, scales, sizes, axes=axes, **options), precision)


@cases("mode", ["nearest", "linear"])
@cases(("operator", "opset"), [("Upsample", 9), ("Resize", 10)])
def test_upsample(check, rng, precision, operator, opset, mode):
    g = picture(rng, 9, 19, opset=opset)
    check(g, g.node(operator, g.input, [1.0, 1.0, 3.0, 2.0], mode=mode), precision)


WINDOWS = [
    {"kernel_shape": [1, 1]},
    {"kernel_shape": [2, 2], "strides": [2, 2]},
    {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1},
    {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]},
    {"kernel_shape": [3, 5], "strides": [2, 3], "pads": [0, 1, 2, 3]},
    {"kernel_shape": [4, 3], "strides": [3, 4], "pads": [1, 1, 1, 1], "ceil_mode": 1},
    # Rounding up would add a window that lies in the padding alone.
    {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1},
    {"kernel_shape": [3, 2], "dilations": [2, 3], "pads": [1, 1, 2, 0]},
    {"kernel_shape": [21, 37]},
    *(
        {"kernel_shape": [2, 4], "strides": [1, 2], "auto_pad": auto_pad}
        for auto_pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]
    ),
]


@cases("window", WINDOWS)
def test_max_pool(check, rng, precision, window):
    # Below zero, so that the padding would win if it took part.
    g = Graph(rng, array=rng.uniform(-9, -1, (1, rng.choice(CHANNELS), 21, 37)))
    check(g, g.MaxPool(g.input, **window), precision, exact=True)


@cases("count_include_pad", [0, 1])
@cases("window", WINDOWS)
def test_average_pool(check, rng, precision, window, count_include_pad):
    g = Graph(rng, array=rng.uniform(-1, 3, (1, rng.choice(CHANNELS), 21, 37)))
    check(g, g.AveragePool(g.input, count_include_pad=count_include_pad, **window), precision)


@cases("shape", [*PICTURES, (1, 3, 301, 257)])
@cases(("operator", "low", "high"), [("GlobalAveragePool", 0, 4), ("GlobalMaxPool", -9, -1)])
def test_global_pool(check, rng, precision, operator, low, high, shape):
    """The largest picture's sum is beyond float16."""
    g = Graph(rng, array=rng.uniform(low, high, shape))
    check(g, g.node(operator, g.input), precision)


@thin(quick=3, long=HALF)
@cases("keepdims", [0, 1])
@cases(
    ("operator", "axes"),
    [
        *itertools.product(["ReduceMean", "ReduceSum", "ReduceMax"], [[2], [3], [2, 3], [-1, -2]]),
        *itertools.product(["ReduceMean", "ReduceSum"], [[1], [-3]]),
    ],
)
def test_reduce(check, rng, precision, operator, axes, keepdims):
    for shape in PICTURES:
        g = Graph(rng, array=rng.uniform(-3, 1, shape))
        check(g, g.node(operator, g.input, axes, keepdims=keepdims), precision)


@thin(quick=4, long=HALF)
@cases(
    ("opset", "operator", "options"),
    [
        (7, "Clip", {"min": -0.5, "max": 0.25}),
        (10, "Clip", {"max": 0.25}),
        (7, "Dropout", {"ratio": 0.5}),
        (7, "Pad", {"pads": [0, 0, 1, 2, 0, 0, 3, 4], "value": 1.5}),
        (10, "Pad", {"pads": [0, 0, 1, 2, 0, 0, 3, 4], "mode": "reflect"}),
        (7, "Upsample", {"scales": [1.0, 1.0, 2.0, 3.0]}),
        (7, "DepthToSpace", {"blocksize": 2}),
        (9, "Slice", {"starts": [1, 2], "ends": [-1, 1000], "axes": [1, 3]}),
        (11, "Squeeze", {"axes": [0]}),
        (11, "ReduceSum", {"axes": [2, 3]}),
        (17, "ReduceMean", {"axes": [2, 3], "keepdims": 0}),
        (17, "ReduceMax", {"axes": [3]}),
        (11, "Split", {"axis": 1, "split": [5, 7], "outputs": 2}),
        (13, "Split", {"axis": 1, "outputs": 3}),
    ],
)
def test_old_opsets(check, rng, precision, opset, operator, options):
    g = Graph(rng, (1, 12, 7, 9), opset=opset)
    y = g.node(operator, g.input, **options)
    check(g, y[-1] if operator == "Split" else y, precision)


def tensor(values):
    return numpy_helper.from_array(np.asarray(values))


FOLDED = {
    "constant": lambda g: g.Constant(value=tensor(np.float32([[1, 2], [3, 4]]))),
    "constant-float": lambda g: g.Constant(value_float=1.5),
    "constant-floats": lambda g: g.Constant(value_floats=[1.5, -2.0]),
    "constant-int": lambda g: g.Constant(value_int=-7),
    "constant-ints": lambda g: g.Constant(value_ints=[3, -7]),
    "shape": lambda g: g.Shape(g.input),
    "part-of-shape": lambda g: g.Shape(g.input, start=-3, end=3),
    "size": lambda g: g.Size(g.input),
    "zeros": lambda g: g.Add(g.ConstantOfShape([2, 3]), 0.5),
    "filled": lambda g: g.ConstantOfShape([2, 3], value=tensor([5])),
    "gather": lambda g: g.Gather(g.random(3, 4), [[0, -1], [2, 2]], axis=1),
    "range": lambda g: g.Range(10, -3, -4),
    "range-of-floats": lambda g: g.Range(0.5, 2.1, 0.25),
    "mod": lambda g: g.Mod([7, -7, 7, -7], [3, 3, -3, -3]),
    "fmod": lambda g: g.Mod([7.5, -7.5, 7.5], [2.0, 2.0, -2.0], fmod=1),
    "whole-division": lambda g: g.Div([7, -7, 7, -7], [2, 2, -2, -2]),
    "truncation": lambda g: g.Cast([1.75, -1.75], to=TensorProto.INT64),
    "truth": lambda g: g.Cast([0.0, 0.25, -3.0], to=TensorProto.BOOL),
    "truth-like": lambda g: g.CastLike([0.0, 0.25, -3.0], [True]),
    # Two ties, which go to the even neighbour, and a number that rounds up to a power of two.
    "bfloat16": lambda g: g.Cast(
        [0.3, -1.7, 1 + 1 / 256, 1 + 3 / 256, 1.999], to=TensorProto.BFLOAT16, saturate=1
    ),
    "whole-to-bfloat16": lambda g: g.Sub(g.Cast([257, 259], to=TensorProto.BFLOAT16), 256.0),
    "wrap-to-uint8": lambda g: g.Cast([-1, 200, 300], to=TensorProto.UINT8),
    "wrap-to-int8": lambda g: g.Cast([-129, 100, 200], to=TensorProto.INT8),
    "wrap-like-int8": lambda g: g.CastLike([-129, 100, 200], np.int8([0])),
    "wrap-to-uint16": lambda g: g.Cast([-65533, 65543], to=TensorProto.UINT16),
    "wrap-to-int16": lambda g: g.Cast([65533, 65543], to=TensorProto.INT16),
    "wrap-to-uint32": lambda g: g.Cast([3 - 2**32, 2**32 + 7], to=TensorProto.UINT32),
    "wrap-to-int32": lambda g: g.Cast([2**32 - 3, 2**32 + 7], to=TensorProto.INT32),
    "beyond-float32": lambda g: g.Sub(g.Add([2**40], [3]), [2**40]),
    "logic": lambda g: g.Or(
        g.And(g.Less([1, 2, 3, 4], 4), g.Not(g.Greater([1, 2, 3, 4], 1))), g.Equal([1, 2, 3, 4], 3)
    ),
    "where": lambda g: g.Where([[True], [False]], g.random(3), g.random(2, 1)),
    "product": lambda g: g.ReduceProd(g.Shape(g.input), keepdims=0),
    "arithmetic": lambda g: g.Floor(g.Mul(g.Sqrt([2.0, 30.0]), g.Pow(2.0, [[1.0], [3.0]]))),
    "pytorch-pads": lambda g: g.Transpose(
        g.Slice(g.Reshape(g.Concat([1, 2, 3, 4], [0, 0], axis=0), [-1, 2]), [-1], [-END], [0], [-1])
    ),
    "expand": lambda g: g.Expand(g.Unsqueeze(g.Squeeze([[1, 2, 3]]), [1]), [1, 2]),
}


@thin(quick=len(FOLDED), long=0)
@cases("name", FOLDED)
def test_constants_are_folded(check, rng, precision, name):
    g = Graph(rng, (1, 3, 5, 1))
    folded = g.Cast(g.Reshape(FOLDED[name](g), [-1]), to=TensorProto.FLOAT)
    kernels = check(g, g.Add(g.input, folded), precision).kernels
    assert [kernel for kernel in kernels if kernel != "permute"] == ["elementwise"]
