/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfImageFilter, the base class of elements that compute their output from one input frame.
 *
 * A subclass chooses the shape of its output, and plans the passes that make a picture. A pass
 * reads, filters, converts and writes one image (plan/pass.h). This class negotiates the caps,
 * builds a renderer from the plan, and runs it for each buffer. If necessary, interlaced input is
 * first deinterlaced or woven (its fields paired into frames). Unless a comment says otherwise,
 * only the streaming thread may use the members and functions.
 */
#pragma once

#include "element.h"
#include "format/parse.h"
#include "meta/orientation-tag.h"
#include "meta/transform.h"
#include "render/interlaced-input.h"

#define GST_TYPE_VKF_IMAGE_FILTER (gst_vkf_image_filter_get_type ())
#define GST_VKF_IMAGE_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_VKF_IMAGE_FILTER, GstVkfImageFilter)
#define GST_VKF_IMAGE_FILTER_GET_CLASS(object) \
  ((GstVkfImageFilterClass *) G_OBJECT_GET_CLASS (object))

/* What is done to interlaced input before it is filtered; see render/interlaced-input.h */
typedef enum {
  VKF_FIELDS_UNCHANGED,
  VKF_FIELDS_WOVEN, /* alternate fields become interleaved frames */
  VKF_FIELDS_DEINTERLACED
} VkfFieldHandling;

/* All that is derived from the caps, the properties and the crop meta, in three stages */
typedef struct {
  /* Stage 1: vkf_image_filter_describe_input () */
  VkfFrameInfo buffer; /* the format and size of upstream's buffers */
  VkfRect visible; /* the part of the frame that the GstVideoCropMeta selects */
  VkfRect region; /* the source region: the part of `visible` that the crop properties select */
  VkfOrientation orientation;
  VkfResultShapes results; /* from the subclass' get_results () */

  /* Stage 2: vkf_image_filter_fixate (), which calls the subclass' get_shape () */
  gint n_parts; /* the number of output buffers for each input image, such as tiles */
  gint picture_size[2]; /* the caps' size may be rounded up to even, by repeating the edge */
  gboolean fills_output; /* the output has the picture's aspect ratio, so it needs no bars */

  /* Stage 3: vkf_image_filter_describe_output () */
  VkfFieldHandling field_handling; /* what the caps and the properties require */
  gboolean doubles_rate; /* each field becomes a frame */
  /* What the filter reads: upstream's buffer, one image of a tensor batch that becomes video, or a
   * woven or deinterlaced frame, which may have more bits per sample than upstream's buffer */
  VkfFrameInfo in;
  VkfFrameInfo out;
  gint n_splits; /* the batch size if a tensor batch is split into video frames, otherwise 1 */
  VkfGeometry geometry; /* empty if the class has no locate () */
  gboolean swaps_fields; /* the top field becomes the bottom one */
  gboolean is_identity; /* the output has the same pixels and format as `in` */
  VkfZoom zoom; /* the zoom that `geometry` was computed with */
  gboolean has_animated_zoom; /* the zoom is animated, so the geometry may change with each frame */
} VkfConfig;

/* Returns the size that positions in the output's metas refer to. For a model's results, that is
 * the size of the model's input. */
static inline const gint *
vkf_config_get_output_size (const VkfConfig *config)
{
  return config->out.is_flat ? config->region.size : config->out.size;
}

/* The pictures in a buffer: a progressive frame, one field, or two interleaved fields. Each case
 * has its own renderer. */
typedef enum {
  VKF_SCAN_WHOLE = VKF_WHOLE_FRAME,
  VKF_SCAN_TOP = VKF_TOP_FIELD,
  VKF_SCAN_BOTTOM = VKF_BOTTOM_FIELD,
  VKF_SCAN_BOTH,
  VKF_N_SCANS
} VkfScan;

/* The input buffer that is being processed */
typedef struct {
  GstBuffer *buffer;
  VkfLayout layout;
  VkfScan scan;
  guint n_parts; /* the number of output buffers for each image */
  guint image, part; /* the next output's indices; image < config.n_splits, part < n_parts */
  VkfView view; /* the shaders' view of the current image; empty until it is opened */
} VkfFrame;

static inline void
vkf_frame_clear (VkfFrame *frame)
{
  gst_clear_buffer (&frame->buffer);
  vkf_view_clear (&frame->view);
}

