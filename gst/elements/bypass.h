/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lets an element of a bin drop out, with no link changed while other threads use them.
 */
#pragma once

#include <gst/gst.h>

/* For an element with one sink pad and one src pad. While the atomic `*is_needed` is FALSE, all
 * that reaches one pad leaves by the other, unseen by the element. The streaming thread sets it,
 * and then sends the caps and the segment again. */
void vkf_bypass_install (GstElement *element, const gint *is_needed);
