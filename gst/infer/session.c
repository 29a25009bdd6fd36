/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Allocates the weights and the arena (memory for intermediate tensors, in one or more chunks) of
 * compiled models, builds a dispatch for each layer, and records those into jobs (VkfJob).
 */
#include "session.h"

#include "arena.h"
#include "config.h"
#include "kernels/nn/dispatch.h"

#define GST_CAT_DEFAULT vkf_debug

#define ALIGNMENT ((guint64) 128)
/* A layer's workgroups form a 2D grid with short rows, because a slow dispatch can be split into
 * several queue submissions only between rows. Every device allows 65535 rows of workgroups. */
#define MIN_GROUPS_PER_ROW 8
#define MAX_ROWS 65535

enum {
  SRC_BINDING,
  DST_BINDING,
  NON_FINITE_FLAG_BINDING
};

/* The buffers that the CPU fills */
enum {
  UPLOAD_DATA, /* layer parameters, constant tensors, and all other weights */
  UPLOAD_MATRICES, /* weights for cooperative matrices, which pack.comp reorders on the GPU */
  N_UPLOADS
};

typedef struct {
  guint64 used;
  guint8 *bytes; /* NULL while measuring */
  VkfMirroredBuffer *mirrored;
  guint binding;
} Upload;

struct VkfSession {
  VkfDispatchList *list;
  guint n_graphs, n_outputs; /* all graphs have as many outputs */
  /* The index of each graph's first dispatch, and then the end of the last. That is the index of
   * move-flag.comp's dispatch, which pack.comp's follows if there is one. */
  guint *graph_starts;
  gboolean needs_packing; /* pack.comp has yet to run */
  GString *kernels;
  gint max_images;
  /* The layers report NaN and infinity here, and move-flag.comp copies that to the caller's flag,
   * whose address changes with each frame and so cannot be in a cached command buffer. */
  VkfMirroredBuffer *non_finite_flag; /* owned by `list` */
  gboolean is_flag_stale; /* the last job was cancelled or failed before move-flag.comp ran */
};

/* The builder visits all layers twice: first to measure the upload buffers, then to fill them. */
typedef struct {
  VkfSession *session;
  VkfDeviceContext *context;
  const VkfDevice *device;
  gboolean finds_hidden_overflows;
  Upload uploads[N_UPLOADS];
  const VkfArena *arena;
  guint flag_binding; /* of the session's non_finite_flag */
} Builder;

guint64
vkf_session_max_bytes (const VkfDevice *device)
{
  /* Some drivers compute a shader's byte offsets in 32 bits, so a buffer must stay below 4 GiB. */
  return MIN (device->physical.max_allocation, G_MAXUINT32) & ~(guint64) 0xffff;
}

const gchar *
vkf_session_why_direct (const VkfDevice *device)
{
#ifdef HAVE_MATRICES
  return device->physical.coop_matrix.m
      ? NULL
      : "the driver offers no fast ones, or GST_VKF_MATRICES is 0";
#else
  return "this build's glslc or Vulkan headers were too old for them";
#endif
}

/* Reserves bytes of an upload buffer and binds `operand` to them. Returns NULL while measuring. */
static gpointer
reserve (Upload *upload, guint64 size, VkfDispatch *dispatch, gint operand)
{
  guint64 offset = upload->used;

  upload->used += GST_ROUND_UP_N (size, ALIGNMENT);
  dispatch->bindings[operand] = upload->binding;
  dispatch->offsets[operand] = offset;
  return upload->bytes ? upload->bytes + offset : NULL;
}

static void
write_constant (const VkfTensor *tensor, gfloat *values)
{
  gint64 pixels = vkf_extent_pixels (tensor->extent), lanes = tensor->is_planar ? 1 : VKF_LANES;

  for (gint64 c = 0; c < tensor->extent.channels; c++)
    for (gint64 n = 0; n < pixels; n++)
      values[(c / lanes * pixels + n) * lanes + c % lanes] =
          (gfloat) vkf_value_get (tensor->constant, c * pixels + n);
}

