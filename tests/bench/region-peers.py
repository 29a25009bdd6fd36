#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times vkroi's peers on a GPU, and prints NAME<TAB>microseconds for each.

They cut the same boxes from a float16 RGB frame that is on the device already, so unlike vkroi
they convert no colours. Device time is the sum of the kernels', from PyTorch's profiler.

usage: region-peers.py WIDTH HEIGHT SIDE X,Y,W,H...
"""

import sys
import time

import torch
from torch.nn.functional import interpolate
from torch.profiler import ProfilerActivity, profile
from torchvision.ops import roi_align

RUNS = 50


def report(name, cut):
    for _ in range(5):
        cut()
    torch.cuda.synchronize()
    start = time.thread_time()
    for _ in range(RUNS):
        cut()
    cpu = time.thread_time() - start
    torch.cuda.synchronize()
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(RUNS):
            cut()
        torch.cuda.synchronize()
    device = sum(event.self_device_time_total for event in profiler.key_averages())
    print(f"{name}, kernels\t{device / RUNS}\n{name}, CPU\t{cpu * 1e6 / RUNS}")


def main():
    width, height, side = map(int, sys.argv[1:4])
    boxes = [tuple(map(int, box.split(","))) for box in sys.argv[4:]]
    frame = torch.rand(1, 3, height, width, device="cuda").half()
    corners = torch.tensor([[0, x, y, x + w, y + h] for x, y, w, h in boxes], device="cuda").half()

    def loop():
        crops = (frame[..., y : y + h, x : x + w] for x, y, w, h in boxes)
        return torch.cat([interpolate(crop, (side, side), mode="bilinear") for crop in crops])

    report("roi_align", lambda: roi_align(frame, corners, side, sampling_ratio=1, aligned=True))
    report("a loop of interpolate", loop)


if __name__ == "__main__":
    main()
