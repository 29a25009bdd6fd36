/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Turns a recipe into what its shader is specialised with and reads.
 */
#include "pass.h"

#include "error.h"
#include "workgroup.h"

/* The least maxStorageBufferRange */
#define MAX_TABLE_BYTES (128 << 20)

void
vkf_recipe_init (VkfRecipe *recipe, const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  *recipe = (VkfRecipe){ .src = *src, .dst = *dst };
  vkf_conversion_init (&recipe->conversion, src, dst);
}

#define N_TABLES (VKF_N_VARIANTS * VKF_N_PAIRS * 2)

static VkfTaps *
nth_table (const VkfRecipe *recipe, gint n)
{
  return recipe->taps[n / (2 * VKF_N_PAIRS)][n / 2 % VKF_N_PAIRS][n % 2];
}

void
vkf_recipe_clear (VkfRecipe *recipe)
{
  for (gint n = 0; n < N_TABLES; n++)
    if (nth_table (recipe, n))
      vkf_taps_free (nth_table (recipe, n));
  *recipe = (VkfRecipe){ 0 };
}

/* One bit for each source component that a destination grid needs */
static guint
needed_components (const VkfRecipe *recipe, gint dst_grid)
{
  guint needs = 0;

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++)
    if (vkf_format_grid_of (&recipe->dst.format, c) == dst_grid)
      needs |= recipe->conversion.needs[c];
  return needs;
}

gboolean
vkf_recipe_uses_pair (const VkfRecipe *recipe, gint pair)
{
  guint needs = needed_components (recipe, pair / 2);
  guint on_grid_0 = vkf_format_n_grids (&recipe->src.format) == 2 ? 1 : G_MAXUINT;

  if (pair / 2 >= vkf_format_n_grids (&recipe->dst.format))
    return FALSE;
  /* Even the neutral chroma of a grey picture needs tables, to tell where the border is. */
  return pair % 2 ? (needs & ~on_grid_0) != 0 : (needs & on_grid_0) != 0 || needs == 0;
}

gint
vkf_recipe_max_taps (const VkfRecipe *recipe, gint direction)
{
  gint count = 1;

  for (gint n = direction; n < N_TABLES; n += 2)
    if (nth_table (recipe, n))
      count = MAX (count, vkf_taps_max_count (nth_table (recipe, n)));
  return count;
}

static gboolean
any_table (const VkfRecipe *recipe, gboolean (*test) (const VkfTaps *))
{
  for (gint n = 0; n < N_TABLES; n++)
    if (nth_table (recipe, n) && test (nth_table (recipe, n)))
      return TRUE;
  return FALSE;
}

static gint
source_count (const VkfRecipe *recipe)
{
  const VkfFormat *src = &recipe->src.format;

  if (vkf_format_n_grids (src) == 2)
    return 1;
  if (src->padded && recipe->dst.format.padded && !(recipe->conversion.flags & VKF_FLAG_CONVERT))
    return VKF_MAX_COMPONENTS;
  return (gint) g_bit_storage (needed_components (recipe, 0) | needed_components (recipe, 1));
}

static void
describe_formats (VkfPass *pass, const VkfRecipe *recipe)
{
  const VkfFormat *src = &recipe->src.format, *dst = &recipe->dst.format;
  VkfConstants *constants = &pass->constants;
  gint32 *specs = pass->specs;

  specs[VKF_SPEC_SRC_TYPE] = src->type;
  specs[VKF_SPEC_SRC_COUNT] = source_count (recipe);
  specs[VKF_SPEC_SRC_STEP] = src->step[0];
  specs[VKF_SPEC_SRC_CHROMA_STEP] = src->step[1];
  specs[VKF_SPEC_DST_TYPE] = dst->type;
  specs[VKF_SPEC_DST_COUNT] = vkf_format_n_grids (dst) == 2 ? 1 : dst->n_components + dst->padded;
  specs[VKF_SPEC_DST_STEP] = dst->step[0];
  specs[VKF_SPEC_DST_CHROMA_STEP] = dst->step[1];
  specs[VKF_SPEC_UPRIGHT_VARIANTS] = recipe->n_upright;
  specs[VKF_SPEC_TRANSPOSED_VARIANTS] = recipe->n_transposed;

  constants->color = recipe->conversion.constants;
  constants->src_shift = src->shift;
  constants->src_mask = (1 << MIN (src->depth, 16)) - 1;
  constants->dst_shift = dst->shift;
  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++)
    specs[VKF_SPEC_SLOTS] |= (src->slot[c] | dst->slot[c] << 8) << (2 * c);
}

static gboolean
keeps_numbers (const VkfRecipe *recipe)
{
  const VkfFormat *src = &recipe->src.format, *dst = &recipe->dst.format;

  return !(recipe->conversion.flags & VKF_FLAG_CONVERT) && src->type == dst->type &&
      src->depth == dst->depth && src->shift == dst->shift &&
      !any_table (recipe, vkf_taps_blends_border);
}

static gboolean
copies_bits (gint kernel, const VkfRecipe *recipe)
{
  return (kernel == VKF_KERNEL_REMAP || kernel == VKF_KERNEL_TTA) && keeps_numbers (recipe) &&
      vkf_recipe_max_taps (recipe, VKF_X) == 1 && vkf_recipe_max_taps (recipe, VKF_Y) == 1;
}