static void
bind_tensor (Builder *builder, const VkfCompiledGraph *compiled, VkfTensor *tensor,
    VkfDispatch *dispatch, gint operand)
{
  gint first_plane;
  const VkfTensor *root = vkf_tensor_find_root (tensor, &first_plane);
  guint64 bytes = vkf_compiled_graph_get_bytes (compiled, root);
  gfloat *values;

  if (root->allocation == VKF_ALLOC_ARENA) {
    dispatch->bindings[operand] = VKF_N_CALLER_BINDINGS + root->arena_chunk;
    dispatch->offsets[operand] =
        root->offset + bytes / (guint64) vkf_extent_planes (root->extent) * (guint64) first_plane;
  } else if (root->allocation != VKF_ALLOC_CONSTANT) {
    dispatch->bindings[operand] = root->allocation == VKF_ALLOC_INPUT ? SRC_BINDING : DST_BINDING;
  } else if ((values = reserve (&builder->uploads[UPLOAD_DATA], bytes, dispatch, operand))) {
    write_constant (root, values);
  }
}

static VkfDispatch
new_dispatch (VkfLayerDispatch *chosen)
{
  VkfDispatch dispatch = { chosen->kernel, chosen->specs };
  guint32 groups_per_row =
      (guint32) MAX (vkf_divide_up ((gint64) chosen->n_groups, MAX_ROWS), MIN_GROUPS_PER_ROW);

  for (guint i = 0; i < VKF_MAX_OPERANDS; i++)
    dispatch.bindings[i] = VKF_NO_BINDING;
  dispatch.launch.workgroups[0] = (guint32) MIN (groups_per_row, chosen->n_groups);
  dispatch.launch.workgroups[1] =
      (guint32) vkf_divide_up ((gint64) chosen->n_groups, groups_per_row);
  dispatch.launch.workgroups[2] = 1;
  dispatch.launch.work = chosen->work;
  chosen->push.n_groups = (gint) chosen->n_groups;
  memcpy (dispatch.launch.push, &chosen->push, sizeof chosen->push);
  return dispatch;
}

static gboolean
keeps_non_finite (gint function)
{
  return function == VKF_OP_IDENTITY || function == VKF_OP_LEAKY || function == VKF_OP_PRELU ||
      function == VKF_OP_ADD || function == VKF_OP_SUB || function == VKF_OP_MUL ||
      function == VKF_OP_SILU || function == VKF_OP_SPAN_GATE;
}

/* Whether NaN or infinity in an input can result in a finite output. The shaders compute ReLU as a
 * leaky ReLU with slope 0, which turns minus infinity into NaN and so hides nothing. */
static gboolean
can_hide_overflow (const VkfLayer *layer)
{
  if (layer->kind == VKF_LAYER_CONV)
    return layer->conv.clamps || !keeps_non_finite (layer->conv.activation.id);
  if (layer->kind == VKF_LAYER_ELEMENTWISE)
    return !keeps_non_finite (layer->elementwise.id);
  return layer->kind == VKF_LAYER_GRID_SAMPLE || layer->kind == VKF_LAYER_LOOKUP ||
      layer->kind == VKF_LAYER_RANKING ||
      (layer->kind == VKF_LAYER_RESAMPLE && layer->resample.takes_max);
}

/* Returns each tensor that is read by a layer that can hide an overflow, or its root if it is part
 * of a larger tensor. Their writers must check for NaN and infinity; other overflows propagate. */
static GHashTable *
find_tensors_to_check (const VkfCompiledGraph *compiled)
{
  GHashTable *checked = g_hash_table_new (NULL, NULL);

  for (guint n = 0; n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);

    for (gint i = 0; i < layer->n_inputs && can_hide_overflow (layer); i++)
      g_hash_table_add (checked, vkf_tensor_find_root (layer->inputs[i], NULL));
  }
  return checked;
}

