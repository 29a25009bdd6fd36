/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Derives the specialisation constants and uniforms that all image kernels share from a VkfPass,
 * and decides whether a kernel accesses host memory directly over PCIe. A word is 32 bits.
 */
#include "dispatch.h"

#include <math.h>

#include "color/dither.h"
#include "computed-weights.h"

/* A larger workgroup hides more latency with the same amount of shared memory. */
#define LARGE_WORKGROUP_SIZE 256

#define WORD_BYTES 4
#define MAX_STORE_BYTES 16

/* When rounding up or toward zero, a result this near an integer counts as that integer, since the
 * difference is float32 error. The distances are fractions of the destination's sample range. */
#define SNAP_AFTER_CONVERSION 0x1p-21f
#define SNAP_AFTER_LINEAR_LIGHT 0x1p-17f

#define ENCODING_STAGES (VKF_STAGE_FROM_LINEAR | VKF_STAGE_LINEAR_LIGHT)

#define ROUNDING_FLAGS \
  (VKF_FLAG_ROUND_TOWARD_ZERO | VKF_FLAG_ROUND_UP | VKF_FLAG_IN_RANGE | VKF_FLAG_DITHER)

static gint
count_src_components (const VkfPass *pass)
{
  const VkfFormat *src = &pass->src.format;
  guint needs = vkf_pass_source_components (pass, 0) | vkf_pass_source_components (pass, 1);

  if (vkf_format_n_plane_groups (src) == 2)
    return needs & 1U << VKF_ALPHA ? 2 : 1;
  if (src->has_padding && pass->dst.format.has_padding && !pass->conversion.stages)
    return VKF_MAX_COMPONENTS;
  return (gint) g_bit_storage (needs);
}

static gint32
describe_packing (const VkfFrameInfo *info)
{
  const VkfFormat *format = &info->format;
  gint32 packing = (format->is_big_endian ? VKF_PACKING_BIG_ENDIAN : 0) |
      (format->has_palette ? VKF_PACKING_PALETTE : 0) |
      (format->has_pair_stride ? VKF_PACKING_TWO_PIXEL_STRIDE : 0) |
      (format->swaps_odd_end && info->size[VKF_X] % 2 ? VKF_PACKING_SWAPPED_END : 0);

  for (gint field = 0; field < vkf_format_n_bit_fields (format); field++)
    packing |= format->bit_field_widths[field] << (4 * field);
  if (vkf_format_n_bit_fields (format))
    packing |= vkf_format_word_size (format) << VKF_PACKING_WORD_SIZE_SHIFT;
  return packing;
}

/* Returns whether a pixel is one integer of bit fields (RGB16), which is stored as one sample. */
static gboolean
pixel_is_packed_word (const VkfFormat *format)
{
  return vkf_format_n_bit_fields (format) && !vkf_format_splits_words (format);
}

static void
describe_formats (VkfImageDispatch *self, const VkfPass *pass)
{
  const VkfFormat *src = &pass->src.format, *dst = &pass->dst.format;
  VkfSampleUniforms *samples = &self->uniforms.samples;
  gint32 *specs = self->specs;

  specs[VKF_SPEC_SRC_TYPE] = src->type;
  specs[VKF_SPEC_SRC_COMPONENTS] = count_src_components (pass);
  specs[VKF_SPEC_SRC_PIXEL_STRIDE] = src->pixel_stride[0];
  specs[VKF_SPEC_SRC_CHROMA_STRIDE] = src->pixel_stride[1];
  specs[VKF_SPEC_SRC_PACKING] = describe_packing (&pass->src);
  if (pass->premultiplies)
    specs[VKF_SPEC_SRC_PACKING] |= (src->subsampling[VKF_X] | src->subsampling[VKF_Y] << 2)
        << VKF_PACKING_SUBSAMPLING_SHIFT;
  specs[VKF_SPEC_DST_TYPE] = dst->type;
  specs[VKF_SPEC_DST_COMPONENTS] = vkf_format_group_samples (dst, 0);
  specs[VKF_SPEC_DST_PIXEL_STRIDE] = dst->pixel_stride[0];
  specs[VKF_SPEC_DST_CHROMA_STRIDE] = dst->pixel_stride[1];
  specs[VKF_SPEC_DST_PACKING] = describe_packing (&pass->dst);
  specs[VKF_SPEC_DST_SUBSAMPLING] = dst->subsampling[VKF_X] | dst->subsampling[VKF_Y] << 2;
  if (pixel_is_packed_word (dst))
    specs[VKF_SPEC_DST_COMPONENTS] = specs[VKF_SPEC_DST_PIXEL_STRIDE] = 1;
  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++)
    specs[VKF_SPEC_POSITIONS] |= (src->position[c] | dst->position[c] << 8) << (2 * c);

  samples->src_shift = src->shift;
  samples->src_mask = (1 << MIN (src->depth, 16)) - 1;
  samples->src_last_column = vkf_frame_info_group_size (&pass->src, 0, VKF_X) - 1;
  samples->src_last_row = vkf_frame_info_group_size (&pass->src, 0, VKF_Y) - 1;
  samples->dst_shift = dst->shift;
  samples->dst_chroma_rows = pass->dst.chroma_rows;
  samples->chroma_widths = (gint32) ((guint32) vkf_frame_info_group_size (&pass->src, 1, VKF_X) |
      (guint32) vkf_frame_info_group_size (&pass->dst, 1, VKF_X) << 16);
  samples->src_image_stride =
      vkf_pass_has_weights_per_image (pass) ? 0 : (gint) pass->src.image_bytes;
  samples->dst_image_stride = (gint) pass->dst.image_bytes;
}

