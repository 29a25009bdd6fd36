# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plays each argument, a pipeline description, to its end. An element named `zooming` zooms in."""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst


def zoom_in(pad, info):
    pad.get_parent().props.zoom *= 1.1
    return Gst.PadProbeReturn.OK


Gst.init(None)
for description in sys.argv[1:]:
    print(description, flush=True)
    pipeline = Gst.parse_launch(description)
    if zooming := pipeline.get_by_name("zooming"):
        zooming.get_static_pad("sink").add_probe(Gst.PadProbeType.BUFFER, zoom_in)
    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        sys.exit(message.parse_error()[0].message)
