#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Enlarges an image in tiles with a model that runs in ONNX Runtime, and writes a PNG file.

vktta splits the image into tiles, an appsink hands each tile to ONNX Runtime, and an appsrc passes
the result to vkttamerge, which stitches the tiles. To upscale whole files, use gst-vkupscale.

example:
  upscale-tiles.py realesrgan-x4.onnx photo.jpg photo-x4.png --tta
"""

import argparse
import sys
from pathlib import Path
from typing import Any

try:
    import gi
    import numpy as np
    import onnxruntime
    from numpy.typing import NDArray

    gi.require_versions({"Gst": "1.0", "GstApp": "1.0"})
    from gi.repository import GLib, Gst, GstApp
except (ImportError, ValueError) as missing:
    sys.exit(
        f"{missing}\nThis program needs ONNX Runtime and GStreamer's Python bindings. On Debian:\n"
        "  apt install python3-gst-1.0 gir1.2-gst-plugins-base-1.0\n"
        "  pip install onnxruntime"
    )

PADDING = 10
# The side of a tile with its padding, for a model that takes any size
DEFAULT_SIDE = 220
ELEMENT_TYPES = {"tensor(float)": "float32", "tensor(float16)": "float16", "tensor(uint8)": "uint8"}
# Waiting in short steps lets the program notice errors and Ctrl-C.
POLL_INTERVAL = 100_000_000  # nanoseconds


class Failure(Exception):
    """An error that the user can fix. It is printed without a traceback."""


class Model:
    """An ONNX model whose only input is an RGB image of the shape [1, 3, H, W]."""

    def __init__(self, path: Path, provider: str) -> None:
        available = onnxruntime.get_available_providers()
        if provider not in available:
            raise Failure(f"ONNX Runtime has no {provider}, only {', '.join(available)}")
        try:
            self.session = onnxruntime.InferenceSession(str(path), providers=[provider])
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise Failure(f"cannot load {path}: {error}") from error

        inputs = self.session.get_inputs()
        kinds = [(len(each.shape), each.shape[1:2], each.type in ELEMENT_TYPES) for each in inputs]
        if kinds != [(4, [3], True)]:
            found = ", ".join(f"{each.type} {each.shape}" for each in inputs)
            raise Failure(f"expected one float or uint8 input of [1, 3, H, W], but found {found}")
        self.input_name: str = inputs[0].name
        self.element_type = ELEMENT_TYPES[inputs[0].type]
        self.height, self.width = (
            size if isinstance(size, int) else DEFAULT_SIDE for size in inputs[0].shape[2:]
        )

    def enlarge(self, tile: Gst.Buffer) -> NDArray[Any]:
        """Runs the model directly on the mapped buffer, without a copy."""
        shape = (1, 3, self.height, self.width)
        with tile.map(Gst.MapFlags.READ) as mapped:
            tensor = np.frombuffer(mapped.data, self.element_type).reshape(shape)
            try:
                return np.asarray(self.session.run(None, {self.input_name: tensor})[0])
            except Exception as error:
                raise Failure(f"the model failed on a tile of {shape}: {error}") from error
            finally:
                del tensor  # The buffer cannot be unmapped while an array refers to its data.


def make_pipeline(model: Model, source: Path, target: Path, tta: bool) -> Gst.Pipeline:
    if not Gst.ElementFactory.find("vktta"):
        raise Failure("the vkfilters plugin was not found: install it, or set GST_PLUGIN_PATH")
    # videoconvert runs in passthrough mode unless downstream rejects the decoder's format.
    pipeline = Gst.parse_launch(
        "filesrc name=source ! decodebin ! videoconvert ! videoflip video-direction=auto ! "
        f"vktta tile-width={model.width - 2 * PADDING} tile-height={model.height - 2 * PADDING} "
        f"padding={PADDING} variants={'all' if tta else 'identity'} batch=false ! "
        f"other/tensors,num_tensors=1,types={model.element_type},"
        f"dimensions={model.width}:{model.height}:3:1 ! "
        "appsink name=tiles sync=false max-buffers=2 "
        "appsrc name=enlarged format=time ! vkttamerge ! "
        "pngenc snapshot=true ! filesink name=target async=false"
    )
    pipeline.get_by_name("source").props.location = str(source)
    pipeline.get_by_name("target").props.location = str(target)
    return pipeline


def enlarged_sample(tile: Gst.Sample, enlarged: NDArray[Any]) -> Gst.Sample:
    """Makes a sample from the model's output, with the timestamps and metas of the input tile."""
    buffer = Gst.Buffer.new_wrapped(enlarged.tobytes())
    what = Gst.BufferCopyFlags.FLAGS | Gst.BufferCopyFlags.TIMESTAMPS | Gst.BufferCopyFlags.META
    buffer.copy_into(tile.get_buffer(), what, 0, tile.get_buffer().get_size())

    caps = tile.get_caps().copy()
    caps.set_value("types", enlarged.dtype.name)
    caps.set_value("dimensions", ":".join(str(size) for size in reversed(enlarged.shape)))
    return Gst.Sample.new(buffer, caps, tile.get_segment(), None)


def has_ended(pipeline: Gst.Pipeline, timeout: int) -> bool:
    """Raises Failure if the pipeline has posted an error."""
    wanted = Gst.MessageType.ERROR | Gst.MessageType.EOS
    message = pipeline.get_bus().timed_pop_filtered(timeout, wanted)
    if message and message.type == Gst.MessageType.ERROR:
        raise Failure(f"{message.src.get_name()}: {message.parse_error()[0].message}")
    return message is not None


def play(pipeline: Gst.Pipeline, model: Model) -> None:
    tiles: GstApp.AppSink = pipeline.get_by_name("tiles")
    enlarged: GstApp.AppSrc = pipeline.get_by_name("enlarged")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while not has_ended(pipeline, POLL_INTERVAL if tiles.is_eos() else 0):
            if tile := tiles.try_pull_sample(POLL_INTERVAL):
                enlarged.push_sample(enlarged_sample(tile, model.enlarge(tile.get_buffer())))
            elif tiles.is_eos():
                enlarged.end_of_stream()
    finally:
        pipeline.set_state(Gst.State.NULL)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path, help="the model's ONNX file")
    parser.add_argument("input", type=Path, help="the image to enlarge")
    parser.add_argument("output", type=Path, help="the PNG file to write")
    parser.add_argument("--tta", action="store_true", help="average all eight orientations")
    parser.add_argument(
        "--provider",
        default="CPUExecutionProvider",
        help="ONNX Runtime's execution provider (default: %(default)s)",
    )
    args = parser.parse_args()

    Gst.init(None)
    try:
        if not args.input.is_file():
            raise Failure(f"{args.input}: no such file")
        model = Model(args.model, args.provider)
        play(make_pipeline(model, args.input, args.output, args.tta), model)
    except (Failure, GLib.Error) as failure:
        sys.exit(f"{parser.prog}: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
