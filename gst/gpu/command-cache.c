/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shaders get the addresses of their buffers as push constants. A dispatch that uses only its
 * list's own buffers therefore has the same commands for every frame, which this file caches.
 */
#include "command-cache.h"

#define GST_CAT_DEFAULT vkf_debug

typedef struct {
  VkfDispatchSequence sequence;
  VkCommandBuffer commands; /* VK_NULL_HANDLE until it has been recorded */
  guint n_buffers;
  VkfAccess access[]; /* of the whole sequence to each of the list's own buffers, or 0 */
} Recording;

struct VkfCommandCache {
  const VkfDevice *device;
  GArray *dispatches;
  GPtrArray *buffers;
  VkCommandPool pool; /* created on first use */
  GHashTable *recordings; /* a set of Recordings, which are compared by their sequences */
};

static guint
hash_sequence (gconstpointer sequence)
{
  return ((const VkfDispatchSequence *) sequence)->first;
}

static gboolean
are_sequences_equal (gconstpointer first, gconstpointer second)
{
  const VkfDispatchSequence *a = first, *b = second;

  return a->first == b->first && a->end == b->end && a->n_images == b->n_images;
}

VkfCommandCache *
vkf_command_cache_new (const VkfDevice *device, GArray *dispatches, GPtrArray *buffers)
{
  VkfCommandCache *self = g_new (VkfCommandCache, 1);

  *self = (VkfCommandCache){ device, dispatches, buffers, VK_NULL_HANDLE,
    g_hash_table_new_full (hash_sequence, are_sequences_equal, g_free, NULL) };
  return self;
}

void
vkf_command_cache_free (VkfCommandCache *self)
{
  vkDestroyCommandPool (self->device->handle, self->pool, NULL);
  g_hash_table_unref (self->recordings);
  g_free (self);
}

static VkfStoredDispatch *
get_dispatch (const VkfCommandCache *self, guint n)
{
  return &g_array_index (self->dispatches, VkfStoredDispatch, n);
}

/* Returns whether the commands for `dispatch` are the same in every job. An operand that may be
 * accessed over PCIe is in host memory or in device memory, whichever is up to date. */
static gboolean
is_constant (const VkfStoredDispatch *dispatch)
{
  for (guint i = 0; vkf_stored_dispatch_has_operand (dispatch, i); i++)
    if (dispatch->bindings[i] < VKF_N_CALLER_BINDINGS ||
        (vkf_stored_dispatch_get_access (dispatch, i) & VKF_ACCESS_OVER_PCIE))
      return FALSE;
  return dispatch->data == NULL;
}

VkfDispatchSequence
vkf_command_cache_find_sequence (
    const VkfCommandCache *self, const VkfJob *job, guint first, guint end, guint32 n_images)
{
  const guint64 max_work = vkf_job_get_max_batch_work (job);
  VkfDispatchSequence sequence = { first, first, n_images };

  if (vkf_submission_times_each_dispatch (job->submission))
    return sequence;
  for (; sequence.end < end; sequence.end++) {
    const VkfStoredDispatch *dispatch = get_dispatch (self, sequence.end);
    const guint64 work = dispatch->launch.work * n_images;

    /* A command buffer cannot be split between two submission batches. */
    if (!is_constant (dispatch) || work > max_work - sequence.work)
      break;
    sequence.work += work;
  }
  return sequence;
}

