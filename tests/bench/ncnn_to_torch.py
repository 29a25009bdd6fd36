# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs an ncnn model in PyTorch. It knows the layers that Real-ESRGAN's models use."""

import functools
import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

WEIGHT_TYPES = {0: "<f4", 0x01306B47: "<f2"}
RESIZE_MODES = {1: "nearest", 2: "bilinear", 3: "bicubic"}
# An array's key is this less its number.
ARRAY_KEY = -23300
KNOWN_KEYS = {
    "Convolution": {0, 1, 4, 5, 6, 9, 10},
    "PReLU": {0},
    "PixelShuffle": {0},
    "Interp": {0, 1, 2},
    "Eltwise": {0, 1},
    "BinaryOp": set(),
    "Concat": set(),
}


def convolve(image, kernel, bias=None, *, padding, slope):
    result = functional.conv2d(image, kernel, bias, padding=padding)
    return result if slope is None else functional.leaky_relu(result, slope, inplace=True)


def add(first, second, *, factors=(1, 1)):
    return torch.add(second if factors[1] == 1 else second * factors[1], first, alpha=factors[0])


def concatenate(*images):
    return torch.cat(images, 1)


class Layer(NamedTuple):
    function: object
    # Pairs of a keyword and its value.
    settings: tuple
    # The names of images, then of weights.
    inputs: tuple
    output: object


def parse_settings(words):
    settings = {}
    for word in words:
        key, _, value = word.partition("=")
        if int(key) <= ARRAY_KEY:
            settings[ARRAY_KEY - int(key)] = tuple(map(float, value.split(",")[1:]))
        else:
            settings[int(key)] = int(value) if value.lstrip("-").isdigit() else float(value)
    return settings


def read_numbers(file, count, dtype="<f4"):
    size = count * np.dtype(dtype).itemsize
    data = file.read(size + -size % 4)
    return torch.from_numpy(np.frombuffer(data, dtype, count).astype(np.float32))


def translate(kind, settings, file):
    """A layer's function, its keywords and its weights."""
    get = settings.get
    if kind in KNOWN_KEYS and settings.keys() <= KNOWN_KEYS[kind]:
        if kind == "Convolution" and get(9, 0) in (0, 2):
            dtype = WEIGHT_TYPES[int.from_bytes(file.read(4), "little")]
            kernel = read_numbers(file, get(6), dtype).reshape(get(0), -1, get(1), get(1))
            bias = [read_numbers(file, get(0))] if get(5) else []
            slope = get(10)[0] if get(9) else None
            return convolve, {"padding": get(4, 0), "slope": slope}, [kernel, *bias]
        if kind == "PReLU":
            return functional.prelu, {}, [read_numbers(file, get(0))]
        if kind == "PixelShuffle":
            return functional.pixel_shuffle, {"upscale_factor": get(0)}, []
        if kind == "Interp":
            keywords = {"mode": RESIZE_MODES[get(0)], "scale_factor": (get(1), get(2))}
            return functional.interpolate, keywords, []
        if kind == "Eltwise" and get(0) == 1:
            return add, {"factors": get(1, (1, 1))}, []
        if kind == "BinaryOp":
            return add, {}, []
        if kind == "Concat":
            return concatenate, {}, []
    raise ValueError(f"no translation of {kind} {settings}")


def read_model(param):
    """The layers, and their weights by name. The input's name is "input"."""
    layers, weights, aliases = [], {}, {}
    with Path(param).with_suffix(".bin").open("rb") as file:
        for line in filter(str.strip, Path(param).read_text().splitlines()[2:]):
            kind, name, input_count, output_count, *words = line.split()
            middle, end = int(input_count), int(input_count) + int(output_count)
            inputs, outputs = [aliases[word] for word in words[:middle]], words[middle:end]
            if kind in ("Input", "Split"):
                aliases.update(dict.fromkeys(outputs, inputs[0] if inputs else "input"))
                continue
            function, keywords, tensors = translate(kind, parse_settings(words[end:]), file)
            own = {f"{name} {index}": tensor for index, tensor in enumerate(tensors)}
            weights.update(own)
            aliases[outputs[0]] = name
            layers.append(Layer(function, tuple(keywords.items()), (*inputs, *own), name))
    return layers, weights


def split_into_blocks(layers):
    """Cuts around each of ESRGAN's blocks, which end in two sums, the second with their input."""
    ends = {layer.output: index + 1 for index, layer in enumerate(layers)}
    cuts = {0, len(layers)}
    for first, second in itertools.pairwise(layers):
        if first.function is add and second.function is add:
            cuts |= {ends.get(second.inputs[1], 0), ends[second.output]}
    return [layers[start:end] for start, end in itertools.pairwise(sorted(cuts))]


def number_values(block):
    """The names that a block needs, and its layers with numbers for names: alike in like blocks."""
    made = [layer.output for layer in block]
    used = dict.fromkeys(name for layer in block for name in layer.inputs)
    needed = [name for name in used if name not in made]
    numbers = {name: number for number, name in enumerate(needed + made)}
    return needed, tuple(
        layer._replace(inputs=tuple(map(numbers.get, layer.inputs)), output=numbers[layer.output])
        for layer in block
    )


def chain(layers):
    """A function of numbered values that gives the last layer's result."""
    last_reader = {number: layer.output for layer in layers for number in layer.inputs}
    steps = [
        (function, dict(settings), inputs, [n for n in inputs if last_reader[n] == output])
        for function, settings, inputs, output in layers
    ]

    def run(*arguments):
        values = list(arguments)
        for function, keywords, inputs, spent in steps:
            values.append(function(*[values[number] for number in inputs], **keywords))
            # Frees memory as soon as a model written by hand would.
            for number in spent:
                values[number] = None
        return values[-1]

    return run


def place(tensor, device, dtype):
    layout = torch.channels_last if tensor.dim() == 4 else torch.contiguous_format
    return tensor.to(device, dtype, memory_format=layout)


class Model:
    """`wrap` is given each distinct block's function once, and may compile it."""

    def __init__(self, param, device, dtype, wrap=lambda function: function):
        layers, weights = read_model(param)
        self.weights = {name: place(tensor, device, dtype) for name, tensor in weights.items()}
        shared = functools.cache(lambda numbered: wrap(chain(numbered)))
        self.blocks = []
        for block in split_into_blocks(layers):
            needed, numbered = number_values(block)
            self.blocks.append((shared(numbered), needed, block[-1].output))
        self.last_reader = {name: output for _, needed, output in self.blocks for name in needed}

    def __call__(self, image):
        values = {"input": image, **self.weights}
        for function, needed, output in self.blocks:
            values[output] = function(*[values[name] for name in needed])
            for name in needed:
                if self.last_reader[name] == output:
                    del values[name]
        return values[output]
