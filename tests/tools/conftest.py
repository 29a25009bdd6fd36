# SPDX-License-Identifier: LGPL-2.1-or-later
"""The fixtures of gst-vkupscale's tests."""

import pytest

pytest.register_assert_rewrite("clips", "tool")

import networks
from tool import Upscale


@pytest.fixture(scope="session")
def doubler(tmp_path_factory):
    return networks.save_doubler(tmp_path_factory.mktemp("models") / "doubler.onnx")


@pytest.fixture
def upscale(doubler):
    return Upscale(doubler)
