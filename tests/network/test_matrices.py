# SPDX-License-Identifier: LGPL-2.1-or-later
"""Convolutions on cooperative matrices, on a device that the test layer makes less capable."""

import os
from pathlib import Path

import pytest
from builder import Graph
from checks import check_graph
from runner import Runner


@pytest.mark.skipif(os.environ.get("VKF_TEST_MATRICES") != "1", reason="needs cooperative matrices")
def test_conv_sizes_without_a_float16_accumulator(tmp_path, rng):
    """The validation layer, which is above the test layer, reports any unsupported matrix type."""
    program = Path(os.environ["VKF_RUN_MODEL"])
    shares = (os.environ.get("XDG_DATA_DIRS") or "/usr/share").split(":")
    folders = [f"{share}/vulkan/explicit_layer.d" for share in shares]
    layers = filter(None, [os.environ.get("VK_INSTANCE_LAYERS"), "VK_LAYER_VKF_test"])
    environment = {
        "VK_LAYER_PATH": ":".join([*folders, str(program.parents[1] / "layer")]),
        "VK_INSTANCE_LAYERS": ":".join(layers),
        # The tuning for a software device has small workgroups, which compile sooner.
        "VKF_TEST_DEVICE": "software+no-float16-accumulator",
        "GST_VKF_FAST_PATHS": "1",
    }
    runner = Runner([program], tmp_path, environment)
    try:
        for inputs, outputs, kernel in [(17, 13, (3, 3)), (32, 64, (1, 1))]:
            g = Graph(rng, (1, inputs, 13, 19))
            y = g.prelu(g.conv(g.input, outputs, kernel))
            check_graph(runner, tmp_path / "model.onnx", g, y, "float16")
    finally:
        runner.close()
