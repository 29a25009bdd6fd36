#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes tests/data/families: PyTorch's exports of each family, without weights or metadata.

Run by hand, with the packages that docs/examples/export-onnx.py needs. Arguments name the
families to write; the default is all.
"""

import importlib
import sys
import warnings
from pathlib import Path

import onnx
import torch
from spandrel.architectures.Compact import Compact
from spandrel.architectures.DnCNN import DnCNN
from spandrel.architectures.DRUNet import DRUNet
from spandrel.architectures.ESRGAN import ESRGAN
from spandrel.architectures.RealCUGAN import UpCunet2x, UpCunet3x, UpCunet4x
from spandrel.architectures.SPAN import SPAN
from torch import nn

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "docs/examples"))
exporter = importlib.import_module("export-onnx")

OPSETS = (11, 18)


def upconv_7():
    """waifu2x's: six unpadded convolutions and a transposed one, which eat 7 pixels a side."""
    layers, channels = [], 3
    for width in (8, 16, 16, 24, 24, 32):
        layers += [nn.Conv2d(channels, width, 3), nn.LeakyReLU(0.1)]
        channels = width
    return nn.Sequential(*layers, nn.ConvTranspose2d(channels, 3, 4, stride=2, padding=3))


FAMILIES = {
    "compact": lambda: Compact(num_feat=24, num_conv=3, upscale=4),
    "esrgan-x4": lambda: ESRGAN(num_filters=16, num_blocks=1),
    "esrgan-x2": lambda: ESRGAN(in_nc=12, num_filters=16, num_blocks=1, shuffle_factor=2),
    "span": lambda: SPAN(num_in_ch=3, num_out_ch=3, feature_channels=12, upscale=2),
    "cugan-x2": UpCunet2x,
    "cugan-x3": lambda: UpCunet3x(pro=True),
    "cugan-x4": UpCunet4x,
    "dncnn": lambda: DnCNN(nc=16, nb=5),
    "drunet": lambda: DRUNet(in_nc=4, out_nc=3, nc=[8, 16, 24, 32], nb=2),
    "upconv7": upconv_7,
}


def make_network(name):
    torch.manual_seed(1)
    module = FAMILIES[name]().eval()
    # The exporters drop zero biases and merge equal tensors, which trained models do not have.
    for parameter in module.parameters():
        if parameter.dim() == 1:
            nn.init.uniform_(parameter, 0.05, 0.4)
    if name == "upconv7":
        return exporter.Network(module, channels=3, scale=2)
    return exporter.recognise(module.state_dict())


def strip_metadata(message):
    for field, value in message.ListFields():
        if field.name in ("doc_string", "metadata_props", "value_info"):
            message.ClearField(field.name)
        elif field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                strip_metadata(child)


def strip_weights(graph):
    """Kernels and biases keep their names and shapes."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose"):
            for name in filter(None, node.input[1:]):
                tensors[name].ClearField("raw_data")


def main():
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or FAMILIES:
        for opset in OPSETS:
            model = onnx.load_from_string(exporter.export(make_network(name), opset))
            strip_metadata(model)
            strip_weights(model.graph)
            path = ROOT / f"tests/data/families/{name}-opset{opset}.onnx"
            path.write_bytes(model.SerializeToString())
            print(path.name, *sorted({node.op_type for node in model.graph.node}), flush=True)


if __name__ == "__main__":
    main()