static gboolean
build_layer (
    Builder *builder, const VkfCompiledGraph *compiled, guint n, gboolean checks, GError **error)
{
  const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);
  const VkfLayerLimits limits = vkf_layer_limits_of_device (builder->device);
  Upload *data = &builder->uploads[UPLOAD_DATA], *matrices = &builder->uploads[UPLOAD_MATRICES];
  VkfLayerDispatch chosen;
  VkfDispatch dispatch;
  guint8 *params, *weights = NULL;

  vkf_layer_dispatch_init (&chosen, compiled, layer, builder->arena->n_images, &limits);
  dispatch = new_dispatch (&chosen);
  if (checks ||
      (builder->finds_hidden_overflows && chosen.sums_in_float16 && can_hide_overflow (layer))) {
    chosen.specs[VKF_LAYER_SPEC_FLAGS] |= VKF_LAYER_CHECKS;
    dispatch.bindings[VKF_LAYER_NON_FINITE_FLAG] = builder->flag_binding;
  }
  for (gint i = 0; i <= layer->n_inputs; i++) {
    VkfTensor *tensor = i < layer->n_inputs ? layer->inputs[i] : layer->output;
    const gint operand = i < layer->n_inputs ? VKF_LAYER_SRC + i : VKF_LAYER_DST;

    bind_tensor (builder, compiled, tensor, &dispatch, operand);
    chosen.specs[VKF_LAYER_SPEC_IMAGE_STRIDES + operand] =
        (gint32) vkf_arena_get_image_stride (builder->arena, compiled, tensor);
  }
  params = reserve (data, VKF_LAYER_PARAMS_BYTES + chosen.table_bytes, &dispatch, VKF_LAYER_PARAMS);
  if (chosen.write_weights)
    weights = reserve (chosen.kernel->uses_coop_matrix ? matrices : data, chosen.weight_bytes,
        &dispatch, VKF_LAYER_WEIGHTS);
  if (!params) {
    /* Start to compile now, so that it overlaps the conversion of the weights. */
    vkf_compiler_request (
        vkf_device_context_get_compiler (builder->context), chosen.kernel, chosen.specs);
    return TRUE;
  }

  if (chosen.write_tables)
    chosen.write_tables (&chosen, params + VKF_LAYER_PARAMS_BYTES);
  if (weights)
    chosen.write_weights (&chosen, weights);
  memcpy (params, &chosen.params, sizeof chosen.params);
  GST_DEBUG ("%s: %s kernel for the %s, %dx%dx%d", vkf_device_context_get_name (builder->context),
      chosen.kernel->name, layer->label, chosen.push.dst_extent.channels,
      chosen.push.dst_extent.height, chosen.push.dst_extent.width);
  g_string_append_printf (builder->session->kernels, "%s%s",
      builder->session->kernels->len > 0 ? "," : "", chosen.kernel->name);
  return vkf_dispatch_list_add (builder->session->list, &dispatch, error);
}

