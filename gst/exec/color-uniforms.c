/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A pass' colour conversion as the float32 numbers that shaders read.
 */
#include "color-uniforms.h"

/* Float32 errors, as a share of the type's range, that directed rounding must not act on */
#define SNAP_AFTER_CONVERSION 0x1p-21f
#define SNAP_AFTER_LIGHT 0x1p-17f

#define LEAVES_LIGHT (VKF_STAGE_FROM_LINEAR | VKF_STAGE_UNPREMULTIPLY)

static void
set_component (VkfColorUniforms *uniforms, const VkfPass *pass, gint c)
{
  const VkfEncoding *in = &pass->conversion.in[c], *out = &pass->conversion.out[c];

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

void
vkf_color_uniforms_init (VkfColorUniforms *uniforms, const VkfPass *pass)
{
  const VkfConversion *conversion = &pass->conversion;
  const VkfCurve *curve = &conversion->curve;

  *uniforms = (VkfColorUniforms){
    .opaque = vkf_opaque_alpha (&pass->dst),
    .curve_power = curve->power,
    .curve_offset = curve->offset,
    .curve_slope = curve->slope,
    .curve_encoded_knee = curve->encoded_knee,
    .curve_linear_knee = curve->linear_knee,
  };
  memcpy (uniforms->border, pass->constant.stored, sizeof uniforms->border);
  memcpy (uniforms->border_rgba, pass->constant.rgba, sizeof uniforms->border_rgba);
  if (!vkf_format_is_float (&pass->dst.format)) {
    uniforms->out_min = (gfloat) vkf_format_min (&pass->dst.format);
    uniforms->out_max = (gfloat) vkf_format_max (&pass->dst.format);
  }
  if (!conversion->stages)
    return;

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++)
    set_component (uniforms, pass, c);
  for (gint i = 0; i < 3 * 3; i++)
    uniforms->matrix[i / 3][i % 3] = (gfloat) conversion->matrix.at[i / 3][i % 3];
  uniforms->snap = (uniforms->out_max - uniforms->out_min) *
      (conversion->stages & LEAVES_LIGHT ? SNAP_AFTER_LIGHT : SNAP_AFTER_CONVERSION);

  /* Alpha that is read only for the colours' sake must not reach a padding byte. */
  if ((conversion->stages & VKF_STAGE_UNPREMULTIPLY) && !conversion->needs[VKF_ALPHA]) {
    uniforms->out_scale[VKF_ALPHA] = 0;
    uniforms->out_offset[VKF_ALPHA] = uniforms->opaque;
  }
}
