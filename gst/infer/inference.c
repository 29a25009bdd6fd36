/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs a model on each image of a batch: converts it to planar floats, runs the session (the model,
 * compiled for the GPU), and converts to the output format. No-op conversions are left out.
 */
#include "inference.h"

#include "error.h"
#include "plan/border.h"
#include "plan/scale.h"

/* The conversions around the model for one tensor of a buffer. Each VkfFrameInfo is one image. */
typedef struct {
  VkfFrameInfo in, out;
  VkfFrameInfo source, result; /* planar floats, whose first planes the model reads and writes */
  gint n_images;
  VkfImageRenderer *to_source; /* NULL if the model can read `in` directly */
  VkfImageRenderer *other_planes; /* enlarges alpha or chroma that bypasses the model, or NULL */
  VkfImageRenderer *to_output; /* NULL if the model can write `out` directly */
} Conversions;

struct VkfInference {
  VkfDeviceContext *context;
  VkfSessionCache cache;
  VkfRangeCheck *range_check;
  Conversions conversions[2]; /* for the first tensor, and for a second one of transposed images */
  VkfMirroredBuffer *source, *result; /* shared by both elements of `conversions` */
};

VkfInference *
vkf_inference_new (VkfDeviceContext *context)
{
  VkfInference *self = g_new0 (VkfInference, 1);

  self->context = context;
  return self;
}

static void
clear_conversions (VkfInference *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->conversions); i++) {
    g_clear_pointer (&self->conversions[i].to_source, vkf_image_renderer_free);
    g_clear_pointer (&self->conversions[i].other_planes, vkf_image_renderer_free);
    g_clear_pointer (&self->conversions[i].to_output, vkf_image_renderer_free);
  }
  g_clear_pointer (&self->source, vkf_mirrored_buffer_free);
  g_clear_pointer (&self->result, vkf_mirrored_buffer_free);
}

void
vkf_inference_free (VkfInference *self)
{
  clear_conversions (self);
  vkf_session_cache_clear (&self->cache);
  g_free (self);
}

static gboolean
load_session (VkfInference *self, const VkfSessionKey *key, GError **error)
{
  if (vkf_session_cache_load (&self->cache, self->context, key, error) &&
      vkf_range_check_prepare (
          self->range_check, self->context, key->model, key->size, &key->pre_post, error))
    return TRUE;
  vkf_session_cache_clear (&self->cache);
  return FALSE;
}

static gboolean
ensure_buffer (
    VkfInference *self, VkfMirroredBuffer **mirrored, const VkfFrameInfo *picture, GError **error)
{
  if (!*mirrored)
    *mirrored = vkf_mirrored_buffer_new (vkf_device_context_get_device (self->context),
        VKF_ON_DEVICE, picture->image_bytes, FALSE, error);
  return *mirrored != NULL;
}

static gboolean
needs_conversion (const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  return !vkf_conversion_is_identity (src, dst) || src->format.family != dst->format.family;
}

static VkfImageRenderer *
new_converter (VkfInference *self, VkfTarget target, const VkfFrameInfo *src, VkfRect region,
    const VkfFrameInfo *dst, GError **error)
{
  VkfPass *pass = vkf_plan_border (&(VkfPictures){ src, dst },
      &(VkfGeometry){ region, vkf_frame_info_rect (dst) }, VKF_PADDING_REPLICATE, &(VkfBorder){ 0 },
      error);

  return vkf_image_renderer_new_for_pass (self->context, target, pass, error);
}

static gboolean
build_renderers (VkfInference *self, Conversions *conversions, VkfRect region,
    gboolean has_other_planes, VkfTarget target, GError **error)
{
  const VkfFrameInfo *in = &conversions->in, *out = &conversions->out;
  const VkfFrameInfo *source = &conversions->source, *result = &conversions->result;

  if (needs_conversion (in, source)) {
    if (!ensure_buffer (self, &self->source, source, error))
      return FALSE;
    conversions->to_source = new_converter (self, VKF_TARGET_DEVICE, in, region, source, error);
    if (!conversions->to_source)
      return FALSE;
  }
  if (has_other_planes) {
    conversions->other_planes = vkf_image_renderer_new (self->context, VKF_TARGET_DEVICE);
    if (!vkf_image_renderer_add_passes (conversions->other_planes,
            vkf_plan_scale (&(VkfPictures){ in, result },
                &(VkfGeometry){ region, vkf_frame_info_rect (result) },
                &(VkfScaling){ { VKF_METHOD_CATROM } }, &(VkfBorder){ 0 }, error),
            error))
      return FALSE;
  }
  if (!has_other_planes && !needs_conversion (result, out))
    return TRUE;
  if (ensure_buffer (self, &self->result, result, error))
    conversions->to_output =
        new_converter (self, target, result, vkf_frame_info_rect (result), out, error);
  return conversions->to_output != NULL;
}

