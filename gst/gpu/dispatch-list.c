/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Stores compute dispatches with their pipelines, uniforms and tables (a storage buffer of data
 * such as filter weights). Records them into a job, the GPU work for one GstBuffer, with the device
 * addresses of that frame's buffers. A job is submitted in one or more batches (VkSubmitInfo).
 */
#include "dispatch-list.h"

#include <string.h>

#include "fork.h"

/* Vulkan's upper bound for minStorageBufferOffsetAlignment */
#define DESCRIPTOR_ALIGNMENT ((gsize) 256)

typedef struct {
  const VkfKernel *kernel;
  const VkPipeline *pipeline; /* vkf_job_begin () waits until it is compiled */
  guint bindings[VKF_MAX_OPERANDS];
  gsize offsets[VKF_MAX_OPERANDS];
  VkfLaunch launch;

  VkfMirroredBuffer *data; /* the uniforms followed by the tables; NULL if there are neither */
  VkDescriptorBufferInfo ranges[2]; /* the two parts of `data`; bind_operands () sets `buffer` */
  VkDescriptorSet descriptors;
} StoredDispatch;

/* Each job in flight holds a reference to the list, which keeps its descriptor sets valid. */
struct VkfDispatchList {
  VkfDeviceContext *context;
  GArray *dispatches; /* of StoredDispatch */
  GPtrArray *scratch; /* of VkfMirroredBuffer */
};

VkfDispatchList *
vkf_dispatch_list_new (VkfDeviceContext *context)
{
  VkfDispatchList *self = g_atomic_rc_box_new (VkfDispatchList);

  *self = (VkfDispatchList){ context, g_array_new (FALSE, FALSE, sizeof (StoredDispatch)),
    g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_mirrored_buffer_free) };
  return self;
}

static void
list_clear (gpointer data)
{
  VkfDispatchList *self = data;

  for (guint i = 0; i < self->dispatches->len; i++) {
    StoredDispatch *stored = &g_array_index (self->dispatches, StoredDispatch, i);

    if (!stored->data)
      continue;
    vkf_pipelines_release_set (
        vkf_device_context_get_device (self->context)->pipelines, stored->descriptors);
    vkf_mirrored_buffer_free (stored->data);
  }
  g_array_unref (self->dispatches);
  g_ptr_array_unref (self->scratch);
}

void
vkf_dispatch_list_free (VkfDispatchList *self)
{
  if (vkf_fork_allows_gpu (NULL))
    g_atomic_rc_box_release_full (self, list_clear);
}

guint
vkf_dispatch_list_adopt (VkfDispatchList *self, VkfMirroredBuffer *mirrored)
{
  g_ptr_array_add (self->scratch, mirrored);
  return VKF_N_CALLER_BINDINGS + self->scratch->len - 1;
}

gboolean
vkf_dispatch_list_add_scratch (VkfDispatchList *self, gsize size, guint *binding, GError **error)
{
  VkfMirroredBuffer *scratch = vkf_mirrored_buffer_new (
      vkf_device_context_get_device (self->context), VKF_ON_DEVICE, size, FALSE, error);

  if (!scratch)
    return FALSE;
  *binding = vkf_dispatch_list_adopt (self, scratch);
  return TRUE;
}

static gboolean
store_data (
    VkfDispatchList *self, StoredDispatch *stored, const VkfDispatch *dispatch, GError **error)
{
  VkDescriptorBufferInfo *uniforms = &stored->ranges[0], *tables = &stored->ranges[1];
  guint8 *bytes;

  /* A descriptor's range must not be empty. */
  uniforms->range = MAX (dispatch->uniform_bytes, sizeof (gint32));
  tables->offset = GST_ROUND_UP_N (uniforms->range, DESCRIPTOR_ALIGNMENT);
  tables->range = MAX (dispatch->table_bytes, sizeof (gint32));

  stored->data = vkf_mirrored_buffer_new (vkf_device_context_get_device (self->context),
      VKF_ON_HOST, tables->offset + tables->range, FALSE, error);
  bytes = stored->data ? vkf_mirrored_buffer_map (stored->data, self->context, TRUE, error) : NULL;
  if (!bytes)
    return FALSE;
  if (dispatch->uniform_bytes > 0)
    memcpy (bytes, dispatch->uniforms, dispatch->uniform_bytes);
  if (dispatch->table_bytes > 0)
    memcpy (bytes + tables->offset, dispatch->tables, dispatch->table_bytes);
  vkf_mirrored_buffer_unmap (stored->data, TRUE);
  return TRUE;
}

