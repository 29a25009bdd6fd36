/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses vkupscale's tile size from its properties, the model and the free device memory, and
 * loads the model and the renderer for that size. Failed allocations lead to smaller tiles.
 */
#include "upscaler.h"

#include "error.h"
#include "upscale-renderer.h"

#define GST_CAT_DEFAULT vkf_debug

/* In pixels. Smaller tiles would be mostly padding (overlap with neighbours), so fail instead. */
#define MIN_TILE 32
/* The shares of the available memory that upscaling may use with one tile and with several. The
 * rest is for the driver and other elements. Smaller tiles are hardly slower, so they get less. */
#define WHOLE_FRAME_SHARE 0.8
#define TILE_SHARE 0.5

typedef struct {
  const VkfModel *model;
  VkfPrePostProcessing pre_post;
  const VkfUpscaleParams *params;
  gint tile_size, padding; /* vkupscale's properties; a `tile_size` of 0 means automatic */
  guint64 available_bytes; /* device memory for the model and the intermediate pictures */
  guint64 max_buffer_bytes; /* the size limit of one VkBuffer */
} TileRequest;

typedef struct {
  gint size[2]; /* without padding */
  gint padding;
  gboolean can_shrink; /* with less memory, smaller tiles would have been chosen */
  guint64 bytes, weight_bytes; /* valid if `can_shrink`; `bytes` includes `weight_bytes` */
} TileChoice;

/* Everything but free memory that the tile size depends on. It is compared with memcmp (). */
typedef struct {
  const VkfModel *model; /* kept alive by the VkfInference */
  gint size[2];
  gint type;
  gboolean tta;
  gint tile_size, padding;
} TileKey;

struct VkfUpscaler {
  VkfDeviceContext *context;
  VkfInference *inference; /* NULL while nothing is loaded */
  VkfUpscaleRenderer *renderer;
  gint n_images;
  TileKey key;
  TileChoice tiles;
};

/* This lock is held from measuring the free memory until the allocations are done, so that two
 * elements that start at the same time do not count on the same memory. */
G_LOCK_DEFINE_STATIC (free_memory);

/* ---- Choosing the tile size ---- */

static guint64
count_weight_bytes (const VkfCompiledGraph *compiled)
{
  guint64 count = 0;

  for (guint n = 0; n < compiled->layers->len; n++)
    if (vkf_compiled_graph_layer (compiled, n)->kind == VKF_LAYER_CONV)
      count += (guint64) vkf_value_count (vkf_compiled_graph_layer (compiled, n)->conv.weights);
  return count * sizeof (gfloat);
}

/* Whether tiles of `choice->size` fit. Also sets `bytes` and `weight_bytes` in `choice`. */
static gboolean
fits_in_memory (const TileRequest *request, TileChoice *choice)
{
  g_autofree VkfUpscalePlan *plan = g_new (VkfUpscalePlan, 1);
  g_autoptr (VkfCompiledGraph) compiled = NULL;

  if (vkf_upscale_plan_init (plan, request->params, choice->size, choice->padding, NULL))
    compiled = vkf_model_lower (
        request->model, plan->tile.size, request->pre_post, request->max_buffer_bytes, NULL);
  if (!compiled)
    return FALSE;

  /* `tta` (test-time augmentation) adds a graph for transposed tiles, with its own weights. */
  choice->weight_bytes = count_weight_bytes (compiled) * (request->params->tta ? 2 : 1);
  choice->bytes = vkf_compiled_graph_get_arena_bytes (compiled) + choice->weight_bytes +
      vkf_upscale_plan_get_bytes (plan);
  return (gdouble) choice->bytes <= (gdouble) request->available_bytes *
      (vkf_tiling_n_tiles (&plan->tiling) == 1 ? WHOLE_FRAME_SHARE : TILE_SHARE);
}

/* Increases the number of equal-sized tiles until they fit or are as small as allowed. Sizes are
 * even, so that a model that downsamples by 2 pairs up the same pixels in overlapping tiles. */
