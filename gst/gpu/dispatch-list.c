/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Stores compute dispatches with their pipelines, uniforms and tables (a storage buffer of data
 * such as filter weights). Records them into a job, the GPU work for one GstBuffer, with the device
 * addresses of that frame's buffers. A job is submitted in one or more batches (VkSubmitInfo).
 */
#include "dispatch-list.h"

#include <string.h>

#include "command-cache.h"
#include "fork.h"

/* Vulkan's upper bound for minStorageBufferOffsetAlignment */
#define DESCRIPTOR_ALIGNMENT ((gsize) 256)

/* Each job in flight holds a reference to the list, which keeps its descriptor sets and
 * secondary command buffers valid. */
struct VkfDispatchList {
  VkfDeviceContext *context;
  GArray *dispatches; /* of VkfStoredDispatch */
  GPtrArray *scratch; /* of VkfMirroredBuffer */
  VkfCommandCache *command_cache; /* created by vkf_dispatch_list_encode_cached () */
};

VkfDispatchList *
vkf_dispatch_list_new (VkfDeviceContext *context)
{
  VkfDispatchList *self = g_atomic_rc_box_new (VkfDispatchList);

  *self = (VkfDispatchList){ context, g_array_new (FALSE, FALSE, sizeof (VkfStoredDispatch)),
    g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_mirrored_buffer_free) };
  return self;
}

static void
list_clear (gpointer data)
{
  VkfDispatchList *self = data;

  g_clear_pointer (&self->command_cache, vkf_command_cache_free);
  for (guint i = 0; i < self->dispatches->len; i++) {
    VkfStoredDispatch *stored = &g_array_index (self->dispatches, VkfStoredDispatch, i);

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
    VkfDispatchList *self, VkfStoredDispatch *stored, const VkfDispatch *dispatch, GError **error)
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
  VkfStoredDispatch stored = { dispatch->kernel, .launch = dispatch->launch };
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
  return &g_array_index (self->dispatches, VkfStoredDispatch, n).launch;
}

VkfBinding
vkf_dispatch_list_get_tables (VkfDispatchList *self, guint n)
{
  const VkfStoredDispatch *stored = &g_array_index (self->dispatches, VkfStoredDispatch, n);

  return (VkfBinding){ stored->data, stored->ranges[1].offset };
}

void
vkf_dispatch_list_write_tables (
    VkfDispatchList *self, VkfJob *job, guint n, gconstpointer words, gsize bytes)
{
  VkfStoredDispatch *stored = &g_array_index (self->dispatches, VkfStoredDispatch, n);
  VkfUse use = vkf_mirrored_buffer_use (stored->data, job, VKF_ACCESS_READ | VKF_ACCESS_WRITE);

  if (use.buffer)
    vkf_job_write (job, use.buffer, stored->ranges[1].offset, words, bytes);
}

static VkfBinding
find_binding (const VkfDispatchList *self, const VkfBinding *bindings, guint index)
{
  if (index == VKF_NO_BINDING)
    return (VkfBinding){ NULL };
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
    VkfDispatchList *self, VkfStoredDispatch *stored, VkfJob *job, const VkfBinding *bindings)
{
  if (stored->data)
    vkf_mirrored_buffer_reserve (stored->data, job, VKF_ACCESS_READ);
  for (guint i = 0; vkf_stored_dispatch_has_operand (stored, i); i++) {
    VkfMirroredBuffer *mirrored = find_binding (self, bindings, stored->bindings[i]).mirrored;

    if (mirrored)
      vkf_mirrored_buffer_reserve (mirrored, job, vkf_stored_dispatch_get_access (stored, i));
  }
}

/* Writes the device addresses of the shader's buffers (its operands) into the push constants, and
 * records the transfers and barriers that the dispatch needs. Returns FALSE after an error. */
static gboolean
bind_operands (
    VkfDispatchList *self, VkfStoredDispatch *stored, VkfJob *job, const VkfBinding *bindings)
{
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
  for (guint i = 0; vkf_stored_dispatch_has_operand (stored, i); i++) {
    VkfBinding binding = find_binding (self, bindings, stored->bindings[i]);
    VkfUse use = { NULL };

    if (binding.mirrored) {
      use = vkf_mirrored_buffer_use (
          binding.mirrored, job, vkf_stored_dispatch_get_access (stored, i));
      uses[n_uses++] = use;
    }
    vkf_stored_dispatch_set_operand (stored, i, use.buffer, binding.offset);
  }
  return vkf_job_begin_dispatch (job, uses, n_uses);
}

/* Splits a dispatch that would run too long for one batch into ranges of workgroup rows (Y). */
static void
encode_dispatch (
    VkfDispatchList *self, guint n, VkfJob *job, const VkfBinding *bindings, guint32 n_images)
{
  VkfStoredDispatch *stored = &g_array_index (self->dispatches, VkfStoredDispatch, n);
  const guint32 all_rows = is_empty (&stored->launch) ? 0 : stored->launch.workgroups[1];

  for (guint32 row = 0, n_rows; row < all_rows; row += n_rows) {
    n_rows = vkf_job_reserve_rows (job, stored->launch.work * n_images / all_rows, all_rows - row);
    if (!bind_operands (self, stored, job, bindings))
      return;
    vkf_stored_dispatch_record (stored, job->device, job->commands, row, n_rows, n_images);
    vkf_submission_end_dispatch (job->submission, stored->kernel->name);
  }
}

/* vkf_job_allocate () submits the commands recorded so far. This allocates the VkBuffers of all
 * dispatches before any is recorded, so that the dispatches can share one batch. */
static void
begin_encoding (
    VkfDispatchList *self, VkfJob *job, const VkfBinding *bindings, guint first, guint end)
{
  VkfStoredDispatch *stored = (gpointer) self->dispatches->data;

  vkf_job_hold (job, g_atomic_rc_box_acquire (self), (GDestroyNotify) vkf_dispatch_list_free);
  for (guint i = first; i < end; i++)
    if (!is_empty (&stored[i].launch))
      reserve_buffers (self, &stored[i], job, bindings);
}

void
vkf_dispatch_list_encode (
    VkfDispatchList *self, VkfJob *job, const VkfBinding bindings[VKF_N_CALLER_BINDINGS])
{
  if (job->error)
    return;
  begin_encoding (self, job, bindings, 0, self->dispatches->len);
  for (guint i = 0; i < self->dispatches->len; i++)
    encode_dispatch (self, i, job, bindings, 1);
}

void
vkf_dispatch_list_encode_cached (VkfDispatchList *self, VkfJob *job,
    const VkfBinding bindings[VKF_N_CALLER_BINDINGS], guint first, guint end, guint32 n_images)
{
  if (job->error)
    return;
  if (!self->command_cache)
    self->command_cache = vkf_command_cache_new (job->device, self->dispatches, self->scratch);
  begin_encoding (self, job, bindings, first, end);
  for (guint i = first; i < end && !job->error;) {
    const VkfDispatchSequence sequence =
        vkf_command_cache_find_sequence (self->command_cache, job, i, end, n_images);

    if (sequence.end > i + 1) {
      vkf_command_cache_execute (self->command_cache, job, &sequence);
      i = sequence.end;
    } else {
      encode_dispatch (self, i++, job, bindings, n_images);
    }
  }
}
