# SPDX-License-Identifier: LGPL-2.1-or-later
"""vknetwork agrees with ONNX Runtime on PyTorch's export of each family of models."""

import functools
from typing import NamedTuple

import numpy as np
import pytest
from compare import psnr
from families_archives import FOLDER, exports_of, in_float32, load
from families_weights import Skeleton, session
from pipelines import run_without_warnings
from sets import generator, thin

FLOAT16_DB = 55
MAX_DRAWS = 5


class Family(NamedTuple):
    scale: int
    channels: int = 3
    # The pixels that the graph crops from each side, and what its input size must be a multiple of.
    margin: int = 0
    multiple: int = 1
    height: int = 18
    width: int = 23


FAMILIES = {
    "compact": Family(4),
    "esrgan-x4": Family(4),
    "esrgan-x2": Family(2),
    "span": Family(2),
    # Real-CUGAN reflects up to 20 pixels by itself, and ONNX Runtime reflects only once.
    "cugan-x2": Family(2, height=22),
    "cugan-x3": Family(3, height=22),
    "cugan-x4": Family(4, height=22),
    "dncnn": Family(1, channels=1),
    "drunet": Family(1, multiple=8),
    "upconv7": Family(2, margin=7),
}
# The families that are stored with weights. chaiNNer's exports of the transformers other than DAT
# need the multiple, whereas the script's exports pad their own input.
ARCHIVES = {
    "swinir-light": Family(4, multiple=8),
    "swinir-real": Family(2, multiple=8, height=9, width=17),
    "dat": Family(2, height=11, width=19),
    "hat": Family(2, multiple=8),
    "omnisr": Family(2, multiple=8, width=31),
    "rcan": Family(3),
    "safmn": Family(2, multiple=8),
    "realplksr-dysample": Family(4),
}


def reflect(family, image):
    sides = [
        (family.margin, family.margin + -(side + 2 * family.margin) % family.multiple)
        for side in image.shape[2:]
    ]
    return np.pad(image, [(0, 0), (0, 0), *sides], "reflect")


def cut(family, result):
    return result[:, :, : family.height * family.scale, : family.width * family.scale]


def find_flaw(family, skeleton, padded, weights):
    """Why these weights would make a poor test, if they would."""
    expected = cut(family, skeleton.run(padded, weights))
    if not (0.1 < expected.std() < 0.5 and np.abs(expected).max() < 3):
        return "not a picture's range"
    for node in skeleton.convolutions:
        kernel = node.input[1]
        without = cut(family, skeleton.run(padded, {**weights, kernel: weights[kernel] * 0}))
        if psnr(without, expected) > FLOAT16_DB - 3:
            return f"{kernel} hardly matters"
    return None


@functools.lru_cache(maxsize=1)
def prepare(name, opset):
    """A picture, a model, and ONNX Runtime's result, in which a wrong layer would show."""
    family = FAMILIES[name]
    random = generator(name)
    image = random.random((1, family.channels, family.height, family.width), np.float32)
    padded = reflect(family, image)
    skeleton = Skeleton(FOLDER / f"{name}-opset{opset}.onnx")
    # Some random weights would make a poor test, so draw again.
    for _ in range(MAX_DRAWS):
        weights = skeleton.draw_weights(padded, random)
        if not (flaw := find_flaw(family, skeleton, padded, weights)):
            model = skeleton.with_weights(weights)
            return image, model, cut(family, session(model).run(None, {"input": padded})[0])
    pytest.fail(flaw)


@functools.lru_cache(maxsize=1)
def prepare_archived(name, export):
    family = ARCHIVES[name]
    if export.by_script and name != "safmn":
        family = family._replace(multiple=1)
    image = generator(name).random((1, 3, family.height, family.width), np.float32)
    model = load(name, export)
    expected = session(in_float32(model)).run(None, {"input": reflect(family, image)})[0]
    assert expected.std() > 0.1
    return image, model, cut(family, expected)


def compare(folder, precision, image, model, expected):
    (folder / "model.onnx").write_bytes(model.SerializeToString())

    data = run_without_warnings(
        "appsrc name=in ! other/tensors,format=static,num_tensors=1,types=float32,"
        f"dimensions={':'.join(map(str, reversed(image.shape)))},framerate=0/1 ! "
        f"vknetwork precision={precision}",
        image.tobytes(),
        model=folder / "model.onnx",
    )

    assert len(data) == expected.nbytes
    result = np.frombuffer(data, np.float32).reshape(expected.shape)
    decibels, worst = psnr(result, expected), np.abs(result - expected).max()
    print(f"{decibels:.1f} dB, at worst {worst * 255:.3f}/255")
    assert decibels >= FLOAT16_DB
    if precision == "float32":
        assert worst <= 1 / 255


@thin(quick=0, long=len(FAMILIES))
@pytest.mark.parametrize("precision", ["float16", "float32"])
@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize("name", FAMILIES)
def test_family_matches_onnx_runtime(tmp_path, name, opset, precision):
    family = FAMILIES[name]
    image, model, expected = prepare(name, opset)

    assert expected.size == image.size * family.scale**2
    compare(tmp_path, precision, image, model, expected)


@thin(quick=2, long=24)
@pytest.mark.parametrize("precision", ["float16", "float32"])
@pytest.mark.parametrize(
    ("name", "export"), [(name, each) for name in ARCHIVES for each in exports_of(name)], ids=str
)
def test_export_matches_onnx_runtime(tmp_path, name, export, precision):
    compare(tmp_path, precision, *prepare_archived(name, export))