typedef struct {
  GstVkfElement parent;
  GstPadChainFunction parent_chain;
  gint is_cropped_by_meta; /* atomic; a crop meta applies, so caps queries skip map_extent () */

  /* What `config` is computed from, besides the caps */
  const VkfFilterProperties *props;
  gboolean keeps_properties; /* while a subclass leaves this TRUE, `props` is not updated */
  VkfBufferCrop crop;
  VkfPreferences preferences; /* of the encoder, muxer or sink downstream; see consumer.h */
  VkfOrientationTag tag;
  gboolean is_rotated_elsewhere; /* another element rotates, so video-direction=auto does nothing */
  gboolean resets_tag; /* the image-orientation tag is forwarded as rotate-0 */
  gboolean has_had_buffer; /* in this stream; until then `tag` may be guessed from upstream pads */

  VkfConfig config;
  gboolean needs_update; /* the config is out of date */
  GstCaps *out_caps; /* with the memory feature; NULL until the current input is negotiated */
  GstCaps *allowed; /* downstream's last caps query result for the current input caps, or NULL */

  VkfImageRenderer *renderers[VKF_N_SCANS];
  VkfTarget target; /* whether `renderers` write for a reader on the host or the device */
  guint plan_serial; /* incremented whenever the plan is discarded; at least 1 in render () */
  /* While this exists, all input goes through it. It acts like an element in front of the filter:
   * its frames go through GstBaseTransform's chain function, so QoS, controlled properties and crop
   * metas apply to each frame at that frame's time. */
  VkfInterlacedInput *interlaced_input;
  VkfFieldHandling active_field_handling; /* what `interlaced_input` does; may lag behind config */
  GstClockTime latency; /* added by `interlaced_input`; guarded by the object lock */
  VkfFrame frame;
} GstVkfImageFilter;

typedef struct {
  GstVkfElementClass parent;

  /* With `keeps_stream`, the default, the frame rate and unknown caps fields pass through; without
   * it, the output is progressive. `makes_progressive` makes it progressive in either case. */
  gboolean keeps_stream, keeps_pixel_aspect, makes_progressive;
  VkfMapExtentFunc map_extent; /* optional; gets a copy of the properties, on any thread */
  gint max_input_tensors, max_output_tensors; /* per buffer; 1 by default */
  gint max_tensor_channels; /* for an output tensor made from a tensor; by default all are kept */
  gboolean resamples; /* the subclass interpolates rows, so it can output either field order */
  gboolean writes_sdr_tensors; /* HDR video becomes sRGB in a tensor, as models expect */
  gboolean deinterlaces_to_16_bits; /* even 8-bit video, to avoid rounding the interpolated rows */

  /* Optional. If the output is not a version of the input picture, this describes what it is. */
  gboolean (*get_results) (GstVkfImageFilter *self, VkfResultShapes *results, GError **error);
  /* Chooses the output's size, batch size and frame rate for one format that downstream accepts. On
   * entry, `shape` describes an unscaled copy of the source region. */
  gboolean (*get_shape) (GstVkfImageFilter *self, const VkfCandidate *candidate,
      VkfOutputShape *shape, GError **error);
  /* Optional. Sets `geometry` to the position of the source region in an output of that size and
   * format. Returns TRUE if the output is just a copy of the region, so passthrough may work. */
  gboolean (*locate) (GstVkfImageFilter *self, const VkfPictureSize *out, const VkfFormat *format,
      VkfGeometry *geometry);
  /* Applies mean, std, channel-order and the quantization to config.in and config.out. By default
   * an output tensor is normalised, and an input tensor is denormalised only for video output. */
  gboolean (*apply_tensor_values) (
      const VkfTensorValues *values, VkfConfig *config, GError **error);

  /* Returns the passes that make one picture (transfer full), or NULL with an error. */
  GPtrArray *(*plan) (GstVkfImageFilter *self, const VkfPictures *pictures, GError **error);

  /* Makes the next output of `frame`. The default is vkf_image_filter_render (). FALSE without an
   * error means that the device context has failed, or that the src pad is flushing. */
  gboolean (*render) (GstVkfImageFilter *self, GstBuffer **output, GError **error);
  /* Optional. Frees what render () has built. It is called when the config or `target` changes. */
  void (*forget_plan) (GstVkfImageFilter *self);
  /* Optional. Sets the number of outputs for `frame`, which may be 0, before the frame's first
   * render (). It must post its own errors. */
  GstFlowReturn (*count_parts) (GstVkfImageFilter *self, guint *n_parts);
  /* Optional. Pushes any outputs that the subclass holds back. It is called before the properties
   * or the crop meta change the config, and before `interlaced_input` is replaced. */
  void (*finish_outputs) (GstVkfImageFilter *self);
} GstVkfImageFilterClass;

GType gst_vkf_image_filter_get_type (void);

/* Adds the pad templates that the members of the class describe. */
void vkf_image_filter_class_add_pads (GstVkfImageFilterClass *klass);
/* Call this in the instance initialiser. `props` is the first member of the subclass' properties
 * struct, which has `size` bytes. */
