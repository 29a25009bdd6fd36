# SPDX-License-Identifier: LGPL-2.1-or-later
"""vkdetect's boxes, against the float64 reference in detectors.py, and what becomes of them."""

import detectors
import networks
import numpy as np
import pytest
import reference
from detectors import Box, assert_same_boxes, boxes_of, detect
from onnx import helper
from pipelines import Pipeline, contents, field, run
from sets import thin

SIZE = np.array([96, 64])
BLACK = np.zeros((48, 64, 3), np.uint8)
TURN_TAG = "taginject tags=image-orientation=rotate-90"
# The keywords of detect (), the rectangle that is read, and its counter-clockwise quarter turns
FRAMINGS = {
    "bars-above": ({}, (0, 0, 151, 67), 0),
    "crop": ({"properties": "crop-x=31 crop-y=5 crop-width=47"}, (31, 5, 47, 62), 0),
    "turn": ({"properties": "video-direction=90l"}, (0, 0, 151, 67), 1),
    "tag-and-crop": ({"properties": "crop-x=70", "before": TURN_TAG}, (70, 0, 81, 67), -1),
    "ignored-tag": ({"properties": "video-direction=identity", "before": TURN_TAG}, None, 0),
    "narrow-pixels": ({"caps": ",pixel-aspect-ratio=1/2"}, None, 0),
}


def patches(rng, width, height):
    return rng.integers(0, 256, (height, width, 3), np.uint8).repeat(9, 0).repeat(11, 1)[:67, :151]


@thin(quick=3, long=7)
@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("head", detectors.HEADS)
def test_boxes_equal_the_reference(tmp_path, rng, head, framing):
    keywords, rectangle, turns = FRAMINGS[framing]
    x, y, width, height = rectangle or (0, 0, 151, 67)
    pixels, model = patches(rng, 14, 8), detectors.make_detector(head, rng, SIZE)
    upright = np.rot90(pixels[y : y + height, x : x + width], turns)
    tensor, origin, extent = detectors.letterbox(upright, SIZE, 0.5 if "caps" in keywords else 1)

    def to_frame(corners):
        u, v = ((corners.reshape(2, 2) - origin) / extent).clip(0, 1).T
        u, v = {0: (u, v), 1: (1 - v, u), -1: (v, 1 - u)}[turns]
        return np.stack([x + np.sort(u) * width, y + np.sort(v) * height], axis=1).ravel()

    candidates = detectors.decode(head, reference.run(model, tensor))
    expected = detectors.select(*candidates, to_frame, 0.25, 1 if head == "end-to-end" else 0.4)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    found = detect(tmp_path / "model.onnx", pixels, precision=1, iou_threshold=0.4, **keywords)
    assert len(expected) > 3
    assert_same_boxes(found, expected)


def save_boxes(path, rows, **metadata):
    """An end-to-end head for 64x64 that gives these rows of two corners, a score and a class."""
    return networks.save_constant(path / "model.onnx", 64, {"output0": [rows]}, **metadata)


