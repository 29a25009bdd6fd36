/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Resize and Upsample to taps (input index and weight) for resample.comp.
 */
#include <math.h>

#include "operators.h"

/* These enums are in the same order as the lists of attribute values in read_method (). */
typedef enum {
  NEAREST,
  LINEAR,
  CUBIC
} Mode;

typedef enum {
  HALF_PIXEL,
  HALF_PIXEL_SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  HALF_PIXEL_FOR_NEAREST
} Coordinates;

typedef enum {
  PREFER_FLOOR,
  PREFER_CEIL,
  FLOOR,
  CEIL
} Rounding;

typedef struct {
  Mode mode;
  Coordinates coordinates;
  Rounding rounding;
  gdouble cubic_a;
  gboolean excludes_outside, antialiases;
} Method;

/* `exact` is `in_size` times the scale, and the output `size` is `exact` rounded down. */
typedef struct {
  gdouble in_size, exact;
  gint64 size;
} AxisScale;

static Method
read_method (VkfLowering *lowering, gboolean is_before_opset_11)
{
  static const gchar *const modes[] = { "nearest", "linear", "cubic", NULL };
  static const gchar *const coordinates[] = { "half_pixel", "half_pixel_symmetric",
    "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", NULL };
  static const gchar *const roundings[] = { "round_prefer_floor", "round_prefer_ceil", "floor",
    "ceil", NULL };
  static const gchar *const policies[] = { "stretch", NULL };
  Method method = { vkf_lowering_get_enum (lowering, "mode", modes), ASYMMETRIC, FLOOR,
    vkf_lowering_get_float (lowering, VKF_NO_INPUT, "cubic_coeff_a", -0.75),
    vkf_lowering_get_int (lowering, "exclude_outside", 0) != 0,
    vkf_lowering_get_int (lowering, "antialias", 0) != 0 };

  vkf_lowering_get_enum (lowering, "keep_aspect_ratio_policy", policies);
  if (!is_before_opset_11) {
    method.coordinates =
        vkf_lowering_get_enum (lowering, "coordinate_transformation_mode", coordinates);
    method.rounding = vkf_lowering_get_enum (lowering, "nearest_mode", roundings);
  } else if (vkf_node_get_attribute (lowering->node, "coordinate_transformation_mode") ||
      vkf_node_get_attribute (lowering->node, "nearest_mode")) {
    vkf_lowering_fail (
        lowering, "needs opset 11 for a coordinate_transformation_mode or nearest_mode");
  }
  return method;
}

/* Returns the input coordinate of output pixel `n`. Each formula divides only once, so that a
 * coordinate halfway between two pixels is exact and is rounded as nearest_mode says. */
static gdouble
find_position (Coordinates coordinates, AxisScale scale, gdouble n)
{
  gdouble centre = (n + 0.5) * scale.in_size / scale.exact;

  switch (coordinates) {
    case HALF_PIXEL_SYMMETRIC:
      return (n + 0.5 + (scale.exact - (gdouble) scale.size) / 2) * scale.in_size / scale.exact -
          0.5;
    case PYTORCH_HALF_PIXEL:
      return scale.size > 1 ? centre - 0.5 : 0;
    case ALIGN_CORNERS:
      /* Use the rounded output size, as ONNX Runtime and ncnn do. ONNX's own node tests use the
       * unrounded size, with which the last corner is not aligned. */
      return scale.size > 1 ? n * (scale.in_size - 1) / (gdouble) (scale.size - 1) : 0;
    case ASYMMETRIC:
      return n * scale.in_size / scale.exact;
    case HALF_PIXEL_FOR_NEAREST:
      return centre;
    default:
      return centre - 0.5;
  }
}

static gdouble
round_position (Rounding rounding, gdouble position)
{
  if (rounding == PREFER_FLOOR || rounding == CEIL)
    return ceil (rounding == CEIL ? position : position - 0.5);
  return floor (rounding == FLOOR ? position : position + 0.5);
}

static gdouble
get_weight (const Method *method, gdouble t)
{
  gdouble a = method->cubic_a;

  if (method->mode == LINEAR)
    return MAX (1 - t, 0);
  if (t < 1)
    return ((a + 2) * t - (a + 3)) * t * t + 1;
  return t < 2 ? a * (t - 1) * (t - 2) * (t - 2) : 0;
}