static VkfCurveUniforms
describe_curve (const VkfCurve *curve)
{
  return (VkfCurveUniforms){ curve->power, curve->offset, curve->slope, curve->encoded_knee,
    curve->linear_knee };
}

static void
set_matrix (VkfFloat4 rows[3], const VkfMatrix *matrix)
{
  for (gint i = 0; i < 3 * 3; i++)
    rows[i / 3][i % 3] = (gfloat) matrix->at[i / 3][i % 3];
}

static gdouble
encode_pq (gdouble nits)
{
  gdouble v = pow (nits / VKF_PQ_PEAK, 2610.0 / 16384);

  return pow ((107 + 2413 * v) / (128 + 2392 * v), 2523.0 / 32);
}

static void
set_linear_light (VkfLinearLightUniforms *uniforms, const VkfConversion *conversion)
{
  const VkfLinearLight *linear = &conversion->linear_light;
  gdouble peak = linear->peak, top = encode_pq (linear->dst_nits);
  gdouble end = encode_pq (peak * linear->dst_nits), knee = 1.5 * top - 0.5 * end;

  *uniforms = (VkfLinearLightUniforms){
    .src_curve = describe_curve (&linear->src_curve),
    .dst_curve = describe_curve (&linear->dst_curve),
    .src_scale = (gfloat) linear->src_scale,
    .peak = (gfloat) peak,
    .pq_scale = (gfloat) (VKF_PQ_PEAK / linear->dst_nits),
    .knee = (gfloat) knee,
    .top = (gfloat) top,
    .inverse_shoulder = (gfloat) (1 / MAX (end - knee, 1e-6)),
    .hable_scale =
        (gfloat) ((peak * (0.15 * peak + 0.5) + 0.06) / (peak * (0.14 * peak + 0.05 / 3))),
  };
  set_matrix (uniforms->primaries, &linear->primaries);
  set_matrix (uniforms->from_rgb, &conversion->from_rgb);
  for (gint c = 0; c < 3; c++) {
    uniforms->src_luminance[c] = (gfloat) linear->src_luminance[c];
    uniforms->dst_luminance[c] = (gfloat) linear->dst_luminance[c];
  }
}

