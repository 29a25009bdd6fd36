# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a model with ncnn itself, in float32 on the CPU."""

import ncnn
import numpy as np


def load_network(path):
    network = ncnn.Net()
    for option in ("vulkan_compute", "fp16_packed", "fp16_storage", "fp16_arithmetic"):
        setattr(network.opt, f"use_{option}", False)
    network.opt.use_bf16_packed = network.opt.use_bf16_storage = False
    assert network.load_param(str(path)) == 0
    assert network.load_model(str(path.with_suffix(".bin"))) == 0
    return network


def run_network(network, planes):
    """Returns the last blob for the input `planes`, an array of (channels, height, width)."""
    # A Mat borrows its array, and ncnn wants planes aligned as in a clone.
    planes = np.ascontiguousarray(planes, np.float32)
    with network.create_extractor() as extractor:
        assert extractor.input(0, ncnn.Mat(planes).clone()) == 0
        status, result = extractor.extract(len(network.blobs()) - 1)
        assert status == 0
        return np.array(result)
