#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds objects in a picture or a video, or classifies it, and prints a line of JSON a frame.

vkscale makes the model's input in one step. Boxes are [left, top, right, bottom] in pixels of
the upright source, mapped back through GstVkfGeometryMeta. The outputs tell the kind of model:

  [1, classes]                     a classifier; sees the centre; ImageNet's mean and std
  [1, 4 + classes, boxes]          YOLOv8 and YOLO11; letterboxed; 0..1
  [1, boxes, 6]                    YOLO with suppression built in; letterboxed; 0..1
  [1, boxes, classes + 1] and      DETR; stretched; ImageNet's mean and std
    [1, boxes, 4]

example:
  detect.py yolo11n.onnx street.mp4 --threshold 0.5 > boxes.jsonl
"""

import argparse
import ast
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tensor_pipeline import Array, Failure, Gst, Model, TensorPipeline, argument_parser, run

import numpy as np  # isort: skip (tensor_pipeline explains a missing numpy)

IMAGENET_MEAN = [0.485, 0.456, 0.406]
IMAGENET_STD = [0.229, 0.224, 0.225]
YOLO_GREY = 0xFF727272


class Results(NamedTuple):
    """Boxes are corners, in pixels of the tensor."""

    boxes: Array
    scores: Array
    classes: Array


# Takes the model's outputs without their batch axis, and the tensor's (width, height).
Decoder = Callable[[list[Array], Array], Results]


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def corners(centres_and_sizes: Array) -> Array:
    centres, sizes = centres_and_sizes[:, :2], centres_and_sizes[:, 2:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def decode_classifier(outputs: list[Array], size: Array) -> Results:
    scores = outputs[0]
    if scores.min() < 0 or not np.isclose(scores.sum(), 1, atol=0.01):
        scores = softmax(scores)
    return Results(np.tile([0, 0, *size], (len(scores), 1)), scores, np.arange(len(scores)))


def decode_yolo(outputs: list[Array], _size: Array) -> Results:
    rows = outputs[0].T
    return Results(corners(rows[:, :4]), rows[:, 4:].max(axis=1), rows[:, 4:].argmax(axis=1))


def decode_suppressed_yolo(outputs: list[Array], _size: Array) -> Results:
    rows = outputs[0]
    return Results(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))


def decode_detr(outputs: list[Array], size: Array) -> Results:
    scores = softmax(outputs[0])[:, :-1]  # The last class is "no object".
    return Results(
        corners(outputs[1]) * np.tile(size, 2), scores.max(axis=1), scores.argmax(axis=1)
    )


def choose_decoder(model: Model) -> Decoder:
    shapes = [output.shape for output in model.session.get_outputs()]
    ranks = [len(shape) for shape in shapes]
    if ranks == [2]:
        return decode_classifier
    if ranks == [3]:
        return decode_suppressed_yolo if shapes[0][2] == 6 else decode_yolo
    if ranks == [3, 3] and shapes[1][2] == 4:
        return decode_detr
    raise Failure(f"outputs of {shapes} are of no kind that --help lists")


def best_results(results: Results, threshold: float, max_overlap: float, limit: int) -> list[int]:
    """Indices by falling score, without boxes that repeat a better one of their class."""
    boxes, scores, classes = results
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    left = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= threshold)]
    kept: list[int] = []
    while len(left) and len(kept) < limit:
        best, left = left[0], left[1:]
        kept.append(best)
        starts = np.maximum(boxes[left, :2], boxes[best, :2])
        ends = np.minimum(boxes[left, 2:], boxes[best, 2:])
        shared = (ends - starts).clip(min=0).prod(axis=1)
        overlaps = shared > max_overlap * (areas[left] + areas[best] - shared)
        left = left[~(overlaps & (classes[left] == classes[best]))]
    return kept


def to_source(boxes: Array, buffer: Gst.Buffer, size: Array) -> Array:
    """Maps boxes from the tensor to the source, cutting off what lies in the bars."""
    meta = buffer.get_custom_meta("GstVkfGeometryMeta")
    if not meta:  # The source had the tensor's size.
        return np.asarray(boxes.clip(0, np.tile(size, 2)))

    def pair(*names: str) -> Array:
        return np.tile([meta.get_structure().get_value(name) for name in names], 2)

    within = ((boxes - pair("dest-x", "dest-y")) / pair("dest-width", "dest-height")).clip(0, 1)
    return np.asarray(pair("source-x", "source-y") + within * pair("source-width", "source-height"))


def crop_to_centre(pad: Gst.Pad, info: Gst.PadProbeInfo, size: Array) -> Gst.PadProbeReturn:
    """Gives vkscale the largest central region of the tensor's shape, whenever caps arrive."""
    event = info.get_event()
    if event.type == Gst.EventType.CAPS:
        caps = event.parse_caps()
        frame = np.array([caps.get_structure(0).get_value(side) for side in ("width", "height")])
        region = np.rint(size * (frame / size).min()).astype(int).clip(min=1)
        values = [*((frame - region) // 2), *region]
        for name, value in zip(("x", "y", "width", "height"), values, strict=True):
            pad.get_parent().set_property(f"crop-{name}", int(value))
    return Gst.PadProbeReturn.OK


def build_pipeline(
    model: Model, decode: Decoder, size: Array, args: argparse.Namespace
) -> TensorPipeline:
    imagenet = decode in (decode_classifier, decode_detr) and model.element_type != "uint8"
    in_order = slice(None, None, -1 if args.channel_order == "bgr" else 1)
    mean = args.mean or (IMAGENET_MEAN[in_order] if imagenet else [0])
    std = args.std or (IMAGENET_STD[in_order] if imagenet else [1])
    # Each kind is resized as in its training: YOLO by OpenCV with bars, the others by Pillow.
    # Bars that DETR is not told of move its boxes.
    methods: dict[Decoder, str] = {decode_classifier: "catrom", decode_detr: "bilinear2"}
    method = methods.get(decode, "bilinear")
    pipeline = TensorPipeline(
        args.input,
        f"vkscale name=scale device-index={args.device_index} method={method} "
        f"add-borders={decode not in methods} border-color={YOLO_GREY} "
        f"tensor-layout={model.layout} channel-order={args.channel_order} "
        f'mean="<{",".join(map(str, mean))}>" std="<{",".join(map(str, std))}>" ! '
        + model.input_caps(*size),
    )
    if decode is decode_classifier:
        pad = pipeline["scale"].get_static_pad("sink")
        pad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, crop_to_centre, size)
    return pipeline


def read_labels(model: Model, path: Path | None) -> dict[int, str]:
    if path:
        return dict(enumerate(path.read_text(encoding="utf-8").splitlines()))
    try:  # Ultralytics' exports carry their names as a Python dictionary.
        return dict(ast.literal_eval(model.session.get_modelmeta().custom_metadata_map["names"]))
    except (KeyError, SyntaxError, TypeError, ValueError):
        return {}


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    add = parser.add_argument
    add("--labels", type=Path, metavar="FILE", help="class names, one a line")
    add("--threshold", type=float, help="the lowest score shown (default: 0.25; classifiers 0)")
    add("--top", type=int, metavar="N", help="results a frame (default: 300; classifiers 5)")
    add("--iou", type=float, default=0.7, help="boxes that overlap more are one (default: 0.7)")
    add("--mean", type=float, nargs=3, help="subtracted from 0..1, in the model's channel order")
    add("--std", type=float, nargs=3, help="divides what remains")
    add(
        "--size",
        type=int,
        metavar="PIXELS",
        help="the side of the input, where the model takes any (default: 640; classifiers 224)",
    )
    args = parser.parse_args()
    if any(value is not None and value < 1 for value in (args.size, args.top)):
        parser.error("--size and --top must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    model = Model(args.model, args.provider)
    decode = choose_decoder(model)
    labels = read_labels(model, args.labels)
    side, top, threshold = (224, 5, 0.0) if decode is decode_classifier else (640, 300, 0.25)
    if args.threshold is not None:
        threshold = args.threshold
    size = np.array([model.width or args.size or side, model.height or args.size or side])

    pipeline = build_pipeline(model, decode, size, args)
    with pipeline:
        for frame, sample in enumerate(pipeline.samples()):
            buffer = sample.get_buffer()
            results = decode([output[0].astype(float) for output in model.infer(sample)], size)
            boxes = to_source(results.boxes, buffer, size)
            found = [
                {
                    "label": labels.get(results.classes[i], str(results.classes[i])),
                    "score": round(results.scores[i], 4),
                    "box": boxes[i].round(1).tolist(),
                }
                for i in best_results(results, threshold, args.iou, args.top or top)
                if (boxes[i, 2:] > boxes[i, :2]).all()  # Else it lies in a bar.
            ]
            time = sample.get_segment().to_stream_time(Gst.Format.TIME, buffer.pts)
            seconds = None if time == Gst.CLOCK_TIME_NONE else time / Gst.SECOND
            print(json.dumps({"frame": frame, "time": seconds, "results": found}), flush=True)


if __name__ == "__main__":
    run(main)
