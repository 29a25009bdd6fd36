/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/image/computed-weights.comp, and lays out the tables of taps (source indices
 * and filter weights) that the shader fills. An image has one table for each axis of each group
 * pair (see constants.h) that the pass uses. Sizes are in 32-bit words.
 */
#include "computed-weights.h"

/* The most loop iterations per invocation. lavapipe aborts loops after 65535 iterations. */
#define MAX_ITERATIONS 50000
/* computed-weights.comp has three loops over the taps of an output sample. */
#define MAX_TAPS (MAX_ITERATIONS / 3)
/* 16 MiB. A batch of images whose tables are larger is split over several dispatches. */
#define MAX_BUFFER_WORDS (4 << 20)
/* With a geometry per image, the buffer is sized for at least this many. A letterboxed region can
 * need larger tables than the whole frame, because the tables also cover the bars. */
#define MIN_BUFFER_IMAGES 4
/* Each table takes one row of workgroups. Vulkan guarantees this maxComputeWorkGroupCount[1]. */
#define MAX_TABLES 65535
#define PARAMS_WORDS ((gint) (sizeof (VkfPackedWeightParams) / sizeof (gint32)))

static const guint32 code[] = {
#include "computed-weights.spv.inc"
};

const VkfKernel vkf_computed_weights_kernel = { "computed-weights", code, sizeof code, 1,
  sizeof (VkfAddress), { { 0, VKF_ACCESS_READ | VKF_ACCESS_WRITE } } };

static guint
count_axes (const VkfComputedWeights *weights)
{
  guint count = 0;

  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++)
    count += weights->uses_pair[group_pair] ? 2 : 0;
  return count;
}

/* Returns the tap count that image kernels are specialised for, or VKF_TAPS_LOOP for any count.
 * One pipeline serves every crop and scaling ratio, so the result depends only on the method. */
static gint
tap_mode_of (VkfMethod method)
{
  if (method == VKF_METHOD_NEAREST)
    return 1;
  return method == VKF_METHOD_BILINEAR ? 2 : VKF_TAPS_LOOP;
}

/* Returns the taps per output sample in a table, with zero-weight padding. */
static gint
count_taps (const VkfComputedWeights *weights, const VkfGeometry *geometry, gint pair, gint axis)
{
  gint mode = tap_mode_of (weights->filter.method);

  if (mode != VKF_TAPS_LOOP)
    return mode;
  return GST_ROUND_UP_4 (vkf_computed_weights_get_params (weights, geometry, pair, axis).count);
}

/* Includes the word before the table, which holds the tap count. */
static gint64
table_words (const VkfComputedWeights *weights, const VkfGeometry *geometry, gint pair, gint axis)
{
  gint64 n_rows = VKF_ROW_WEIGHTS + count_taps (weights, geometry, pair, axis);

  return 1 + n_rows * weights->dst[pair / 2][axis].n_samples;
}

/* Returns the size of all VkfPackedWeightParams and tables of one geometry. */
static gint64
geometry_words (const VkfComputedWeights *weights, const VkfGeometry *geometry)
{
  gint64 words = (gint64) count_axes (weights) * PARAMS_WORDS;

  for (gint n = 0; n < 2 * VKF_N_GROUP_PAIRS; n++)
    if (weights->uses_pair[n / 2] && !vkf_rect_is_empty (geometry->dst))
      words += table_words (weights, geometry, n / 2, n % 2);
  return words;
}

static gint64
buffer_words (const VkfComputedWeights *weights, gint n_images)
{
  gint n_geometries = weights->is_per_image ? MAX (n_images, MIN_BUFFER_IMAGES) : 1;

  return MIN (n_geometries * geometry_words (weights, &weights->widest), MAX_BUFFER_WORDS);
}

void
vkf_computed_weights_reserve (VkfTables *tables, VkfAxisTable *axes, const VkfPass *pass)
{
  const VkfComputedWeights *weights = pass->computed;
  g_autoptr (GArray) params =
      weights->is_per_image ? NULL : vkf_computed_weights_pack (pass, &weights->widest, 1).params;

  for (gint n = 0, next = 0; n < 2 * VKF_N_GROUP_PAIRS; n++) {
    if (!weights->uses_pair[n / 2])
      continue;
    axes[n] = params ? g_array_index (params, VkfPackedWeightParams, next).table
                     : (VkfAxisTable){ next, (gint) count_axes (weights) };
    tables->tap_modes |= tap_mode_of (weights->filter.method) << (4 * n);
    next++;
  }
  g_array_set_size (tables->words, (guint) buffer_words (weights, pass->dst.n_images));
}

static void
split_fixed_point (gdouble value, gint32 *low, gint32 *high)
{
  guint64 bits = (guint64) (gint64) (value * (G_GINT64_CONSTANT (1) << VKF_POSITION_FRACTION_BITS));

  *low = (gint32) (guint32) bits;
  *high = (gint32) (guint32) (bits >> 32);
}