static void
set_conversion (VkfImageDispatch *dispatch, const VkfPass *pass)
{
  const VkfConversion *conversion = &pass->conversion;
  const VkfLinearLight *linear = &conversion->linear_light;
  VkfColorUniforms *uniforms = &dispatch->uniforms.color;

  dispatch->specs[VKF_SPEC_STAGES] = (gint32) conversion->stages;
  dispatch->specs[VKF_SPEC_CURVES] = conversion->curve.kind;
  /* Unused bits of VKF_SPEC_CURVES stay 0, because each distinct value needs another pipeline. */
  if (conversion->stages & VKF_STAGE_LINEAR_LIGHT) {
    dispatch->specs[VKF_SPEC_CURVES] |= linear->src_curve.kind << 4 | linear->dst_curve.kind << 8 |
        (conversion->stages & VKF_STAGE_TONE ? linear->tone_mapping << 12 : 0);
    set_linear_light (&dispatch->uniforms.linear_light, conversion);
  }
  *uniforms = (VkfColorUniforms){
    .opaque = vkf_opaque_alpha (&pass->dst),
    .curve = describe_curve (&conversion->curve),
  };
  memcpy (uniforms->border, pass->constant.stored, sizeof uniforms->border);
  memcpy (uniforms->border_rgba, pass->constant.rgba, sizeof uniforms->border_rgba);
  if (!vkf_format_is_float (&pass->dst.format)) {
    uniforms->out_min = (gfloat) vkf_format_min (&pass->dst.format);
    uniforms->out_max = (gfloat) vkf_format_max (&pass->dst.format, pass->dst.format.depth);
  }
  if (!conversion->stages)
    return;

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    const VkfEncoding *in = &conversion->in[c], *out = &conversion->out[c];

    if (c < pass->src.format.n_components) {
      uniforms->in_offset[c] = (gfloat) in->offset;
      uniforms->in_scale[c] = (gfloat) (1 / in->range);
      uniforms->in_std[c] = (gfloat) in->std;
      uniforms->in_mean[c] = (gfloat) in->mean;
    }
    uniforms->out_mean[c] = (gfloat) out->mean;
    uniforms->out_inverse_std[c] = (gfloat) (1 / out->std);
    uniforms->out_scale[c] = (gfloat) out->range;
    uniforms->out_offset[c] = (gfloat) out->offset;
  }
  set_matrix (uniforms->matrix, &conversion->matrix);
  uniforms->snap = (uniforms->out_max - uniforms->out_min) *
      (conversion->stages & ENCODING_STAGES ? SNAP_AFTER_LINEAR_LIGHT : SNAP_AFTER_CONVERSION);
}

static gboolean
keeps_values (const VkfPass *pass)
{
  const VkfFormat *src = &pass->src.format, *dst = &pass->dst.format;

  return !pass->conversion.stages && src->type == dst->type && src->depth == dst->depth &&
      src->shift == dst->shift && !vkf_pass_has_taps (pass, VKF_TAPS_BLEND_BORDER);
}

/* Flags without effect stay unset, because each distinct set compiles another pipeline. */
static gint32
choose_flags (const VkfPass *pass)
{
  gint32 flags = 0;

  if (pass->dst.color_options.dither && !vkf_format_is_float (&pass->dst.format))
    flags |= VKF_FLAG_DITHER;
  else if (pass->rounding != VKF_ROUNDING_NEAREST && !vkf_format_is_float (&pass->dst.format))
    flags |= pass->rounding == VKF_ROUNDING_UP ? VKF_FLAG_ROUND_UP : VKF_FLAG_ROUND_TOWARD_ZERO;
  else if (keeps_values (pass) && !vkf_pass_has_taps (pass, VKF_TAPS_HAVE_NEGATIVE_WEIGHT))
    flags |= VKF_FLAG_IN_RANGE;
  if (pass->type == VKF_PASS_FILL || vkf_pass_has_taps (pass, VKF_TAPS_SHOW_BORDER))
    flags |= VKF_FLAG_BORDER;
  if (vkf_orientation_transposes (pass->orientation))
    flags |= VKF_FLAG_TRANSPOSES;
  if (vkf_pass_has_weights_per_image (pass))
    flags |= VKF_FLAG_TABLES_PER_IMAGE;
  if (pass->reads_clamped)
    flags |= VKF_FLAG_SRC_CLAMPED;
  /* This flag clamps the colour of nearly transparent pixels in float video. A tensor here is an
   * intermediate picture, which the next pass needs unclamped to finish the filter. */
  if (pass->premultiplies && vkf_format_is_float (&pass->dst.format) &&
      !vkf_format_is_tensor (&pass->dst.format) &&
      vkf_pass_has_taps (pass, VKF_TAPS_HAVE_NEGATIVE_WEIGHT))
    flags |= VKF_FLAG_LIMIT_HIDDEN_COLOR;
  return flags;
}

