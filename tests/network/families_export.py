#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes tests/data/families: PyTorch's exports of each family of models, without metadata.

Run by hand, with the packages that docs/examples/export-onnx.py needs. Arguments name the
families to write; the default is all.
"""

import importlib
import io
import sys
import tarfile
import warnings
from pathlib import Path

import onnx
import spandrel
import torch
from families_archives import FOLDER, exports_of
from families_random import randomise
from spandrel.architectures.Compact import Compact
from spandrel.architectures.DAT import DAT
from spandrel.architectures.DnCNN import DnCNN
from spandrel.architectures.DRUNet import DRUNet
from spandrel.architectures.ESRGAN import ESRGAN
from spandrel.architectures.HAT import HAT
from spandrel.architectures.OmniSR import OmniSR
from spandrel.architectures.PLKSR import RealPLKSR
from spandrel.architectures.RCAN import RCAN
from spandrel.architectures.RealCUGAN import UpCunet2x, UpCunet3x, UpCunet4x
from spandrel.architectures.SAFMN import SAFMN
from spandrel.architectures.SPAN import SPAN
from spandrel.architectures.SwinIR import SwinIR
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


# These families are written without weights, as NAME-opsetN.onnx.
SKELETONS = {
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

# These families are written with weights. NAME.tar.xz holds all the exports of one model. Each
# transformer is just deep enough to have a block with shifted windows.
SWIN = {"embed_dim": 12, "depths": [2], "num_heads": [2], "window_size": 8, "mlp_ratio": 2.0}
ARCHIVES = {
    "swinir-light": lambda: SwinIR(**SWIN, upscale=4, upsampler="pixelshuffledirect"),
    "swinir-real": lambda: SwinIR(
        **SWIN | {"embed_dim": 16}, upscale=2, upsampler="nearest+conv", resi_connection="3conv"
    ),
    "dat": lambda: DAT(
        embed_dim=96,
        split_size=[4, 8],
        depth=[3],
        num_heads=[4],
        expansion_factor=0.5,
        resi_connection="3conv",
        upsampler="pixelshuffledirect",
    ),
    "hat": lambda: HAT(**SWIN, squeeze_factor=3, upscale=2, upsampler="pixelshuffle", num_feat=8),
    "omnisr": lambda: OmniSR(num_feat=16, up_scale=2),
    "rcan": lambda: RCAN(scale=3, n_resgroups=2, n_resblocks=1, n_feats=16, reduction=4),
    "safmn": lambda: SAFMN(dim=12, n_blocks=2, upscaling_factor=2),
    "realplksr-dysample": lambda: RealPLKSR(dim=16, n_blocks=2, dysample=True),
}


class Described(nn.Module):
    """Calls a spandrel descriptor, which pads the input and clamps the output."""

    def __init__(self, descriptor):
        super().__init__()
        self.descriptor = descriptor

    def forward(self, image):
        return self.descriptor(image)


def export_like_chainner(weights, opset, half):
    """chaiNNer traces the descriptor at the smallest size that it accepts, from 3x3 upwards."""
    descriptor = spandrel.ModelLoader().load_from_state_dict(weights)
    dtype = torch.float16 if half else torch.float32
    descriptor.model.eval().requires_grad_(False).to(dtype)
    side = 3 + descriptor.size_requirements.get_padding(3, 3)[0]
    axes = {0: "batch_size", 2: "height", 3: "width"}
    file = io.BytesIO()
    # SwinIR creates its attention mask with the default type.
    torch.set_default_dtype(dtype)
    torch.onnx.export(
        Described(descriptor),
        (torch.rand(1, 3, side, side),),
        file,
        dynamo=False,
        opset_version=opset,
        input_names=["input"],
        output_names=["output"],
        dynamic_axes={"input": axes, "output": axes},
    )
    torch.set_default_dtype(torch.float32)
    return file.getvalue()


def make_network(name):
    torch.manual_seed(1)
    module = SKELETONS[name]().eval()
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


def write_skeletons(name):
    for opset in OPSETS:
        model = onnx.load_from_string(exporter.export(make_network(name), opset))
        strip_metadata(model)
        strip_weights(model.graph)
        (FOLDER / f"{name}-opset{opset}.onnx").write_bytes(model.SerializeToString())


def write_archive(name):
    weights = randomise(ARCHIVES[name](), every_kernel_matters=True).state_dict()
    with tarfile.open(FOLDER / f"{name}.tar.xz", "w:xz", preset=9) as archive:
        for export in exports_of(name):
            if export.by_script:
                data = exporter.export(exporter.recognise(weights), export.opset)
            else:
                data = export_like_chainner(weights, export.opset, export.half)
            model = onnx.load_from_string(data)
            strip_metadata(model)
            data = model.SerializeToString()
            member = tarfile.TarInfo(f"{export}.onnx")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def main():
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or SKELETONS | ARCHIVES:
        (write_skeletons if name in SKELETONS else write_archive)(name)
        print(name, flush=True)


if __name__ == "__main__":
    main()
