# SPDX-License-Identifier: LGPL-2.1-or-later
"""A bad model gives one error that names the cause."""

import os

import numpy as np
import onnx
import pytest
import reference
from builder import Graph
from checks import TOLERANCES, assert_close
from ncnn_writer import MAGIC, Net, raw, tagged
from onnx import TensorProto, helper, numpy_helper
from runner import ModelError

SHAPE = (1, 3, 8, 8)
WEIGHTS = np.ones((4, 3, 3, 3), np.float32)
# Seconds. A refusal compiles nothing, so only a hang takes this long, even on a busy machine.
REFUSAL_TIMEOUT = 60
HUGE = 2**31 - 1


@pytest.fixture
def refused(runner, tmp_path, check, rng):
    """refused(path, *words) asserts that the model is refused with all these words."""

    def run_a_good_model():
        g = Graph(rng, SHAPE)
        check(g, g.Relu(g.input), "float32")

    def expect(path, *words):
        with pytest.raises(ModelError) as error:
            runner.run(path, np.zeros(SHAPE), "float32", timeout=REFUSAL_TIMEOUT)
        # The folder is named after the test, so its path may contain an expected word.
        message = str(error.value).replace(str(tmp_path), "")
        assert 0 < len(message) < 1000
        for word in words:
            assert word in message

    # Before, so that opening the device is not timed; after, to show that no harm was done.
    run_a_good_model()
    yield expect
    run_a_good_model()


def node(operator, inputs, output="output", name="culprit", **attributes):
    return helper.make_node(operator, inputs, [output], name, **attributes)


