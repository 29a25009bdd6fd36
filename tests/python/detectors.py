# SPDX-License-Identifier: LGPL-2.1-or-later
"""Small detectors with seeded weights, and a float64 reference for all that vkdetect does."""

from typing import NamedTuple

import numpy as np
from builder import Graph
from pipelines import GLib, GstVideo, Pipeline

STRIDES = (8, 16, 32)
N_CLASSES = 3
GREY = 114 / 255


class Box(NamedTuple):
    label: str
    class_id: int
    score: float
    edges: tuple  # left, top, right, bottom


def boxes_of(sample):
    boxes, buffer = [], sample.get_buffer()
    while roi := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, len(boxes)):
        found = roi.get_param("detection")
        edges = (roi.x, roi.y, roi.x + roi.w, roi.y + roi.h)
        label = GLib.quark_to_string(roi.roi_type)
        boxes.append(Box(label, found["label_id"], found["confidence"], edges))
    return boxes


def detect(model, pixels, properties="", caps="", before="identity", warnings=0, **values):
    """Returns the boxes that vkdetect attaches to a picture of (height, width, 3)."""
    height, width, _ = pixels.shape
    pipeline = Pipeline(
        f"appsrc name=in caps=video/x-raw,format=RGBx,width={width},height={height}{caps} ! "
        f"{before} ! vkdetect name=it {properties} ! fakesink name=out",
        model=model,
    )
    pipeline["it"].set_properties(**values)
    (sample,) = pipeline.run(np.dstack([pixels, pixels[..., :1]]).tobytes())
    assert len(pipeline.warnings) == warnings
    return boxes_of(sample)


# ---- The models ----


def predict_cells(g, n_values):
    """Returns logits of (1, n_values, anchors), and the anchors' centres and strides."""
    levels, centres, strides = [], [], []
    for stride in STRIDES:
        means = g.AveragePool(g.input, kernel_shape=[stride] * 2, strides=[stride] * 2)
        logits = g.conv(g.Mul(g.Sub(means, 0.5), 8.0), n_values, (1, 1))
        levels.append(g.Reshape(logits, [1, n_values, -1]))
        y, x = np.indices(means.shape[2:]).reshape(2, -1)
        centres.append((np.stack([x, y]) + 0.5) * stride)
        strides.append(np.full(x.size, float(stride)))
    return g.Concat(*levels, axis=2), np.hstack(centres), np.hstack(strides)


def rows(g, x, start, end):
    return g.Slice(x, [start], [end], [1])


def yolov8_head(g):
    logits, centres, strides = predict_cells(g, 4 + N_CLASSES)
    values = g.Sigmoid(logits)
    middles = g.Add(g.Mul(g.Sub(rows(g, values, 0, 2), 0.5), strides), centres)
    sizes = g.Mul(g.Add(rows(g, values, 2, 4), 1.0), 2 * strides)
    return g.Concat(middles, sizes, rows(g, values, 4, 4 + N_CLASSES), axis=1)


def yolov5_head(g):
    def one_anchor():
        with_classes = yolov8_head(g)
        objectness = g.Sigmoid(predict_cells(g, 1)[0])
        return g.Concat(
            rows(g, with_classes, 0, 4), objectness, rows(g, with_classes, 4, 99), axis=1
        )

    return g.Transpose(g.Concat(*(one_anchor() for _ in range(3)), axis=2), perm=[0, 2, 1])


def end_to_end_head(g):
    boxes = yolov8_head(g)
    middles, halves = rows(g, boxes, 0, 2), g.Mul(rows(g, boxes, 2, 4), 0.5)
    classes = g.rng.integers(0, N_CLASSES, (1, 1, boxes.shape[2])).astype(float)
    corners = g.Sub(middles, halves), g.Add(middles, halves)
    return g.Transpose(g.Concat(*corners, rows(g, boxes, 4, 5), classes, axis=1), perm=[0, 2, 1])


HEADS = {"yolov8": yolov8_head, "yolov5": yolov5_head, "end-to-end": end_to_end_head}


def make_detector(head, rng, size):
    g = Graph(rng, (1, 3, size[1], size[0]))
    return g.model(HEADS[head](g))


# ---- The reference ----


def resize(image, size):
    """Bilinear, with two taps."""
    for axis, length in ((1, size[0]), (0, size[1])):
        old = image.shape[axis]
        at = ((np.arange(length) + 0.5) * old / length - 0.5).clip(0, old - 1)
        first = np.floor(at).astype(int)
        weights = np.expand_dims(at - first, (1 - axis, 2))
        second = image.take(np.minimum(first + 1, old - 1), axis)
        image = image.take(first, axis) * (1 - weights) + second * weights
    return image


def letterbox(image, size, pixel_aspect=1):
    """Returns the model's input, and the picture's origin and size in it."""
    shown = np.array([image.shape[1] * pixel_aspect, image.shape[0]])
    extent = np.rint(shown * (size / shown).min()).astype(int)
    x, y = origin = (size - extent) // 2
    result = np.full((size[1], size[0], 3), GREY)
    result[y : y + extent[1], x : x + extent[0]] = resize(image / 255, extent)
    return result.transpose(2, 0, 1)[None], origin, extent


def decode(head, output):
    """Returns the corners, the score and the class of each box."""
    table = output[0].T if head == "yolov8" else output[0]
    if head == "end-to-end":
        return table[:, :4], table[:, 4], table[:, 5].astype(int)
    scores = table[:, 4:] if head == "yolov8" else table[:, 5:] * table[:, 4:5]
    middles, halves = table[:, :2], table[:, 2:4] / 2
    return np.hstack([middles - halves, middles + halves]), scores.max(1), scores.argmax(1)


def overlap(a, b):
    shared = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(min=0).prod()
    return shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared)


def select(corners, scores, classes, to_frame, threshold=0.25, max_overlap=0.7):
    """Returns the Boxes, best first, with edges that are not rounded."""
    kept = []
    for n in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > threshold)]:
        edges = np.floor(to_frame(corners[n]) + 0.5)
        rivals = (corners[other] for other in kept if classes[other] == classes[n])
        if (edges[2:] > edges[:2]).all() and all(
            overlap(corners[n], rival) <= max_overlap for rival in rivals
        ):
            kept.append(n)
    return [Box(str(classes[n]), classes[n], scores[n], to_frame(corners[n])) for n in kept]


def assert_same_boxes(found, expected):
    """Boxes whose scores differ by less than float32's error may come in either order."""
    assert [box.score for box in found] == sorted((box.score for box in found), reverse=True)
    assert len(found) == len(expected)
    left = list(found)
    for box in expected:
        matches = [
            each
            for each in left
            if each[:2] == box[:2]
            and abs(each.score - box.score) < 1e-4
            and np.abs(np.subtract(each.edges, box.edges)).max() < 0.51
        ]
        assert matches, f"{box} is not among {found}"
        left.remove(matches[0])
