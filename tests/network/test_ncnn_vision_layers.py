# SPDX-License-Identifier: LGPL-2.1-or-later
"""The ncnn layers of classifiers and detectors, and models with several outputs, match ncnn."""

import math

import numpy as np
import pytest
from checks import TOLERANCES, assert_close
from ncnn_runtime import load_network, run_network
from ncnn_writer import Net, raw
from runner import ModelError
from sets import thin

SHAPE = (12, 5, 7)
SHAPES_BY_RANK = {1: (420,), 2: (12, 35), 3: SHAPE}


@pytest.fixture
def net():
    return Net()


@pytest.fixture
def image(rng):
    return rng.normal(0, 1, SHAPE).astype(np.float32)


@pytest.fixture
def agree(runner, tmp_path, net, image):
    def compare():
        path = net.write(tmp_path)
        expected = run_network(load_network(path), image)
        # A blob's missing axes come last, with a size of 1.
        expected = expected.reshape(1, *expected.shape, *[1] * (3 - expected.ndim))
        output = runner.run(path, image[None], "float32").output
        assert_close(output, expected, 2 * TOLERANCES["float32"])

    return compare


def shaped(net, blob, shape, start=0):
    """Returns a blob of `shape` with the elements of `blob` from `start` on."""
    bounds = {9: [start], 10: [start + math.prod(shape)], 11: [0]}
    blob = net.layer("Crop", net.layer("Flatten", blob), bounds)
    return net.layer("Reshape", blob, dict(enumerate(reversed(shape))))


@thin(quick=2)
@pytest.mark.parametrize(("rank", "axis"), [(1, 0), (2, 0), (2, -1), (3, 0), (3, 1), (3, 2)])
def test_softmax(agree, net, rank, axis):
    net.layer("Softmax", shaped(net, net.input, SHAPES_BY_RANK[rank]), {0: axis, 1: 1})
    agree()


@thin(quick=2)
@pytest.mark.parametrize(("rank", "order"), [(1, 0), (2, 0), (2, 1), *((3, n) for n in range(6))])
def test_permute(agree, net, rank, order):
    net.layer("Permute", shaped(net, net.input, SHAPES_BY_RANK[rank]), {0: order})
    agree()


@thin(quick=2, long=6)
@pytest.mark.parametrize("transposes", [0, 1])
@pytest.mark.parametrize("right", [(9,), (9, 5), (3, 9, 5), (1, 9, 5)], ids=str)
@pytest.mark.parametrize("left", [(9,), (7, 9), (3, 7, 9), (1, 7, 9)], ids=str)
def test_matmul(agree, net, left, right, transposes):
    if transposes and len(right) > 1:
        right = (*right[:-2], right[-1], right[-2])
    a, b = net.split(net.input)
    product = net.layer(
        "MatMul", [shaped(net, a, left), shaped(net, b, right, 200)], {0: transposes}
    )
    # The last axis depends on the rank of the product.
    net.layer("Concat", net.split(product), {0: -1})
    agree()


@thin(quick=1)
@pytest.mark.parametrize("parameters", [{0: 3}, {0: 3, 1: 1}, {0: 2}, {0: 12}, {}], ids=str)
def test_shuffle_channel(agree, net, parameters):
    net.layer("ShuffleChannel", net.input, parameters)
    agree()


@thin(quick=1, long=4)
@pytest.mark.parametrize("parameters", [{}, {0: 3, 2: 0.1}, {0: 4, 3: 0}], ids=str)
@pytest.mark.parametrize("shape", [SHAPE, (12, 35), (12,)], ids=str)
def test_group_norm(agree, net, rng, shape, parameters):
    weights = map(raw, rng.normal(0, 1, (2, 12))) if parameters.get(3, 1) else []
    net.layer("GroupNorm", shaped(net, net.input, shape), {1: 12, **parameters}, *weights)
    agree()


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        ("Softmax", {0: 1}, "too old"),
        ("Softmax", {0: 3, 1: 1}, "axis"),
        ("Permute", {0: 6}, "0=6"),
        ("MatMul", {}, "two inputs"),
        ("ShuffleChannel", {0: 0}, "0=0"),
        ("ShuffleChannel", {0: 5}, "cannot take"),
        ("GroupNorm", {0: 5, 1: 12, 3: 0}, "groups"),
        ("GroupNorm", {0: 2, 1: 8, 3: 0}, "cannot take"),
        ("GroupNorm", {0: 2, 1: 12}, "more weights"),
    ],
    ids=str,
)
def test_refused(runner, tmp_path, net, image, kind, parameters, message):
    net.layer(kind, net.input, parameters)
    with pytest.raises(ModelError, match=f"{kind} .*{message}"):
        runner.run(net.write(tmp_path), image[None], "float32")


def test_unread_blobs_are_further_outputs(runner, tmp_path, net, image):
    a, b, c = net.split(net.input, 3)
    net.layer("ReLU", b)
    net.layer("Slice", c, {0: [5, 7]}, outputs=2)
    net.layer("UnaryOp", a, {0: 1})

    results = runner.run(net.write(tmp_path), image[None], "float32", all_outputs=True).outputs
    for result, expected in zip(
        results, [-image, image.clip(0), image[:5], image[5:]], strict=True
    ):
        assert_close(result, expected[None], 0)


def test_limit_on_outputs(runner, tmp_path, net, image):
    net.split(net.input, 17)
    path = net.write(tmp_path)

    assert_close(runner.run(path, image[None], "float32").output, image[None], 0)
    with pytest.raises(ModelError, match="limit of 16 outputs"):
        runner.run(path, image[None], "float32", all_outputs=True)
