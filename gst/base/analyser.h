/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfAnalyser, the base class of elements that read each video frame on the GPU and add metas to
 * it. The frame itself passes through in whatever memory it has, so the caps of both pads are
 * equal. Only the streaming thread may use the members.
 */
#pragma once

#include "element.h"
#include "meta/orientation-tag.h"
#include "source-region.h"

#define GST_TYPE_VKF_ANALYSER (gst_vkf_analyser_get_type ())

typedef struct {
  GstVkfElement parent;

  /* These describe the current frame. */
  VkfFrameInfo info;
  VkfSourceRegion source; /* what the crop meta, crop-* and video-direction select */

  /* Private */
  const VkfFilterProperties *props;
  VkfBufferCrop crop;
  VkfOrientationTag tag;
  gboolean needs_update;
} GstVkfAnalyser;

typedef struct {
  GstVkfElementClass parent;

  /* This is called before the first frame, and after `info`, `source` or a property has changed. */
  gboolean (*configure) (GstVkfAnalyser *self, GError **error);
  /* Reads `field` of the frame through `view`, and waits until the GPU is done with it. FALSE
   * without an error means that the device context has failed, or that the src pad is flushing. */
  gboolean (*analyse) (GstVkfAnalyser *self, const VkfView *view, VkfField field, GError **error);
  /* Adds the results of the last analyse () to the frame, which is writable. */
  void (*add_metas) (GstVkfAnalyser *self, GstBuffer *frame);
} GstVkfAnalyserClass;

GType gst_vkf_analyser_get_type (void);

/* Call this in the instance initialiser. `props` is the first member of the subclass' properties
 * struct, which has `size` bytes. */
void vkf_analyser_init_properties (GstVkfAnalyser *self, VkfFilterProperties *props, gsize size);
