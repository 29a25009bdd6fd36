# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes ncnn's .param and .bin files."""

import struct

import numpy as np

MAGIC = 7767517
TAGS = {"float32": 0, "float16": 0x01306B47, "int8": 0x000D4B38}


def raw(array):
    """How biases, slopes and the like are stored: float32, with no tag."""
    return np.asarray(array, "<f4").tobytes()


def tagged(array, stored_as="float32", tag=None):
    """How weights are stored: the type's tag, the values, and padding to four bytes."""
    data = np.asarray(array).astype(np.dtype(stored_as).newbyteorder("<")).tobytes()
    return struct.pack("<I", tag or TAGS[stored_as]) + data + bytes(-len(data) % 4)


def number(value):
    """ncnn tells a float from an integer by its spelling."""
    return f"{value:e}" if isinstance(value, float) else str(value)


def parameter(key, value):
    if isinstance(value, list):
        return f"{-23300 - key}=" + ",".join(map(number, [len(value), *value]))
    return f'{key}="{value}"' if isinstance(value, str) else f"{key}={number(value)}"


class Net:
    """Layers in the order of the file. A blob may have one reader; split() makes more."""

    def __init__(self):
        self.lines, self.blobs, self.weights = [], 0, b""
        self.input = self.layer("Input", [])

    def layer(self, kind, inputs, parameters=None, *weights, outputs=1, name=None):
        """Returns the name of the output, or a list if there are several."""
        inputs = [inputs] if isinstance(inputs, str) else inputs
        blobs = [f"blob{self.blobs + index}" for index in range(outputs)]
        fields = [f"{kind:16}", name or f"layer{len(self.lines)}", len(inputs), outputs]
        fields += [*inputs, *blobs, *(parameter(*item) for item in (parameters or {}).items())]
        self.lines.append(" ".join(map(str, fields)))
        self.blobs += outputs
        self.weights += b"".join(weights)
        return blobs if outputs > 1 else blobs[0]

    def split(self, blob, count=2):
        return self.layer("Split", blob, outputs=count)

    def text(self):
        return "\n".join([str(MAGIC), f"{len(self.lines)} {self.blobs}", *self.lines, ""])

    def write(self, folder, text=None, names=("model.param", "model.bin")):
        """Returns the path of the .param file."""
        (folder / names[0]).write_bytes((self.text() if text is None else text).encode())
        (folder / names[1]).write_bytes(self.weights)
        return folder / names[0]
