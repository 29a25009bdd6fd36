# SPDX-License-Identifier: LGPL-2.1-or-later
"""The operators of transformers and of DySample match the reference, in any order of storage."""

import math

import numpy as np
import pytest
from builder import Graph
from checks import PRECISIONS
from parameters import cases
from sets import HALF, thin

pytestmark = [pytest.mark.parametrize("precision", PRECISIONS), thin(quick=1, long=HALF)]


def tokens(g):
    """The input picture as 1 x pixels x channels, which is a transposed view of its tensor."""
    return g.Transpose(g.Reshape(g.input, [1, g.input.channels, -1]), perm=[0, 2, 1])


# An axis of more than 2048 elements is reduced in stages, and a shorter one in one dispatch.
@cases(
    ("shape", "axis", "opset"),
    [
        ((3, 5, 7, 13), -1, 13),
        ((1, 17, 5, 7), 1, 13),
        ((9, 3, 4), 0, 13),
        ((2, 3, 4, 5), 2, 11),
        ((1000,), 0, 13),
        ((3, 2049), 1, 13),
        ((2, 5, 21, 23), 1, 11),
    ],
)
def test_softmax(check, rng, precision, shape, axis, opset):
    # Without subtracting the maximum, the exponentials would overflow even float32.
    g = Graph(rng, opset=opset, array=rng.normal(100, 3, shape))
    check(g, g.Softmax(g.input, axis=axis), precision)


@cases(("channels", "axis", "bias"), [(60, -1, True), (3, 2, False), (13, 1, True), (70, 1, True)])
def test_layer_normalization(check, rng, precision, channels, axis, bias):
    g = Graph(rng, array=rng.normal(3, 1, (1, channels, 5, 7)))
    x = tokens(g)
    parameters = g.random(1 + bias, *x.shape[axis:])
    check(g, g.LayerNormalization(x, *parameters, axis=axis, epsilon=0.1), precision)


@cases("shape", [(1, 6, 5, 7), (2, 12, 9), (1, 24, 33, 47), (2, 6, 31, 37)])
@cases("kind", ["instance", "per-group", "per-channel"])
def test_group_normalization(check, rng, precision, shape, kind):
    g = Graph(rng, opset=18 if kind == "per-group" else 21, array=rng.normal(1, 2, shape))
    parameters = g.random(2, 3 if kind == "per-group" else shape[1])
    if kind == "instance":
        check(g, g.InstanceNormalization(g.input, *parameters), precision)
    else:
        check(g, g.GroupNormalization(g.input, *parameters, num_groups=3), precision)


@cases("deviation", [1e-3, 1000])
@cases("spelling", ["power", "product", "norm"])
def test_squares_keep_their_range(check, rng, precision, spelling, deviation):
    """Before opset 17, LayerNormalization is exported as squares that float16 cannot hold."""
    g = Graph(rng, opset=14, array=rng.normal(0, deviation, (1, 20, 5, 7)))
    x = tokens(g)
    if spelling == "norm":
        norm = g.ReduceL2(x, axes=[-1])
    else:
        squares = g.Pow(x, 2.0) if spelling == "power" else g.Mul(x, x)
        norm = g.Sqrt(g.ReduceMean(squares, axes=[-1]))
    check(g, g.Div(x, norm), precision, rounds_steps=False)


@cases(
    ("left", "right"),
    [
        ((5, 3, 64, 10), (5, 3, 10, 64)),
        ((2, 70, 33), (2, 33, 81)),
        ((3, 1, 5, 7), (4, 7, 3)),
        ((1, 1), (1, 1)),
        ((9,), (2, 9, 5)),
        ((2, 5, 9), (9,)),
        # A sum of more than 512 terms is cut into parts.
        ((2, 3, 1024), (2, 1024, 5)),
        ((7, 1301), (1301, 9)),
    ],
)
def test_product_of_two_activations(check, rng, precision, left, right):
    g = Graph(rng, (math.prod(left) + math.prod(right),))
    a, b = g.Split(g.input, [math.prod(left), math.prod(right)], outputs=2)
    check(g, g.MatMul(g.Reshape(a, left), g.Reshape(b, right)), precision)


@cases("side", [0, 1])
def test_product_with_a_batch_of_constants(check, rng, precision, side):
    g = Graph(rng, (3, 9, 9))
    operands = [g.input, g.random(3, 9, 9)]
    check(g, g.MatMul(operands[side], operands[1 - side]), precision)


@cases("equation", ["b h i d, b h j d -> b h i j", "abcd,aecd->eab", "abcd,cdef->fbae"])
def test_einsum(check, rng, precision, equation):
    g = Graph(rng, (3, 3, 3, 3))
    check(g, g.Einsum(g.input, g.Abs(g.input), equation=equation), precision)


@cases("align_corners", [0, 1])
@cases("padding_mode", ["zeros", "border", "reflection"])
@cases(
    ("mode", "shape"),
    [("linear", (4, 8, 5, 7)), ("linear", (1, 3, 1, 9)), ("nearest", (2, 11, 6, 4))],
)
def test_grid_sample(check, rng, precision, mode, shape, padding_mode, align_corners):
    g = Graph(rng, shape, opset=20)
    grid = g.constant(rng.uniform(-3.5, 3.5, (shape[0], 9, 13, 2)))
    options = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
    check(g, g.GridSample(g.input, grid, **options), precision)