gboolean
vkf_image_dispatch_init (VkfImageDispatch *self, const VkfKernel *kernel, const VkfPass *pass,
    VkfTableStyle style, GError **error)
{
  gint32 *specs = self->specs;

  if (pass->computed)
    vkf_computed_weights_reserve (&self->tables, self->uniforms.axes, pass);
  else if (!vkf_tables_write (&self->tables, self->uniforms.axes, pass, style, error))
    return FALSE;

  self->pass = pass;
  self->kernel = kernel;
  self->taps_per_pixel = (guint64) vkf_pass_max_taps (pass, VKF_X) *
      (guint64) vkf_pass_max_taps (pass, VKF_Y) *
      (guint64) MAX (pass->n_upright_variants + pass->n_transposed_variants, 1);
  specs[VKF_SPEC_WORKGROUP_SIZE] = VKF_WORKGROUP_SIZE;
  specs[VKF_SPEC_SHARED_WORDS] = 1;
  specs[VKF_SPEC_FLAGS] = choose_flags (pass);
  specs[VKF_SPEC_TAPS] = self->tables.tap_modes;
  specs[VKF_SPEC_UPRIGHT_VARIANTS] = pass->n_upright_variants;
  specs[VKF_SPEC_TRANSPOSED_VARIANTS] = pass->n_transposed_variants;
  describe_formats (self, pass);
  set_conversion (self, pass);
  if (specs[VKF_SPEC_FLAGS] & VKF_FLAG_DITHER) {
    self->uniforms.samples.dither_table = (gint32) self->tables.words->len;
    g_array_append_vals (self->tables.words, vkf_dither_get_ranks (pass->dst.color_options.dither),
        VKF_DITHER_CELLS);
  }
  return TRUE;
}

typedef enum {
  STORES_WORDS, /* each pixel is a 32-bit word, and the words are adjacent */
  CAN_COALESCE,
  STORES_SAMPLES
} Stores;

/* To coalesce is to combine samples into words in shared memory, and store those. That would
 * overwrite any other samples that lie between those being stored, such as U and V in YUY2. */
static Stores
classify_stores (const VkfFormat *dst)
{
  if (pixel_is_packed_word (dst))
    return vkf_format_word_size (dst) == 4 ? STORES_WORDS : CAN_COALESCE;
  if (!vkf_format_fills_rows (dst))
    return STORES_SAMPLES;
  for (gint plane_group = 0; plane_group < vkf_format_n_plane_groups (dst); plane_group++)
    if (dst->pixel_stride[plane_group] * vkf_format_sample_size (dst) != 4)
      return CAN_COALESCE;
  return STORES_WORDS;
}

/* A kernel that premultiplies alpha loads pixel by pixel. Unless a pixel is one word, that means a
 * load for each sample. This is too slow over PCIe, so the source is uploaded first. */
static gboolean
loads_samples_singly (const VkfPass *pass)
{
  return pass->premultiplies && vkf_format_pixel_size (&pass->src.format) != 4;
}

/* Accessing host memory from the shader beats copying it only if each word is accessed once. */
void
vkf_image_dispatch_choose_access (VkfImageDispatch *self, const VkfPass *pass,
    const VkfKernelEnv *env, gboolean loads_whole_words)
{
  const VkfFormat *dst = &pass->dst.format;
  Stores stores = classify_stores (dst);
  gboolean in_place = env->target == VKF_TARGET_IN_PLACE;
  gboolean coalesces = stores == CAN_COALESCE && !in_place && !env->is_unified &&
      (env->target == VKF_TARGET_HOST || dst->pixel_stride[0] > 1);

  if (coalesces)
    self->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_COALESCE;
  if (vkf_frame_info_is_word_aligned (&pass->dst))
    self->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_DST_ALIGNED;
  /* Bit fields are loaded one by one, so each of their words is loaded several times. */
  if (in_place || pass->type == VKF_PASS_FILL ||
      (loads_whole_words && !vkf_format_n_bit_fields (&pass->src.format) &&
          !loads_samples_singly (pass)))
    self->src_access = VKF_ACCESS_OVER_PCIE;
  if (in_place || (env->target == VKF_TARGET_HOST && (coalesces || stores == STORES_WORDS)))
    self->dst_access = VKF_ACCESS_OVER_PCIE;
}

void
vkf_image_dispatch_prefer_large_workgroup (VkfImageDispatch *self, const VkfKernelEnv *env)
{
  if (env->max_group_size >= LARGE_WORKGROUP_SIZE &&
      !vkf_image_dispatch_is_bound_by_pcie (self, env))
    self->specs[VKF_SPEC_WORKGROUP_SIZE] = LARGE_WORKGROUP_SIZE;
}

gint
vkf_kernel_env_limit_tile_height (
    const VkfKernelEnv *env, const VkfPass *pass, gint width, gint height)
{
  return MAX (
      MIN (height, env->tuning->max_tile_pixels / width), 1 << pass->dst.format.subsampling[VKF_Y]);
}