static VkfAxisTaps
compute_taps (VkfLowering *lowering, const Method *method, AxisScale scale)
{
  gboolean copies = scale.exact == scale.in_size, has_one_tap = copies || method->mode == NEAREST;
  gdouble width = method->antialiases ? MAX (scale.in_size / scale.exact, 1) : 1;
  gdouble radius = (method->mode == CUBIC ? 2 : 1) * width;
  VkfAxisTaps axis = vkf_axis_taps_new (
      lowering, scale.size, has_one_tap ? 1 : vkf_to_integer (ceil (2 * radius)));

  for (gint64 n = 0; axis.taps && n < scale.size; n++) {
    VkfResampleTap *taps = axis.taps + n * axis.n_taps;
    gdouble position =
        copies ? (gdouble) n : find_position (method->coordinates, scale, (gdouble) n);
    gdouble first =
        has_one_tap ? round_position (method->rounding, position) : floor (position - radius) + 1;
    gdouble total = 0;

    for (gint k = 0; k < axis.n_taps; k++) {
      gdouble index = first + k, inside = CLAMP (index, 0, scale.in_size - 1);
      gdouble weight = has_one_tap ? 1 : get_weight (method, fabs (index - position) / width);

      if (!has_one_tap && method->excludes_outside && index != inside)
        weight = 0;
      taps[k] = (VkfResampleTap){ (gint) inside, (gfloat) weight };
      total += weight;
    }
    for (gint k = 0; k < axis.n_taps; k++)
      taps[k].weight = (gfloat) (taps[k].weight / total);
  }
  return axis;
}

/* DETR resizes its mask of ones, and the position embeddings that follow from it must be folded. */
static const VkfValue *
resize_uniform_constant (VkfLowering *lowering, const VkfValue *x, const VkfAxisTaps taps[2])
{
  VkfIndexing shape = x->shape;

  for (gint d = VKF_X; d <= VKF_Y; d++)
    shape.sizes[shape.rank - 1 - d] = taps[d].size;
  return vkf_lowering_broadcast (lowering,
      vkf_lowering_view (lowering, x, vkf_indexing_distinct (&x->shape)), shape.rank, shape.sizes);
}

static const VkfValue *
lower_resize (VkfLowering *lowering, const VkfValue *x, gint is_upsample)
{
  gboolean is_before_opset_11 = is_upsample || lowering->compiled->graph->opset < 11;
  Method method = read_method (lowering, is_before_opset_11);
  const VkfValue *scales =
      vkf_lowering_get_constant (lowering, is_before_opset_11 ? 1 : 2, "scales");
  gint64 axes[VKF_MAX_RANK] = VKF_ALL_AXES, sizes[VKF_MAX_RANK];
  gint rank = x->shape.rank,
       n_axes = vkf_lowering_get_ints (lowering, VKF_NO_INPUT, "axes", axes, rank);
  gint n_sizes = vkf_lowering_get_ints (lowering, 3, "sizes", sizes, rank);
  gdouble exact[VKF_MAX_RANK];
  VkfAxisTaps taps[2];

  n_axes = n_axes > 0 ? n_axes : rank;
  if (rank < 3 || (n_sizes > 0 || !scales ? n_sizes : vkf_value_count (scales)) != n_axes)
    return vkf_lowering_refuse (
        lowering, x, NULL, "it needs a picture, and a scale or a size for each axis");
  for (gint axis = 0; axis < rank; axis++)
    exact[axis] = (gdouble) x->shape.sizes[axis];
  for (gint i = 0; i < n_axes; i++) {
    gint axis = vkf_lowering_axis (lowering, axes[i], rank);
    gdouble in_size = (gdouble) x->shape.sizes[axis];

    exact[axis] = n_sizes > 0 ? (gdouble) sizes[i] : in_size * vkf_value_get (scales, i);
    if (in_size == 0 || (axis < rank - 2 && exact[axis] != in_size))
      return vkf_lowering_refuse (
          lowering, x, NULL, "only the height and the width can be resized");
  }

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    AxisScale scale = { (gdouble) vkf_value_spatial_size (x, d), exact[rank - 1 - d] };

    /* Round the product to float32 before truncating it, or 10 * 0.7f would give 6, not 7. */
    scale.size = vkf_to_integer (n_sizes > 0 ? scale.exact : (gfloat) scale.exact);
    taps[d] = compute_taps (lowering, &method, scale);
  }
  if (vkf_value_is_constant (x) && vkf_indexing_count_distinct (&x->shape) == 1)
    return resize_uniform_constant (lowering, x, taps);
  if (vkf_value_is_integer (x) && method.mode != NEAREST)
    return vkf_lowering_fail (lowering, "can resize integers only in the mode nearest");
  return vkf_lower_resample (lowering, x, taps, FALSE, 0);
}

const VkfOperator vkf_resizing_operators[] = {
  { "Resize", lower_resize, 1, FALSE,
      "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
      "extrapolation_value keep_aspect_ratio_policy mode nearest_mode" },
  { "Upsample", lower_resize, 1, TRUE, "mode scales" },
  { NULL },
};