def test_grid_is_finer_than_float16(check, rng, precision):
    """Near 1, float16 has steps of a quarter of a pixel in this picture."""
    g = Graph(rng, (1, 2, 3, 1001), opset=20)
    centres = np.stack(np.meshgrid(np.arange(1001) + 0.5, np.arange(3) + 0.5))
    grid = g.Sub(g.Mul(g.Add(g.input, centres), np.reshape([2 / 1001, 2 / 3], (2, 1, 1))), 1.0)
    output = g.GridSample(g.input, g.Transpose(grid, perm=[0, 2, 3, 1]), padding_mode="border")
    check(g, output, "float16", rounds_steps=False)


@cases("repeats", [[1, 1, 1, 1], [1, 3, 1, 1], [2, 1, 3, 2]])
def test_tile(check, rng, precision, repeats):
    g = Graph(rng, (1, 5, 3, 7))
    check(g, g.Tile(g.input, repeats), precision, exact=True)


@cases("axis", [0, 1, 2, -1])
@cases("indices", [[[2, -1, 0], [0, 0, 1]], [1, 2]])
def test_gather_by_a_table(check, rng, precision, axis, indices):
    g = Graph(rng, (3, 11, 5, 7))
    check(g, g.Gather(g.input, indices, axis=axis), precision, exact=True)


INDICES = {
    "slice": [[0, 3], [0, 4], [0, 5]],
    "scattered": [[[1, -1], [0, 2]], [[0, 0], [1, 4]]],
    "elements": [[1, 10, 4, 6], [0, 0, 0, -7]],
}


@cases("indices", list(INDICES))
def test_gather_nd(check, rng, precision, indices):
    g = Graph(rng, (2, 11, 5, 7))
    check(g, g.GatherND(g.input, INDICES[indices]), precision, exact=True)


@cases("indices", list(INDICES))
@cases("constant", ["neither", "data", "updates", "both"])
def test_scatter_nd(check, rng, precision, indices, constant):
    g = Graph(rng, (2, 11, 5, 7))
    data = g.constant(g.random(2, 11, 5, 7)) if constant in ("data", "both") else g.input
    updates = g.Neg(g.GatherND(g.input, INDICES[indices]))
    if constant in ("updates", "both"):
        updates = g.random(*updates.shape)
    check(g, g.Max(g.ScatterND(data, INDICES[indices], updates), g.input), precision, exact=True)


@cases("comparison", ["Equal", "Less", "Greater"])
def test_where(check, rng, precision, comparison):
    g = Graph(rng, array=rng.integers(-2, 3, (1, 11, 5, 7)))
    condition = g.Cast(g.Not(g.node(comparison, g.input, 1.0)), to=9)
    check(g, g.Where(condition, g.input, g.random(5, 1)), precision, exact=True)


# The small mask is folded on the CPU, and the large one is computed on the GPU.
@cases("windows", [2, 80])
def test_window_attention(check, rng, precision, windows):
    g = Graph(rng, (1, 3 * 2 * 5, windows * 2, 8))
    qkv = g.Transpose(g.Reshape(tokens(g), [windows, 16, 3, 2, 5]), perm=[2, 0, 3, 1, 4])
    q, k, v = (g.Gather(qkv, n) for n in range(3))
    regions = g.constant(rng.integers(3, size=(windows, 1, 16)).astype(float))
    differences = g.Sub(g.Unsqueeze(regions, [2]), g.Unsqueeze(regions, [3]))
    scores = g.Add(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), g.random(2, 16, 16))
    scores = g.Add(scores, g.Where(g.Equal(differences, 0.0), 0.0, -100.0))
    heads = g.Transpose(g.MatMul(g.Softmax(scores), v), perm=[0, 2, 1, 3])
    check(g, g.MatMul(g.Reshape(heads, [windows, 16, 10]), g.random(10, 10)), precision)


def split_randomly(rng, count):
    """A random shape of two to five axes with that many elements."""
    shape = np.ones(rng.integers(2, 6), int)
    for factor in range(2, count + 1):
        while count % factor == 0:
            shape[rng.integers(len(shape))] *= factor
            count //= factor
    return shape


def random_step(g, x):
    rng, rank = g.rng, len(x.shape)
    axis = int(rng.integers(rank))
    broadcast = np.where(rng.random(rank) < 0.5, x.shape, 1)
    match rng.integers(10):
        case 0 | 1:
            return g.Transpose(x, perm=rng.permutation(rank).tolist())
        case 2:
            return g.Reshape(x, split_randomly(rng, x.array.size))
        case 3 if rank > 2 and axis + 1 < rank:
            return g.Reshape(x, [*x.shape[:axis], -1, *x.shape[axis + 2 :]])
        case 4 if x.shape[axis] > 1:
            cut = int(rng.integers(1, x.shape[axis]))
            pieces = g.Split(x, [cut, x.shape[axis] - cut], axis=axis, outputs=2)
            return g.Concat(*reversed(pieces), axis=axis)
        case 5:
            return g.Add(g.random(*broadcast), x)
        case 6:
            return g.Sub(x, g.Abs(g.Slice(x, [0] * rank, broadcast)))
        case 7:
            return g.Add(x, g.ReduceMean(x, [axis]))
        case 8:
            return g.Add(g.Softmax(x, axis=axis), x)
        case _:
            return g.Add(x, g.Abs(g.Reshape(g.input, x.shape)))


@thin(quick=2, long=30)
@cases("seed", range(150))
def test_random_views(check, rng, precision, seed):
    """Each operator chooses its layout by how its inputs are stored, so chains of them vary it."""
    g = Graph(rng, (1, rng.choice([3, 8, 12, 16]), rng.choice([1, 4, 6]), rng.choice([2, 5, 16])))
    x = g.input
    for _ in range(12):
        x = random_step(g, x)
    check(g, x, precision)
