# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs GStreamer pipelines in this process. All Python tests drive their pipelines through it."""

import atexit
import functools
import itertools

import gi
import numpy as np
from external import missing
from sets import TIMEOUT

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import GLib, Gst, GstVideo

__all__ = ["GLib", "Gst", "GstVideo"]

Gst.init([])

# The start of a pipeline that decodes the H.264 in an MP4 file.
H264_FILE = "filesrc ! qtdemux ! avdec_h264 name=decoder"


class PipelineError(Exception):
    """Holds the text of every error message that the pipeline posted."""


@functools.cache
def open_device():
    """Keeps the Vulkan device open until exit, so that each shader is compiled only once."""
    GLib.log_set_always_fatal(GLib.LogLevelFlags.LEVEL_CRITICAL | GLib.LogLevelFlags.LEVEL_WARNING)
    assert Gst.ElementFactory.find("vkscale"), "GST_PLUGIN_PATH does not lead to the plugin"
    element = Gst.ElementFactory.make("vkscale")
    assert element.set_state(Gst.State.READY) == Gst.StateChangeReturn.SUCCESS, "no Vulkan device"
    atexit.register(element.set_state, Gst.State.NULL)


def parse(description):
    try:
        return Gst.parse_launch(description)
    except GLib.Error as error:
        if error.matches(Gst.ParseError.quark(), Gst.ParseError.NO_SUCH_ELEMENT):
            missing(error.message)
        raise


class Pipeline:
    """A pipeline made from a gst-launch description. It can be run once.

    Paths are set as properties, so they need no quoting: `source` is the location of the filesrc,
    `target` that of the filesink, and `model` is the model of each element that runs one.
    """

    def __init__(self, description, source=None, target=None, model=None):
        open_device()
        self.bin = parse(description)
        self.warnings = []
        self._description = description
        self._samples = []
        paths = {
            "filesrc": ("location", source),
            "filesink": ("location", target),
            "vknetwork": ("model", model),
            "vkupscale": ("model", model),
            "vkdetect": ("model", model),
        }
        for element in self.bin.children:
            name, path = paths.get(element.get_factory().get_name(), (None, None))
            if path:
                element.set_property(name, str(path))

    def __getitem__(self, name):
        return self.bin.get_by_name(name)

    def limit_frames(self, count):
        """Drops all but the first `count` buffers that reach the element named `decoder`."""

        def limit(_pad, _info, seen):
            return Gst.PadProbeReturn.OK if next(seen) < count else Gst.PadProbeReturn.DROP

        pad = self["decoder"].get_static_pad("sink")
        pad.add_probe(Gst.PadProbeType.BUFFER, limit, itertools.count())

    def run(self, data=None, seek=None, out=None):
        """Plays to the end, and returns the samples that reached the element named `out`.

        `data`, as bytes or a Gst.Buffer, is the one buffer of the appsrc named `in`. `seek` is the
        (rate, start, stop) of a flushing seek after preroll. `out` is the element to watch, if
        it is not yet in the pipeline. Raises PipelineError if the pipeline posts an error.
        """
        if out := out or self["out"]:
            self._watch(out)
        # Otherwise the change to NULL would discard the messages that are still on the bus.
        self.bin.set_auto_flush_bus(False)
        try:
            messages = self._play(data, seek)
        finally:
            self.bin.set_state(Gst.State.NULL)
        has_ended = any(each.type == Gst.MessageType.EOS for each in messages)
        if not has_ended:
            messages += iter(self.bin.get_bus().pop, None)

        self.warnings = describe(messages, Gst.MessageType.WARNING, Gst.Message.parse_warning)
        if errors := describe(messages, Gst.MessageType.ERROR, Gst.Message.parse_error):
            raise PipelineError("\n".join(errors))
        assert has_ended, f"neither EOS nor an error came from {self._description}"
        return self._samples

    def _watch(self, element):
        # The probes must not refer to self, or they would keep the pipeline alive.
        samples = self._samples

        def keep(pad, info):
            # A copy, so that pools get their buffers back.
            buffer = info.get_buffer().copy_deep()
            segment = pad.get_sticky_event(Gst.EventType.SEGMENT, 0).parse_segment()
            samples.append(Gst.Sample.new(buffer, pad.get_current_caps(), segment, None))
            return Gst.PadProbeReturn.OK

        element.set_property("sync", False)
        element.get_static_pad("sink").add_probe(Gst.PadProbeType.BUFFER, keep)

    def _play(self, data, seek):
        """Returns the messages up to EOS, the first error, or the timeout."""
        messages = []
        if seek:
            messages = self._change_state(Gst.State.PAUSED, Gst.MessageType.ASYNC_DONE)
            if not messages or messages[-1].type != Gst.MessageType.ASYNC_DONE:
                return messages
            # The sink blocks on its preroll buffer, so no sample can arrive before the flush.
            self._samples.clear()
            rate, start, stop = seek
            flags, at = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE, Gst.SeekType.SET
            assert self.bin.seek(rate, Gst.Format.TIME, flags, at, start, at, stop)
        return messages + self._change_state(Gst.State.PLAYING, Gst.MessageType.EOS, data)

    def _change_state(self, state, awaited, data=None):
        if self.bin.set_state(state) == Gst.StateChangeReturn.FAILURE:
            return []
        if data is not None:
            buffer = data if isinstance(data, Gst.Buffer) else Gst.Buffer.new_wrapped(data)
            buffer.pts, buffer.duration = 0, Gst.SECOND // 25
            self["in"].emit("push-buffer", buffer)
            self["in"].emit("end-of-stream")

        bus, messages = self.bin.get_bus(), []
        wanted = awaited | Gst.MessageType.ERROR | Gst.MessageType.WARNING
        while message := bus.timed_pop_filtered(TIMEOUT * Gst.SECOND, wanted):
            messages.append(message)
            if message.type != Gst.MessageType.WARNING:
                break
        return messages