void
vkf_image_dispatch_reserve_shared (VkfImageDispatch *self, gint words)
{
  self->specs[VKF_SPEC_SHARED_WORDS] = MAX (self->specs[VKF_SPEC_SHARED_WORDS], words);
}

void
vkf_image_dispatch_set_tile (VkfImageDispatch *self, gint width, gint height, gint stride)
{
  gint32 *specs = self->specs;
  gint planes = specs[VKF_SPEC_DST_CHROMA_STRIDE] ? 2 : specs[VKF_SPEC_DST_COMPONENTS];

  specs[VKF_SPEC_TILE_WIDTH] = width;
  specs[VKF_SPEC_TILE_HEIGHT] = height;
  specs[VKF_SPEC_TILE_STRIDE] = stride;
  if (specs[VKF_SPEC_FLAGS] & VKF_FLAG_COALESCE)
    vkf_image_dispatch_reserve_shared (self, planes * stride * height);
}

void
vkf_image_dispatch_allow_copy (VkfImageDispatch *self, const VkfPass *pass)
{
  gint32 *flags = &self->specs[VKF_SPEC_FLAGS];

  if (keeps_values (pass) && vkf_pass_max_taps (pass, VKF_X) == 1 &&
      vkf_pass_max_taps (pass, VKF_Y) == 1)
    *flags = (*flags & ~ROUNDING_FLAGS) | VKF_FLAG_COPY_BITS;
}

gchar *
vkf_image_dispatch_to_string (const VkfImageDispatch *self)
{
  const VkfFrameInfo *src = &self->pass->src, *dst = &self->pass->dst;

  return g_strdup_printf ("%s kernel, %s %dx%d to %s %dx%d, %" G_GUINT64_FORMAT
                          " taps, workgroup tiles of %dx%d%s%s%s%s",
      self->kernel->name, src->format.name, src->size[VKF_X], src->size[VKF_Y], dst->format.name,
      dst->size[VKF_X], dst->size[VKF_Y], self->taps_per_pixel, self->specs[VKF_SPEC_TILE_WIDTH],
      self->specs[VKF_SPEC_TILE_HEIGHT], self->remark ? ", " : "", self->remark ? self->remark : "",
      self->specs[VKF_SPEC_FLAGS] & VKF_FLAG_COALESCE ? ", coalesced stores" : "",
      self->pass->computed ? ", computed weights" : "");
}

/* Returns the alignment of all rows of `frame` in bytes, up to MAX_STORE_BYTES. */
static gint
find_alignment (const VkfFrameInfo *frame)
{
  gsize bits = MAX_STORE_BYTES | (frame->n_images > 1 ? frame->image_bytes : 0);

  for (gint plane = 0; plane < frame->format.n_planes; plane++)
    bits |= frame->layout.offset[plane] | (gsize) frame->layout.stride[plane];
  return (gint) (bits & -bits);
}

gboolean
vkf_vector_stores_support (const VkfFrameInfo *frame)
{
  return !vkf_format_n_bit_fields (&frame->format) && vkf_format_fills_rows (&frame->format) &&
      find_alignment (frame) >= WORD_BYTES;
}

gboolean
vkf_vector_stores_coalesce (const VkfFrameInfo *frame, gint width, gint chroma_width)
{
  const VkfFormat *format = &frame->format;

  if (!vkf_vector_stores_support (frame))
    return FALSE;
  for (gint group = 0; group < vkf_format_n_plane_groups (format); group++) {
    gint pixels = group == 0 ? width : chroma_width;
    gint bytes = pixels * format->pixel_stride[group] * vkf_format_sample_size (format);

    if (bytes < WORD_BYTES || MAX_STORE_BYTES % bytes != 0 ||
        (bytes > WORD_BYTES && vkf_frame_info_group_size (frame, group, VKF_X) % pixels != 0))
      return FALSE;
  }
  return TRUE;
}

void
vkf_vector_stores_choose_access (VkfImageDispatch *dispatch, const VkfPass *pass,
    const VkfKernelEnv *env, gboolean loads_whole_words)
{
  dispatch->specs[VKF_SPEC_STORE_WORDS] = find_alignment (&pass->dst) / WORD_BYTES;
  if (vkf_frame_info_is_word_aligned (&pass->src))
    dispatch->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_SRC_ALIGNED;
  if (loads_whole_words && !loads_samples_singly (pass))
    dispatch->src_access = VKF_ACCESS_OVER_PCIE;
  if (env->target == VKF_TARGET_HOST)
    dispatch->dst_access = VKF_ACCESS_OVER_PCIE;
}