static void
shrink_to_fit (const TileRequest *request, const gint picture[2], TileChoice *choice)
{
  const gint *fixed = request->model->fixed_size;
  gint *tile = choice->size, count[] = { 1, 1 };

  for (;;) {
    gint d = fixed[VKF_X] || (!fixed[VKF_Y] && tile[VKF_Y] > tile[VKF_X]) ? VKF_Y : VKF_X;

    choice->can_shrink = !fixed[d] && tile[d] >= 2 * MIN_TILE;
    if (!choice->can_shrink || fits_in_memory (request, choice))
      return;
    count[d] += MAX (count[d] / 8, 1);
    tile[d] = GST_ROUND_UP_2 ((gint) vkf_divide_up (picture[d], count[d]));
  }
}

/* A model with a fixed input size gets padded tiles of that size, which may overhang the picture. A
 * picture of exactly that size gets no padding, since padding would make it need 2x2 tiles. */
static gboolean
apply_fixed_size (
    const TileRequest *request, const gint picture[2], TileChoice *choice, GError **error)
{
  const gint *fixed = request->model->fixed_size;

  if (request->params->tta && fixed[VKF_X] != fixed[VKF_Y])
    return vkf_refuse_settings (
        error, "tta rotates the picture, but the model's input is not square");
  if (vkf_size_is_equal (fixed, picture))
    choice->padding = 0;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    if (fixed[d] && (fixed[d] - 1) / 2 < choice->padding)
      return vkf_refuse_settings (
          error, "padding=%d leaves nothing of the model's input of %d", choice->padding, fixed[d]);
    if (fixed[d])
      choice->size[d] = fixed[d] - 2 * choice->padding;
  }
  return TRUE;
}

/* If no size fits into memory, this chooses the smallest tiles. It fails only if the properties
 * contradict the fixed input size of a model. */
static gboolean
choose_tiles (const TileRequest *request, TileChoice *choice, GError **error)
{
  gint picture[2];

  vkf_upscale_params_get_size (request->params, picture);
  *choice = (TileChoice){ .padding = request->padding };
  for (gint d = VKF_X; d <= VKF_Y; d++)
    choice->size[d] = request->tile_size ? MIN (request->tile_size, picture[d]) : picture[d];
  if (!apply_fixed_size (request, picture, choice, error))
    return FALSE;
  if (!request->tile_size)
    shrink_to_fit (request, picture, choice);
  return TRUE;
}

/* ---- Loading ---- */

VkfUpscaler *
vkf_upscaler_new (VkfDeviceContext *context)
{
  VkfUpscaler *self = g_new0 (VkfUpscaler, 1);

  self->context = context;
  return self;
}

static void
unload (VkfUpscaler *self)
{
  g_clear_pointer (&self->renderer, vkf_upscale_renderer_free);
  g_clear_pointer (&self->inference, vkf_inference_free);
}

void
vkf_upscaler_free (VkfUpscaler *self)
{
  unload (self);
  g_free (self);
}

/* Loads the model and the renderer for `self->tiles`. The model is recompiled only if necessary. */
static gboolean
load (VkfUpscaler *self, const VkfInferenceParams *params, const VkfUpscaleParams *upscale,
    GError **error)
{
  g_autofree VkfUpscalePlan *plan = g_new (VkfUpscalePlan, 1);
  VkfInferenceParams for_tiles = *params;

  g_clear_pointer (&self->renderer, vkf_upscale_renderer_free);
  if (!vkf_upscale_plan_init (plan, upscale, self->tiles.size, self->tiles.padding, error))
    return FALSE;

  for_tiles.in = &plan->tile;
  for_tiles.out = &plan->enlarged_tile;
  for_tiles.region = vkf_frame_info_rect (&plan->tile);
  for_tiles.target = VKF_TARGET_DEVICE;
  if (!self->inference)
    self->inference = vkf_inference_new (self->context);
  if (vkf_inference_prepare (self->inference, &for_tiles, error))
    self->renderer = vkf_upscale_renderer_new (self->context, plan, params->target, error);
  return self->renderer != NULL;
}

