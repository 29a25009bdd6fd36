# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real classifiers, segmenters and detectors give ONNX Runtime's results for a photo.

vision_models_export.py writes the files. pytest's option -s prints the measured errors.
"""

import os
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from checks import PRECISIONS
from external import media, missing
from PIL import Image
from reference import softmax

FOLDER = os.environ.get("VKF_TEST_VISION_MODELS")
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not FOLDER, reason="needs VKF_TEST_VISION_MODELS"),
    pytest.mark.parametrize("precision", PRECISIONS),
]

# The mean and the standard deviation by which a model's input is normalized
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SYMMETRIC = 0.5, 0.5
UNCHANGED = 0, 1
BOX_TOLERANCES = {"float16": 1, "float32": 0.01}  # in pixels
SCORE_TOLERANCES = {"float16": 0.02, "float32": 1e-4}


@pytest.fixture
def run_both(runner, precision):
    """run_both(name, size, normalization) returns our outputs, and then ONNX Runtime's."""

    def run(name, size, normalization):
        path = Path(FOLDER) / f"{name}.onnx"
        if not path.exists():
            missing(path)
        photo = Image.open(media("chelsea.png")).convert("RGB")
        photo = np.asarray(photo.resize(size, Image.Resampling.BILINEAR)) / 255
        mean, deviation = normalization
        array = ((photo - mean) / deviation).transpose(2, 0, 1)[None].astype(np.float32)

        session = onnxruntime.InferenceSession(path)
        image, *masks = session.get_inputs()
        feeds = {mask.name: np.ones((1, *array.shape[2:]), np.int64) for mask in masks}
        expected = session.run(None, {image.name: array, **feeds})
        actual = runner.run(path, array, precision, all_outputs=True).outputs
        assert [each.shape for each in actual] == [each.shape for each in expected]
        return actual, expected

    return run


def assert_within(what, errors, bound):
    error = np.abs(errors).max()
    print(f"{what}: {error:.2g}")
    assert error <= bound, what


@pytest.mark.parametrize(
    ("name", "normalization"), [("resnet18", IMAGENET), ("vit-base", SYMMETRIC)], ids=["cnn", "vit"]
)
def test_classifier(run_both, name, normalization, precision):
    (actual,), (expected,) = run_both(name, (224, 224), normalization)

    assert np.argsort(-actual[0])[:5].tolist() == np.argsort(-expected[0])[:5].tolist()
    assert_within("logits", actual - expected, 5 * SCORE_TOLERANCES[precision])


def test_u2netp(run_both, precision):
    actual, expected = run_both("u2netp", (320, 320), IMAGENET)
    levels = 255 * np.abs(actual[0] - expected[0])

    # The model is unsure of an eighth of this photo. If only its weights are rounded to float16,
    # ONNX Runtime's own mask changes there by up to 26 levels.
    assert_within("mean levels", levels.mean(), 2)
    assert_within("levels", levels, 2 if precision == "float32" else 64)


def test_depth_anything(run_both, precision):
    (actual,), (expected,) = run_both("depth-anything", (322, 238), IMAGENET)

    assert expected.max() > 1
    levels = 255 * (actual - expected) / expected.max()
    assert_within("levels", levels, 0.1 if precision == "float32" else 4)


def test_detr(run_both, precision):
    size = (480, 320)
    (logits, boxes), (expected_logits, expected_boxes) = run_both("detr", size, IMAGENET)
    scores, expected_scores = softmax(logits[0]), softmax(expected_logits[0])
    pixels = (boxes - expected_boxes)[0] * (size * 2)
    # The last class means that a query has found nothing.
    found = expected_scores[:, :-1].max(1) > 0.5

    assert found.any()
    assert_within("scores", scores - expected_scores, SCORE_TOLERANCES[precision])
    assert_within("boxes of objects", pixels[found], BOX_TOLERANCES[precision])
    # The boxes of the other queries amplify rounding errors far more, in float32 too.
    assert_within("all boxes", pixels, 10 * BOX_TOLERANCES[precision])


def size_for(name):
    return (416, 288) if name.endswith("dynamic") else (640, 640)


@pytest.mark.parametrize("name", ["yolov5n", "yolov8n", "yolo11n", "yolo11n-dynamic"])
def test_yolo(run_both, name, precision):
    (actual,), (expected,) = run_both(name, size_for(name), UNCHANGED)

    assert_within("boxes", (actual - expected)[0, :4], BOX_TOLERANCES[precision])
    assert_within("scores", (actual - expected)[0, 4:], SCORE_TOLERANCES[precision])


@pytest.mark.parametrize("name", ["yolov10n", "yolo26n", "yolo26n-dynamic"])
def test_end_to_end_yolo(run_both, name, precision):
    """A row has a box, a score and a class. Rows with nearly equal scores may change places."""
    ((actual,),), ((expected,),) = run_both(name, size_for(name), UNCHANGED)
    assert_within("scores", actual[:, 4] - expected[:, 4], SCORE_TOLERANCES[precision])

    # The last rows may also change places with rows that are not output.
    actual = actual[: len(actual) * 2 // 3]
    distances = np.abs(actual[:, None, :4] - expected[:, :4]).max(2)
    distances[actual[:, None, 5] != expected[:, 5]] = np.inf
    assert_within("boxes", distances.min(1), BOX_TOLERANCES[precision])
    assert len(set(distances.argmin(1))) == len(actual)
