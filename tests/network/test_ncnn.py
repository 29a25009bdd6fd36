# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each ncnn layer matches the reference of an ONNX graph that means the same.

Parameters are given by ncnn's numeric IDs. A case that leaves one out tests its default.
"""

import numpy as np
import pytest
from builder import Graph
from checks import PRECISIONS, TOLERANCES, assert_close
from ncnn_runtime import load_network, run_network
from ncnn_writer import Net, raw, tagged
from sets import thin

SHAPE = (1, 6, 9, 14)
REST, SAME_UPPER, SAME_LOWER = -233, -233, -234


def cases(names, values):
    """Parametrises a test, and names each case after its ncnn parameters."""

    def label(value):
        if isinstance(value, dict) and all(isinstance(key, int) for key in value):
            return ",".join(f"{key}={item}" for key, item in value.items()).replace(" ", "")
        return str(value).replace(" ", "") if isinstance(value, str | int | tuple) else ""

    ids = ["-".join(filter(None, map(label, case))) or "default" for case in values]
    return pytest.mark.parametrize(names, values, ids=ids)


@pytest.fixture
def net():
    return Net()


@pytest.fixture
def g(rng):
    return Graph(rng, SHAPE, opset=20)


@pytest.fixture
def agree(runner, tmp_path, net):
    """agree(graph, expected) runs the ncnn model. The reader is the same for both precisions."""

    def compare(graph, expected, precision="float32", **files):
        output = runner.run(net.write(tmp_path, **files), graph.input.array, precision).output
        if expected.array.ndim < 4:
            # Only the shape of a blob with three axes is specified.
            output = output.reshape(expected.shape)
        assert_close(output, expected.array, 2 * TOLERANCES[precision])

    return compare


@pytest.fixture
def agree_with_ncnn(runner, tmp_path, net, g):
    """agree_with_ncnn() compares with ncnn itself, where no ONNX graph means the same."""

    def compare(**files):
        path = net.write(tmp_path, **files)
        expected = run_network(load_network(path), g.input.array[0])
        output = runner.run(path, g.input.array, "float32").output
        # A blob's missing axes come last, with a size of 1.
        expected = expected.reshape(1, *expected.shape, *[1] * (3 - expected.ndim))
        assert_close(output, expected, 2 * TOLERANCES["float32"])

    return compare


def convolution(net, g, blob, x, parameters, stored_as="float32", transposed=False, **attributes):
    """Adds the layer to `net` and `g`. ncnn's weights are always [output][input][row][column]."""
    outputs, group = parameters[0], parameters.get(7, 1)
    kernel = parameters.get(11, parameters[1]), parameters[1]
    weights = g.random(outputs, x.channels // group, *kernel, deviation=0.2)
    biases = [g.random(outputs)] if parameters.get(5) else []
    kind = ("Deconvolution" if transposed else "Convolution") + "DepthWise" * (7 in parameters)
    parameters = {**parameters, 6: weights.size}
    blob = net.layer(kind, blob, parameters, tagged(weights, stored_as), *map(raw, biases))
    if transposed:
        weights = weights.reshape(group, outputs // group, -1, *kernel).swapaxes(1, 2)
        weights = weights.reshape(x.channels, -1, *kernel)
    operator = g.ConvTranspose if transposed else g.Conv
    return blob, operator(x, weights, *biases, group=group, **attributes)


@thin(quick=2)
@cases(
    ("parameters", "attributes"),
    [
        ({1: 3}, {}),
        ({1: 3, 4: 1, 5: 1}, {"pads": [1, 1, 1, 1]}),
        ({1: 3, 4: 1, 14: 2}, {"pads": [2, 1, 2, 1]}),
        ({1: 3, 4: 1, 14: 2, 15: 3, 16: 0}, {"pads": [2, 1, 0, 3]}),
        ({1: 3, 2: 2, 3: 2}, {"dilations": [2, 2], "strides": [2, 2]}),
        ({1: 3, 11: 2, 2: 2, 12: 3, 3: 1, 13: 2}, {"dilations": [3, 2], "strides": [2, 1]}),
        ({1: 3, 3: 2, 4: SAME_UPPER}, {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        ({1: 3, 3: 2, 4: SAME_LOWER}, {"strides": [2, 2], "auto_pad": "SAME_LOWER"}),
        ({1: 3, 5: 1, 7: 6}, {}),
        ({1: 3, 5: 1, 7: 2}, {}),
    ],
)
def test_convolution(agree, net, g, parameters, attributes):
    agree(g, convolution(net, g, net.input, g.input, {0: 12, **parameters}, **attributes)[1])


def test_convolution_pads_with_a_value(agree, net, g):
    padded = g.Pad(g.input, [0, 0, 1, 1, 0, 0, 1, 1], 1.5)
    agree(g, convolution(net, g, net.input, padded, {0: 12, 1: 3, 4: 1, 18: 1.5})[1])


@thin(quick=2)
@cases(
    ("parameters", "attributes"),
    [
        ({}, {}),
        ({4: 1, 5: 1}, {"pads": [1, 1, 1, 1]}),
        ({4: 1, 14: 2, 15: 3, 16: 0}, {"pads": [2, 1, 0, 3]}),
        ({4: 1, 18: 1}, {"pads": [1, 1, 1, 1], "output_padding": [1, 1]}),
        ({5: 1, 18: 1, 19: 0}, {"output_padding": [0, 1]}),
        ({4: SAME_UPPER, 20: 28, 21: 18}, {"auto_pad": "SAME_UPPER"}),
        ({4: SAME_LOWER, 20: 28, 21: 18}, {"auto_pad": "SAME_LOWER"}),
        ({11: 2, 2: 2, 12: 1, 13: 3}, {"dilations": [1, 2], "strides": [3, 2]}),
        ({5: 1, 7: 6}, {}),
        ({5: 1, 7: 2}, {}),
    ],
)
def test_deconvolution(agree, net, g, parameters, attributes):
    parameters, attributes = {0: 12, 1: 3, 3: 2, **parameters}, {"strides": [2, 2], **attributes}
    agree(g, convolution(net, g, net.input, g.input, parameters, transposed=True, **attributes)[1])


def hard_swish(g, x, **options):
    return g.Mul(x, g.HardSigmoid(x, **options))


@thin(quick=1)
@cases(
    ("parameters", "meaning"),
    [
        ({9: 1}, lambda g, x: g.Relu(x)),
        ({9: 2, 10: [0.25]}, lambda g, x: g.LeakyRelu(x, alpha=0.25)),
        ({9: 3, 10: [-0.5, 1.0]}, lambda g, x: g.Clip(x, -0.5, 1.0)),
        ({9: 4}, lambda g, x: g.Sigmoid(x)),
        ({9: 5}, lambda g, x: g.Mish(x)),
        ({9: 6, 10: [0.25, 0.375]}, lambda g, x: hard_swish(g, x, alpha=0.25, beta=0.375)),
    ],
)
def test_activation_of_a_convolution(agree, net, g, parameters, meaning):
    _, y = convolution(net, g, net.input, g.input, {0: 12, 1: 3, 5: 1, **parameters})
    agree(g, meaning(g, y))


@pytest.mark.long
def test_activation_of_a_deconvolution(agree, net, g):
    parameters = {0: 12, 1: 3, 3: 2, 9: 2, 10: [0.25]}
    _, y = convolution(net, g, net.input, g.input, parameters, transposed=True, strides=[2, 2])
    agree(g, g.LeakyRelu(y, alpha=0.25))


def inner_product(net, g, blob, x, parameters, stored_as="float32"):
    weights = g.random(parameters[0], x.array.size, deviation=x.array.size**-0.5)
    biases = [g.random(parameters[0])] if parameters.get(1) else []
    data = [tagged(weights, stored_as), *map(raw, biases)]
    blob = net.layer("InnerProduct", blob, {**parameters, 2: weights.size}, *data)
    return blob, g.Gemm(g.Flatten(x), weights, *biases, transB=1)


@cases(("stored_as", "parameters"), [("float32", {0: 5}), ("float16", {0: 5, 1: 1})])
def test_inner_product_of_a_picture(agree, net, rng, stored_as, parameters):
    g = Graph(rng, (1, 3, 3, 5))
    agree(g, inner_product(net, g, net.input, g.input, parameters, stored_as)[1])


@thin(quick=1)
@pytest.mark.parametrize("spelling", ["Scale", "BinaryOp", "Reshape"])
def test_squeeze_and_excite(agree, net, g, spelling):
    """The gate has one axis, which lines up with the channels and not, as in ONNX, the columns."""
    picture, blob = net.split(net.input)
    blob = net.layer("Pooling", blob, {0: 1, 4: 1})
    blob, y = inner_product(net, g, blob, g.GlobalAveragePool(g.input), {0: 4, 1: 1, 9: 1})
    blob, y = inner_product(net, g, blob, g.Relu(y), {0: 6, 1: 1, 9: 4})
    if spelling == "Reshape":
        blob = net.layer("Reshape", blob, {0: 1, 1: 1, 2: -1})
    if spelling == "Scale":
        net.layer("Scale", [picture, blob], {0: REST})
    else:
        net.layer("BinaryOp", [picture, blob], {0: 2})
    agree(g, g.Mul(g.input, g.Reshape(g.Sigmoid(y), [1, 6, 1, 1])))


def window(kernel, stride=(1, 1), **attributes):
    return {"kernel_shape": kernel, "strides": stride, **attributes}


@thin(quick=2)
@pytest.mark.parametrize("kind", [0, 1], ids=["max", "average"])
@cases(
    ("parameters", "attributes"),
    [
        ({1: 3}, window([3, 3])),
        ({1: 2, 2: 2}, window([2, 2], [2, 2], ceil_mode=1)),
        ({1: 2, 2: 2, 5: 1}, window([2, 2], [2, 2])),
        ({1: 3, 3: 1}, window([3, 3], pads=[1, 1, 1, 1])),
        ({1: 3, 2: 2, 3: 1}, window([3, 3], [2, 2], pads=[1, 1, 1, 1], ceil_mode=1)),
        ({1: 3, 3: 1, 13: 2, 5: 1}, window([3, 3], pads=[2, 1, 2, 1])),
        (
            {1: 4, 11: 3, 2: 3, 12: 2, 3: 1, 13: 2, 14: 3, 15: 0, 5: 1},
            window([3, 4], [2, 3], pads=[2, 1, 0, 3]),
        ),
    ],
)
def test_pooling(agree, net, g, kind, parameters, attributes):
    net.layer("Pooling", net.input, {0: kind, **parameters})
    agree(g, [g.MaxPool, g.AveragePool][kind](g.input, **attributes))


def average_with_padding(g, x, **attributes):
    return g.AveragePool(x, count_include_pad=1, **attributes)


def crop(g, x, channels, rows, columns):
    starts, ends = zip(channels, rows, columns, strict=True)
    return g.Slice(x, starts, ends, [1, 2, 3])


def pad(g, x, *value, **options):
    return g.Pad(x, [0, 0, 1, 3, 0, 0, 2, 4], *value, **options)


def resize(g, x, height, width, mode, coordinates="half_pixel"):
    options = {"coordinate_transformation_mode": coordinates, "nearest_mode": "floor"}
    return g.Resize(x, None, None, [1, x.channels, height, width], mode=mode, **options)


def rescale(g, x, down, across, mode):
    return g.Resize(x, None, [1.0, 1.0, down, across], mode=mode)


PADS = {0: 1, 1: 2, 2: 3, 3: 4}
LAYERS = [
    ("Noop", {}, lambda g, x: x),
    ("Dropout", {}, lambda g, x: x),
    ("Dropout", {0: 0.5}, lambda g, x: g.Mul(x, 0.5)),
    ("ReLU", {}, lambda g, x: g.Relu(x)),
    ("ReLU", {0: 0.25}, lambda g, x: g.LeakyRelu(x, alpha=0.25)),
    ("Sigmoid", {}, lambda g, x: g.Sigmoid(x)),
    ("TanH", {}, lambda g, x: g.Tanh(x)),
    ("Swish", {}, lambda g, x: g.silu(x)),
    ("Mish", {}, lambda g, x: g.Mish(x)),
    ("Softplus", {}, lambda g, x: g.Softplus(x)),
    ("HardSigmoid", {}, lambda g, x: g.HardSigmoid(x)),
    ("HardSigmoid", {0: 0.4, 1: 0.3}, lambda g, x: g.HardSigmoid(x, alpha=0.4, beta=0.3)),
    ("HardSwish", {}, lambda g, x: hard_swish(g, x, alpha=0.2)),
    ("HardSwish", {0: 0.4, 1: 0.3}, lambda g, x: hard_swish(g, x, alpha=0.4, beta=0.3)),
    ("ELU", {}, lambda g, x: g.Elu(x, alpha=0.1)),
    ("ELU", {0: 1.5}, lambda g, x: g.Elu(x, alpha=1.5)),
    ("SELU", {}, lambda g, x: g.Selu(x)),
    ("SELU", {0: 2.0, 1: 0.75}, lambda g, x: g.Selu(x, alpha=2.0, gamma=0.75)),
    ("GELU", {}, lambda g, x: g.Gelu(x)),
    ("GELU", {0: 1}, lambda g, x: g.Gelu(x, approximate="tanh")),
    ("Clip", {0: -0.5}, lambda g, x: g.Clip(x, -0.5)),
    ("Clip", {1: 0.25}, lambda g, x: g.Clip(x, None, 0.25)),
    ("Clip", {0: -0.5, 1: 0.25}, lambda g, x: g.Clip(x, -0.5, 0.25)),
    ("Pooling", {4: 1}, lambda g, x: g.Flatten(g.GlobalMaxPool(x))),
    ("Pooling", {0: 1, 4: 1}, lambda g, x: g.Flatten(g.GlobalAveragePool(x))),
    ("Pooling", {1: 7, 2: 2, 3: 1, 4: 1, 11: 5}, lambda g, x: g.Flatten(g.GlobalMaxPool(x))),
    ("Pooling", {0: 1, 7: 1, 8: 1}, lambda g, x: g.GlobalAveragePool(x)),
    ("Pooling", {1: 2, 5: 2}, lambda g, x: g.MaxPool(x, **window([2, 2], auto_pad="SAME_UPPER"))),
    ("Pooling", {1: 2, 5: 3}, lambda g, x: g.MaxPool(x, **window([2, 2], auto_pad="SAME_LOWER"))),
    (
        "Pooling",
        {0: 1, 1: 3, 3: 1, 5: 1, 6: 1},
        lambda g, x: average_with_padding(g, x, **window([3, 3], pads=[1, 1, 1, 1])),
    ),
    # Unlike ONNX's ceil_mode, the padding that completes the last window counts.
    (
        "Pooling",
        {0: 1, 1: 2, 2: 2, 6: 1},
        lambda g, x: average_with_padding(g, x, **window([2, 2], [2, 2], pads=[0, 0, 1, 0])),
    ),
    ("Crop", {0: 1, 1: 2, 2: 3, 3: 7, 4: 5, 5: 2}, lambda g, x: crop(g, x, (3, 5), (2, 7), (1, 8))),
    (
        "Crop",
        {0: 1, 1: 2, 3: REST, 4: REST, 5: REST, 6: 3, 7: 1, 8: 2},
        lambda g, x: crop(g, x, (0, -2), (2, -1), (1, -3)),
    ),
    (
        "Crop",
        {9: [2, 1], 10: [-2, -3], 11: [1, 2]},
        lambda g, x: crop(g, x, (0, 6), (2, 7), (1, 11)),
    ),
    ("Crop", {9: [1, 2, 3], 10: [4, 5, 6]}, lambda g, x: crop(g, x, (1, 4), (2, 5), (3, 6))),
    ("Crop", {9: [-5], 10: [2**31 - 1], 11: [-1]}, lambda g, x: g.Slice(x, [9], [14], [3])),
    ("Crop", {9: [2], 10: [REST], 11: [0]}, lambda g, x: g.Slice(x, [2], [6], [1])),
    ("Padding", PADS, pad),
    # Converters spell out that a feature which we lack is off.
    ("Padding", {**PADS, 6: 0}, pad),
    ("Padding", {**PADS, 5: -1.5}, lambda g, x: pad(g, x, -1.5)),
    ("Padding", {**PADS, 4: 1}, lambda g, x: pad(g, x, mode="edge")),
    ("Padding", {**PADS, 4: 2}, lambda g, x: pad(g, x, mode="reflect")),
    ("Padding", {7: 1, 8: 2}, lambda g, x: g.Pad(x, [0, 1, 0, 0, 0, 2, 0, 0])),
    ("Interp", {0: 1, 1: 2.0, 2: 4.0}, lambda g, x: resize(g, x, 18, 56, "nearest", "asymmetric")),
    ("Interp", {0: 1, 3: 13, 4: 9}, lambda g, x: resize(g, x, 13, 9, "nearest", "asymmetric")),
    ("Interp", {0: 2, 1: 2.0}, lambda g, x: resize(g, x, 18, 14, "linear")),
    ("Interp", {0: 2, 3: 5, 4: 31}, lambda g, x: resize(g, x, 5, 31, "linear")),
    # The step comes from the scale, and not from the rounded size.
    ("Interp", {0: 2, 1: 1.5, 2: 0.75}, lambda g, x: rescale(g, x, 1.5, 0.75, "linear")),
    (
        "Interp",
        {0: 2, 3: 20, 4: 9, 6: 1},
        lambda g, x: resize(g, x, 20, 9, "linear", "align_corners"),
    ),
    # With aligned corners it does come from the rounded size.
    (
        "Interp",
        {0: 2, 1: 0.5, 2: 0.75, 6: 1},
        lambda g, x: resize(g, x, 4, 10, "linear", "align_corners"),
    ),
    ("Interp", {0: 3, 1: 2.0, 2: 3.0}, lambda g, x: resize(g, x, 18, 42, "cubic")),
    ("Interp", {0: 3, 1: 0.5, 2: 0.5}, lambda g, x: rescale(g, x, 0.5, 0.5, "cubic")),
    (
        "Interp",
        {0: 3, 3: 20, 4: 9, 6: 1},
        lambda g, x: resize(g, x, 20, 9, "cubic", "align_corners"),
    ),
    ("Reduction", {1: 0, 3: [1, 2], 5: 1}, lambda g, x: g.ReduceSum(x, [2, 3], keepdims=0)),
    ("Reduction", {0: 3, 1: 0, 3: [1, 2], 4: 1, 5: 1}, lambda g, x: g.ReduceMean(x, [2, 3])),
    ("Reduction", {0: 3, 1: 0, 3: [0], 4: 1, 5: 1}, lambda g, x: g.ReduceMean(x, [1])),
    ("Reduction", {0: 4, 1: 0, 3: [-1], 4: 1, 5: 1}, lambda g, x: g.ReduceMax(x, [3])),
    ("Reduction", {1: 0, 2: 0.5, 3: [1], 4: 1, 5: 1}, lambda g, x: g.Mul(g.ReduceSum(x, [2]), 0.5)),
    ("Flatten", {}, lambda g, x: g.Flatten(x)),
    ("Reshape", {0: -1}, lambda g, x: g.Flatten(x)),
    ("Reshape", {0: -1, 1: 6}, lambda g, x: g.Reshape(x, [6, -1])),
    ("Reshape", {0: 7, 1: 27, 2: 4}, lambda g, x: g.Reshape(x, [1, 4, 27, 7])),
    ("Reshape", {0: 0, 1: -1, 2: 2}, lambda g, x: g.Reshape(x, [1, 2, 27, 14])),
]


@cases(("kind", "parameters", "meaning"), LAYERS)
def test_layer(agree, net, g, kind, parameters, meaning):
    net.layer(kind, net.input, parameters)
    agree(g, meaning(g, g.input))


UNARY = {
    0: np.abs,
    1: np.negative,
    2: np.floor,
    3: np.ceil,
    4: np.square,
    5: np.sqrt,
    6: lambda x: x**-0.5,
    7: np.exp,
    8: np.log,
    15: np.reciprocal,
    16: np.tanh,
}


@pytest.mark.parametrize("operation", UNARY)
def test_unary(agree, net, rng, operation):
    g = Graph(rng, array=rng.uniform(0.25 if operation in (5, 6, 8, 15) else -3, 3, SHAPE))
    net.layer("UnaryOp", net.input, {0: operation})
    agree(g, g.constant(UNARY[operation](g.input.array)))


# The last three take their operands the other way round.
BINARY = ["Add", "Sub", "Mul", "Div", "Max", "Min", "Pow", "Sub", "Div", "Pow"]


@thin(quick=len(BINARY))
@pytest.mark.parametrize("operand", ["scalar", "blob"])
@pytest.mark.parametrize("operation", range(len(BINARY)))
def test_binary(agree, net, rng, operation, operand):
    g = Graph(rng, array=rng.uniform(0.5, 2, SHAPE))
    if operand == "scalar":
        net.layer("BinaryOp", net.input, {0: operation, 1: 1, 2: 1.25})
        operands = [g.input, 1.25]
    else:
        first, second = net.split(net.input)
        net.layer("BinaryOp", [first, net.layer("TanH", second)], {0: operation})
        operands = [g.input, g.Tanh(g.input)]
    agree(g, g.node(BINARY[operation], *operands[:: 1 if operation < 7 else -1]))


@thin(quick=3)
@pytest.mark.parametrize("order", [1, -1])
@cases(
    ("parameters", "shape"),
    [
        ({0: 1}, (1,)),
        ({0: 6}, (6, 1, 1)),
        ({0: 9, 1: 6}, (6, 9, 1)),
        ({0: 1, 1: 1, 2: 6}, (6, 1, 1)),
        ({0: 14, 1: 9, 2: 1}, (1, 9, 14)),
        ({0: 14, 1: 9, 2: 6}, (6, 9, 14)),
    ],
)
def test_memory_data_is_broadcast(agree, net, g, parameters, shape, order):
    data = g.random(*shape)
    blob = net.layer("MemoryData", [], parameters, raw(data))
    net.layer("BinaryOp", [net.input, blob][::order], {0: 1})
    agree(g, g.Sub(*[g.input, data][::order]))


def three_blobs(net, g):
    first, second, third = net.split(net.input, 3)
    blobs = [first, net.layer("TanH", second), net.layer("Sigmoid", third)]
    return blobs, [g.input, g.Tanh(g.input), g.Sigmoid(g.input)]


@cases(
    ("kind", "parameters", "meaning"),
    [
        ("Eltwise", {}, lambda g, a, b, c: g.Mul(g.Mul(a, b), c)),
        ("Eltwise", {0: 1}, lambda g, *terms: g.Sum(*terms)),
        ("Eltwise", {0: 2}, lambda g, *terms: g.Max(*terms)),
        (
            "Eltwise",
            {0: 1, 1: [0.25, 1.0, -2.0]},
            lambda g, a, b, c: g.Sum(g.Mul(a, 0.25), b, g.Mul(c, -2.0)),
        ),
        ("Concat", {}, lambda g, *pieces: g.Concat(*pieces, axis=1)),
        ("Concat", {0: 1}, lambda g, *pieces: g.Concat(*pieces, axis=2)),
        ("Concat", {0: 2}, lambda g, *pieces: g.Concat(*pieces, axis=3)),
        ("Concat", {0: -3}, lambda g, *pieces: g.Concat(*pieces, axis=1)),
    ],
)
def test_layer_of_three_blobs(agree, net, g, kind, parameters, meaning):
    blobs, values = three_blobs(net, g)
    net.layer(kind, blobs, parameters)
    agree(g, meaning(g, *values))


@cases(
    ("parameters", "axis", "sizes"),
    [
        ({0: [1, 3, 2]}, 1, [1, 3, 2]),
        ({0: [2, REST, REST], 1: 1}, 2, [2, 3, 4]),
        ({0: [REST, REST, REST], 1: -1}, 3, [4, 5, 5]),
    ],
)
def test_slice(agree, net, g, parameters, axis, sizes):
    blobs = net.layer("Slice", net.input, parameters, outputs=3)
    net.layer("Concat", blobs[::-1], {0: axis - 1})
    agree(g, g.Concat(*g.Split(g.input, sizes, axis=axis, outputs=3)[::-1], axis=axis))


@cases(("parameters",), [({2: [1, 4]},), ({2: [2, -3], 1: 1},), ({2: [-9, -2], 1: -1},)])
def test_slice_by_indices(agree_with_ncnn, net, parameters):
    blobs = net.layer("Slice", net.input, parameters, outputs=3)
    net.layer("Concat", blobs[::-1], {0: parameters.get(1, 0)})
    agree_with_ncnn()


@thin(quick=4)
@cases(
    ("kind", "parameters"),
    [
        ("Interp", {0: 2, 5: 1}),
        ("Interp", {0: 2, 9: "*(1w,2),+(0h,1c)"}),
        ("Crop", {19: "//(-(0w,1w),2),1", 20: "1w,2147483647", 21: "2,1"}),
        ("Reshape", {6: "-1,*(0h,2),//(1c,2)"}),
        ("Interp", {0: 1, 5: 1}),
        ("Interp", {0: 3, 5: 1, 6: 1}),
        ("Interp", {0: 1, 9: "*(0w,2),*(1h,3)"}),
        ("Interp", {0: 2, 9: "1w"}),
        ("Crop", {19: "-233,neg(1h)", 20: "-(1c,1),-233", 21: "0,-2"}),
        ("Reshape", {6: "*(0w,0h),1c"}),
        ("Reshape", {6: "*(*(0w,0h),*(1c,1d))"}),
    ],
)
def test_size_from_another_blob(agree_with_ncnn, net, kind, parameters):
    picture, other = net.split(net.input)
    net.layer(kind, [picture, net.layer("Pooling", other, {1: 5})], parameters)
    agree_with_ncnn()


@pytest.mark.parametrize(
    "width",
    [
        "*(/(0w,0h),4)",
        "*(//(0w,0h),4)",
        "+(//(-9,2),10)",
        "+(//(-8.5,2),10)",
        "*(-(0w,4),0.7)",
        "*(ceil(/(0w,4)),2)",
        "*(floor(/(0w,4)),2)",
        "+(trunc(/(0w,-4)),10)",
        "*(round(/(0h,2)),2)",
        "+(round(/(0h,-2)),10)",
        "max(abs(neg(0c)),min(0h,7))",
        "*(sqrt(0w),pow(0h,0.5))",
        "+(remainder(neg(0w),4),5)",
    ],
)
def test_expression(agree_with_ncnn, net, width):
    net.layer("Crop", net.input, {19: "0", 20: width, 21: "2"})
    agree_with_ncnn()


def test_expression_reads_a_blob_of_fewer_axes(agree_with_ncnn, net):
    picture, other = net.split(net.input)
    other = net.layer("Reshape", other, {0: -1, 1: 7})
    net.layer("Crop", [picture, other], {19: "1c,0", 20: "1h,//(1w,10)", 21: "1,2"})
    agree_with_ncnn()


def test_crop_to_the_size_of_another_blob(agree, net, g):
    """As in waifu2x's U-Net."""
    picture, other = net.split(net.input)
    other = net.layer("Pooling", other, {1: 5})
    net.layer("Crop", [picture, other], {0: 3, 1: 1})
    agree(g, crop(g, g.input, (0, 6), (1, 6), (3, 13)))


@pytest.mark.parametrize("count", [1, 6])
def test_prelu(agree, net, g, count):
    slopes = g.random(count, 1, 1)
    net.layer("PReLU", net.input, {0: count}, raw(slopes))
    agree(g, g.PRelu(g.input, slopes))


@pytest.mark.parametrize("biased", [0, 1])
def test_scale(agree, net, g, biased):
    scale, bias = g.random(2, 6, 1, 1)
    net.layer("Scale", net.input, {0: 6, 1: biased}, raw(scale), raw(bias) * biased)
    agree(g, g.Add(g.Mul(g.input, scale), bias * biased))


@pytest.mark.parametrize("parameters", [{}, {1: 0.25}], ids=["default", "epsilon"])
def test_batch_norm(agree, net, g, parameters):
    # Variances so small that ONNX's default epsilon would show.
    (slope, mean, bias), variance = g.random(3, 6), g.uniform(0.001, 0.01, 6)
    net.layer("BatchNorm", net.input, {0: 6, **parameters}, raw([slope, mean, variance, bias]))
    epsilon = parameters.get(1, 0.0)
    agree(g, g.BatchNormalization(g.input, slope, bias, mean, variance, epsilon=epsilon))


@cases(
    ("kind", "parameters", "meaning"),
    [
        ("PixelShuffle", {0: 2}, lambda g, x: g.shuffle(x, 2)),
        ("PixelShuffle", {0: 3, 1: 1}, lambda g, x: g.shuffle(x, 3, "DCR")),
        ("Reorg", {0: 2}, lambda g, x: g.unshuffle(x, 2)),
        ("Reorg", {0: 3, 1: 1}, lambda g, x: g.SpaceToDepth(x, blocksize=3)),
    ],
)
def test_shuffles(agree, net, rng, kind, parameters, meaning):
    g = Graph(rng, (1, 36, 6, 12))
    net.layer(kind, net.input, parameters)
    agree(g, meaning(g, g.input))


def upscaler(net, rng, stored_as="float32"):
    """A small Compact. Its first weights are odd in number, so as float16 they are padded."""
    g = Graph(rng, (1, 3, 9, 14))
    blob, skipped = net.split(net.input)
    same = {1: 3, 4: 1, 5: 1}
    blob, y = convolution(net, g, blob, g.input, {0: 5, **same}, stored_as, pads=[1] * 4)
    slopes = g.uniform(0, 1, 5, 1, 1)
    blob, y = net.layer("PReLU", blob, {0: 5}, raw(slopes)), g.PRelu(y, slopes)
    blob, y = convolution(net, g, blob, y, {0: 12, **same}, stored_as, pads=[1] * 4)
    blob = net.layer("PixelShuffle", blob, {0: 2})
    net.layer("BinaryOp", [blob, net.layer("Interp", skipped, {0: 1, 1: 2.0, 2: 2.0})])
    return g, g.Add(g.shuffle(y, 2), g.enlarge(g.input, 2))


@thin(quick=1)
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("stored_as", PRECISIONS)
def test_stored_weights(agree, net, rng, stored_as, precision):
    agree(*upscaler(net, rng, stored_as), precision)


def test_other_tag_for_float32(agree_with_ncnn, net, g):
    weights = g.random(5, 6, 3, 3)
    net.layer("Convolution", net.input, {0: 5, 1: 3, 6: weights.size}, tagged(weights, tag=0x2C056))
    agree_with_ncnn()


SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order-mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-last-newline": str.rstrip,
    "blank-lines": lambda text: text.replace("\n", " \n\n"),
    "plain-floats": lambda text: text.replace("2.000000e+00", "2.0"),
    # ncnnoptimize notes the shapes that it saw, which do not bind.
    "shape-hints": lambda text: text.replace(" 0=12 ", " -23330=4,3,64,64,12 0=12 "),
    "size-of-the-input": lambda text: text.replace(" 0 1 blob0", " 0 1 blob0 0=64 1=64 2=3"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling(agree, net, rng, name):
    g, y = upscaler(net, rng)
    text = SPELLINGS[name](net.text())
    assert text != net.text()
    agree(g, y, text=text)


def test_array_without_a_count(agree, net, g):
    """The spelling of newer converters."""
    net.layer("Crop", net.input, {9: [2, 1], 10: [7, 11], 11: [1, 2]})
    text = net.text()
    for key in (9, 10, 11):
        text = text.replace(f"{-23300 - key}=2,", f"{key}=")
    agree(g, crop(g, g.input, (0, 6), (2, 7), (1, 11)), text=text)


def test_array_with_a_last_comma(agree_with_ncnn, net, g):
    """Without a count, only the comma tells an array of one number from a number."""
    convolution(net, g, net.input, g.input, {0: 12, 1: 3, 9: 2, 10: [0.25]})
    assert "-23310=1,2.500000e-01" in net.text()
    agree_with_ncnn(text=net.text().replace("-23310=1,2.500000e-01", "10=0.25,"))


@cases(
    ("param", "weights"),
    [
        ("MODEL.PARAM", "MODEL.BIN"),
        ("x2.v1.ncnn.param", "x2.v1.ncnn.bin"),
        ("é b.param", "é b.bin"),
    ],
)
def test_file_names(agree, net, rng, param, weights):
    agree(*upscaler(net, rng), names=(param, weights))