def save_yolov8(path, side, rows):
    """`rows` of a centre, a size and scores go to the last anchors."""
    table = np.zeros((sum((side // stride) ** 2 for stride in detectors.STRIDES), len(rows[0])))
    table[-len(rows) :] = rows
    return networks.save_constant(path / "model.onnx", side, {"output0": table.T[None]})


def test_the_frame_passes_unchanged(tmp_path, rng):
    data = rng.bytes(64 * 48 * 3 // 2)
    caps = "video/x-raw,format=NV12,width=64,height=48,framerate=25/1"
    (sample,) = run(
        f"appsrc name=in format=time caps={caps} ! {TURN_TAG} ! vkdetect ! fakesink name=out",
        data,
        model=save_boxes(tmp_path, [[8, 0, 20, 10, 0.5, 7]]),
    )
    assert contents(sample) == data
    assert [field(sample, name) for name in ("format", "width", "height")] == ["NV12", 64, 48]
    assert boxes_of(sample) == [Box("7", 7, 0.5, (0, 36, 10, 48))]


def test_no_detections(tmp_path):
    assert detect(save_boxes(tmp_path, [[0, 8, 9, 20, 0.25, 0]]), BLACK) == []


def test_overlaps_are_suppressed_only_within_a_class(tmp_path):
    rows = [[20, 30, 20, 20, 0.5, 0], [21, 30, 20, 20, 0.75, 0], [22, 30, 20, 20, 0, 0.625]]
    found = detect(save_yolov8(tmp_path, 64, rows), BLACK)
    assert found == [Box("0", 0, 0.75, (11, 12, 31, 32)), Box("1", 1, 0.625, (12, 12, 32, 32))]


@pytest.mark.long
@pytest.mark.parametrize("limit", [300, 4096])
def test_thousands_of_candidates(tmp_path, rng, limit):
    n = 8400
    scores = 0.3 + rng.permutation(n) / n / 2
    rows = np.column_stack([rng.uniform(9, 630, (n, 2)), np.full((n, 2), 4), scores])
    found = detect(
        save_yolov8(tmp_path, 640, rows),
        np.zeros((640, 640, 3), np.uint8),
        iou_threshold=1,
        **({"max_detections": limit} if limit != 300 else {}),
    )
    assert [box.score for box in found] == pytest.approx(np.sort(scores)[::-1][:limit], abs=1e-6)


def test_boxes_with_nan_or_infinity_are_left_out(tmp_path):
    rows = [
        [20, 30, 8, 8, np.nan, np.nan],
        [np.nan, 30, 8, 8, 0.9, 0],
        [20, 30, np.inf, 8, 0.9, 0],
        [20, 30, 8, 8, np.inf, 0],
        [20, 30, -8, 8, 0.9, 0],
        [1e30, 30, 8, 8, 0.9, 0],
        [40, 30, 8, 8, np.nan, 0.5],
    ]
    found = detect(save_yolov8(tmp_path, 64, rows), BLACK, warnings=1)
    assert found == [Box("1", 1, 0.5, (36, 18, 44, 26))]


@pytest.mark.long
def test_a_frame_that_overflows_float16_runs_again(tmp_path):
    """The score is the mean of the picture, after a detour beyond float16's range."""
    node = helper.make_node
    nodes = [
        node("Conv", ["image", "up"], ["large"]),
        node("Conv", ["large", "down"], ["small"]),
        node("ReduceMean", ["small"], ["mean"], axes=[3], keepdims=0),
        node("ReduceMean", ["mean"], ["score"], axes=[2]),
        node("Concat", ["box", "score", "class"], ["output0"], axis=2),
    ]
    weights = {
        "up": np.full((1, 3, 1, 1), 2**15, np.float32),
        "down": np.full((1, 1, 1, 1), 2**-17, np.float32),
        "box": np.float32([[[0, 0, 8, 8]]]),
        "class": np.float32([[[0]]]),
    }
    model = networks.save(tmp_path / "m.onnx", nodes, [1, 3, 8, 8], {"output0": [1, 1, 6]}, weights)
    found = detect(model, np.full((8, 8, 3), 255, np.uint8), warnings=1)
    assert found == [Box("0", 0, 0.75, (0, 0, 8, 8))]


@pytest.mark.parametrize("swapped", [False, True])
def test_detr_is_stretched_and_has_a_class_for_no_object(tmp_path, swapped):
    outputs = {
        "logits": np.log([[[1, 2, 1], [1, 1, 8]]]),
        "boxes": [[[0.5, 0.25, 0.5, 0.5], [0.5, 0.5, 1, 1]]],
    }
    outputs = dict(reversed(outputs.items())) if swapped else outputs
    (box,) = detect(networks.save_constant(tmp_path / "m.onnx", 64, outputs), BLACK)
    assert box == Box("1", 1, pytest.approx(0.5), (16, 0, 48, 24))


def test_detr_with_a_label_for_every_logit_has_sigmoid_scores(tmp_path):
    outputs = {"logits": [[[-3, 0], [-2, -2]]], "boxes": [[[0.5, 0.25, 0.5, 0.5]] * 2]}
    model = networks.save_constant(tmp_path / "m.onnx", 64, outputs, names={0: "a", 1: "b"})
    assert detect(model, BLACK) == [Box("b", 1, 0.5, (16, 0, 48, 24))]


@pytest.mark.long
@pytest.mark.parametrize(
    ("properties", "mean", "std"),
    [("", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), ('std="<0.5>"', 0, 0.5)],
)
def test_detr_gets_imagenets_normalisation_unless_told_otherwise(tmp_path, properties, mean, std):
    nodes = [
        helper.make_node("ReduceMean", ["image"], ["means"], axes=[2, 3], keepdims=0),
        helper.make_node("Reshape", ["means", "shape"], ["logits"]),
    ]
    weights = {"shape": np.int64([1, 1, 3]), "boxes": np.float32([[[0.5, 0.5, 1, 1]]])}
    outputs = {"logits": [1, 1, 3], "boxes": [1, 1, 4]}
    model = networks.save(tmp_path / "m.onnx", nodes, [1, 3, 8, 8], outputs, weights)
    colour = np.uint8([90, 170, 120])
    powers = np.exp((colour / 255 - mean) / std)

    (box,) = detect(model, BLACK + colour, properties)
    assert box.score == pytest.approx(powers[1] / powers.sum(), abs=2e-3)


def save_brightness_detector(path, side=None, **metadata):
    """Its one box has the input's size less 4 pixels, and its score is the input's mean."""
    node = helper.make_node
    nodes = [
        node("Shape", ["image"], ["shape"]),
        node("Gather", ["shape", "axes"], ["sides"]),
        node("Cast", ["sides"], ["size"], to=1),
        node("Sub", ["size", "four"], ["corner"]),
        node("ReduceMean", ["image"], ["mean"], axes=[3], keepdims=0),
        node("ReduceMean", ["mean"], ["score"], axes=[1, 2]),
        node("Concat", ["origin", "corner", "score", "class"], ["output0"], axis=2),
    ]
    weights = {
        "axes": np.int64([[[3, 2]]]),
        "four": np.float32(4),
        "origin": np.float32([[[0, 0]]]),
        "class": np.float32([[[0]]]),
    }
    shape = [1, 3, side, side]
    return networks.save(path / "m.onnx", nodes, shape, {"output0": [1, 1, 6]}, weights, **metadata)


@thin(quick=1)
@pytest.mark.parametrize(
    ("side", "metadata", "size", "expected"),
    [
        (None, {}, 0, (640, 640)),
        (None, {"imgsz": [40, 80]}, 0, (80, 40)),
        (None, {"imgsz": 32}, 0, (32, 32)),
        (None, {"imgsz": [40, 80]}, 16, (16, 16)),
        (20, {"imgsz": [40, 80]}, 16, (20, 20)),
    ],
)
def test_the_size_of_the_input(tmp_path, side, metadata, size, expected):
    model = save_brightness_detector(tmp_path, side, **metadata)
    (box,) = detect(model, np.full((320, 320, 3), 200, np.uint8), "fit=fill", size=size)
    assert box.edges[2:] == tuple(320 - 4 * 320 // each for each in expected)


@pytest.mark.long
@pytest.mark.parametrize(("order", "score"), [("top", 0.8), ("bottom", 0.4)])
def test_only_the_first_field_is_read(tmp_path, order, score):
    pixels = np.full((32, 32, 3), 102, np.uint8)
    pixels[::2] = 204
    caps = f",interlace-mode=interleaved,field-order={order}-field-first"
    (box,) = detect(save_brightness_detector(tmp_path, 32), pixels, caps=caps)
    assert box.score == pytest.approx(score, abs=1e-3)


@pytest.mark.long
def test_each_box_is_classified(tmp_path):
    picture = np.zeros((128, 256, 4), np.uint8)
    boxes = [[20, 40, 120, 100], [200, 0, 256, 52], [160, 80, 200, 128]]
    for (left, top, right, bottom), channel in zip(boxes, (2, 0, 1), strict=True):
        picture[top:bottom, left:right, channel] = 255
    # The picture lies in the detector's input at a quarter of its size, from row 16.
    corners = np.divide(boxes, 4) + np.array([0, 16, 0, 16])
    rows = [[*box, 0.9 - i / 10, 0] for i, box in enumerate(corners)]
    pipeline = Pipeline(
        "appsrc name=in caps=video/x-raw,format=RGBx,width=256,height=128 ! vkdetect name=find ! "
        "vkroi fit=fill ! other/tensors,dimensions=16:16:3:2 ! vknetwork ! fakesink name=out",
        model=networks.save_colour_classifier(tmp_path / "colour.onnx", 16),
    )
    pipeline["find"].props.model = str(save_boxes(tmp_path, rows))
    samples = pipeline.run(picture.tobytes())

    assert [field(each, "dimensions") for each in samples] == ["3:2", "3:2"]
    logits = np.frombuffer(b"".join(map(contents, samples)), np.float32).reshape(4, 3)
    assert logits == pytest.approx(np.eye(4, 3)[[2, 0, 1, 3]], abs=1e-3)
    metas = [each.get_buffer().get_custom_meta("GstVkfRegionsMeta") for each in samples]
    regions = [region for meta in metas for region in meta.get_structure()["regions"]]
    assert [(each["id"], each["source-x"]) for each in regions] == [(0, 20), (1, 200), (2, 160)]


@pytest.mark.long
def test_neighbours_see_through_the_element(tmp_path):
    """vkscale must find the JPEG encoder, and must not take vkdetect for a second rotation."""
    pipeline = Pipeline(
        f"videotestsrc num-buffers=1 ! video/x-raw,format=I420,width=64,height=48 ! {TURN_TAG} ! "
        "vkscale ! vkdetect video-direction=180 ! identity name=out ! jpegenc ! fakesink",
        model=save_boxes(tmp_path, [[8, 0, 20, 10, 0.5, 7]]),
    )
    (sample,) = pipeline.run()
    assert (field(sample, "width"), field(sample, "height")) == (48, 64)
    assert field(sample, "colorimetry").startswith("1:4:")
