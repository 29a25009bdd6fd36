# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the state dicts and pictures for which tests/data/weights holds PyTorch's results.

The files store no weights, but only each tensor's shape, mean and standard deviation. The numbers
come from RandomState, whose sequences are the same in every version of NumPy.
"""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

FOLDER = Path(__file__).resolve().parents[1] / "data/weights"
# The most that a result in float32 may differ from PyTorch's. Every tensor has a larger effect.
TOLERANCE = 0.1 / 255


class Tensor(NamedTuple):
    shape: list[int]
    mean: float
    spread: float


class Case(NamedTuple):
    weights: dict[str, np.ndarray]
    picture: np.ndarray
    expected: np.ndarray


def noise(seed, shape):
    return np.random.RandomState(zlib.crc32(seed.encode())).uniform(-(3**0.5), 3**0.5, shape)


def draw_picture(name, shape):
    return (0.5 + 0.15 * noise(name, shape)).astype(np.float32)


def draw_tensor(name, index, tensor):
    """The cases named *-short have numbers that both float16 and bfloat16 hold exactly."""
    array = tensor.mean + tensor.spread * noise(f"{name} {index}", tensor.shape)
    array = array.astype(np.float32)
    if name.endswith("-short"):
        array = (array.view(np.uint32) & 0xFFFF0000).view(np.float32)
        array = array.astype(np.float16).astype(np.float32)
    return array


def draw_weights(name, tensors):
    return {key: draw_tensor(name, n, tensor) for n, (key, tensor) in enumerate(tensors.items())}


def save(name, tensors, picture, expected):
    recipe = json.dumps({"picture": picture.shape, "tensors": tensors})
    np.savez_compressed(FOLDER / f"{name}.npz", recipe=recipe.encode(), expected=expected)


def load(name):
    with np.load(FOLDER / f"{name}.npz") as file:
        recipe = json.loads(file["recipe"].item())
        tensors = {key: Tensor(*fields) for key, fields in recipe["tensors"].items()}
        picture = draw_picture(name, recipe["picture"])
        return Case(draw_weights(name, tensors), picture, file["expected"])
