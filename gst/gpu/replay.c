/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shaders get the addresses of their buffers as push constants. A dispatch that uses only its
 * list's own buffers therefore has the same commands for every frame, and these can be kept.
 */
#include "replay.h"

#define GST_CAT_DEFAULT vkf_debug

typedef struct {
  VkfDispatchSequence sequence;
  VkCommandBuffer commands;
} Recording;

struct VkfReplayCache {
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

  return a->first == b->first && a->end == b->end && a->depth == b->depth;
}

VkfReplayCache *
vkf_replay_cache_new (const VkfDevice *device, GArray *dispatches, GPtrArray *buffers)
{
  VkfReplayCache *self = g_new (VkfReplayCache, 1);

  *self = (VkfReplayCache){ device, dispatches, buffers, VK_NULL_HANDLE,
    g_hash_table_new_full (hash_sequence, are_sequences_equal, g_free, NULL) };
  return self;
}

void
vkf_replay_cache_free (VkfReplayCache *self)
{
  vkDestroyCommandPool (self->device->handle, self->pool, NULL);
  g_hash_table_unref (self->recordings);
  g_free (self);
}

static VkfStoredDispatch *
get_dispatch (const VkfReplayCache *self, guint n)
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
vkf_replay_cache_find_sequence (
    const VkfReplayCache *self, const VkfJob *job, guint first, guint end, guint32 depth)
{
  const guint64 max_work = vkf_job_get_max_batch_work (job);
  VkfDispatchSequence sequence = { first, first, depth };

  if (vkf_submission_times_each_dispatch (job->submission))
    return sequence;
  for (; sequence.end < end; sequence.end++) {
    const VkfStoredDispatch *dispatch = get_dispatch (self, sequence.end);
    const guint64 work = dispatch->launch.work * depth;

    /* A command buffer cannot be split between two submission batches. */
    if (!is_constant (dispatch) || work > max_work - sequence.work)
      break;
    sequence.work += work;
  }
  return sequence;
}

static gboolean
begin_commands (VkfReplayCache *self, VkCommandBuffer *commands, GError **error)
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
static const Recording *
record (
    VkfReplayCache *self, const VkfDispatchSequence *sequence, const VkfUse *uses, GError **error)
{
  Recording recording = { *sequence }, *stored;

  if (!begin_commands (self, &recording.commands, error))
    return NULL;
  for (guint n = sequence->first; n < sequence->end; n++) {
    VkfStoredDispatch *dispatch = get_dispatch (self, n);

    for (guint i = 0; vkf_stored_dispatch_has_operand (dispatch, i); i++) {
      const guint binding = dispatch->bindings[i];

      vkf_stored_dispatch_set_operand (dispatch, i,
          binding == VKF_NO_BINDING ? NULL : uses[binding - VKF_N_CALLER_BINDINGS].buffer, 0);
    }
    if (n > sequence->first)
      vkf_record_memory_barrier (recording.commands);
    vkf_stored_dispatch_record (dispatch, self->device, recording.commands, 0,
        dispatch->launch.workgroups[1], sequence->depth);
  }
  if (!VKF_CALL (error, vkEndCommandBuffer, recording.commands))
    return NULL;
  GST_DEBUG ("recorded dispatches %u to %u into a secondary command buffer", sequence->first,
      sequence->end - 1);
  stored = g_memdup2 (&recording, sizeof recording);
  g_hash_table_add (self->recordings, stored);
  return stored;
}

/* Returns all the ways in which the sequence accesses `binding`, or 0 if it does not. */
static VkfAccess
sum_up_access (const VkfReplayCache *self, const VkfDispatchSequence *sequence, guint binding)
{
  VkfAccess access = 0;

  for (guint n = sequence->first; n < sequence->end; n++) {
    const VkfStoredDispatch *dispatch = get_dispatch (self, n);

    for (guint i = 0; vkf_stored_dispatch_has_operand (dispatch, i); i++)
      if (dispatch->bindings[i] == binding)
        access |= vkf_stored_dispatch_get_access (dispatch, i);
  }
  return access & ~VKF_ACCESS_DISJOINT;
}

void
vkf_replay_cache_execute (VkfReplayCache *self, VkfJob *job, const VkfDispatchSequence *sequence)
{
  const Recording *recording = g_hash_table_lookup (self->recordings, sequence);
  g_autofree VkfUse *uses = g_new0 (VkfUse, self->buffers->len);
  guint n_uses = 0;

  vkf_job_reserve_rows (job, sequence->work, 1);
  for (guint i = 0; i < self->buffers->len; i++) {
    const VkfAccess access = sum_up_access (self, sequence, VKF_N_CALLER_BINDINGS + i);

    if (access)
      uses[i] = vkf_mirrored_buffer_use (self->buffers->pdata[i], job, access);
  }
  if (job->error || (!recording && !(recording = record (self, sequence, uses, &job->error))))
    return;

  for (guint i = 0; i < self->buffers->len; i++)
    if (uses[i].buffer)
      uses[n_uses++] = uses[i];
  if (vkf_job_begin_dispatch (job, uses, n_uses))
    vkCmdExecuteCommands (job->commands, 1, &recording->commands);
}
