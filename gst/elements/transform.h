/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The base of all four elements. A subclass says what shape it makes, plans, and records.
 */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "caps/caps.h"
#include "caps/fixate.h"
#include "exec/step.h"
#include "metas.h"
#include "settings.h"

#define VKF_TYPE_TRANSFORM (gst_vkf_transform_get_type ())
#define VKF_TRANSFORM(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, VKF_TYPE_TRANSFORM, GstVkfTransform)
#define VKF_TRANSFORM_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, VKF_TYPE_TRANSFORM, GstVkfTransformClass)

/* How a buffer differs from what its caps alone say */
typedef struct {
  gint size[2]; /* 0 for that of the caps */
  VkfRect visible; /* empty for all */
  gboolean interlaced;
} VkfFraming;

/* The input buffer that is being worked on */
typedef struct {
  GstBuffer *buffer;
  VkfLayout layout;
  VkfInput input; /* once opened; it points at the current image of a batch that is being split */
  guint next_output;
} VkfFrame;

typedef struct {
  GstBaseTransform parent;

  /* Under the object lock */
  VkfSettings edited; /* what properties read and write */
  VkfSettings published; /* the same after each whole g_object_set () */
  gchar *device_name;
  gboolean has_geometry;
  VkfGeometry navigation; /* from the visible input to the output */

  /* The streaming thread's. It takes the object lock to change these three, for caps queries. */
  VkfSettings settings;
  gboolean is_streaming;
  gboolean is_cropped_by_meta;

  VkfClient *client;
  VkfReader *reader;
  gint opened_index;
  gboolean has_posted_error;

  GstCaps *in_caps, *out_caps;
  VkfFraming framing;
  gboolean needs_update;
  gboolean is_mid_frame; /* in vkttamerge: nothing may change now */

  VkfFrameInfo in, out; /* `in` is one image, if a batch is being split into video frames */
  VkfRect visible, region;
  gint n_splits;
  /* What a free output resembles: the input, or for vkttamerge the input of vktta */
  GstCaps *origin_caps;
  VkfFrameInfo origin;
  VkfGeometry geometry;

  GstBufferPool *pool;
  VkfTarget target;
  gint pool_is_stale;
  gboolean downstream_takes_video_meta;

  gboolean is_planned;
  guint outputs_per_frame;
  VkfFrame frame;
  GstPadChainFunction parent_chain;
} GstVkfTransform;

/* Where a function returns FALSE without an error, the stream has failed and has said why. */
typedef struct {
  GstBaseTransformClass parent;

  gboolean keeps_stream, keeps_pixel_aspect; /* as in VkfCapsRules */
  gboolean is_inverse; /* undoes what another element did to a tensor's values */
  gint max_free_channels; /* of a tensor made from a tensor */
  /* As in VkfCapsRules, on VkfSettings */
  void (*map_length) (gconstpointer settings, gboolean upstream, gint direction, VkfRange *range);

  /* Optional: looks at each buffer first, and may set needs_update or is_mid_frame. */
  gboolean (*inspect) (GstVkfTransform *self, GstBuffer *buffer, GError **error);
  /* Optional: amends a fresh copy of the properties. */
  void (*amend_settings) (GstVkfTransform *self, VkfSettings *settings);
  /* Optional: replaces origin and origin_caps, once `in` is known. */
  gboolean (*find_origin) (GstVkfTransform *self, GError **error);

  /* `shape` comes filled in for a copy of the region. */
  gboolean (*get_shape) (GstVkfTransform *self, const VkfFormat *format,
      const GstStructure *allowed, VkfShape *shape, GError **error);
  /* Optional: sets `geometry` once both pads are known. Returns whether every pixel stays as it is.
   */
  gboolean (*place) (GstVkfTransform *self);

  /* May raise outputs_per_frame. */
  gboolean (*plan) (GstVkfTransform *self, GError **error);
  void (*unplan) (GstVkfTransform *self);
  /* Makes the frame's index-th output, or leaves it NULL. */
  gboolean (*process) (GstVkfTransform *self, guint index, GstBuffer **output, GError **error);
} GstVkfTransformClass;

GType gst_vkf_transform_get_type (void);

/* Adds the pads, and lets the class install settings. */
void vkf_transform_class_setup (
    GstVkfTransformClass *klass, gint max_sink_tensors, gint max_src_tensors);

/* Posts the error, if there is one, and returns the flow that fits it. */
GstFlowReturn vkf_transform_fail (GstVkfTransform *self, const GError *error);

/* For process () */
gboolean vkf_transform_open_input (GstVkfTransform *self, GError **error);
/* From the pool; NULL means that the stream has failed. */
GstBuffer *vkf_transform_new_output (GstVkfTransform *self);
VkfStorage *vkf_transform_storage (GstVkfTransform *self, GstBuffer *buffer, guint memory);
/* Gives `buffer` the frame's flags and the index-th of `count` shares of its time. */
void vkf_transform_stamp (GstVkfTransform *self, GstBuffer *buffer, guint index, guint count);
/* All of process () for an element that makes one picture of each */
gboolean vkf_transform_run_chain (
    GstVkfTransform *self, const VkfChain *chain, GstBuffer **output, GError **error);

gboolean vkf_multiply_rate (VkfFraction *rate, gint factor, GError **error);
