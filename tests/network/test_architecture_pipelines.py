# SPDX-License-Identifier: LGPL-2.1-or-later
"""The elements run a state dict at any size, and as they run the same model's ncnn files."""

import io

import numpy as np
import pytest
from architectures_weights import TOLERANCE, load
from compare import assert_close
from pipelines import run_without_warnings
from test_real_weights import crop_photo, model_path, pack
from weight_writer import pytorch_zip, state_dict

NCNN_FLOAT16_TAG = 0x01306B47


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("esrgan-x2-unshuffle-basicsr", marks=pytest.mark.long),
        pytest.param("esrgan-x1-unshuffle-basicsr", marks=pytest.mark.full),
        pytest.param("esrgan-x8-grey", marks=pytest.mark.full),
        pytest.param("compact-x1-rgba", marks=pytest.mark.full),
        pytest.param("realplksr-x3-dysample", marks=pytest.mark.full),
        pytest.param("cugan-x2-fast", marks=pytest.mark.full),
        pytest.param("cugan-x3", marks=pytest.mark.full),
    ],
)
def test_vknetwork_adds_no_padding_of_its_own(tmp_path, name):
    weights, picture, expected = load(name)
    (tmp_path / "model.pth").write_bytes(pytorch_zip(state_dict(weights)))

    data = run_without_warnings(
        "appsrc name=in ! other/tensors,format=static,num_tensors=1,types=float32,"
        f"dimensions={':'.join(map(str, picture.shape[::-1]))},framerate=0/1 ! "
        "vknetwork precision=float32",
        picture.tobytes(),
        model=tmp_path / "model.pth",
    )

    result = np.frombuffer(data, np.float32).reshape(expected.shape)
    assert_close(result.clip(0, 1), expected, TOLERANCE)


def read_ncnn(path):
    """Yields the tensors of each 3x3 convolution and PReLU, in the order of the layers."""
    file = io.BytesIO(path.with_suffix(".bin").read_bytes())

    def read(dtype, count):
        return np.frombuffer(file.read(np.dtype(dtype).itemsize * count), dtype)

    for kind, *fields in map(str.split, path.read_text().splitlines()[2:]):
        values = dict(field.split("=") for field in fields if "=" in field)
        if kind == "PReLU":
            yield {"weight": read("<f4", int(values["0"]))}
        elif kind == "Convolution":
            assert read("<u4", 1) == NCNN_FLOAT16_TAG
            weight = read("<f2", int(values["6"])).reshape(int(values["0"]), -1, 3, 3)
            yield {"weight": weight, "bias": read("<f4", len(weight))}


TWINS = {
    "realesr-animevideov3-x4": [f"body.{n}" for n in range(35)],
    "realesrgan-x4plus-anime": [
        "conv_first",
        *(f"body.{n}.rdb{b + 1}.conv{c + 1}" for n, b, c in np.ndindex(6, 3, 5)),
        *("conv_body", "conv_up1", "conv_up2", "conv_hr", "conv_last"),
    ],
}


def write_twin(name, path):
    """Writes an ncnn model's weights as Real-ESRGAN publishes them for PyTorch."""
    weights = {
        f"{layer}.{member}": array
        for layer, tensors in zip(TWINS[name], read_ncnn(model_path(name)), strict=True)
        for member, array in tensors.items()
    }
    path.write_bytes(pytorch_zip({"params": state_dict(weights)}))
    return path


@pytest.mark.long
def test_vkupscale_gives_the_picture_of_the_ncnn_twin(tmp_path):
    name = "realesr-animevideov3-x4"
    ours, twin = (
        run_without_warnings(
            "appsrc name=in ! rawvideoparse format=rgb width=13 height=9 ! "
            "vkupscale precision=float16 padding=2 ! video/x-raw,format=RGB",
            pack(crop_photo(13, 9)),
            model=model,
        )
        for model in (write_twin(name, tmp_path / "model.pth"), model_path(name))
    )

    assert ours == twin


@pytest.mark.long
@pytest.mark.parametrize("name", TWINS)
def test_fuses_as_the_ncnn_twin_does(runner, tmp_path, rng, name):
    picture = rng.random((1, 3, 3, 5))
    ours, twin = (
        runner.run(model, picture, "float16")
        for model in (write_twin(name, tmp_path / "model.pth"), model_path(name))
    )

    assert (ours.kernels, ours.arena_bytes) == (twin.kernels, twin.arena_bytes)
    assert np.array_equal(ours.output, twin.output)
