/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The command line of gst-vkupscale, and the output size that it asks for.
 */
#pragma once

#include <gst/gst.h>

typedef struct {
  gchar *input, *output;
  gchar *model, *model_folder;
  gdouble scale; /* 0 if the option is absent, like `width` and `height` */
  gint width, height;
  gint tile_size, device_index;
  gboolean tta;
  gchar *picture_format;
  gint quality; /* from 1 to 100 */
  gchar *encoder;
  GstClockTimeDiff start, end; /* `end` is G_MAXINT64 without --duration */
  gboolean overwrite;
  gboolean lists_models, lists_devices, shows_version;
  gchar *model_to_fetch;
} VkuOptions;

typedef struct {
  gint width, height;
} VkuSize;

/* Also initializes GStreamer. */
gboolean vku_options_parse (VkuOptions *options, gint argc, gchar **argv, GError **error);
void vku_options_clear (VkuOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkuOptions, vku_options_clear)

/* Computes the size of the output, whose pixels are square, for an upright input of `height` rows
 * and the display aspect ratio `aspect`. Both sides become multiples of `multiple`. */
gboolean vku_options_get_size (const VkuOptions *options, gint model_scale, gint height,
    gdouble aspect, gint multiple, VkuSize *size, GError **error);

/* Returns a time in the notation of --start, rounded down to microseconds. */
gchar *vku_format_time (GstClockTimeDiff time);