static gboolean
begin_commands (VkfCommandCache *self, VkCommandBuffer *commands, GError **error)
{
  const VkCommandPoolCreateInfo pool_info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
    .queueFamilyIndex = self->device->physical.families[VKF_QUEUE_COMPUTE],
  };
  VkCommandBufferAllocateInfo info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
    .commandPool = self->pool,
    .level = VK_COMMAND_BUFFER_LEVEL_SECONDARY,
    .commandBufferCount = 1,
  };
  /* Several frames are in flight at once, and one frame may run a model on many tiles. */
  const VkCommandBufferBeginInfo begin_info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
    .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
    .pInheritanceInfo =
        &(VkCommandBufferInheritanceInfo){ VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO },
  };
  VkDevice device = self->device->handle;

  if (!self->pool &&
      !VKF_CALL (error, vkCreateCommandPool, device, &pool_info, NULL, &info.commandPool))
    return FALSE;
  self->pool = info.commandPool;
  return VKF_CALL (error, vkAllocateCommandBuffers, device, &info, commands) &&
      VKF_CALL (error, vkBeginCommandBuffer, *commands, &begin_info);
}

/* `uses` has an entry for each of the list's own buffers. */
static gboolean
record (VkfCommandCache *self, Recording *recording, const VkfUse *uses, GError **error)
{
  const VkfDispatchSequence *sequence = &recording->sequence;
  VkCommandBuffer commands;

  if (!begin_commands (self, &commands, error))
    return FALSE;
  for (guint n = sequence->first; n < sequence->end; n++) {
    VkfStoredDispatch *dispatch = get_dispatch (self, n);

    for (guint i = 0; vkf_stored_dispatch_has_operand (dispatch, i); i++) {
      const guint binding = dispatch->bindings[i];

      vkf_stored_dispatch_set_operand (dispatch, i,
          binding == VKF_NO_BINDING ? NULL : uses[binding - VKF_N_CALLER_BINDINGS].buffer, 0);
    }
    if (n > sequence->first)
      vkf_record_memory_barrier (commands);
    vkf_stored_dispatch_record (
        dispatch, self->device, commands, 0, dispatch->launch.workgroups[1], sequence->n_images);
  }
  if (!VKF_CALL (error, vkEndCommandBuffer, commands))
    return FALSE;
  GST_DEBUG ("recorded dispatches %u to %u into a secondary command buffer", sequence->first,
      sequence->end - 1);
  recording->commands = commands;
  return TRUE;
}

/* Returns the cache's entry for `sequence`, which is added if it is new. */
static Recording *
get_recording (VkfCommandCache *self, const VkfDispatchSequence *sequence)
{
  Recording *recording = g_hash_table_lookup (self->recordings, sequence);

  if (recording)
    return recording;
  recording = g_malloc0 (sizeof *recording + self->buffers->len * sizeof *recording->access);
  recording->sequence = *sequence;
  recording->n_buffers = self->buffers->len;
  for (guint n = sequence->first; n < sequence->end; n++) {
    const VkfStoredDispatch *dispatch = get_dispatch (self, n);

    for (guint i = 0; vkf_stored_dispatch_has_operand (dispatch, i); i++)
      if (dispatch->bindings[i] != VKF_NO_BINDING)
        recording->access[dispatch->bindings[i] - VKF_N_CALLER_BINDINGS] |=
            vkf_stored_dispatch_get_access (dispatch, i) & ~VKF_ACCESS_DISJOINT;
  }
  g_hash_table_add (self->recordings, recording);
  return recording;
}

void
vkf_command_cache_execute (VkfCommandCache *self, VkfJob *job, const VkfDispatchSequence *sequence)
{
  Recording *recording = get_recording (self, sequence);
  g_autofree VkfUse *uses = g_new0 (VkfUse, recording->n_buffers);
  guint n_uses = 0;

  vkf_job_reserve_rows (job, sequence->work, 1);
  for (guint i = 0; i < recording->n_buffers; i++)
    if (recording->access[i])
      uses[i] = vkf_mirrored_buffer_use (self->buffers->pdata[i], job, recording->access[i]);
  if (job->error || (!recording->commands && !record (self, recording, uses, &job->error)))
    return;

  for (guint i = 0; i < recording->n_buffers; i++)
    if (uses[i].buffer)
      uses[n_uses++] = uses[i];
  if (vkf_job_begin_dispatch (job, uses, n_uses))
    vkCmdExecuteCommands (job->commands, 1, &recording->commands);
}
