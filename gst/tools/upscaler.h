/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The part that the pipelines for video and for pictures share: appsrc, vkupscale and a capsfilter.
 */
#pragma once

#include "pipeline.h"

typedef struct {
  VkuPipeline *pipeline;
  GstAppSrc *source; /* not linked yet */
  GstElement *element, *capsfilter; /* vkupscale, and the capsfilter that it is linked to */
  gint model_scale;
  gchar *description; /* names the device and the model */
} VkuUpscaler;

/* Loads the model, opens the device, and leaves the pipeline in the READY state. */
VkuUpscaler *vku_upscaler_new (const VkuOptions *options, const gchar *model_path, GError **error);
void vku_upscaler_free (VkuUpscaler *upscaler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuUpscaler, vku_upscaler_free)

/* Returns caps for progressive video of that size with square pixels, in any format. */
GstCaps *vku_make_output_caps (const VkuSize *size);

/* Tells vkupscale to add bars if an upright input with the display aspect ratio `aspect` does not
 * fit `size`. A difference that comes only from rounding the size is stretched away instead. */
void vku_upscaler_fit (VkuUpscaler *upscaler, gdouble aspect, const VkuSize *size);

gboolean vku_list_devices (GError **error);