def describe(messages, message_type, parse_message):
    parsed = [parse_message(each) for each in messages if each.type == message_type]
    return [f"{error.message}\n{debug}" for error, debug in parsed]


def run(description, data=None, frames=None, **paths):
    """Makes a Pipeline and runs it."""
    pipeline = Pipeline(description, **paths)
    if frames:
        pipeline.limit_frames(frames)
    return pipeline.run(data)


def run_without_warnings(description, data=None, **paths):
    """Adds a sink to the description, and returns the bytes of all buffers that it gets."""
    pipeline = Pipeline(f"{description} ! fakesink name=out", **paths)
    samples = pipeline.run(data)
    assert not pipeline.warnings
    return b"".join(map(contents, samples))


def decode(path, frames=None):
    return run(f"{H264_FILE} ! fakesink name=out", frames=frames, source=path)


def contents(sample):
    return sample.get_buffer().extract_dup(0, sample.get_buffer().get_size())


def field(sample, name):
    """The value of a field in the sample's caps, or None."""
    # The structure belongs to the caps, which must outlive it.
    caps = sample.get_caps()
    return caps.get_structure(0).get_value(name)


def planes(sample):
    """The Y, U and V planes of an I420, Y42B or Y444 frame."""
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


def vkscale(image, size, method, properties=""):
    """Stretches an array of (height, width, channels) to a `size` of (width, height)."""

    def caps(width, height):
        return (
            f"other/tensors,format=static,num_tensors=1,types={image.dtype.name},"
            f"dimensions={image.shape[2]}:{width}:{height}:1,framerate=0/1"
        )

    (sample,) = run(
        f"appsrc name=in format=time caps={caps(image.shape[1], image.shape[0])} ! "
        f"vkscale input-layout=nhwc add-borders=false method={method} {properties} ! "
        f"{caps(*size)} ! fakesink name=out",
        image.tobytes(),
    )
    return np.frombuffer(contents(sample), image.dtype).reshape(size[1], size[0], -1)
