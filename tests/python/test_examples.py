# SPDX-License-Identifier: LGPL-2.1-or-later
"""The programs in docs/examples, run as a user runs them, through the real ONNX Runtime."""

import json
import os
import sys
from pathlib import Path

import networks
import numpy as np
import pytest
from compare import assert_close
from external import run_program
from PIL import Image
from pipelines import Gst, run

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


def detect(*arguments):
    return [json.loads(line) for line in example("detect.py", *arguments).stdout.splitlines()]


def png(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


def make_clip(path):
    """Five frames of a moving ball, with a tone."""
    run(
        "videotestsrc pattern=ball num-buffers=5 ! "
        "video/x-raw,format=I420,width=96,height=64,framerate=10/1 ! x264enc ! "
        "mp4mux name=muxer ! filesink "
        "audiotestsrc num-buffers=24 ! audio/x-raw,rate=48000 ! avenc_aac ! queue ! muxer.",
        target=path,
    )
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
    result = example("detect.py", upscaler, "in.png", status=1, PYTHONPATH=path)
    assert "pip install onnxruntime" in result.stderr


@pytest.mark.quick
def test_detect_maps_a_box_back_through_the_letterbox(tmp_path):
    picture = np.zeros((301, 517, 3), np.uint8)
    picture[40:170, 333:480, 0] = 255
    model = networks.save_red_finder(tmp_path / "finder.onnx", side=256)

    (frame,) = detect(model, png(tmp_path / "in.png", picture))
    (found,) = frame["results"]
    assert (found["label"], found["score"]) == ("red", 0.9)
    # A pixel of the tensor is two of the source.
    assert found["box"] == pytest.approx([333, 40, 480, 170], abs=1.1)


@pytest.mark.parametrize(
    ("outputs", "box"),
    [
        # 96x64 lies in the tensor as 64x43 from row 10. One box starts in the bar, one ends there.
        (
            {"output0": [[[16, 0, 48, 32, 0.5, 1], [0, 0, 9, 9, 0.9, 0], [0, 20, 9, 29, 0.1, 0]]]},
            [24, 0, 72, round((32 - 10) * 64 / 43, 1)],
        ),
        (
            {"logits": np.log([[[1, 2, 1], [1, 1, 8]]]), "boxes": [[[0.5, 0.25, 0.5, 0.5]] * 2]},
            [24, 0, 72, 32],
        ),
    ],
    ids=["suppressed-yolo", "detr"],
)
def test_detect_reads_other_detectors_in_every_frame(tmp_path, outputs, box):
    model = networks.save_constant(tmp_path / "constant.onnx", 64, outputs)
    frames = detect(model, make_clip(tmp_path / "in.mp4"))

    assert [frame["time"] for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert all(frame["results"] == [{"label": "1", "score": 0.5, "box": box}] for frame in frames)


def test_detect_classifies_the_normalised_centre(tmp_path):
    picture = np.full((60, 100, 3), (255, 0, 0), np.uint8)
    picture[:, 15:85] = colour = (40, 200, 120)
    labels = tmp_path / "labels.txt"
    labels.write_text("red\ngreen\nblue\n")
    model = networks.save_colour_classifier(tmp_path / "colour.onnx", side=32)

    (frame,) = detect(model, png(tmp_path / "in.png", picture), "--labels", labels)
    powers = np.exp((np.divide(colour, 255) - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    scores = sorted(powers / powers.sum(), reverse=True)
    assert [found["label"] for found in frame["results"]] == ["green", "blue", "red"]
    assert [found["score"] for found in frame["results"]] == pytest.approx(scores, abs=1e-4)
    assert frame["results"][0]["box"] == [20, 0, 80, 60]


@pytest.mark.parametrize("batch", [None, 2], ids=["any-batch", "batch-of-2"])
def test_each_box_of_a_detector_is_classified(tmp_path, batch):
    picture = np.zeros((200, 400, 3), np.uint8)
    boxes = [[20, 40, 120, 100], [300, 0, 400, 50], [160, 120, 200, 200]]
    for (left, top, right, bottom), channel in zip(boxes, (2, 0, 1), strict=True):
        picture[top:bottom, left:right, channel] = 255
    # The picture lies in the detector's tensor at a quarter of its size, from row 25.
    shift = np.array([0, 25, 0, 25])
    rows = [[*np.divide(box, 4) + shift, 0.9 - i / 10, 0] for i, box in enumerate(boxes)]
    detector = networks.save_constant(tmp_path / "detector.onnx", 100, {"output0": [rows]})
    classifier = networks.save_colour_classifier(tmp_path / "colour.onnx", 16, batch)
    labels = tmp_path / "labels.txt"
    labels.write_text("red\ngreen\nblue\n")

    arguments = [detector, png(tmp_path / "in.png", picture), "--classifier", classifier]
    result = example("detect-and-classify.py", *arguments, "--classifier-labels", labels)
    found = json.loads(result.stdout)["results"]
    assert [each["box"] for each in found] == boxes
    assert [each["class"] for each in found] == ["blue", "red", "green"]
    powers = np.exp((np.array([0, 0, 1]) - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    assert found[0]["class-score"] == pytest.approx(powers[2] / powers.sum(), abs=1e-4)


def test_frames_without_boxes_are_printed_too(tmp_path):
    outputs = {"output0": [[[16, 16, 48, 32, 0.5, 1]]]}
    arguments = [
        networks.save_constant(tmp_path / "detector.onnx", 64, outputs),
        make_clip(tmp_path / "in.mp4"),
        "--classifier",
        networks.save_colour_classifier(tmp_path / "colour.onnx", 16),
    ]

    for threshold, count in ((0.4, 1), (0.6, 0)):
        result = example("detect-and-classify.py", *arguments, "--threshold", threshold)
        frames = [json.loads(line)["results"] for line in result.stdout.splitlines()]
        assert [sum("class" in each for each in found) for found in frames] == [count] * 5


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
