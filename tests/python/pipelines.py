# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs pipelines on numpy arrays and on the sample media."""

from pathlib import Path

import gi
import numpy as np
from PIL import Image

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import GLib, Gst, GstVideo

__all__ = ["GLib", "Gst"]

Gst.init(None)

# From Debian's python3-imageio and forensics-samples-files.
IMAGEIO = Path("/usr/lib/python3/dist-packages/imageio/resources/images")
FORENSICS = Path("/usr/share/forensics-samples/original-files")


def run(description, data=None):
    """Runs to EOS. Feeds `data` to the appsrc `in`; returns the samples of the appsink `out`."""
    pipeline = Gst.parse_launch(description)
    samples = []

    def keep(sink):
        sample = sink.emit("pull-sample")
        # A copy, so that pools get their buffers back.
        buffer = sample.get_buffer().copy_deep()
        samples.append(Gst.Sample.new(buffer, sample.get_caps(), sample.get_segment(), None))
        return Gst.FlowReturn.OK

    if sink := pipeline.get_by_name("out"):
        sink.set_property("sync", False)
        sink.set_property("emit-signals", True)
        sink.connect("new-sample", keep)
    try:
        pipeline.set_state(Gst.State.PLAYING)
        if source := pipeline.get_by_name("in"):
            source.emit("push-buffer", Gst.Buffer.new_wrapped(data))
            source.emit("end-of-stream")
        ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
        message = pipeline.get_bus().timed_pop_filtered(120 * Gst.SECOND, ends)
        assert message, f"no end to {description}"
        assert message.type == Gst.MessageType.EOS, message.parse_error()
    finally:
        pipeline.set_state(Gst.State.NULL)
    return samples


def contents(sample):
    return sample.get_buffer().extract_dup(0, sample.get_buffer().get_size())


def planes(sample):
    """The Y, U and V of an I420, Y42B or Y444 frame."""
    info = GstVideo.VideoInfo.new_from_caps(sample.get_caps())
    data = contents(sample)
    return [
        np.ndarray(
            (-(-info.height >> info.finfo.h_sub[i]), -(-info.width >> info.finfo.w_sub[i])),
            np.uint8,
            data,
            info.offset[i],
            (info.stride[i], 1),
        )
        for i in range(3)
    ]


def decode(path, limit=-1):
    """The first frames of a file, or all, as its decoder gives them."""
    return run(f"{decoder(path, limit)} ! appsink name=out")


def decoder(path, limit):
    assert path.exists(), f"{path} is not installed"
    eos_after = limit + 1 if limit > 0 else -1
    return f'filesrc location="{path}" ! decodebin ! video/x-raw ! identity eos-after={eos_after}'


def vkscale(image, size, method):
    """Stretches an array of (height, width, channels) to (width, height)."""

    def caps(width, height):
        return (
            f"other/tensors,format=static,num_tensors=1,types={image.dtype.name},"
            f"dimensions={image.shape[2]}:{width}:{height}:1,framerate=0/1"
        )

    (sample,) = run(
        f"appsrc name=in format=time caps={caps(image.shape[1], image.shape[0])} ! "
        f"vkscale input-layout=nhwc add-borders=false method={method} ! {caps(*size)} ! "
        "appsink name=out",
        image.tobytes(),
    )
    return np.frombuffer(contents(sample), image.dtype).reshape(size[1], size[0], -1)


def pillow(plane, size, method=Image.Resampling.LANCZOS, box=None):
    """Pillow's resize in floats, which neither rounds nor clips between its two passes."""
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, method, box))


def assert_close(got, expected, tolerance):
    assert got.shape == expected.shape
    np.testing.assert_allclose(got.astype(float), expected, rtol=0, atol=tolerance)