void vkf_image_filter_init_properties (
    GstVkfImageFilter *self, VkfFilterProperties *props, gsize size);

/* ---- Helpers for render () ---- */

/* Renders the current image into one output buffer, with the passes from plan (). */
gboolean vkf_image_filter_render (GstVkfImageFilter *self, GstBuffer **output, GError **error);

/* Builds a renderer from plan () for frame.scan. The caller owns the result. */
VkfImageRenderer *vkf_image_filter_build (
    GstVkfImageFilter *self, VkfTarget target, GError **error);
/* Lets shaders read the current image's n-th tensor through `view`, unless `view` is open. */
gboolean vkf_image_filter_open_tensor (
    GstVkfImageFilter *self, guint n, VkfView *view, GError **error);
/* Calls vkf_image_filter_open_tensor () with frame.view and tensor 0, which may also be video. */
gboolean vkf_image_filter_open_input (GstVkfImageFilter *self, GError **error);
/* Returns an output buffer (transfer full) with the flags and timestamps for `part` of the current
 * image. Returns NULL if the device context has failed. */
GstBuffer *vkf_image_filter_new_output (GstVkfImageFilter *self, guint part);

/* Returns the mapping from the input's metas, such as regions of interest, to the output's. */
VkfMetaMapping vkf_image_filter_get_meta_mapping (const GstVkfImageFilter *self);
/* Copies the current frame's metas to `output`, and maps them to the output's coordinates. */
void vkf_image_filter_map_metas (const GstVkfImageFilter *self, GstBuffer *output);
/* Copies the metas untransformed. If a batch is split, the copies describe the current image. */
void vkf_image_filter_copy_metas (const GstVkfImageFilter *self, GstBuffer *dst);

/* Returns whether the filter reads upstream's own buffers, and not woven or deinterlaced frames. */
static inline gboolean
vkf_image_filter_reads_upstream (const GstVkfImageFilter *self)
{
  return self->config.field_handling == VKF_FIELDS_UNCHANGED &&
      self->active_field_handling == VKF_FIELDS_UNCHANGED;
}

/* ---- Private to the class: image-filter-config.c ---- */

/* These are the three stages of VkfConfig. The caller owns the fixated caps. */
gboolean vkf_image_filter_describe_input (GstVkfImageFilter *self, GError **error);
GstCaps *vkf_image_filter_fixate (GstVkfImageFilter *self, GstCaps *allowed, GError **error);
gboolean vkf_image_filter_describe_output (
    GstVkfImageFilter *self, GstCaps *out_caps, GError **error);
/* Applies a change of zoom, pan-x or pan-y, and returns TRUE if the geometry has changed. If the
 * rest of the config may change too, it sets `needs_update` instead. */
gboolean vkf_image_filter_follow_zoom (GstVkfImageFilter *self);
/* Frees the renderers, increments `plan_serial`, and calls the subclass' forget_plan (). */
void vkf_image_filter_forget_plan (GstVkfImageFilter *self);
/* The default implementation of apply_tensor_values () */
gboolean vkf_image_filter_apply_tensor_values (
    const VkfTensorValues *values, VkfConfig *config, GError **error);

/* ---- Private to the class: image-filter-caps.c ---- */

/* Sets transform_caps (), fixate_caps () and set_caps (). */
void vkf_image_filter_class_init_caps (GstBaseTransformClass *klass);
/* These update the config for new input caps, for a buffer that is about to be processed, for a new
 * image-orientation tag, and for the end of the stream that had the tag. */
gboolean vkf_image_filter_follow_caps (GstVkfImageFilter *self, GError **error);
gboolean vkf_image_filter_follow_buffer (
    GstVkfImageFilter *self, GstBuffer *buffer, GError **error);
void vkf_image_filter_follow_tag (GstVkfImageFilter *self, VkfOrientationTag tag);
void vkf_image_filter_forget_tag (GstVkfImageFilter *self);
/* Returns whether the output caps allow the input's type of memory, as passthrough requires. */
gboolean vkf_image_filter_keeps_memory (const GstVkfImageFilter *self);

/* Returns the orientation that video-direction=auto applies. */
static inline VkfOrientation
vkf_image_filter_get_auto_orientation (const GstVkfImageFilter *self)
{
  return self->is_rotated_elsewhere ? VKF_ORIENTATION_IDENTITY : self->tag.orientation;
}

/* Returns whether downstream may ask for one deinterlaced frame from each field. */
static inline gboolean
vkf_image_filter_may_double_rate (const GstVkfImageFilter *self, const VkfFilterProperties *props)
{
  return GST_VKF_IMAGE_FILTER_GET_CLASS (self)->keeps_stream &&
      props->deinterlace == VKF_DEINTERLACE_AUTO;
}
