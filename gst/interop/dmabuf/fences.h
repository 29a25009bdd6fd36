/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Waits on the CPU for the implicit fences of a dma-buf.
 */
#pragma once

#include <glib.h>

/* Waits for the dma-buf's writers, and with `to_write` also for its readers. */
gboolean vkf_dmabuf_wait (gint fd, gboolean to_write, GError **error);
