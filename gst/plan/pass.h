/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A pass reads one image, filters it by taps (see taps.h), converts it and writes it. Passes are
 * independent of kernels and devices; render/kernel-selection.h turns them into dispatches.
 *
 * Plane group 0 has an image's full-resolution components, and plane group 1 has chroma that is
 * subsampled or has its own pixel stride. A pair is 2 * destination group + source group. A variant
 * is one of vktta's eight orientations of a tile.
 */
#pragma once

#include "color/constant.h"
#include "color/conversion.h"
#include "filter.h"

typedef enum {
  VKF_ROUNDING_NEAREST,
  VKF_ROUNDING_TOWARD_ZERO,
  VKF_ROUNDING_UP
} VkfRounding;

/* Used instead of stored taps if a pass's geometry is known only when it runs, as in vkroi or with
 * a zoom that changes. A shader then computes the weights before each run. */
typedef struct {
  VkfFilter filter;
  gboolean is_per_image; /* each output image has its own geometry, and all read one source image */
  VkfGeometry widest; /* no geometry downscales more; if `is_per_image`, just the whole frame */
  guint flags; /* the VkfTapFlags that any geometry may need */
  gboolean uses_pair[VKF_N_GROUP_PAIRS]; /* the results of vkf_pass_uses_pair () */
  VkfSampleGrid src[2][2], dst[2][2]; /* by plane group and by the output's axis */
} VkfComputedWeights;

VkfWeightParams vkf_computed_weights_get_params (
    const VkfComputedWeights *weights, const VkfGeometry *geometry, gint pair, gint axis);

typedef enum {
  VKF_PASS_COPY, /* moves, pads or converts a picture */
  VKF_PASS_FILTER, /* scales a picture; adjacent output samples may share many source samples */
  VKF_PASS_FILL, /* fills with the border colour, next to what earlier passes wrote */
  VKF_PASS_CUT, /* writes variants of a tile */
  VKF_PASS_MERGE /* averages the variants of a tile, over one or several runs */
} VkfPassType;

typedef struct {
  VkfPassType type;
  VkfFrameInfo src, dst; /* each describes a frame or one field */
  VkfOrientation orientation; /* from `src` to `dst` */
  VkfConversion conversion;
  VkfConstantColor constant; /* the border colour, for taps outside the source */
  VkfRounding rounding;
  gboolean premultiplies; /* multiply by alpha while filtering; `src` and `dst` are straight */
  gboolean is_intermediate; /* `dst` is a float picture that only the next pass reads */
  gboolean reads_clamped; /* the source's floats are known to be within 0..1 */
  gboolean reads_finite; /* the source's floats are known to be neither infinite nor NaN */
  gint n_upright_variants, n_transposed_variants; /* per run; upright means not transposed */
  /* The taps are owned, and NULL where unused. They are indexed by the orientation of a tile's
   * variant (0 in passes without variants), by the pair, and by the output's axis. */
  VkfTaps *taps[VKF_N_ORIENTATIONS][VKF_N_GROUP_PAIRS][2];
  VkfComputedWeights *computed; /* owned; NULL if the pass has taps */
} VkfPass;

/* Returns a pass with the colour conversion from `src` to `dst`, but no taps yet. */
VkfPass *vkf_pass_new (const VkfFrameInfo *src, const VkfFrameInfo *dst);
void vkf_pass_free (VkfPass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfPass, vkf_pass_free)

/* Returns an empty array that owns its passes. They run in the array's order. */
GPtrArray *vkf_passes_new (void);

/* Returns a bit mask of the source components that the plane group `dst_group` is computed from. */
guint vkf_pass_source_components (const VkfPass *pass, gint dst_group);
/* Whether the pair needs taps: its destination group reads its source group. A destination group
 * that reads nothing (chroma made from grey) uses source group 0, to locate the border. */
gboolean vkf_pass_uses_pair (const VkfPass *pass, gint pair);
gint vkf_pass_max_taps (const VkfPass *pass, gint axis);
/* Whether any taps of the pass have one of the VkfTapFlags in `flags` */
gboolean vkf_pass_has_taps (const VkfPass *pass, guint flags);

static inline gboolean
vkf_pass_has_weights_per_image (const VkfPass *pass)
{
  return pass->computed && pass->computed->is_per_image;
}

/* Splits a filter that is too wide for one pass. Returns a new pass (transfer full) that filters
 * vertically into a float picture, and changes `pass` to read that picture. NULL on error. */
VkfPass *vkf_pass_separate (VkfPass *pass, GError **error);

/* Whether a pass of this many pixels repays compiling a specialised, faster shader. The environment
 * variable GST_VKF_FAST_PATHS, if 0 or 1, makes the answer FALSE or TRUE for any size. */
gboolean vkf_fast_path_pays (gint64 pixels);

/* Returns the pixels of the source or the destination, whichever has more. */
static inline gint64
vkf_pass_count_pixels (const VkfPass *pass)
{
  const gint *in = pass->src.size, *out = pass->dst.size;

  return MAX ((gint64) in[VKF_X] * in[VKF_Y], (gint64) out[VKF_X] * out[VKF_Y]);
}

/* Returns the output axis that corresponds to the source's x axis. */
static inline gint
vkf_pass_row_axis (const VkfPass *pass)
{
  return vkf_orientation_map_axis (pass->orientation, VKF_X);
}

/* The source and destination of a pass. Each picture is a frame, or one field of that frame. */
typedef struct {
  const VkfFrameInfo *src, *dst;
  VkfField src_field, dst_field;
} VkfPictures;

/* Calls vkf_pass_new () for the frames or fields in `pictures`. If `region`, the part of the source
 * frame that is read, has no row of `src_field`, an interleaved source's other field is read. */
VkfPass *vkf_pass_new_for_pictures (const VkfPictures *pictures, VkfRect region);

/* Describes tightly packed planes of `type` (VKF_TYPE_F16 or VKF_TYPE_F32) for a model. Unless
 * `yuv_like` is NULL, they are YUV, with that frame's colour matrix (BT.601 if it is not YUV). YUV
 * planes have the chroma subsampling and siting of `chroma_like`, or are 4:4:4 if that is NULL. */
gboolean vkf_float_picture_init (VkfFrameInfo *picture, const gint size[2], gint n_planes,
    gint type, const VkfFrameInfo *yuv_like, const VkfFrameInfo *chroma_like, GError **error);
