#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives vkfilters-bench-vision PyTorch's side of the classifiers: the models, results and times.

The models are torchvision's, with seeded weights. These files are written to the folder:

  images.f32  a batch of images, as raw float32 in NCHW order
  NAME.onnx   each model
  NAME.f32    its logits for those images, computed and stored in float32

For one image and for the batch, it prints NAME-COUNT<TAB>milliseconds. PyTorch runs in float16 and
channels_last, with cudnn.benchmark, in a CUDA graph. Without a CUDA device, nothing is timed.
"""

import argparse
import sys
import warnings
from pathlib import Path

import torch
import torchvision
from clocks import cuda_clock, median_time

sys.path.append(str(Path(__file__).resolve().parents[1] / "network"))
from vision_models_export import calibrate, export

NAMES = ["resnet18", "resnet50", "mobilenet_v2"]
# Replays follow each other without a wait, as vknetwork's frames do.
REPLAYS = 10


def make_images(count, side):
    """Each image is noise with a colour of its own, so that their logits differ."""
    torch.manual_seed(1)
    return (2 * torch.rand(count, 3, 1, 1) - 1 + torch.rand(count, 3, side, side)).half().float()


def make_model(name):
    torch.manual_seed(1)
    model = torchvision.models.get_model(name)
    calibrate(model)
    return model.eval()


def time_graph(model, images):
    # cuDNN chooses its kernels on the first call, which a graph cannot capture.
    model(images)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(images)
    return median_time(cuda_clock, lambda: [graph.replay() for _ in range(REPLAYS)]) / REPLAYS


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("side", type=int)
    parser.add_argument("batch", type=int)
    job = parser.parse_args()
    job.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    torch.backends.cudnn.benchmark = True

    images = make_images(job.batch, job.side)
    images.numpy().tofile(job.folder / "images.f32")
    for name in NAMES:
        model = make_model(name)
        export(model, str(job.folder / f"{name}.onnx"), {"input": images[:1]}, ["logits"])
        model(images).numpy().tofile(job.folder / f"{name}.f32")
        if not torch.cuda.is_available():
            print(f"{name} is not timed: PyTorch finds no CUDA device", file=sys.stderr)
            continue
        place = {"device": "cuda", "dtype": torch.float16, "memory_format": torch.channels_last}
        model.to(**place)
        for count in (1, job.batch):
            print(f"{name}-{count}\t{time_graph(model, images[:count].to(**place)):.4f}")


if __name__ == "__main__":
    main()
