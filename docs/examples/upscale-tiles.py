#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Enlarges an image in tiles with a model that runs outside GStreamer, and writes a PNG file.

vktta splits the image into tiles, an appsink hands each tile to ONNX Runtime, and an appsrc passes
the result to vkttamerge, which stitches the tiles. To upscale whole files, use gst-vkupscale.

example:
  upscale-tiles.py realesrgan-x4.onnx photo.jpg photo-x4.png --tta
"""

from pathlib import Path

from tensor_pipeline import Array, Gst, Model, TensorPipeline, argument_parser, run

PADDING = 10
# The side of a tile with its padding, for a model that takes any size
DEFAULT_SIDE = 220


def enlarged_sample(tile: Gst.Sample, enlarged: Array) -> Gst.Sample:
    """Makes a sample from the model's output, with the timestamps and metas of the input tile."""
    buffer = Gst.Buffer.new_wrapped(enlarged.tobytes())
    what = Gst.BufferCopyFlags.FLAGS | Gst.BufferCopyFlags.TIMESTAMPS | Gst.BufferCopyFlags.META
    buffer.copy_into(tile.get_buffer(), what, 0, tile.get_buffer().get_size())

    caps = tile.get_caps().copy()
    caps.set_value("types", enlarged.dtype.name)
    caps.set_value("dimensions", ":".join(str(size) for size in reversed(enlarged.shape)))
    return Gst.Sample.new(buffer, caps, tile.get_segment(), None)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("output", type=Path, help="the PNG file to write")
    parser.add_argument("--tta", action="store_true", help="average all eight orientations")
    args = parser.parse_args()

    model = Model(args.model, args.provider)
    width, height = model.width or DEFAULT_SIDE, model.height or DEFAULT_SIDE
    pipeline = TensorPipeline(
        args.input,
        f"vktta tile-width={width - 2 * PADDING} tile-height={height - 2 * PADDING} "
        f"padding={PADDING} variants={'all' if args.tta else 'identity'} batch=false "
        f"tensor-layout={model.layout} channel-order={args.channel_order} "
        f"device-index={args.device_index} ! {model.input_caps(width, height)}",
        f"appsrc name=enlarged format=time ! vkttamerge device-index={args.device_index} ! "
        "pngenc snapshot=true ! filesink name=file async=false",
    )
    pipeline["file"].props.location = str(args.output)
    with pipeline:
        for tile in pipeline.samples():
            pipeline["enlarged"].push_sample(enlarged_sample(tile, model.infer(tile)[0]))
        pipeline["enlarged"].end_of_stream()
        while not pipeline.poll():
            pass


if __name__ == "__main__":
    run(main)
