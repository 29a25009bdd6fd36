# SPDX-License-Identifier: LGPL-2.1-or-later
"""A state dict gives the picture that spandrel makes with it, or an error that names a tensor."""

import re

import numpy as np
import pytest
import weight_writer
from architectures_weights import FOLDER, TOLERANCE, load
from checks import PRECISIONS
from compare import psnr
from runner import ModelError
from sets import thin
from weight_writer import Storage, pytorch_legacy, pytorch_zip, safetensors, state_dict

FLOAT16_DB = 55

CASES = sorted(path.stem for path in FOLDER.glob("*.npz"))
# One case for each architecture and naming, whose weights are the same in every data type.
SHORT = [name for name in CASES if name.endswith("-short")]
QUICK = {
    ("compact-x4", "float16"),
    ("esrgan-x2-unshuffle-basicsr", "float32"),
    ("span-x2-short", "float32"),
    ("realplksr-x2-dysample-short", "float32"),
}


def in_set(name, precision):
    """Real-CUGAN takes billions of multiplications for even the smallest picture."""
    if name.startswith("cugan"):
        is_long = (name, precision) == ("cugan-x2-pro-short", "float32")
    else:
        is_long = precision == ("float16" if name in SHORT else "float32")
    mark = pytest.mark.long if is_long else pytest.mark.full
    if (name, precision) in QUICK:
        mark = pytest.mark.quick
    return pytest.param(name, precision, marks=mark)


@pytest.fixture
def run(runner, tmp_path):
    def run_file(data, picture, precision="float32", name="model.safetensors"):
        (tmp_path / name).write_bytes(data)
        return runner.run(tmp_path / name, picture, precision)

    return run_file


def assert_matches(result, expected, precision="float32"):
    picture = result.output.clip(0, 1)
    decibels, worst = psnr(picture, expected), np.abs(picture - expected).max()
    print(f"{precision}: {decibels:.1f} dB, at worst {worst * 255:.4f}/255")
    assert decibels >= FLOAT16_DB
    assert precision == "float16" or worst <= TOLERANCE


@pytest.mark.parametrize(
    ("name", "precision"), [in_set(name, precision) for name in CASES for precision in PRECISIONS]
)
def test_matches_pytorch(run, name, precision):
    weights, picture, expected = load(name)

    assert_matches(run(safetensors(weights), picture, precision), expected, precision)


def strided(array, dtype):
    """A view with its axes in reverse order, a gap after each element, and an offset."""
    storage = np.stack([np.ones_like(array.T), array.T], axis=-1)
    strides = tuple(2 * int(np.prod(array.shape[:axis])) for axis in range(array.ndim))
    return weight_writer.view(Storage(storage, dtype), 1, array.shape, strides)


# The key that holds the state dict, the prefix of the names, the data type, and the memory layout.
LAYOUTS = {
    "top": (None, "", "F32", weight_writer.tensor),
    "params_ema": ("params_ema", "", "F16", strided),
    "params": ("params", "module.", "BF16", weight_writer.tensor),
    "state_dict": ("state_dict", "module.", "F32", strided),
    "model": ("model", "", "BF16", strided),
    "module": (None, "module.", "F16", weight_writer.tensor),
}


def container_cases():
    """Every combination, except that slow Real-CUGAN takes each layout in only one container."""
    for name in SHORT:
        for i, save in enumerate([pytorch_zip, pytorch_legacy, safetensors]):
            for layout in list(LAYOUTS)[i::3] if name.startswith("cugan") else LAYOUTS:
                marks = [pytest.mark.full] if name.startswith("cugan") else []
                yield pytest.param(name, save, layout, marks=marks)


@thin(quick=0, long=7)
@pytest.mark.parametrize(("name", "save", "layout"), list(container_cases()))
def test_container(run, name, save, layout):
    weights, picture, expected = load(name)
    key, prefix, dtype, make_tensor = LAYOUTS[layout]
    if save is safetensors:
        prefix = f"{key}.{prefix}" if key else prefix
        data = safetensors({prefix + each: array for each, array in weights.items()}, dtype)
        result = run(data, picture)
    else:
        tensors = state_dict(
            {prefix + each: array for each, array in weights.items()},
            lambda array: make_tensor(array, dtype),
        )
        result = run(save({key: tensors} if key else tensors), picture, name="model.pth")

    assert_matches(result, expected)