/* Chooses tiles that fit into both the free memory and `limit` bytes, and loads them. */
static gboolean
load_within (VkfUpscaler *self, const VkfInferenceParams *params, TileRequest request,
    guint64 limit, GError **error)
{
  VkfDevice *device = vkf_device_context_get_device (self->context);
  guint64 free_bytes = vkf_heap_get_available_bytes (device->heap);
  guint64 frame_bytes =
      (guint64) vkf_frame_info_bytes (params->in) + vkf_frame_info_bytes (params->out);
  /* Reserve at most half the free memory for frames in flight, as they mostly stay on the host. */
  guint64 for_frames = MIN (VKF_JOBS_IN_FLIGHT * frame_bytes, free_bytes / 2);

  request.available_bytes = MIN (free_bytes - for_frames, limit);
  request.max_buffer_bytes = vkf_session_max_bytes (device);
  if (!choose_tiles (&request, &self->tiles, error) || !load (self, params, request.params, error))
    return FALSE;
  /* The device-local copies of weights and frames are allocated only while a frame is processed,
   * where a failure ends the stream. A trial allocation finds out now whether they will fit. */
  return !self->tiles.can_shrink ||
      vkf_heap_try_allocating (device->heap,
          MIN (for_frames + self->tiles.weight_bytes, request.max_buffer_bytes), error);
}

static gboolean
load_largest_tiles (
    VkfUpscaler *self, const VkfInferenceParams *params, const TileRequest *request, GError **error)
{
  const gchar *name = vkf_device_context_get_name (self->context);
  const gint *size = self->tiles.size;

  for (guint64 limit = G_MAXUINT64;; limit = self->tiles.bytes) {
    g_autoptr (GError) cause = NULL;
    gboolean is_loaded;

    /* Wait for the GPU, whose unfinished work still holds the memory of the previous tiles. */
    unload (self);
    vkf_device_context_drain (self->context);
    G_LOCK (free_memory);
    is_loaded = load_within (self, params, *request, limit, &cause);
    G_UNLOCK (free_memory);

    if (is_loaded)
      break;
    if (g_error_matches (cause, VKF_ERROR, VKF_ERROR_NO_SPACE) && self->tiles.can_shrink) {
      GST_INFO (
          "%s: no memory for tiles of %dx%d: %s", name, size[VKF_X], size[VKF_Y], cause->message);
      continue;
    }
    if (g_error_matches (cause, VKF_ERROR, VKF_ERROR_NO_SPACE))
      g_prefix_error (&cause, "The model needs too much memory for tiles of %dx%d%s: ", size[VKF_X],
          size[VKF_Y], request->tile_size ? ", so lower tile-size or set it to 0" : "");
    g_propagate_error (error, g_steal_pointer (&cause));
    unload (self);
    return FALSE;
  }

  if (size[VKF_X] >= self->key.size[VKF_X] && size[VKF_Y] >= self->key.size[VKF_Y])
    GST_INFO ("%s: whole frames", name);
  else
    GST_INFO ("%s: tiles of %dx%d", name, size[VKF_X], size[VKF_Y]);
  return TRUE;
}

gboolean
vkf_upscaler_prepare (VkfUpscaler *self, const VkfInferenceParams *params,
    const VkfUpscaleOptions *options, GError **error)
{
  VkfUpscaleParams upscale = {
    .in = *params->in,
    .out = *params->out,
    .geometry = options->geometry,
    .scaling = { options->filter },
    .border = options->border,
    .n_channels = params->model->n_channels,
    .scale = params->model->scale,
    .type = vkf_precision_get_sample_type (params->pre_post.precision),
    .tta = options->tta,
  };
  TileKey key = { params->model, { 0, 0 }, upscale.type, options->tta, options->tile_size,
    options->padding };
  VkfInferenceParams model_params = *params;

  self->n_images = upscale.in.n_images;
  upscale.in.n_images = upscale.out.n_images = 1;
  model_params.pre_post.clamps = !upscale.tta && vkf_upscale_needs_clamp (&upscale);
  vkf_upscale_params_get_size (&upscale, key.size);
  if (self->inference && memcmp (&key, &self->key, sizeof key) == 0 &&
      load (self, &model_params, &upscale, NULL))
    return TRUE;

  self->key = key;
  return load_largest_tiles (self, &model_params,
      &(TileRequest){
          params->model, model_params.pre_post, &upscale, options->tile_size, options->padding },
      error);
}

void
vkf_upscaler_encode (VkfUpscaler *self, VkfJob *job, const VkfView *src, VkfMirroredBuffer *dst,
    VkfMirroredBuffer *non_finite_flag)
{
  vkf_upscale_renderer_encode (
      self->renderer, self->inference, job, src, self->n_images, dst, non_finite_flag);
}