gboolean
vkf_dispatch_list_add (VkfDispatchList *self, const VkfDispatch *dispatch, GError **error)
{
  VkfDevice *device = vkf_device_context_get_device (self->context);
  StoredDispatch stored = { dispatch->kernel, .launch = dispatch->launch };
  gboolean has_data = dispatch->uniform_bytes + dispatch->table_bytes > 0;

  memcpy (stored.bindings, dispatch->bindings, sizeof stored.bindings);
  memcpy (stored.offsets, dispatch->offsets, sizeof stored.offsets);
  stored.pipeline = vkf_compiler_request (
      vkf_device_context_get_compiler (self->context), dispatch->kernel, dispatch->constants);
  if (has_data && store_data (self, &stored, dispatch, error))
    stored.descriptors = vkf_pipelines_acquire_set (device->pipelines, error);
  if (has_data && !stored.descriptors) {
    g_clear_pointer (&stored.data, vkf_mirrored_buffer_free);
    return FALSE;
  }
  g_array_append_val (self->dispatches, stored);
  return TRUE;
}

VkfLaunch *
vkf_dispatch_list_get_launch (VkfDispatchList *self, guint n)
{
  return &g_array_index (self->dispatches, StoredDispatch, n).launch;
}

VkfBinding
vkf_dispatch_list_get_tables (VkfDispatchList *self, guint n)
{
  const StoredDispatch *stored = &g_array_index (self->dispatches, StoredDispatch, n);

  return (VkfBinding){ stored->data, stored->ranges[1].offset };
}

void
vkf_dispatch_list_write_tables (
    VkfDispatchList *self, VkfJob *job, guint n, gconstpointer words, gsize bytes)
{
  StoredDispatch *stored = &g_array_index (self->dispatches, StoredDispatch, n);
  VkfUse use = vkf_mirrored_buffer_use (stored->data, job, VKF_ACCESS_READ | VKF_ACCESS_WRITE);

  if (use.buffer)
    vkf_job_write (job, use.buffer, stored->ranges[1].offset, words, bytes);
}

static VkfBinding
find_binding (const VkfDispatchList *self, const VkfBinding *bindings, guint index)
{
  if (index < VKF_N_CALLER_BINDINGS)
    return bindings[index];
  return (VkfBinding){ g_ptr_array_index (self->scratch, index - VKF_N_CALLER_BINDINGS) };
}

static gboolean
is_empty (const VkfLaunch *launch)
{
  return launch->workgroups[0] == 0 || launch->workgroups[1] == 0 || launch->workgroups[2] == 0;
}

static void
reserve_buffers (
    VkfDispatchList *self, StoredDispatch *stored, VkfJob *job, const VkfBinding *bindings)
{
  const VkfOperand *operands = stored->kernel->operands;

  if (stored->data)
    vkf_mirrored_buffer_reserve (stored->data, job, VKF_ACCESS_READ);
  for (guint i = 0; i < VKF_MAX_OPERANDS && operands[i].access; i++) {
    VkfMirroredBuffer *mirrored = find_binding (self, bindings, stored->bindings[i]).mirrored;

    if (mirrored)
      vkf_mirrored_buffer_reserve (mirrored, job, operands[i].access | stored->launch.access[i]);
  }
}

/* Writes the device addresses of the shader's buffers (its operands) into the push constants, and
 * records the transfers and barriers that the dispatch needs. Returns FALSE after an error. */
