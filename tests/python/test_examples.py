# SPDX-License-Identifier: LGPL-2.1-or-later
"""The programs in docs/examples, run as a user runs them, through the real ONNX Runtime."""

import os
import sys
from pathlib import Path

import networks
import numpy as np
import pytest
from compare import assert_close
from external import run_program
from PIL import Image
from pipelines import Gst

pytestmark = pytest.mark.long

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
UPSCALER = networks.Upscaler()
# Half a code value for rounding, and a little for float32.
ROUNDING = 0.501


def example(name, *arguments, status=0, **environment):
    command = [sys.executable, EXAMPLES / name] if isinstance(name, str) else [name]
    result = run_program(*command, *arguments, **environment)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def png(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


@pytest.fixture(scope="module")
def upscaler(tmp_path_factory):
    return UPSCALER.save(tmp_path_factory.mktemp("models") / "upscaler.onnx")


@pytest.fixture
def noise():
    return np.random.default_rng(5).integers(0, 256, (45, 67, 3), np.uint8)


def test_upscale_equals_the_untiled_eight_way_average(tmp_path, noise):
    source, output = png(tmp_path / "in.png", noise), tmp_path / "out.png"
    model = UPSCALER.save(tmp_path / "fixed.onnx", side=48)
    example("upscale-tiles.py", model, source, output, "--tta")

    expected = UPSCALER.upscale(noise, tta=True)
    assert_close(np.asarray(Image.open(output)), expected, ROUNDING)
    plain = UPSCALER.upscale(noise, tta=False)
    assert np.abs(expected - plain).mean() > 5, "the weights are too symmetric"


@pytest.mark.quick
def test_upscale_keeps_alpha(tmp_path, upscaler, noise):
    alpha = np.zeros(noise.shape[:2], np.uint8)
    alpha[:, 30:] = 255
    source, output = png(tmp_path / "in.png", np.dstack([noise, alpha])), tmp_path / "out.png"
    assert example("upscale-tiles.py", upscaler, source, output).stderr == ""

    result = np.asarray(Image.open(output))
    assert_close(result[..., :3], UPSCALER.upscale(noise, tta=False), ROUNDING)
    assert (result[:, :56, 3] == 0).all()
    assert (result[:, 64:, 3] == 255).all()


def test_a_missing_onnx_runtime_is_explained(tmp_path, upscaler):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    result = example("upscale-tiles.py", upscaler, "in.png", "out.png", status=1, PYTHONPATH=path)
    assert "pip install onnxruntime" in result.stderr


@pytest.mark.parametrize(
    ("channels", "source", "target", "message"),
    [
        (1, "in.png", "out.png", "expected one float or uint8 input"),
        (3, "absent.png", "out.png", "absent.png: no such file"),
        (3, "model.onnx", "out.png", "upscale-tiles.py: "),
        (3, "in.png", "absent/out.png", "Could not open file"),
    ],
)
def test_upscale_explains_bad_files(tmp_path, noise, channels, source, target, message):
    png(tmp_path / "in.png", noise)
    model = networks.save_identity(tmp_path / "model.onnx", channels)
    result = example("upscale-tiles.py", model, tmp_path / source, tmp_path / target, status=1)
    assert message in result.stderr


@pytest.mark.quick
def test_the_c_example_finds_a_spot_in_the_source(tmp_path):
    plugin = Path(Gst.ElementFactory.find("vkscale").get_plugin().get_filename())
    program = plugin.parents[1] / "docs" / "examples" / "read-tensors"
    assert program.exists(), "build with -Dexamples=enabled"
    y, x = np.mgrid[:700, :1001] + 0.5
    spot = (255 - 20 * np.hypot(x - 811.5, y - 123.5)).clip(min=0).astype(np.uint8)

    # In a build with ASan, the program has its own copy of the runtime that Python preloads.
    result = example(program, png(tmp_path / "in.png", spot), LD_PRELOAD="")
    *_, found_x, found_y = result.stdout.split()
    assert (float(found_x), float(found_y)) == pytest.approx((811.5, 123.5), abs=0.9)
