/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Names the video formats that an element refuses, of which GStreamer says only "not-negotiated".
 */
#pragma once

#include <gst/gst.h>

/* Watches the element's sink pad, which keeps the state. Caps that arrive there get an error. A
 * query gets only a warning, since whoever asks may have something else to try. */
void vkf_pad_explain_refusals (GstPad *sink);