static gboolean
bind_operands (
    VkfDispatchList *self, StoredDispatch *stored, VkfJob *job, const VkfBinding *bindings)
{
  const VkfOperand *operands = stored->kernel->operands;
  VkfUse uses[1 + VKF_MAX_OPERANDS];
  guint n_uses = 0;

  if (stored->data)
    uses[n_uses++] = vkf_mirrored_buffer_use (stored->data, job, VKF_ACCESS_READ);
  /* `data` has a host-visible and a device-local VkBuffer. Which of them the shader reads is known
   * only from the first vkf_mirrored_buffer_use (), so the descriptor set is written here, once. */
  if (stored->data && uses[0].buffer && !stored->ranges[0].buffer) {
    stored->ranges[0].buffer = stored->ranges[1].buffer = uses[0].buffer->handle;
    vkf_pipelines_write_set (job->device->pipelines, stored->descriptors, stored->ranges);
  }
  for (guint i = 0; i < VKF_MAX_OPERANDS && operands[i].access; i++) {
    VkfBinding binding = find_binding (self, bindings, stored->bindings[i]);
    VkDeviceAddress address = 0;

    if (binding.mirrored) {
      VkfUse *use = &uses[n_uses++];

      *use = vkf_mirrored_buffer_use (
          binding.mirrored, job, operands[i].access | stored->launch.access[i]);
      if (!use->buffer)
        return FALSE;
      address = use->buffer->address + binding.offset + stored->offsets[i];
    }
    memcpy (stored->launch.push + operands[i].address, &address, sizeof address);
  }
  return vkf_job_begin_dispatch (job, uses, n_uses);
}

/* Splits a dispatch that would run too long for one batch into ranges of workgroup rows (Y). */
static void
encode_dispatch (
    VkfDispatchList *self, StoredDispatch *stored, VkfJob *job, const VkfBinding *bindings)
{
  VkPipelineLayout layout = vkf_pipelines_get_layout (job->device->pipelines);
  const VkfLaunch *launch = &stored->launch;
  const guint32 *groups = launch->workgroups;

  for (guint32 row = 0, n_rows; row < groups[1]; row += n_rows) {
    n_rows = vkf_job_reserve_rows (job, launch->work / groups[1], groups[1] - row);
    if (!bind_operands (self, stored, job, bindings))
      return;
    vkCmdBindPipeline (job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, *stored->pipeline);
    if (stored->descriptors)
      vkCmdBindDescriptorSets (job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
          &stored->descriptors, 0, NULL);
    vkCmdPushConstants (job->commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
        (guint32) stored->kernel->push_bytes, launch->push);
    vkCmdDispatchBase (job->commands, 0, row, 0, groups[0], n_rows, groups[2]);
    vkf_submission_end_dispatch (job->submission, stored->kernel->name);
  }
}

void
vkf_dispatch_list_encode_range (VkfDispatchList *self, VkfJob *job,
    const VkfBinding bindings[VKF_N_CALLER_BINDINGS], guint first, guint end)
{
  StoredDispatch *stored = (gpointer) self->dispatches->data;

  if (job->error)
    return;
  vkf_job_hold (job, g_atomic_rc_box_acquire (self), (GDestroyNotify) vkf_dispatch_list_free);
  /* vkf_job_allocate () submits the commands recorded so far. Allocate the VkBuffers of all
   * dispatches before recording any, so that the dispatches can share one batch. */
  for (guint i = first; i < end; i++)
    if (!is_empty (&stored[i].launch))
      reserve_buffers (self, &stored[i], job, bindings);
  for (guint i = first; i < end; i++)
    if (!is_empty (&stored[i].launch))
      encode_dispatch (self, &stored[i], job, bindings);
}

void
vkf_dispatch_list_encode (
    VkfDispatchList *self, VkfJob *job, const VkfBinding bindings[VKF_N_CALLER_BINDINGS])
{
  vkf_dispatch_list_encode_range (self, job, bindings, 0, self->dispatches->len);
}