static gboolean
build_layers (
    Builder *builder, const VkfCompiledGraph *const *graphs, guint n_graphs, GError **error)
{
  for (guint i = 0; i < n_graphs; i++) {
    const VkfCompiledGraph *compiled = graphs[i];
    g_autoptr (GHashTable) checked = find_tensors_to_check (compiled);

    for (guint n = 0; n < compiled->layers->len; n++) {
      VkfTensor *root = vkf_tensor_find_root (vkf_compiled_graph_layer (compiled, n)->output, NULL);
      /* The layer before those that write the outputs checks too, as the last may clamp. */
      gboolean checks = n + compiled->n_outputs + 1 >= compiled->layers->len ||
          (builder->finds_hidden_overflows && g_hash_table_contains (checked, root));

      if (!build_layer (builder, compiled, n, checks, error))
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean
add_flag (Builder *builder, GError **error)
{
  VkfSession *session = builder->session;

  session->non_finite_flag =
      vkf_mirrored_buffer_new (vkf_device_context_get_device (builder->context), VKF_ON_DEVICE,
          sizeof (guint32), FALSE, error);
  if (session->non_finite_flag)
    builder->flag_binding = vkf_dispatch_list_adopt (session->list, session->non_finite_flag);
  return session->non_finite_flag != NULL;
}

static gboolean
build_flag_move (Builder *builder, GError **error)
{
  VkfLayerDispatch chosen;
  VkfDispatch dispatch;

  vkf_move_flag_configure (&chosen);
  dispatch = new_dispatch (&chosen);
  dispatch.bindings[VKF_LAYER_NON_FINITE_FLAG] = builder->flag_binding;
  dispatch.bindings[VKF_LAYER_DST] = NON_FINITE_FLAG_BINDING;
  dispatch.launch.access[VKF_LAYER_DST] = VKF_ACCESS_READ | VKF_ACCESS_OVER_PCIE;
  return vkf_dispatch_list_add (builder->session->list, &dispatch, error);
}

static gboolean
build_packing (Builder *builder, GError **error)
{
#ifdef HAVE_MATRICES
  const VkfLayerLimits limits = vkf_layer_limits_of_device (builder->device);
  VkfLayerDispatch chosen;
  VkfDispatch dispatch;

  if (builder->uploads[UPLOAD_MATRICES].used > 0) {
    vkf_pack_configure (&chosen, &limits, builder->uploads[UPLOAD_MATRICES].used);
    dispatch = new_dispatch (&chosen);
    dispatch.bindings[VKF_LAYER_WEIGHTS] = builder->uploads[UPLOAD_MATRICES].binding;
    builder->session->needs_packing = TRUE;
    return vkf_dispatch_list_add (builder->session->list, &dispatch, error);
  }
#endif
  return TRUE;
}

static gboolean
map_uploads (Builder *builder, GError **error)
{
  for (gint i = 0; i < N_UPLOADS; i++) {
    Upload *upload = &builder->uploads[i];
    guint64 size = upload->used;

    if (size > vkf_session_max_bytes (builder->device))
      return vkf_refuse (error, VKF_ERROR_NO_SPACE,
          "The model's weights take %" G_GUINT64_FORMAT " MiB, past the device's limit",
          size >> 20);
    upload->mirrored = vkf_mirrored_buffer_new (
        vkf_device_context_get_device (builder->context), VKF_ON_HOST, size, FALSE, error);
    if (!upload->mirrored)
      return FALSE;
    upload->binding = vkf_dispatch_list_adopt (builder->session->list, upload->mirrored);
    upload->bytes = vkf_mirrored_buffer_map (upload->mirrored, builder->context, TRUE, error);
    if (!upload->bytes)
      return FALSE;
    memset (upload->bytes, 0, size);
    upload->used = 0;
  }
  return TRUE;
}

VkfSession *
vkf_session_new (VkfDeviceContext *context, const VkfCompiledGraph *const *graphs, guint n_graphs,
    const VkfSessionOptions *options, GError **error)
{
  g_auto (VkfArena) arena = { 0 };
  g_autoptr (VkfSession) self = g_new (VkfSession, 1);
  Builder builder = { self, context, vkf_device_context_get_device (context),
    options->finds_hidden_overflows, .arena = &arena };
  gboolean is_built;

  *self = (VkfSession){ vkf_dispatch_list_new (context), n_graphs, graphs[0]->n_outputs,
    g_new0 (guint, n_graphs + 1), FALSE, g_string_new (NULL) };
  for (guint i = 0; i < n_graphs; i++)
    self->graph_starts[i + 1] = self->graph_starts[i] + graphs[i]->layers->len;
  vkf_arena_init (&arena, graphs, n_graphs, options->n_images);
  self->max_images = arena.n_images;
  is_built = vkf_arena_add_chunks (&arena, self->list, error) && add_flag (&builder, error) &&
      build_layers (&builder, graphs, n_graphs, error) && map_uploads (&builder, error) &&
      build_layers (&builder, graphs, n_graphs, error) && build_flag_move (&builder, error) &&
      build_packing (&builder, error);
  for (gint i = 0; i < N_UPLOADS; i++)
    if (builder.uploads[i].bytes)
      vkf_mirrored_buffer_unmap (builder.uploads[i].mirrored, TRUE);
  return is_built ? g_steal_pointer (&self) : NULL;
}

void
vkf_session_free (VkfSession *self)
{
  vkf_dispatch_list_free (self->list);
  g_free (self->graph_starts);
  g_string_free (self->kernels, TRUE);
  g_free (self);
}

gint
vkf_session_get_max_images (const VkfSession *self)
{
  return self->max_images;
}

const gchar *
vkf_session_get_kernels (const VkfSession *self)
{
  return self->kernels->str;
}

void
vkf_session_encode (VkfSession *self, VkfJob *job, const VkfSessionCall *call)
{
  VkfBinding bindings[VKF_N_CALLER_BINDINGS] = { call->src, call->dst[0],
    { call->non_finite_flag } };
  const guint *starts = self->graph_starts, flag_move = starts[self->n_graphs];
  const guint first_output = starts[call->graph_index + 1] - self->n_outputs;
  const guint32 n_images = (guint32) call->n_images;

  if (self->is_flag_stale)
    vkf_job_zero (
        job, vkf_mirrored_buffer_use (self->non_finite_flag, job, VKF_ACCESS_WRITE).buffer);
  /* pack.comp reorders the weights in place, so it must run exactly once. Its `launch.work` is 0,
   * so it is never split between submissions, and a cancelled job cannot leave it half done. */
  if (self->needs_packing) {
    vkf_dispatch_list_encode_cached (self->list, job, bindings, flag_move + 1, flag_move + 2, 1);
    self->needs_packing = job->error != NULL;
  }
  vkf_dispatch_list_encode_cached (
      self->list, job, bindings, starts[call->graph_index], first_output + 1, n_images);
  for (guint n = 1; n < self->n_outputs; n++) {
    bindings[DST_BINDING] = call->dst[n];
    vkf_dispatch_list_encode_cached (
        self->list, job, bindings, first_output + n, first_output + n + 1, n_images);
  }
  vkf_dispatch_list_encode_cached (self->list, job, bindings, flag_move, flag_move + 1, 1);
  self->is_flag_stale = job->error != NULL;
}
