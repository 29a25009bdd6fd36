#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the benchmark's models that have seeded random weights, as NAME.pth and NAME.onnx.

Each has the shape of a published model. Needs the packages of docs/examples/export-onnx.py.
"""

import argparse
import importlib
import sys
import warnings
from pathlib import Path

import torch
from spandrel.architectures.ESRGAN import ESRGAN
from spandrel.architectures.PLKSR import RealPLKSR
from spandrel.architectures.SPAN import SPAN
from spandrel.architectures.SwinIR import SwinIR

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "docs/examples"), str(ROOT / "tests/network")]
exporter = importlib.import_module("export-onnx")
randomise = importlib.import_module("families_random").randomise

MODELS = {
    "span-x2": lambda: SPAN(num_in_ch=3, num_out_ch=3, upscale=2),
    "realplksr-x4": RealPLKSR,
    "swinir-light-x4": lambda: SwinIR(
        embed_dim=60,
        depths=[6] * 4,
        num_heads=[6] * 4,
        window_size=8,
        mlp_ratio=2.0,
        upscale=4,
        upsampler="pixelshuffledirect",
    ),
    "esrgan-x4": ESRGAN,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for name, make in MODELS.items():
        torch.manual_seed(1)
        # SPAN computes its kernels from other weights, which randomise() could not calibrate.
        weights = (make() if name == "span-x2" else randomise(make())).state_dict()
        torch.save(weights, folder / f"{name}.pth")
        # The benchmark reads these two only as .pth files.
        if name not in ("esrgan-x4", "span-x2"):
            (folder / f"{name}.onnx").write_bytes(exporter.export(exporter.recognise(weights), 17))
        print(name, flush=True)


if __name__ == "__main__":
    main()
