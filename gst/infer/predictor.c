/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Scales and converts the images to planar floats, and runs the session (the model, compiled for
 * the GPU) on them. The results go straight to the output's tensors, or as a mask to a video frame.
 */
#include "predictor.h"

#include "memory/allocator.h"
#include "nn/depth-map.h"
#include "plan/border.h"

G_STATIC_ASSERT (VKF_MAX_OUTPUTS <= VKF_MAX_TENSORS && VKF_MAX_RANK < VKF_MAX_TENSOR_RANK);

struct VkfPredictor {
  VkfDeviceContext *context;
  VkfPredictorParams params; /* `in` has as many images as the session runs at once */
  gint n_images; /* of an input buffer */
  VkfSessionCache cache;

  VkfFrameInfo source_info, mask_info; /* the planar floats that the model reads and writes */
  VkfMirroredBuffer *source, *mask; /* `mask` is NULL unless the output is video */
  VkfImageRenderer *to_source[VKF_BOTTOM_FIELD + 1]; /* for each VkfField; built on first use */
  VkfField field;
  VkfImageRenderer *to_output; /* NULL unless the output is video */
};

gboolean
vkf_model_describe_tensors (
    const VkfModel *model, const gint size[2], gint n_images, VkfTensorSet *set, GError **error)
{
  VkfModelOutputs outputs;

  if (!vkf_model_infer_outputs (model, size, &outputs, error))
    return FALSE;
  *set = (VkfTensorSet){ .n_tensors = (gint) outputs.count };
  for (guint n = 0; n < outputs.count; n++) {
    const VkfIndexing *shape = &outputs.shapes[n];
    gint *dimensions = set->dimensions[n], rank = shape->rank;

    for (gint axis = 0; axis < rank; axis++)
      dimensions[axis] = (gint) shape->sizes[rank - 1 - axis];
    if (rank > 0 && shape->sizes[0] == 1)
      dimensions[rank - 1] = n_images;
    else if (rank == 0 || n_images > 1)
      dimensions[rank++] = n_images;
    set->ranks[n] = rank;
  }
  return TRUE;
}

VkfPredictor *
vkf_predictor_new (VkfDeviceContext *context)
{
  VkfPredictor *self = g_new0 (VkfPredictor, 1);

  self->context = context;
  return self;
}

static void
clear_conversions (VkfPredictor *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->to_source); i++)
    g_clear_pointer (&self->to_source[i], vkf_image_renderer_free);
  g_clear_pointer (&self->to_output, vkf_image_renderer_free);
  g_clear_pointer (&self->source, vkf_mirrored_buffer_free);
  g_clear_pointer (&self->mask, vkf_mirrored_buffer_free);
}

void
vkf_predictor_free (VkfPredictor *self)
{
  clear_conversions (self);
  vkf_session_cache_clear (&self->cache);
  g_free (self);
}

static gboolean
new_picture (VkfPredictor *self, const gint size[2], gint n_channels, gint type, VkfFrameInfo *info,
    VkfMirroredBuffer **mirrored, GError **error)
{
  if (!vkf_float_picture_init (info, size, n_channels, type, NULL, NULL, error))
    return FALSE;
  info->n_images = self->params.in.n_images;
  *mirrored = vkf_mirrored_buffer_new (vkf_device_context_get_device (self->context), VKF_ON_DEVICE,
      info->image_bytes * (gsize) info->n_images, FALSE, error);
  return *mirrored != NULL;
}

static gboolean
prepare_source (VkfPredictor *self, GError **error)
{
  VkfPredictorParams *params = &self->params;

  if (!new_picture (self, params->size, params->model->n_channels,
          vkf_precision_get_sample_type (params->pre_post.precision), &self->source_info,
          &self->source, error))
    return FALSE;
  /* Such models are trained on SDR pictures. */
  if (vkf_transfer_is_hdr (params->in.color_space.transfer))
    self->source_info.color_space = VKF_COLOR_SPACE_SRGB;
  vkf_color_options_apply (&params->color_options, &params->in, &self->source_info);
  return TRUE;
}