def model(*nodes, opset=19, shape=SHAPE, **constants):
    """Unlike Graph, this checks nothing."""
    tensors = [
        value if isinstance(value, TensorProto) else numpy_helper.from_array(np.array(value), name)
        for name, value in constants.items()
    ]
    source = helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)
    result = helper.make_tensor_value_info("output", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "graph", [source], [result], tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def conv(weights=WEIGHTS, **attributes):
    return model(node("Conv", ["input", "kernel7"], **attributes), kernel7=weights)


def unary(operator, *operands, **attributes):
    constants = {f"operand{index}": value for index, value in enumerate(operands)}
    return model(node(operator, ["input", *constants], **attributes), **constants)


def weights(dims=WEIGHTS.shape, **fields):
    return TensorProto(name="kernel7", data_type=TensorProto.FLOAT, dims=dims, **fields)


def save(folder, contents, name="bad.onnx"):
    path = folder / name
    path.write_bytes(contents if isinstance(contents, bytes) else contents.SerializeToString())
    return path


@pytest.mark.parametrize("name", ["absent.onnx", "absent.param", "nowhere/absent.onnx"])
def test_missing(refused, tmp_path, name):
    refused(tmp_path / name, name)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
@pytest.mark.parametrize("name", ["bad.onnx", "bad.param"])
def test_not_a_regular_file(refused, tmp_path, name, make):
    """Opening a pipe would wait for a writer."""
    make(tmp_path / name)
    refused(tmp_path / name, "regular file")


NOT_ONNX = {
    "empty": b"",
    "zeros": bytes(4096),
    "ones": b"\xff" * 4096,
    "no-graph": b"\x08\x09",
}


@pytest.mark.parametrize("name", NOT_ONNX)
def test_not_onnx(refused, tmp_path, name):
    refused(save(tmp_path, NOT_ONNX[name]), "ONNX")


def test_truncated_onnx(refused, tmp_path):
    data = conv().SerializeToString()
    # The opset follows the graph, and a file that ends between the two does parse.
    for length in range(1, len(data) - 8):
        refused(save(tmp_path, data[:length]), "ONNX")


def chain(length):
    names = ["input", *map(str, range(length - 1)), "output"]
    return model(*(node("Relu", [names[n]], names[n + 1], f"n{n}") for n in range(length)))


def resized(factor):
    return model(node("Resize", ["input", "", "s"]), s=np.float32([1, 1, factor, factor]))


def added_constant(*nodes, **constants):
    return model(*nodes, node("Add", ["input", "made"], name="sum"), **constants)


def cast_constant(**attributes):
    return added_constant(node("Cast", ["number"], "made", **attributes), number=np.float32(-1.5))


def attribute_twice():
    twice = node("Elu", ["input"], alpha=0.5)
    twice.attribute.append(helper.make_attribute("alpha", 2.0))
    return model(twice)


NODE, WEIGHT, LIMIT = ["culprit"], ["kernel7"], ["limit"]
BAD_GRAPHS = {
    "cycle": (
        lambda: model(node("Add", ["input", "output"], "a"), node("Relu", ["a"], name="other")),
        ["cycle"],
    ),
    "own-input": (lambda: model(node("Add", ["input", "output"])), ["cycle"]),
    "unknown-operator": (lambda: unary("Frobnicate"), ["Frobnicate", *NODE]),
    "operator-that-we-lack": (lambda: unary("Hardmax"), ["Hardmax", *NODE]),
    "operators-that-we-lack": (
        lambda: model(
            node("Tan", ["input"], "a"), node("Det", ["a"], "b"), node("Tan", ["b"], name="again")
        ),
        ["not supported: Tan node 'culprit', Det node 'culprit'"],
    ),
    "einsum-of-one-operand": (lambda: unary("Einsum", equation="abcd->dcba"), ["abcd", *NODE]),
    "scatter-out-of-range": (
        lambda: unary("ScatterND", [[1]], np.zeros(SHAPE, np.float32)),
        ["out of range", *NODE],
    ),
    "foreign-domain": (lambda: unary("Relu", domain="com.example"), ["Relu", *NODE]),
    "undefined-value": (lambda: model(node("Add", ["input", "nothing"])), NODE),
    "undefined-output": (lambda: model(node("Relu", ["input"], "other")), ["output"]),
    "old-opset": (lambda: model(node("Relu", ["input"]), opset=6), ["opset"]),
    "future-opset": (lambda: model(node("Relu", ["input"]), opset=30), ["opset 30"]),
    "unknown-attribute": (lambda: conv(activation="Relu"), ["activation", *NODE]),
    "attribute-of-another-operator": (lambda: unary("Relu", alpha=0.5), ["alpha", *NODE]),
    "attribute-of-an-older-opset": (lambda: unary("Add", 1.0, broadcast=1), ["broadcast", *NODE]),
    "attribute-of-a-newer-opset": (
        lambda: model(
            node("Resize", ["input", "s"], nearest_mode="ceil"), opset=10, s=np.float32([1] * 4)
        ),
        ["nearest_mode", *NODE],
    ),
    "attribute-of-ncnn": (lambda: conv(pad_value=1.0), ["pad_value", *NODE]),
    "attribute-twice": (attribute_twice, ["alpha", "twice", *NODE]),
    "attribute-and-input": (lambda: unary("Clip", np.float32(0), min=1.0), ["min", *NODE]),
    "wrong-num-outputs": (lambda: unary("Split", axis=1, num_outputs=3), ["num_outputs", *NODE]),
    "short-kernel-shape": (lambda: conv(kernel_shape=[3]), ["kernel_shape", *NODE]),
    "short-output-padding": (
        lambda: unary("ConvTranspose", WEIGHTS[:3], strides=[2, 2], output_padding=[1]),
        ["output_padding", *NODE],
    ),
    "cast-to-nothing": (lambda: cast_constant(), ["data type", *NODE]),
    "cast-to-string": (lambda: cast_constant(to=TensorProto.STRING), ["data type", *NODE]),
    "cast-to-float8": (lambda: cast_constant(to=TensorProto.FLOAT8E5M2), ["data type", *NODE]),
    "cast-to-int4": (lambda: cast_constant(to=TensorProto.INT4), ["data type", *NODE]),
    "negative-uint64": (lambda: cast_constant(to=TensorProto.UINT64), ["uint64", *NODE]),
    "too-many-nodes": (lambda: chain(100_001), LIMIT),
    "too-few-inputs": (lambda: unary("Conv"), NODE),
    "no-inputs": (lambda: model(node("Relu", [])), NODE),
    "short-weights": (lambda: conv(weights(raw_data=bytes(100))), WEIGHT),
    "long-weights": (lambda: conv(weights(raw_data=bytes(1000))), WEIGHT),
    "few-floats": (lambda: conv(weights(float_data=[1.0] * 5)), WEIGHT),
    "no-weights": (lambda: conv(weights()), WEIGHT),
    "negative-size": (lambda: conv(weights([-4, -3, 3, 3], raw_data=raw(WEIGHTS))), WEIGHT),
    "huge-weights": (lambda: conv(weights([HUGE, 3, 3, 3], raw_data=bytes(4))), WEIGHT),
    "size-wraps-to-zero": (lambda: conv(weights([2**32, 2**32, 1, 1], raw_data=b"")), WEIGHT),
    "wrong-channels": (lambda: conv(np.ones((4, 5, 3, 3), np.float32)), NODE),
    "wrong-rank": (lambda: conv(np.ones((4, 3), np.float32)), NODE),
    "wrong-bias": (lambda: unary("Conv", WEIGHTS, np.ones(3, np.float32)), NODE),
    "kernel-beyond-the-picture": (lambda: conv(dilations=[9, 9]), NODE),
    "no-groups": (lambda: conv(group=0), NODE),
    "uneven-groups": (lambda: conv(np.ones((4, 1, 3, 3), np.float32), group=3), NODE),
    "zero-stride": (lambda: conv(strides=[0, 1]), NODE),
    "negative-dilation": (lambda: conv(dilations=[-1, 1]), NODE),
    "short-pads": (lambda: conv(pads=[1]), NODE),
    "no-window": (lambda: unary("MaxPool"), NODE),
    "no-broadcast": (lambda: unary("Add", np.ones(5, np.float32)), NODE),
    "uneven-concat": (lambda: unary("Concat", WEIGHTS, axis=1), NODE),
    "axis-beyond-the-rank": (lambda: unary("Concat", axis=4), NODE),
    "wrong-reshape": (lambda: unary("Reshape", [1, 5, 8, 8]), NODE),
    "two-free-sizes": (lambda: unary("Reshape", [-1, -1]), NODE),
    "repeated-axis": (lambda: unary("Transpose", perm=[0, 1, 2, 2]), NODE),
    "uneven-shuffle": (lambda: unary("DepthToSpace", blocksize=2), NODE),
    "zero-block": (lambda: unary("SpaceToDepth", blocksize=0), NODE),
    "zero-step": (lambda: unary("Slice", [0], [8], [2], [0]), NODE),
    "index-beyond-the-end": (lambda: unary("Gather", 3, axis=1), NODE),
    "unknown-mode": (lambda: unary("Pad", [0, 0, 1, 1] * 2, mode="sideways"), NODE),
    "scale-is-nan": (lambda: resized(np.nan), NODE),
    "negative-scale": (lambda: resized(-2), NODE),
    "huge-scale": (lambda: resized(1e6), LIMIT),
    "huge-pads": (lambda: unary("Pad", [0, 0, HUGE, HUGE] * 2), LIMIT),
    "huge-expansion": (lambda: unary("Expand", [2**40, 3, 8, 8]), LIMIT),
    "huge-constant": (
        lambda: added_constant(
            node("ConstantOfShape", ["size"], "made"), size=[2**20, 2**20, 1, 1]
        ),
        LIMIT,
    ),
    "huge-range": (
        lambda: added_constant(
            node("Range", ["a", "b", "a"], "made"), a=np.float32(1), b=np.float32(1e15)
        ),
        LIMIT,
    ),
    "endless-range": (
        lambda: added_constant(
            node("Range", ["a", "b", "a"], "made"), a=np.float32(0), b=np.float32(8)
        ),
        NODE,
    ),
}


@pytest.mark.parametrize("name", BAD_GRAPHS)
def test_bad_graph(refused, tmp_path, name):
    make, words = BAD_GRAPHS[name]
    refused(save(tmp_path, make()), *words)


@pytest.mark.parametrize("data_type", [TensorProto.STRING, TensorProto.INT4, 99])
def test_only_a_used_initializer_needs_a_known_type(runner, refused, tmp_path, data_type):
    odd = TensorProto(name="odd", data_type=data_type, dims=[1], raw_data=b"x")
    unused = model(node("Neg", ["input"]), odd=odd)
    # Old exporters list each initializer among the inputs too.
    unused.graph.input.insert(0, helper.make_tensor_value_info("odd", data_type, [1]))
    assert (runner.run(save(tmp_path, unused), np.ones(SHAPE), "float32").output == -1).all()
    refused(save(tmp_path, model(node("Add", ["input", "odd"]), odd=odd)), "'odd'", "data type")


def test_no_operator_ignores_an_attribute(refused, tmp_path):
    for operator in reference.OPERATORS:
        refused(save(tmp_path, unary(operator, frobnication=1)), "frobnication", *NODE)


def test_the_attributes_of_the_specification_are_known(refused, tmp_path):
    """Nodes are checked in order, so the error is the second node's if the first has passed."""
    schemas = onnx.defs.get_all_schemas_with_history()
    for operator in reference.OPERATORS:
        versions = {s.since_version: s for s in schemas if s.name == operator and not s.domain}
        oldest = max((version for version in versions if version <= 7), default=7)
        names = {name for v, s in versions.items() if v >= oldest for name in s.attributes}
        names -= {"sparse_value", "value_string", "value_strings"}
        first = node(operator, ["input"], "made", "first", **dict.fromkeys(names, 1))
        refused(save(tmp_path, model(first, node("Frobnicate", ["made"]))), *NODE)


def field(number, payload):
    """A length-delimited field of protobuf, made by hand since its library limits the depth."""
    length, size = bytearray(), len(payload)
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + payload


def test_deeply_nested_graphs(refused, tmp_path):
    """A parser that recursed into each branch would overflow its stack."""
    graph = b""
    for _ in range(20_000):
        graph = field(1, field(5, field(6, graph)))
    outer = node("If", ["input"]).SerializeToString() + field(
        5, field(1, b"body") + field(6, graph)
    )
    empty = model()
    graph = field(1, outer) + empty.graph.SerializeToString()
    empty.ClearField("graph")
    refused(save(tmp_path, empty.SerializeToString() + field(7, graph)), "If", "culprit")


def external(folder, location, **entries):
    """A model in a folder of its own, whose weights are in another file."""
    tensor = weights(data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    (folder / "inner").mkdir()
    return save(folder / "inner", conv(tensor))


def test_good_external_data(runner, tmp_path):
    """Shows that the cases below fail for their own reasons."""
    path = external(tmp_path, "weights.data", offset=16, length=WEIGHTS.nbytes)
    save(path.parent, bytes(16) + raw(WEIGHTS) + bytes(16), "weights.data")
    output = runner.run(path, np.ones(SHAPE), "float32").output
    assert_close(output, np.full((1, 4, 6, 6), 27), TOLERANCES["float32"])


@pytest.mark.parametrize("route", ["parent", "detour", "absolute", "link"])
def test_external_data_outside(refused, tmp_path, route):
    outside = save(tmp_path, raw(WEIGHTS), "weights.data")
    locations = {"parent": "../weights.data", "detour": "sub/../../weights.data"}
    path = external(tmp_path, {**locations, "absolute": outside, "link": "link"}[route])
    (path.parent / "sub").mkdir()
    (path.parent / "link").symlink_to(outside)
    refused(path, "folder")


def move_to_blobs(path):
    """Leaves a link in its place, as Hugging Face's cache does."""
    blob = path.parent.parent / "blobs" / path.name[::-1]
    blob.parent.mkdir(exist_ok=True)
    path.rename(blob)
    path.symlink_to(os.path.relpath(blob, path.parent))


@pytest.mark.parametrize("links", ["both", "model", "model-beside-its-data"])
def test_external_data_of_a_linked_model(runner, tmp_path, links):
    path = external(tmp_path, "weights.data")
    data = save(path.parent, raw(WEIGHTS), "weights.data")
    move_to_blobs(path)
    if links == "both":
        move_to_blobs(data)
    elif links == "model-beside-its-data":
        data.rename(tmp_path / "blobs" / data.name)
    output = runner.run(path, np.ones(SHAPE), "float32").output
    assert_close(output, np.full((1, 4, 6, 6), 27), TOLERANCES["float32"])


def test_external_data_outside_both_folders(refused, tmp_path):
    path = external(tmp_path, "weights.data")
    move_to_blobs(path)
    (path.parent / "weights.data").symlink_to(save(tmp_path, raw(WEIGHTS), "blobs.data"))
    refused(path, "folder")


def test_missing_external_data(refused, tmp_path):
    refused(external(tmp_path, "weights.data"), "weights.data")


def test_external_data_is_a_pipe(refused, tmp_path):
    path = external(tmp_path, "weights.data")
    os.mkfifo(path.parent / "weights.data")
    refused(path, "regular file")


@pytest.mark.parametrize(
    "entries",
    [{"offset": 4}, {"offset": -4}, {"offset": 2**64 - 4}, {"offset": "x"}, {"length": 4}],
    ids=str,
)
def test_external_data_does_not_fit(refused, tmp_path, entries):
    path = external(tmp_path, "weights.data", **entries)
    save(path.parent, raw(WEIGHTS), "weights.data")
    refused(path, "kernel7")


def ncnn_conv(changes=None, stored_as="float32"):
    net = Net()
    parameters = {0: 4, 1: 3, 5: 1, 6: WEIGHTS.size, **(changes or {})}
    data = tagged(WEIGHTS, stored_as), raw(np.ones(4))
    net.layer("Convolution", net.input, parameters, *data, name="culprit")
    return net


def ncnn_layer(kind, parameters=None, inputs=None):
    net = Net()
    net.layer(kind, net.input if inputs is None else inputs, parameters, name="culprit")
    return net


def test_missing_bin(refused, tmp_path):
    path = ncnn_conv().write(tmp_path)
    path.with_suffix(".bin").unlink()
    refused(path, "model.bin")


def test_bin_is_a_pipe(refused, tmp_path):
    path = save(tmp_path, ncnn_conv().text().encode(), "bad.param")
    os.mkfifo(tmp_path / "bad.bin")
    refused(path, "regular file")


def test_bin_in_place_of_param(refused, tmp_path):
    refused(ncnn_conv().write(tmp_path).with_suffix(".bin"), ".param")


@pytest.mark.parametrize("stored_as", ["float16", "float32"])
@pytest.mark.parametrize("length", [0, 2, 4, 100, -16, -1])
def test_truncated_bin(refused, tmp_path, length, stored_as):
    net = ncnn_conv(stored_as=stored_as)
    net.weights = net.weights[:length]
    refused(net.write(tmp_path), ".bin")


def test_bin_of_a_larger_model(refused, tmp_path):
    """ncnn itself would run this, and give noise."""
    net = ncnn_conv()
    net.weights *= 2
    refused(net.write(tmp_path), ".bin")


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize 2504012\n" % (
    b"0" * 64
)


@pytest.mark.parametrize("name", ["model.param", "model.bin"])
def test_git_lfs_pointer_in_an_ncnn_model(refused, tmp_path, name):
    path = ncnn_conv().write(tmp_path)
    save(tmp_path, LFS_POINTER, name)
    refused(path, f"{name} is a Git LFS pointer")


@pytest.mark.parametrize("name", ["bad.onnx", "weights.data"])
def test_git_lfs_pointer_in_an_onnx_model(refused, tmp_path, name):
    path = external(tmp_path, "weights.data")
    save(path.parent, LFS_POINTER, name)
    refused(path, f"{name} is a Git LFS pointer")


def test_truncated_param(refused, tmp_path):
    net = ncnn_conv()
    for length in range(len(net.text()) - 1):
        refused(net.write(tmp_path, net.text()[:length]))


def deconvolution_to_a_size():
    net, parameters = Net(), {0: 4, 1: 3, 6: WEIGHTS.size, 20: 9}
    net.layer("Deconvolution", net.input, parameters, tagged(WEIGHTS), name="culprit")
    return net


def noop_of_two_blobs():
    net = Net()
    net.layer("Noop", net.split(net.input), outputs=2, name="culprit")
    return net


def layers_that_we_lack():
    """Neither a repeated type nor an earlier error may shorten the list."""
    net = ncnn_layer("UnaryOp", {0: 99})
    for name, kind in zip("abcd", ["Frobnicate", "Frobnicate", "Twiddle", "Wobble"], strict=True):
        net.layer(kind, net.input, name=name)
    return net


BAD_NETS = {
    "unknown-layer": (lambda: ncnn_layer("Frobnicate"), ["Frobnicate", *NODE]),
    "layer-that-we-lack": (lambda: ncnn_layer("LSTM"), ["LSTM", *NODE]),
    "several-that-we-lack": (
        layers_that_we_lack,
        [": Frobnicate (layer 'a'), Twiddle (layer 'c'), Wobble (layer 'd')"],
    ),
    "string-for-a-number": (lambda: ncnn_conv({3: "2"}), ['3="2"', *NODE]),
    "unknown-string": (lambda: ncnn_layer("Swish", {0: "0w"}), ['0="0w"', *NODE]),
    "unknown-function": (lambda: ncnn_layer("Reshape", {6: "-1,tan(0w)"}), ["at 'tan(", *NODE]),
    "absent-blob-in-expression": (lambda: ncnn_layer("Reshape", {6: "1w,-1"}), ["at '1w", *NODE]),
    "open-parenthesis": (lambda: ncnn_layer("Reshape", {6: "+(0w,1"}), ["expression", *NODE]),
    "missing-argument": (lambda: ncnn_layer("Reshape", {6: "+(0w)"}), ["expression", *NODE]),
    "four-expressions": (lambda: ncnn_layer("Reshape", {6: "0w,0h,1,0c"}), ["at ',0c", *NODE]),
    "deep-expression": (lambda: ncnn_layer("Reshape", {6: "neg(" * 100_000}), LIMIT),
    "division-by-zero": (lambda: ncnn_layer("Interp", {0: 1, 9: "//(0w,0),0h"}), NODE),
    "computed-axis": (lambda: ncnn_layer("Crop", {19: "0", 20: "1", 21: "0d"}), ["axis", *NODE]),
    "interp-without-its-reference": (lambda: ncnn_layer("Interp", {0: 1, 5: 1}), NODE),
    "too-many-indices": (lambda: ncnn_layer("Slice", {2: [1]}), ["indices", *NODE]),
    "undefined-blob": (lambda: ncnn_layer("ReLU", inputs="nothing"), NODE),
    "no-inputs": (lambda: ncnn_layer("ReLU", inputs=[]), NODE),
    "one-operand": (lambda: ncnn_layer("BinaryOp"), NODE),
    "unknown-operation": (lambda: ncnn_layer("UnaryOp", {0: 99}), NODE),
    "unknown-activation": (lambda: ncnn_conv({9: 99}), NODE),
    "activation-without-its-slope": (lambda: ncnn_conv({9: 2}), NODE),
    "unknown-parameter": (lambda: ncnn_layer("Swish", {0: 2}), ["0=2", *NODE]),
    "unknown-fraction": (lambda: ncnn_layer("Swish", {0: 0.5}), ["0=0.5", *NODE]),
    "unknown-array": (lambda: ncnn_layer("Sigmoid", {3: [0, 1]}), ["3=0,", *NODE]),
    "unknown-in-a-global-pool": (lambda: ncnn_layer("Pooling", {4: 1, 25: 1}), ["25=1", *NODE]),
    "array-for-a-number": (lambda: ncnn_layer("ReLU", {0: [0.5, 0.25]}), ["0=0.5,", *NODE]),
    "fraction-for-an-integer": (lambda: ncnn_conv({3: 1.5}), ["3=1.5", *NODE]),
    "reshape-to-four-axes": (
        lambda: ncnn_layer("Reshape", {0: 8, 1: 8, 11: 0, 2: 3}),
        ["11=0", *NODE],
    ),
    "crop-by-values": (lambda: ncnn_layer("Crop", {0: -233, 3: 8, 4: 8, 5: 3}), ["0=-233", *NODE]),
    "output-size-without-padding": (deconvolution_to_a_size, ["20=9", *NODE]),
    "noop-of-two-blobs": (noop_of_two_blobs, ["several blobs", *NODE]),
    "int8-scales": (lambda: ncnn_conv({8: 1}), ["int8"]),
    "int8-weights": (lambda: ncnn_conv(stored_as="int8"), ["int8"]),
    "no-outputs": (lambda: ncnn_conv({0: 0}), NODE),
    "zero-kernel": (lambda: ncnn_conv({1: 0}), NODE),
    "zero-stride": (lambda: ncnn_conv({3: 0}), NODE),
    "uneven-weights": (lambda: ncnn_conv({1: 5}), NODE),
    "wrong-channels": (lambda: ncnn_conv({1: 1}), NODE),
    "negative-weights": (lambda: ncnn_conv({6: -WEIGHTS.size}), NODE),
    "huge-weights": (lambda: ncnn_conv({6: 36 * 2**23}), []),
    "uneven-shuffle": (lambda: ncnn_layer("PixelShuffle", {0: 2}), NODE),
    "zero-shuffle": (lambda: ncnn_layer("PixelShuffle", {0: 0}), NODE),
    "huge-scale": (lambda: ncnn_layer("Interp", {0: 1, 1: 1e6, 2: 1e6}), LIMIT),
}


@pytest.mark.parametrize("name", BAD_NETS)
def test_bad_net(refused, tmp_path, name):
    make, words = BAD_NETS[name]
    refused(make().write(tmp_path), *words)


BAD_TEXTS = {
    "wrong-magic": (str(MAGIC), "7767516", ["ncnn"]),
    "too-many-layers": ("\n2 2\n", f"\n{HUGE} {HUGE}\n", LIMIT),
    "negative-count": ("\n2 2\n", "\n-2 2\n", []),
    "absent-layer": ("\n2 2\n", "\n3 3\n", []),
    "huge-count-of-inputs": ("culprit 1 1", f"culprit {HUGE} 1", NODE),
    "not-a-number": ("1=3", "1=three", NODE),
    "no-value": ("1=3", "1", NODE),
    "open-quote": ("1=3", '1="3', NODE),
    "two-commas": ("1=3", "1=3,,", NODE),
    "huge-key": ("5=1", f"5=1 {HUGE}=1", NODE),
    "short-array": ("5=1", "5=1 -23310=3,1.0", NODE),
    "huge-array": ("5=1", f"5=1 -23310={HUGE},1.0", NODE),
}


@pytest.mark.parametrize("name", BAD_TEXTS)
def test_bad_param_text(refused, tmp_path, name):
    old, new, words = BAD_TEXTS[name]
    net = ncnn_conv()
    assert old in net.text()
    refused(net.write(tmp_path, net.text().replace(old, new)), *words)
