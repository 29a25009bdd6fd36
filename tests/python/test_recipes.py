# SPDX-License-Identifier: LGPL-2.1-or-later
"""The results of the recipes for vision models in docs/recipes.md, with small stand-in models."""

import re
import sys
from pathlib import Path

import gi
import networks
import numpy as np
import pytest
from compare import assert_close
from external import excuse_stock_leaks, ffmpeg, run_program
from PIL import Image
from pipelines import Gst, Pipeline, contents

PAGE = Path(__file__).resolve().parents[2] / "docs" / "recipes.md"
WIDTH, HEIGHT, N_FRAMES = 320, 180, 3
# The boxes of the stand-in for YOLO in a frame of that size: x, y, width and height
CAR, PERSON = (40, 30, 80, 60), (200, 50, 40, 100)
CAR_COLOUR, PERSON_COLOUR = (250, 120, 60), (0, 160, 40)
# A recipe's first elements, which a test replaces to leave out the decoder
FILE = "gst-launch-1.0 filesrc location=input.mp4 ! decodebin"
BLACK_FRAMES = (
    f"videotestsrc pattern=black num-buffers={N_FRAMES} ! "
    f"video/x-raw,format=RGBx,width={WIDTH},height={HEIGHT}"
)


def recipe(heading):
    """The first code block under the heading."""
    pattern = rf"^## {heading}\n.*?```\w+\n(.*?)```"
    return re.search(pattern, PAGE.read_text(), re.DOTALL | re.M)[1].replace("\\\n", " ")


def needs(element):
    is_missing = not Gst.ElementFactory.find(element)
    return pytest.mark.skipif(is_missing, reason=f"this GStreamer has no {element}")


def inside(box, margin=0):
    x, y, width, height = box
    return np.s_[y + margin : y + height - margin, x + margin : x + width - margin]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with the stand-in models."""
    networks.save_stand_ins(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save_clip(frames):
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", 10, "-i", "-"]
    ffmpeg(*source, "-pix_fmt", "yuv420p", "-crf", 1, "input.mp4", data=frames.tobytes())


def launch(heading):
    done = run_program("bash", "-c", recipe(heading), **excuse_stock_leaks(recipe(heading)))
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stdout + done.stderr


def on_black_frames(heading):
    """The recipe's pipeline with another source and another sink."""
    *elements, _sink = recipe(heading).replace(FILE, BLACK_FRAMES).split("!")
    return Pipeline("!".join([*elements, " video/x-raw,format=RGBx ! fakesink name=out"]))


@needs("objectdetectionoverlay")
def test_the_boxes_are_drawn(folder):
    samples = on_black_frames("Draw the boxes").run()
    assert len(samples) == N_FRAMES
    for sample in samples:
        is_lit = np.frombuffer(contents(sample), np.uint8).reshape(HEIGHT, WIDTH, 4)[..., 1] > 100
        for x, y, width, height in (CAR, PERSON):
            assert is_lit[[y, y + height - 1], x : x + width].all()
            assert is_lit[y : y + height, [x, x + width - 1]].all()
            assert not is_lit[inside((x, y, width, height), 4)].any()
            assert is_lit[y - 20 : y - 4, x : x + width].any(), "the label is missing"


@needs("ioutracker")
def test_each_object_keeps_its_id(folder):
    gi.require_version("GstAnalytics", "1.0")
    from gi.repository import GstAnalytics

    def keep_ids(_pad, info, frames):
        meta = GstAnalytics.buffer_get_analytics_relation_meta(info.get_buffer())
        relation = GstAnalytics.RelTypes.RELATE_TO
        ids = {
            tuple(found.get_location()[1:5]): track.get_info()[1]
            for found in meta.iter_on_type(GstAnalytics.ODMtd)
            for track in found.iter_direct_related(relation, GstAnalytics.TrackingMtd)
        }
        frames.append(ids)
        return Gst.PadProbeReturn.OK

    # The samples of run () are copies, and GStreamer 1.28.1 leaves the detections out of a copy.
    pipeline, frames = on_black_frames("Track objects"), []
    pipeline["out"].get_static_pad("sink").add_probe(Gst.PadProbeType.BUFFER, keep_ids, frames)
    pipeline.run()
    first, *others = frames
    assert first.keys() == {CAR, PERSON}
    assert first[CAR] != first[PERSON]
    assert others == [first] * (N_FRAMES - 1)


@pytest.mark.long
def test_each_box_is_printed_with_its_class(folder):
    frames = np.full((N_FRAMES, HEIGHT, WIDTH, 3), (0, 0, 255), np.uint8)
    for frame in frames:
        frame[inside(CAR)], frame[inside(PERSON)] = CAR_COLOUR, PERSON_COLOUR
    frames[-1][inside(CAR)] = PERSON_COLOUR
    save_clip(frames)

    done = run_program(sys.executable, "-c", recipe("Detect and classify"))
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        f"{time:.2f} s: {label} at {list(box)} is {name}"
        for time, car_class in ((0, "red"), (0.1, "red"), (0.2, "green"))
        for label, box, name in (("car", CAR, car_class), ("person", PERSON, "green"))
    ]


@pytest.mark.long
def test_the_program_names_a_missing_model(folder):
    (folder / "input.mp4").touch()
    (folder / "resnet18.onnx").unlink()
    done = run_program(sys.executable, "-c", recipe("Detect and classify"))
    assert done.returncode == 1
    assert "resnet18.onnx" in done.stderr


@pytest.mark.long
def test_the_background_is_replaced_around_a_moving_subject(folder):
    background = (30, 60, 200)
    Image.new("RGB", (100, 100), background).save("background.jpg", quality=100)
    boxes = [(20 + 100 * n, 30, 80, 60) for n in range(N_FRAMES)]
    frames = np.full((N_FRAMES, HEIGHT, WIDTH, 3), PERSON_COLOUR, np.uint8)
    for frame, box in zip(frames, boxes, strict=True):
        frame[inside(box)] = CAR_COLOUR
    save_clip(frames)

    launch("Replace the background")
    size = f"{WIDTH}x{HEIGHT}"
    data = ffmpeg("-i", "replaced.mkv", "-s", size, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    for frame, box in zip(np.frombuffer(data, np.uint8).reshape(frames.shape), boxes, strict=True):
        is_outside = np.ones((HEIGHT, WIDTH), bool)
        is_outside[inside(box, -4)] = False
        assert np.abs(frame[inside(box, 4)] - np.array(CAR_COLOUR)).max() <= 8
        assert np.abs(frame[is_outside] - np.array(background)).max() <= 8


@pytest.mark.long
def test_the_nearest_point_of_a_depth_map_is_white(folder):
    red = np.linspace(0, 255, 718).round().astype(np.uint8)
    Image.fromarray(np.tile(red[:, None] * np.uint8([1, 0, 0]), (518, 1, 1))).save("input.png")

    launch("A depth map")
    depth = (red[100:-100] / 255 - 0.485) / 0.229
    expected = np.tile((depth / depth.max()).clip(0, 1), (518, 1))
    assert_close(np.asarray(Image.open("depth.png")) / 65535, expected, 1e-3)
