# SPDX-License-Identifier: LGPL-2.1-or-later
"""The labels that vkdetect reads, and the models and files that it refuses."""

import networks
import numpy as np
import pytest
from detectors import detect
from pipelines import PipelineError
from sets import thin
from test_detect import BLACK, save_boxes, save_yolov8

LABELS = ["person", 'it\'s "a" ! b, c\\d %s', "Straßenbahn 路"]
ROWS = [[0, 8, 9, 20, 0.9 - n / 10, n] for n in range(len(LABELS))]
TEXT = "\n".join(LABELS)


@thin(quick=2)
@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        f"{TEXT}\n\n \n".replace("\n", "\r\n").encode("utf-8-sig"),
        f"{TEXT}\n".replace("\n", "\r").encode(),
        f" {TEXT}\n".replace("\n", " \t\n ").encode(),
    ],
    ids=["plain", "windows", "old-mac", "spaces"],
)
def test_labels_file_as_people_save_it(tmp_path, data):
    (tmp_path / "my labels.TXT").write_bytes(data)
    model = save_boxes(tmp_path, ROWS, names=dict(enumerate("abc")))
    found = detect(model, BLACK, labels=str(tmp_path / "my labels.TXT"))
    assert [box.label for box in found] == LABELS


@pytest.mark.parametrize("names", [dict(enumerate(LABELS)), LABELS], ids=["dict", "list"])
def test_labels_of_the_model_file(tmp_path, names):
    assert [box.label for box in detect(save_boxes(tmp_path, ROWS, names=names), BLACK)] == LABELS


@pytest.mark.long
def test_an_empty_line_keeps_its_class_number(tmp_path):
    (tmp_path / "labels").write_text("a\n\nc\n")
    found = detect(save_boxes(tmp_path, ROWS), BLACK, labels=str(tmp_path / "labels"))
    assert [box.label for box in found] == ["a", "1", "c"]


@thin(quick=1)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"a\nb\nc\n", "has 2 classes, but there are 3 labels"),
        ("a\nb\n".encode("utf-16"), "not text in UTF-8"),
        ("a\nß\n".encode("latin-1"), "not text in UTF-8"),
    ],
)
def test_bad_labels_file(tmp_path, data, message):
    if data is not None:
        (tmp_path / "labels").write_bytes(data)
    model = save_yolov8(tmp_path, 64, [[20, 30, 20, 20, 0.5, 0]])
    with pytest.raises(PipelineError, match=message):
        detect(model, BLACK, labels=str(tmp_path / "labels"))


@pytest.mark.long
@pytest.mark.parametrize(
    ("rows", "names", "message"),
    [
        (ROWS, ["a", "b"], "class 2, but there are only 2 labels"),
        (ROWS, {1: "a"}, "`names` is not a list"),
        (ROWS, [None], "`names` is not a list"),
        ([[0, 8, 9, 20, 0.9, 0.5]], [], "holds 0.5, which is no class number"),
    ],
)
def test_classes_that_do_not_fit(tmp_path, rows, names, message):
    with pytest.raises(PipelineError, match=message):
        detect(save_boxes(tmp_path, rows, names=names), BLACK)


@thin(quick=1)
@pytest.mark.parametrize(
    "shapes",
    [[(1, 1000)], [(1, 7, 83)], [(1, 84, 85)], [(1, 38, 84), (1, 32, 16, 16)], [(1, 9, 3)] * 2],
)
def test_the_shapes_of_an_unknown_head_are_named(tmp_path, shapes):
    outputs = {f"output{n}": np.zeros(shape) for n, shape in enumerate(shapes)}
    text = ", ".join("x".join(map(str, shape)) for shape in shapes)
    with pytest.raises(PipelineError, match=f"Of 64x64 pixels it makes {text}, and not"):
        detect(networks.save_constant(tmp_path / "model.onnx", 64, outputs), BLACK)


def test_models_that_make_no_boxes(tmp_path):
    with pytest.raises(PipelineError, match="makes a picture, and no boxes"):
        detect(networks.save_doubler(tmp_path / "doubler.onnx"), BLACK)
    with pytest.raises(PipelineError, match="makes a mask, and no boxes"):
        detect(networks.save_redness(tmp_path / "mask.onnx"), BLACK)
    with pytest.raises(PipelineError, match="names no file"):
        detect(None, BLACK)