static gboolean
prepare_conversions (
    VkfInference *self, const VkfInferenceParams *params, gboolean transposed, GError **error)
{
  Conversions *conversions = &self->conversions[transposed];
  VkfFrameInfo *in = &conversions->in, *out = &conversions->out;
  gint type = vkf_precision_get_sample_type (params->pre_post.precision),
       n_channels = params->model->n_channels;
  gint n_kept = MIN (params->in->format.n_components, params->out->format.n_components);
  /* A one-channel model gets the luma of a colour picture. */
  const VkfFrameInfo *yuv_like = n_channels == 1 && n_kept > 1 ? in : NULL;
  VkfRect region = params->region;

  vkf_frame_info_get_tensor (params->in, (guint) transposed, in);
  vkf_frame_info_get_tensor (params->out, (guint) transposed, out);
  conversions->n_images = in->n_images;
  in->n_images = out->n_images = 1;
  if (transposed)
    region = (VkfRect){ { region.origin[VKF_Y], region.origin[VKF_X] },
      { region.size[VKF_Y], region.size[VKF_X] } };

  if (!vkf_float_picture_init (&conversions->source, region.size, yuv_like ? 3 : n_channels, type,
          yuv_like, NULL, error) ||
      !vkf_float_picture_init (
          &conversions->result, out->size, MAX (n_kept, n_channels), type, yuv_like, out, error))
    return FALSE;
  /* The model works in the input's colour space. `to_output` converts to the output's. */
  conversions->source.color_space = conversions->result.color_space = in->color_space;
  return build_renderers (self, conversions, region, n_kept > n_channels, params->target, error);
}

/* Shaders write by device address with no bounds checks, so they would overrun a smaller `out`. */
static gboolean
check_output (const VkfInferenceParams *params, GError **error)
{
  const gint *in = params->region.size, *out = params->out->size;
  gint64 scale = params->model->scale;

  return (out[VKF_X] == in[VKF_X] * scale && out[VKF_Y] == in[VKF_Y] * scale) ||
      vkf_refuse_caps (error, "The model enlarges %dx%d by %d, but the output is %dx%d", in[VKF_X],
          in[VKF_Y], params->model->scale, out[VKF_X], out[VKF_Y]);
}

gboolean
vkf_inference_prepare (VkfInference *self, const VkfInferenceParams *params, GError **error)
{
  const VkfSessionKey key = { params->model,
    { params->region.size[VKF_X], params->region.size[VKF_Y] },
    (gint) vkf_frame_info_n_tensors (params->in), { params->finds_hidden_overflows, 1 },
    params->pre_post };

  self->range_check = params->range_check;
  clear_conversions (self);
  if (!check_output (params, error))
    return FALSE;
  if (!vkf_session_cache_has (&self->cache, &key) && !load_session (self, &key, error))
    return FALSE;
  for (gint transposed = 0; transposed < key.n_graphs; transposed++)
    if (!prepare_conversions (self, params, transposed, error))
      return FALSE;
  return TRUE;
}

void
vkf_inference_encode (VkfInference *self, VkfJob *job, const VkfView *src, gboolean transposed,
    VkfMirroredBuffer *dst, VkfMirroredBuffer *non_finite_flag)
{
  const Conversions *conversions = &self->conversions[transposed];
  const VkfView result = { NULL, self->result, 0, conversions->result.layout };
  VkfView image = *src;

  for (gint n = 0; n < conversions->n_images && !job->error; n++) {
    VkfSessionCall call = { (guint) transposed, { self->source }, { { self->result } },
      non_finite_flag, 1 };

    if (conversions->to_source)
      vkf_image_renderer_encode (
          conversions->to_source, job, &(VkfImageCall){ &image, self->source, 1 });
    else
      call.src = (VkfBinding){ image.mirrored, image.offset + image.layout.offset[0] };
    if (conversions->other_planes)
      vkf_image_renderer_encode (
          conversions->other_planes, job, &(VkfImageCall){ &image, self->result, 1 });
    if (!conversions->to_output)
      call.dst[0] = (VkfBinding){ dst, (gsize) n * conversions->out.image_bytes };

    vkf_session_encode (self->cache.session, job, &call);
    if (!transposed)
      vkf_range_check_sample (self->range_check, job, &call);
    if (conversions->to_output)
      vkf_image_renderer_encode (
          conversions->to_output, job, &(VkfImageCall){ &result, dst, 1, n });
    image.layout = vkf_layout_moved (&image.layout, (gssize) conversions->in.image_bytes);
  }
  vkf_mirrored_buffer_sync_home (dst, job);
}
