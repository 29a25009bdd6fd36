/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Downloads a file with GStreamer's source element for its URL.
 */
#pragma once

#include <glib.h>

/* Creates or replaces `destination` only if the whole file arrives and has that checksum. */
gboolean vku_download (
    const gchar *url, const gchar *sha256, const gchar *destination, GError **error);
