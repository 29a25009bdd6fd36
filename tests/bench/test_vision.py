# SPDX-License-Identifier: LGPL-2.1-or-later
"""A smoke test of vkfilters-bench-vision, with tiny models in place of the real ones."""

import os
import subprocess

import networks
import numpy as np
import pytest

# These are the sizes of --smoke.
SIDE, BATCH = 32, 2


@pytest.fixture
def folder(tmp_path, rng):
    images = rng.random((BATCH, 3, SIDE, SIDE), np.float32)
    images.tofile(tmp_path / "images.f32")
    for name in ("resnet18", "resnet50", "mobilenet_v2"):
        networks.save_colour_classifier(tmp_path / f"{name}.onnx", SIDE)
        images.mean(axis=(2, 3)).tofile(tmp_path / f"{name}.f32")
    return tmp_path


def bench(*options):
    command = [os.environ["VKF_TEST_BENCH_VISION"], "--smoke", *options]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)


def test_every_job_is_reported(folder):
    # The anchors are in columns, and only the first has a score.
    output = np.zeros((1, 5, 21))
    output[0, :, 0] = (16, 16, 8, 8, 0.9)
    detector = networks.save_constant(folder / "detector.onnx", SIDE, {"output0": output})
    (folder / "peers.py").write_text(r"print('resnet50-1\t3\nresnet50-2\t4')")
    result = bench(
        f"--classifiers={folder}",
        f"--peers={folder}/peers.py",
        f"--detector={detector}",
        f"--csv={folder}/figures.csv",
    )

    assert result.returncode == 0, result.stdout
    figures = (folder / "figures.csv").read_text()
    assert figures.count('"vknetwork"') == 6
    assert 'resnet50-2,"pytorch in a CUDA graph","4"' in figures
    assert 'detect,"detections in a frame","1"' in figures
    assert 'detect,"allocations while warming up","0"' not in figures


def test_wrong_logits_fail(folder):
    np.ones((BATCH, 3), np.float32).tofile(folder / "resnet50.f32")
    result = bench(f"--classifiers={folder}")
    assert result.returncode == 1
    assert "2 jobs failed" in result.stdout