static VkfPackedWeightParams
pack_axis (
    const VkfComputedWeights *weights, const VkfGeometry *geometry, gint group_pair, gint axis)
{
  const VkfWeightParams params =
      vkf_computed_weights_get_params (weights, geometry, group_pair, axis);
  VkfPackedWeightParams packed = {
    .table = { .stride = weights->dst[group_pair / 2][axis].n_samples,
        .last = params.readable.last,
        .range_spacing = 1 },
    .method = weights->filter.method,
    .edge = weights->filter.edge,
    .readable_first = params.readable.first,
    .picture_first = params.picture.first,
    .picture_last = params.picture.last,
    .region_first = params.region.first,
    .region_last = params.region.last,
    .count = count_taps (weights, geometry, group_pair, axis),
    .support = (gfloat) params.support,
    .filter_scale = (gfloat) (1 / params.filter_scale),
    .radius = (gfloat) vkf_filter_get_radius (&weights->filter),
    .ratio = (gfloat) params.ratio,
  };

  split_fixed_point (params.start, &packed.start_low, &packed.start_high);
  split_fixed_point (params.step, &packed.step_low, &packed.step_high);
  return packed;
}

static gint
count_fitting_geometries (const VkfPass *pass, const VkfGeometry *geometries, gint n_geometries)
{
  gint64 free_words = buffer_words (pass->computed, pass->dst.n_images);
  gint limit = MIN (n_geometries, MAX_TABLES / (2 * VKF_N_GROUP_PAIRS));

  for (gint i = 0; i < limit; i++) {
    free_words -= geometry_words (pass->computed, &geometries[i]);
    if (free_words < 0)
      return MAX (i, 1);
  }
  return limit;
}

/* Fills `axes`, places the geometry's tables at the word `*offset`, and advances `*offset`. */
static void
pack_geometry (VkfWeightDispatch *dispatch, VkfPackedWeightParams *axes,
    const VkfComputedWeights *weights, const VkfGeometry *geometry, gint *offset)
{
  /* Unless `is_per_image`, the uniform buffer holds the tables' offsets, so they cannot change. */
  const VkfGeometry *sizing = weights->is_per_image ? geometry : &weights->widest;
  VkfPackedWeightParams *params = axes;
  VkfLaunch *launch = &dispatch->launch;

  for (gint n = 0; n < 2 * VKF_N_GROUP_PAIRS; n++) {
    if (!weights->uses_pair[n / 2])
      continue;
    *params = pack_axis (weights, geometry, n / 2, n % 2);
    params->table.offset = *offset + 1;
    *offset += (gint) table_words (weights, sizing, n / 2, n % 2);
    launch->workgroups[VKF_X] = MAX (launch->workgroups[VKF_X],
        (guint32) (params->table.stride - 1) / VKF_WEIGHTS_WORKGROUP_SIZE + 1);
    launch->work += (guint64) params->table.stride * (guint64) params->count * VKF_WORK_PER_TAP;
    params++;
  }
  dispatch->n_taps += (guint64) axes[VKF_X].count * (guint64) axes[VKF_Y].count *
      (guint64) geometry->dst.size[VKF_X] * (guint64) geometry->dst.size[VKF_Y];
}

VkfWeightDispatch
vkf_computed_weights_pack (const VkfPass *pass, const VkfGeometry *geometries, gint n_geometries)
{
  gint count = count_fitting_geometries (pass, geometries, n_geometries);
  guint n_axes = count_axes (pass->computed), n_tables = (guint) count * n_axes;
  GArray *params = g_array_new (FALSE, TRUE, sizeof (VkfPackedWeightParams));
  VkfWeightDispatch dispatch = { params, count, .launch.workgroups = { 0, n_tables, 1 } };
  gint offset = (gint) n_tables * PARAMS_WORDS;

  g_array_set_size (params, n_tables);
  for (gsize i = 0; i < (gsize) count; i++)
    if (!vkf_rect_is_empty (geometries[i].dst))
      pack_geometry (&dispatch, &g_array_index (params, VkfPackedWeightParams, i * n_axes),
          pass->computed, &geometries[i], &offset);
  return dispatch;
}

gboolean
vkf_computed_weights_fit (const VkfComputedWeights *weights, const VkfGeometry *geometry)
{
  for (gint n = 0; n < 2 * VKF_N_GROUP_PAIRS; n++)
    if (weights->uses_pair[n / 2] && count_taps (weights, geometry, n / 2, n % 2) > MAX_TAPS)
      return FALSE;
  return geometry_words (weights, geometry) <= buffer_words (weights, 1);
}

gboolean
vkf_computed_weights_can_gather (const VkfComputedWeights *weights, const VkfGeometry *geometry)
{
  gint64 iterations = 0;

  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++)
    if (weights->uses_pair[group_pair])
      iterations += (gint64) (count_taps (weights, geometry, group_pair, VKF_X) / 4 + 1) *
          (count_taps (weights, geometry, group_pair, VKF_Y) / 4 + 1);
  return iterations <= MAX_ITERATIONS;
}