@pytest.mark.full
def test_pro_mark_that_is_no_tensor(run):
    weights, picture, expected = load("cugan-x2-pro-short")
    data = pytorch_zip({**state_dict(weights), "pro": 1})

    assert_matches(run(data, picture, name="model.pth"), expected)


# ---- Wrong state dicts ----


@pytest.fixture
def refuses(run):
    def check(weights, message):
        zeros = {name: np.zeros(np.shape(array), np.uint8) for name, array in weights.items()}
        with pytest.raises(ModelError, match=r"model\.safetensors.*" + re.escape(message)):
            run(safetensors(zeros, "U8"), np.zeros((1, 3, 8, 8)))

    return check


def remove(weights, name):
    return {key: array for key, array in weights.items() if key != name}, f"'{name}' is missing"


def widen(weights, name):
    *outer, last = weights[name].shape
    return {**weights, name: np.zeros([*outer, last + 1])}, f"'{name}' is "


def add_axis(weights, name):
    return {**weights, name: weights[name][None]}, f"'{name}' is 1x"


def empty(weights, name):
    return {**weights, name: weights[name][:0]}, f"'{name}' is 0"


def add_sibling(weights, name):
    return {**weights, f"{name}_v": weights[name]}, f"'{name}_v' is no part"


@thin(quick=2, long=4)
@pytest.mark.parametrize("damage", [remove, widen, add_axis, empty, add_sibling])
@pytest.mark.parametrize(
    "name",
    [
        *SHORT,
        "esrgan-x2-plus",
        "plksr-x3-sparse",
        "plksr-x1-rectangular",
        "realplksr-x2-layer-norm",
        "cugan-x2-fast",
    ],
)
def test_each_wrong_tensor_is_named(refuses, name, damage):
    weights = load(name).weights
    for key in weights.keys() - {"pro", "no_norm"}:
        refuses(*damage(weights, key))


@pytest.mark.parametrize(
    ("name", "key", "shape", "reason"),
    [
        ("compact-x4", "body.8.weight", (47, 24, 3, 3), "no pixel shuffle makes a picture"),
        ("compact-x4", "body.8.weight", (16, 24, 3, 3), "its outputs do not fit"),
        ("esrgan-x2-short", "model.0.weight", (16, 48, 3, 3), "its pixel unshuffle shrinks"),
        ("span-x2-short", "conv_1.sk.weight", (257, 3, 1, 1), "that is past the limit of 256"),
        ("span-x2-short", "conv_1.sk.weight", (16, 1, 1, 1), "without 'no_norm' it must have 3"),
        ("plksr-x2-short", "feats.3.weight", (16, 16, 3, 3), "no pixel shuffle makes a picture"),
        ("plksr-x2-short", "feats.1.lk.conv.weight", (4, 4, 8, 8), "the sides of its kernel"),
        ("plksr-x2-short", "feats.1.lk.conv.weight", (17, 17, 9, 9), "it has more channels"),
        ("realplksr-x4", "feats.0.weight", (66, 3, 3, 3), "its outputs must be a multiple of 4"),
        ("cugan-x4", "conv_final.weight", (16, 64, 3, 3), "its outputs do not fit"),
    ],
)
def test_impossible_size(refuses, name, key, shape, reason):
    weights = {**load(name).weights, key: np.zeros(shape)}

    refuses(weights, f"'{key}' is {'x'.join(map(str, shape))}: {reason}")


def test_unknown_architecture(refuses):
    """SwinIR has these layers in common with Real-ESRGAN."""
    refuses(
        {f"{layer}.weight": np.zeros((3, 3, 3, 3)) for layer in ("conv_first", "conv_last")},
        "(Compact, ESRGAN, SPAN, PLKSR, RealPLKSR, Real-CUGAN). "
        "Turn other models into ONNX with export-onnx.py",
    )