static gboolean
prepare_mask (VkfPredictor *self, GError **error)
{
  const VkfFrameInfo *out = &self->params.out;
  const VkfRect all = vkf_frame_info_rect (out);

  if (!new_picture (self, out->size, 1, VKF_TYPE_F32, &self->mask_info, &self->mask, error))
    return FALSE;
  /* A mask is data, so no transfer function is applied to it. */
  self->mask_info.color_space = out->color_space;
  self->to_output = vkf_image_renderer_new_for_pass (self->context, self->params.target,
      vkf_plan_border (&(VkfPictures){ &self->mask_info, out }, &(VkfGeometry){ all, all },
          VKF_PADDING_REPLICATE, &(VkfBorder){ 0 }, error),
      error);
  return self->to_output != NULL;
}

gboolean
vkf_predictor_prepare (VkfPredictor *self, const VkfPredictorParams *params, GError **error)
{
  const VkfFrameInfo *out = &params->out;
  VkfSessionKey key = { params->model, { params->size[VKF_X], params->size[VKF_Y] }, 1,
    { params->finds_hidden_overflows, params->in.n_images }, params->pre_post };

  key.pre_post.n_tensors = vkf_frame_info_n_tensors (out);
  key.pre_post.tensor_type = out->is_flat && out->format.type == VKF_TYPE_F16
      ? VKF_PRECISION_FLOAT16
      : VKF_PRECISION_FLOAT32;
  key.pre_post.scales_depth_map = !out->is_flat && vkf_graph_makes_depth_map (params->model->graph);
  clear_conversions (self);
  self->params = *params;
  self->n_images = params->in.n_images;
  if (!vkf_session_cache_has (&self->cache, &key) &&
      !vkf_session_cache_load (&self->cache, self->context, &key, error))
    return FALSE;
  self->params.in.n_images = vkf_session_get_max_images (self->cache.session);
  return prepare_source (self, error) && (out->is_flat || prepare_mask (self, error));
}

gboolean
vkf_predictor_select_field (VkfPredictor *self, VkfField field, GError **error)
{
  const VkfPredictorParams *params = &self->params;
  g_autoptr (VkfImageRenderer) renderer = NULL;

  self->field = field;
  if (self->to_source[field])
    return TRUE;
  renderer = vkf_image_renderer_new (self->context, VKF_TARGET_DEVICE);
  if (!vkf_image_renderer_add_passes (renderer,
          vkf_plan_scale (&(VkfPictures){ &params->in, &self->source_info, field },
              &params->geometry, &params->scaling, &params->border, error),
          error))
    return FALSE;
  self->to_source[field] = g_steal_pointer (&renderer);
  return TRUE;
}

/* Returns where the model writes its n-th output for one image of the batch. */
static VkfBinding
find_destination (const VkfPredictor *self, GstBuffer *output, guint n, gint image)
{
  VkfFrameInfo tensor;

  if (self->mask)
    return (VkfBinding){ self->mask };
  vkf_frame_info_get_tensor (&self->params.out, n, &tensor);
  return (VkfBinding){ vkf_buffer_get_mirrored (output, n),
    tensor.image_bytes / (gsize) self->n_images * (gsize) image };
}

void
vkf_predictor_encode (VkfPredictor *self, VkfJob *job, const VkfView *src, GstBuffer *output,
    VkfMirroredBuffer *non_finite_flag)
{
  const guint n_outputs = self->cache.key.pre_post.n_tensors;
  const VkfView mask = { NULL, self->mask, 0, self->mask_info.layout };
  VkfSessionCall call = { 0, { self->source }, .non_finite_flag = non_finite_flag };
  VkfView view = *src;

  for (gint image = 0; image < self->n_images && !job->error; image += call.n_images) {
    call.n_images = MIN (self->params.in.n_images, self->n_images - image);
    vkf_image_renderer_encode (
        self->to_source[self->field], job, &(VkfImageCall){ &view, self->source, call.n_images });
    for (guint n = 0; n < n_outputs; n++)
      call.dst[n] = find_destination (self, output, n, image);
    vkf_session_encode (self->cache.session, job, &call);
    view.layout =
        vkf_layout_moved (&view.layout, (gssize) self->params.in.image_bytes * call.n_images);
  }
  if (self->to_output)
    vkf_image_renderer_encode (
        self->to_output, job, &(VkfImageCall){ &mask, vkf_buffer_get_mirrored (output, 0), 1 });
  for (guint n = 0; n < n_outputs; n++)
    vkf_mirrored_buffer_sync_home (vkf_buffer_get_mirrored (output, n), job);
}