/* A flag that makes no difference is left out, since each new set compiles a pipeline. */
static gint32
choose_flags (gint kernel, const VkfRecipe *recipe)
{
  guint flags = recipe->conversion.flags;

  if (copies_bits (kernel, recipe))
    flags |= VKF_FLAG_COPY_BITS;
  else if (recipe->rounding != VKF_ROUNDING_NEAREST && !vkf_format_is_float (&recipe->dst.format))
    flags |= recipe->rounding == VKF_ROUNDING_UP ? VKF_FLAG_ROUND_UP : VKF_FLAG_ROUND_TOWARD_ZERO;
  else if (keeps_numbers (recipe) && !any_table (recipe, vkf_taps_has_negative_weight))
    flags |= VKF_FLAG_IN_RANGE;
  if (any_table (recipe, vkf_taps_has_border))
    flags |= VKF_FLAG_BORDER;
  if (kernel == VKF_KERNEL_SCALE && vkf_frame_info_is_word_aligned (&recipe->src))
    flags |= VKF_FLAG_SRC_ALIGNED;
  if (kernel != VKF_KERNEL_TTA && vkf_frame_info_is_word_aligned (&recipe->dst))
    flags |= VKF_FLAG_DST_ALIGNED;
  if (recipe->dst.format.subsampling[VKF_Y])
    flags |= VKF_FLAG_DST_HALF_HEIGHT_CHROMA;
  return (gint32) flags;
}

static void
describe_line (VkfAxis *axis, const VkfTaps *taps)
{
  axis->offset = vkf_taps_window (taps, 0)->first;
  axis->entries = vkf_taps_window (taps, MIN (taps->windows->len - 1, 1))->first - axis->offset;
}

/* Writes the tables of one pair and direction, which have the same shape for every variant. */
static gboolean
write_tables (VkfPass *pass, const VkfRecipe *recipe, gint pair, gint direction, GError **error)
{
  gboolean ascending = pass->kernel == VKF_KERNEL_SCALE && direction == VKF_X;
  gboolean lines = pass->kernel == VKF_KERNEL_MERGE, fits = TRUE;
  gint *starts[VKF_N_VARIANTS] = { NULL };
  gint count = 0;

  for (gint variant = 0; variant < VKF_N_VARIANTS; variant++) {
    const VkfTaps *taps = recipe->taps[variant][pair][direction];
    gint own_count;

    if (!taps)
      continue;
    starts[variant] = vkf_taps_lay_out (taps, ascending, &own_count);
    count = MAX (count, vkf_padded_tap_count (own_count));
    lines = lines && vkf_taps_is_line (taps);
  }

  for (gint variant = 0; variant < VKF_N_VARIANTS; variant++) {
    const VkfTaps *taps = recipe->taps[variant][pair][direction];
    VkfAxis *axis = &pass->constants.axes[(variant * VKF_N_PAIRS + pair) * 2 + direction];
    g_autofree gint *own_starts = starts[variant];

    if (!taps)
      continue;
    *axis = (VkfAxis){ (gint) pass->tables->len, (gint) taps->windows->len, count, taps->last,
      taps->entry_spacing, taps->tap_step };
    fits = fits &&
        axis->offset + (gint64) axis->entries * (VKF_ROW_WEIGHTS + count) <= MAX_TABLE_BYTES / 4;
    if (lines)
      describe_line (axis, taps);
    else if (fits)
      vkf_taps_write_table (taps, own_starts, count, pass->tables);
  }

  if (count > 0)
    pass->specs[VKF_SPEC_TAPS] |= (lines ? VKF_TAPS_LINE : MIN (count, VKF_TAPS_ROUNDS))
        << (8 * pair + 4 * direction);
  return fits ||
      vkf_refuse_settings (
          error, "The filter's weights exceed the limit of %d bytes", MAX_TABLE_BYTES);
}

VkfPass *
vkf_pass_new (gint kernel, const VkfRecipe *recipe, GError **error)
{
  VkfPass *pass = g_new0 (VkfPass, 1);

  pass->kernel = kernel;
  pass->src = recipe->src;
  pass->dst = recipe->dst;
  pass->tables = g_array_new (FALSE, FALSE, sizeof (gint32));
  pass->taps_per_pixel = (guint64) vkf_recipe_max_taps (recipe, VKF_X) *
      (guint64) vkf_recipe_max_taps (recipe, VKF_Y) *
      (guint64) MAX (recipe->n_upright + recipe->n_transposed, 1);
  pass->specs[VKF_SPEC_FLAGS] = choose_flags (kernel, recipe);
  describe_formats (pass, recipe);

  for (gint n = 0; n < 2 * VKF_N_PAIRS; n++) {
    if (!write_tables (pass, recipe, n / 2, n % 2, error)) {
      vkf_pass_free (pass);
      return NULL;
    }
  }
  vkf_pass_shape_workgroup (pass, recipe);
  return pass;
}

void
vkf_pass_free (VkfPass *pass)
{
  g_array_unref (pass->tables);
  g_free (pass);
}
