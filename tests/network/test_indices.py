# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tests the operators that compute or read indices on the GPU, and arithmetic on such integers.

Their results are exact in both precisions.
"""

import numpy as np
import pytest
from builder import Graph
from checks import PRECISIONS, TOLERANCES, assert_close
from onnx import TensorProto, helper
from runner import ModelError
from sets import thin

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
SHAPE = (2, 11, 5, 7)

in_both_precisions = pytest.mark.parametrize("precision", PRECISIONS)


@pytest.fixture
def run(runner, tmp_path):
    """run(graph, outputs) returns the arrays that the GPU computes for those outputs."""

    def run_graph(graph, outputs, precision="float32", array=None):
        path = tmp_path / "model.onnx"
        path.write_bytes(graph.model(*outputs).SerializeToString())
        array = graph.input.array if array is None else array
        return runner.run(path, array, precision, all_outputs=True).outputs

    return run_graph


@pytest.fixture
def exact(run):
    def compare(graph, outputs, precision="float32"):
        for result, output in zip(run(graph, outputs, precision), outputs, strict=True):
            assert_close(result, output.array, 0)

    return compare


def with_ties(rng, shape, **options):
    return Graph(rng, array=rng.integers(-20, 20, shape) / 4, **options)


@thin(quick=2, long=6)
@in_both_precisions
@pytest.mark.parametrize("operator", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [(SHAPE, 1), (SHAPE, 0), (SHAPE, -1), ((3, 1, 4), 1), ((2, 257), 1), ((70001,), 0)],
    ids=str,
)
def test_arg_extremum(exact, rng, operator, shape, axis, precision):
    g = with_ties(rng, shape)
    first = g.node(operator, g.input, axis=axis)
    last = g.node(operator, g.input, axis=axis, keepdims=0, select_last_index=1)
    exact(g, [first, last], precision)


@thin(quick=2, long=6)
@in_both_precisions
@pytest.mark.parametrize("largest", [0, 1])
@pytest.mark.parametrize(
    ("shape", "axis", "k"),
    [
        ((1, 8400), -1, 300),
        (SHAPE, 1, 3),
        (SHAPE, 1, 11),
        (SHAPE, 2, 1),
        (SHAPE, 0, 2),
        ((3, 1), 1, 1),
        ((3, 129), 1, 128),
        ((70001,), 0, 70001),
    ],
    ids=str,
)
def test_top_k(exact, rng, shape, axis, k, largest, precision):
    g = with_ties(rng, shape)
    exact(g, g.TopK(g.input, [k], axis=axis, largest=largest, outputs=2), precision)


@pytest.mark.full
@pytest.mark.parametrize("size", range(1, 35))
def test_top_k_of_every_small_size(exact, rng, size):
    g = with_ties(rng, (3, size))
    for k in range(1, size + 1):
        exact(g, g.TopK(g.input, [k], outputs=2))


def test_top_k_before_opset_10(exact, rng):
    g = Graph(rng, SHAPE, opset=9)
    exact(g, g.TopK(g.input, k=3, axis=1, outputs=2))


@in_both_precisions
def test_nan_ranks_above_infinity_and_zeros_are_equal(run, rng, precision):
    g = Graph(rng, (1, 8))
    array = [[-0.0, np.inf, np.nan, 0.0, -np.inf, -np.nan, -0.0, -1]]
    outputs = [g.TopK(g.input, [8], largest=largest, outputs=2)[1] for largest in (1, 0)]
    outputs += [g.ArgMax(g.input, axis=1), g.ArgMin(g.input, axis=1), g.IsNaN(g.input)]

    assert [result[0].tolist() for result in run(g, outputs, precision, array)] == [
        [2, 5, 1, 0, 3, 6, 7, 4],
        [4, 7, 0, 3, 6, 1, 2, 5],
        [2],
        [4],
        [0, 0, 1, 0, 0, 1, 0, 0],
    ]


def computed_indices(g, shape, size):
    """Returns indices from -size to size - 1 that depend on the input."""
    seed = g.ArgMax(g.Reshape(g.input, [-1]), keepdims=0)
    return g.Sub(g.Mod(g.Add(seed, g.rng.integers(0, 9999, shape)), 2 * size), size)


def data_of_kind(g, kind):
    if kind == "constant":
        return g.constant(g.random(*SHAPE))
    if kind == "view":
        return g.Slice(g.Transpose(g.input, perm=[3, 0, 2, 1]), [-2], [-99], [3], [-2])
    return g.input


@thin(quick=2, long=6)
@in_both_precisions
@pytest.mark.parametrize("kind", ["tensor", "view", "constant"])
@pytest.mark.parametrize(("axis", "shape"), [(0, ()), (1, (13,)), (2, (2, 3)), (-1, (9,))], ids=str)
def test_gather(exact, rng, kind, axis, shape, precision):
    g = Graph(rng, SHAPE)
    x = data_of_kind(g, kind)
    exact(g, [g.Gather(x, computed_indices(g, shape, x.shape[axis]), axis=axis)], precision)


@thin(quick=2, long=6)
@in_both_precisions
@pytest.mark.parametrize("kind", ["tensor", "view", "constant"])
@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_gather_elements(exact, rng, kind, axis, precision):
    g = Graph(rng, SHAPE)
    x = data_of_kind(g, kind)
    shape, size = [2, 2, 4, 3], x.shape[axis]
    shape[axis] = 13
    indices = [computed_indices(g, shape, size), rng.integers(-size, size, shape)]
    exact(g, [g.GatherElements(x, each, axis=axis) for each in indices], precision)


def test_indices_out_of_range_are_clamped(run, rng):
    g = Graph(rng, array=np.zeros(8))
    found = g.Gather([10.0, 11.0, 12.0], g.Cast(g.input, to=INT64))

    (result,) = run(g, [found], array=[3, -4, 3e9, -3e9, np.inf, -np.inf, -1, np.nan])
    assert result[:7].tolist() == [12, 10, 12, 10, 12, 10, 12]
    assert result[7] in (10, 11, 12)


@thin(quick=1, long=3)
@in_both_precisions
@pytest.mark.parametrize("divisor", [80, -7, 1, 4099])
def test_integer_division(exact, rng, divisor, precision):
    g = Graph(rng, (3, 5))
    multiples = rng.integers(-4000, 4000, (3, 41)) * divisor + rng.integers(-3, 2, (3, 41))
    x = g.Add(g.ArgMax(g.input, axis=1), multiples)
    exact(g, [g.Div(x, divisor), g.Mod(x, divisor), g.Mod(x, divisor, fmod=1)], precision)


def test_integer_division_by_zero_has_a_result(run, rng):
    g = Graph(rng, array=[1, 1])
    (result,) = run(g, [g.Div(7, g.Cast(g.input, to=INT64))], array=[0, 2])
    assert result.tolist() == [7, 3]


@thin(quick=1, long=3)
@in_both_precisions
@pytest.mark.parametrize("name", ["UINT8", "INT8", "UINT16", "INT16", "INT32", "BOOL"])
def test_cast(exact, rng, name, precision):
    g = with_ties(rng, (3, 9))
    integers = g.Mul(g.Cast(g.input, to=INT64), 30011)
    exact(g, [integers, g.Cast(integers, to=getattr(TensorProto, name))], precision)


@pytest.mark.long
def test_comparisons(exact, rng):
    g = with_ties(rng, (9, 31))
    low, high = g.GreaterOrEqual(g.input, -1.0), g.LessOrEqual(g.ArgMax(g.input), 4)
    exact(g, [g.Where(g.And(low, high), 5001, 3), g.Or(low, high), g.Xor(low, high)], "float16")


def test_integers_stay_exact_next_to_convolutions(run, rng):
    g = Graph(rng, array=rng.integers(1, 9, (1, 1, 3, 5)))
    # The cast is not fused into the convolution, whose result is float16.
    integers = g.Add(g.Cast(g.Conv(g.input, np.full((1, 1, 1, 1), 1.5)), to=INT64), 4001)
    convolved = g.conv(g.Cast(integers, to=FLOAT), 2, (1, 1))

    results = run(g, [g.Mod(integers, 2), convolved], "float16")
    assert_close(results[0], integers.array % 2, 0)
    assert_close(results[1], convolved.array, 2 * TOLERANCES["float16"])


@in_both_precisions
def test_head_of_an_end_to_end_detector(runner, tmp_path, rng, precision):
    """The only output is stored in the type of `precision`, but the 4000 indices must not be."""
    g, classes, k = Graph(rng, (1, 2500, 44)), 40, 100
    boxes, scores = g.Split(g.input, [4, classes], axis=2, outputs=2)
    anchors = g.Unsqueeze(g.TopK(g.ReduceMax(scores, [2], keepdims=0), [k], outputs=2)[1], [2])
    boxes = g.GatherElements(boxes, g.Tile(anchors, [1, 1, 4]), axis=1)
    scores = g.GatherElements(scores, g.Tile(anchors, [1, 1, classes]), axis=1)
    scores, places = g.TopK(g.Flatten(scores), [k], outputs=2)
    boxes = g.Gather(boxes, g.Squeeze(g.Div(places, classes), [0]), axis=1)
    labels = g.Cast(g.Mod(places, classes), to=FLOAT)
    output = g.Concat(boxes, g.Unsqueeze(scores, [2]), g.Unsqueeze(labels, [2]), axis=2)

    path = tmp_path / "model.onnx"
    path.write_bytes(g.model(output).SerializeToString())
    assert_close(runner.run(path, g.input.array, precision).output, output.array, 0)


def add_unchecked_node(g, operator, *inputs, **attributes):
    """Adds a node that the reference cannot compute."""
    output = g.Identity(inputs[0])
    g.nodes.pop()
    values = [x if hasattr(x, "name") else g.constant(x) for x in inputs]
    g.nodes.append(
        helper.make_node(operator, [x.name for x in values], [output.name], "bad", **attributes)
    )
    return output


REFUSED = {
    "k-of-0": (lambda g: ("TopK", g.input, [0]), {}, "k=0"),
    "k-past-the-axis": (lambda g: ("TopK", g.input, [8]), {}, "k=8"),
    "negative-k": (lambda g: ("TopK", g.input, [-1]), {}, "k=-1"),
    "two-ks": (lambda g: ("TopK", g.input, [1, 2]), {}, "2 numbers"),
    "computed-k": (lambda g: ("TopK", g.input, g.ArgMax(g.input)), {}, "constant"),
    "missing-axis": (lambda g: ("ArgMax", g.input), {"axis": 4}, "axis 4"),
    "scalar": (lambda g: ("ArgMax", g.ReduceMax(g.input, keepdims=0)), {}, "axis 0 of 0"),
    "empty": (lambda g: ("ArgMax", np.zeros((0, 3))), {}, "empty"),
    "long-axis": (lambda g: ("ArgMax", g.ConstantOfShape([2**24 + 1])), {}, r"2\^24"),
    "float-indices": (lambda g: ("Gather", g.input, g.input), {}, "not integers"),
    "empty-data": (lambda g: ("Gather", np.zeros(0), g.ArgMax(g.input)), {}, "empty"),
    "too-many-axes": (lambda g: ("Gather", np.ones([1] * 6), g.ArgMax(g.input)), {}, "8 axes"),
    "other-rank": (lambda g: ("GatherElements", g.input, [0]), {}, "do not fit"),
    "larger-indices": (lambda g: ("GatherElements", [[1.0]], [[0, 0]]), {}, "do not fit"),
    "index-out-of-range": (lambda g: ("GatherElements", g.input, [[[[2]]]]), {}, "out of range"),
    "float-remainder": (lambda g: ("Mod", g.input, 2.0), {"fmod": 1}, "only on integers"),
    "integer-power": (lambda g: ("Pow", g.ArgMax(g.input), 2), {}, "not supported on integers"),
    "computed-sum": (lambda g: ("CumSum", g.input, 0), {}, "only on constants"),
    "bfloat16": (lambda g: ("Cast", g.input), {"to": TensorProto.BFLOAT16}, "bfloat16"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(run, rng, name):
    g = Graph(rng, SHAPE)
    make_arguments, attributes, message = REFUSED[name]
    output = add_unchecked_node(g, *make_arguments(g), **attributes)

    with pytest.raises(ModelError, match=f"node 'bad' .*{message}"):
        run(g, [output])
