# SPDX-License-Identifier: LGPL-2.1-or-later
"""With Real-ESRGAN's weights, vkupscale agrees with ncnn in float32 on a photo."""

import itertools
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from checks import FLOAT16_SUMS, PRECISIONS
from compare import psnr
from external import media, missing
from ncnn_runtime import load_network, run_network
from PIL import Image
from pipelines import run_without_warnings

MODELS = Path(
    os.environ.get("VKF_TEST_MODELS") or Path(__file__).resolve().parents[2] / ".venv/models"
)
# The rim of the cat's eye, as fractions of the photo's sides.
CROP_CENTRE = (0.42, 0.42)

pytestmark = pytest.mark.full

COMPACT = [f"realesr-animevideov3-x{scale}" for scale in (2, 3, 4)]
PLUS, PLUS_ANIME = "realesrgan-x4plus", "realesrgan-x4plus-anime"


class Case(NamedTuple):
    model: str
    width: int
    height: int
    tta: bool = False
    padding: int = 10

    def __str__(self):
        return f"{self.model}-{self.width}x{self.height}" + "-tta" * self.tta


# A pixel takes 0.6 million multiplications in COMPACT, 6 in PLUS_ANIME and 18 in PLUS.
CASES = [
    pytest.param(Case(COMPACT[0], 21, 15, padding=3), marks=pytest.mark.quick),
    pytest.param(Case(COMPACT[2], 33, 25), marks=pytest.mark.long),
    Case(COMPACT[1], 21, 15, tta=True, padding=3),
    Case(PLUS_ANIME, 29, 21, padding=2),
    Case(PLUS_ANIME, 11, 9, tta=True, padding=2),
    Case(PLUS, 19, 13, padding=2),
    *(
        Case(model, 65, 47, tta, padding=10 if model in COMPACT else 3)
        for model in (*COMPACT, PLUS, PLUS_ANIME)
        for tta in (False, True)
    ),
]


def crop_photo(width, height):
    photo = np.asarray(Image.open(media("chelsea.png")).convert("RGB"))
    left = int(photo.shape[1] * CROP_CENTRE[0]) - width // 2
    top = int(photo.shape[0] * CROP_CENTRE[1]) - height // 2
    crop = photo[top : top + height, left : left + width]
    assert crop.std(axis=(0, 1)).max() > 5, "the photo has no detail there"
    return crop


def model_path(name):
    path = MODELS / f"{name}.param"
    if not path.is_file():
        missing(f"{path}, which tests/run fetches")
    return path


def infer(network, image):
    """Both the image and the result are arrays of (height, width, RGB)."""
    return run_network(network, image.transpose(2, 0, 1)).transpose(1, 2, 0)


def infer_padded(network, image, padding, tta=False):
    """Reflects the edges as vkupscale does, and cuts them off the result."""
    padded = np.pad(image, ((padding, padding), (padding, padding), (0, 0)), "reflect")
    results = [
        np.rot90(infer(network, np.rot90(padded[::flip], turns)), -turns)[::flip]
        for flip, turns in (itertools.product((1, -1), range(4)) if tta else [(1, 0)])
    ]
    mean = np.mean(results, axis=0)
    border = padding * len(mean) // len(padded)
    return mean[border : mean.shape[0] - border, border : mean.shape[1] - border]


def stride(width):
    return (3 * width + 3) // 4 * 4


def pack(picture):
    height, width, _ = picture.shape
    return np.pad(picture.reshape(height, -1), ((0, 0), (0, stride(width) - 3 * width))).tobytes()


def unpack(data, height, width):
    assert len(data) == height * stride(width)
    rows = np.frombuffer(data, np.uint8).reshape(height, -1)
    return rows[:, : 3 * width].reshape(height, width, 3)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_photo_matches_ncnn(case):
    model, picture = model_path(case.model), crop_photo(case.width, case.height)
    expected = infer_padded(load_network(model), picture / 255, case.padding, case.tta)

    data = run_without_warnings(
        f"appsrc name=in ! rawvideoparse format=rgb width={case.width} height={case.height} ! "
        f"vkupscale precision=float16 tta={str(case.tta).lower()} padding={case.padding} ! "
        "video/x-raw,format=RGB",
        pack(picture),
        model=model,
    )

    decibels = psnr(unpack(data, *expected.shape[:2]) / 255, expected.clip(0, 1))
    print(f"{case}: {decibels:.1f} dB")
    assert decibels >= 50


@pytest.mark.parametrize("name", [*COMPACT, PLUS_ANIME, PLUS])
def test_float16_sums_stay_near_float32(fast_runner, name):
    picture = crop_photo(49, 33).transpose(2, 0, 1)[None] / 255
    half, single = (fast_runner.run(model_path(name), picture, kind) for kind in PRECISIONS)

    decibels = psnr(half.output.clip(0, 1), single.output.clip(0, 1))
    print(f"{name}: {decibels:.1f} dB")
    assert set(half.kernels) & set(FLOAT16_SUMS)
    assert decibels >= 60
