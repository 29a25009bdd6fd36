/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates and begins the command buffers that are submitted together, and times their dispatches.
 */
#include "submission.h"

#define MAX_TIMESTAMPS 2048
/* These are enough unless each dispatch is timed. Resetting more delays the first dispatch, which
 * would then look a few microseconds faster than it is in a stream of frames. */
#define USUAL_TIMESTAMPS 64

typedef struct {
  gpointer data;
  GDestroyNotify release;
} Held;

static gboolean
create_commands (VkfSubmission *self, VkfQueueRole role, GError **error)
{
  const VkCommandPoolCreateInfo pool_info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
    .queueFamilyIndex = self->physical->families[role],
  };
  VkCommandBufferAllocateInfo info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
    .commandBufferCount = 1,
  };

  if (!VKF_CALL (error, vkCreateCommandPool, self->device, &pool_info, NULL, &info.commandPool))
    return FALSE;
  self->pools[role] = info.commandPool;
  return VKF_CALL (error, vkAllocateCommandBuffers, self->device, &info, &self->commands[role]);
}

VkfSubmission *
vkf_submission_new (const VkfPhysicalDevice *physical, VkDevice device, GError **error)
{
  VkfSubmission *self = g_new (VkfSubmission, 1);

  *self = (VkfSubmission){ physical, device, .timed_kernels = g_ptr_array_new (),
    .buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_gpu_buffer_unref) };
  if (!create_commands (self, VKF_QUEUE_COMPUTE, error) ||
      !create_commands (self, VKF_QUEUE_UPLOAD, error))
    g_clear_pointer (&self, vkf_submission_free);
  return self;
}

void
vkf_submission_free (VkfSubmission *self)
{
  vkDestroyQueryPool (self->device, self->timestamps, NULL);
  for (gint role = 0; role < VKF_N_QUEUES; role++)
    vkDestroyCommandPool (self->device, self->pools[role], NULL);
  g_ptr_array_unref (self->timed_kernels);
  g_ptr_array_unref (self->buffers);
  g_free (self);
}

static gboolean
begin_commands (VkfSubmission *self, VkfQueueRole role, GError **error)
{
  const VkCommandBufferBeginInfo info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
    .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
  };

  return VKF_CALL (error, vkBeginCommandBuffer, self->commands[role], &info);
}

static guint32
count_wanted_timestamps (const VkfSubmission *self)
{
  GstDebugLevel level = gst_debug_category_get_threshold (vkf_timing_debug);

  if (self->physical->timestamp_bits == 0 || level < GST_LEVEL_LOG)
    return 0;
  return level < GST_LEVEL_TRACE ? USUAL_TIMESTAMPS : MAX_TIMESTAMPS;
}

gboolean
vkf_submission_begin (VkfSubmission *self, GError **error)
{
  const VkQueryPoolCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
    .queryType = VK_QUERY_TYPE_TIMESTAMP,
    .queryCount = MAX_TIMESTAMPS,
  };
  VkQueryPool pool = self->timestamps;

  self->has_uploads = self->writes_host_memory = self->ends_job = FALSE;
  self->uploads_after = 0;
  self->n_timestamps = 0;
  g_ptr_array_set_size (self->timed_kernels, 0);
  self->max_timestamps = count_wanted_timestamps (self);
  if (!begin_commands (self, VKF_QUEUE_COMPUTE, error))
    return FALSE;
  if (self->max_timestamps == 0)
    return TRUE;

  if (!pool && !VKF_CALL (error, vkCreateQueryPool, self->device, &info, NULL, &pool))
    return FALSE;
  self->timestamps = pool;
  vkCmdResetQueryPool (self->commands[VKF_QUEUE_COMPUTE], pool, 0, self->max_timestamps);
  return TRUE;
}

gboolean
vkf_submission_upload (VkfSubmission *self, VkBuffer to, VkBuffer from, const VkBufferCopy *range,
    guint64 after, GError **error)
{
  const VkMemoryBarrier barrier = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
    VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_TRANSFER_WRITE_BIT };

  if (!self->has_uploads && !begin_commands (self, VKF_QUEUE_UPLOAD, error))
    return FALSE;
  /* Semaphores already order this after earlier uploads, but synchronization validation loses track
   * of that if the compute queue wrote to the buffer in between. */
  if (!self->has_uploads)
    vkCmdPipelineBarrier (self->commands[VKF_QUEUE_UPLOAD], VK_PIPELINE_STAGE_TRANSFER_BIT,
        VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
  self->has_uploads = TRUE;
  self->uploads_after = MAX (self->uploads_after, after);
  vkCmdCopyBuffer (self->commands[VKF_QUEUE_UPLOAD], from, to, 1, range);
  return TRUE;
}

/* Timestamps come in pairs, around each sequence of consecutive dispatches. */
void
vkf_submission_time_kernels (VkfSubmission *self, gboolean running)
{
  if (self->n_timestamps % 2 != (guint32) running && self->n_timestamps < self->max_timestamps)
    vkCmdWriteTimestamp (self->commands[VKF_QUEUE_COMPUTE], VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
        self->timestamps, self->n_timestamps++);
}

gboolean
vkf_submission_times_each_dispatch (const VkfSubmission *self)
{
  return self->max_timestamps == MAX_TIMESTAMPS;
}

void
vkf_submission_end_dispatch (VkfSubmission *self, const gchar *kernel_name)
{
  if (!vkf_submission_times_each_dispatch (self))
    return;
  g_ptr_array_add (self->timed_kernels, (gpointer) kernel_name);
  vkf_submission_time_kernels (self, FALSE);
}

gdouble
vkf_submission_get_kernel_time (const VkfSubmission *self)
{
  guint64 stamps[MAX_TIMESTAMPS];
  gdouble total = 0;

  if (self->n_timestamps == 0 ||
      vkGetQueryPoolResults (self->device, self->timestamps, 0, self->n_timestamps, sizeof stamps,
          stamps, sizeof stamps[0], VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
    return 0;
  for (guint32 i = 0; i < self->n_timestamps; i += 2) {
    guint64 ticks =
        (stamps[i + 1] - stamps[i]) & (G_MAXUINT64 >> (64 - self->physical->timestamp_bits));
    gdouble ns = (gdouble) ticks * self->physical->properties.limits.timestampPeriod;

    if (i / 2 < self->timed_kernels->len)
      GST_CAT_TRACE (vkf_timing_debug, "dispatch %u, %s, took %.0f ns", i / 2,
          (const gchar *) self->timed_kernels->pdata[i / 2], ns);
    total += ns;
  }
  return total;
}

void
vkf_held_list_add (GSList **list, gpointer data, GDestroyNotify release)
{
  const Held held = { data, release };

  *list = g_slist_prepend (*list, g_memdup2 (&held, sizeof held));
}

void
vkf_held_list_release (GSList **list)
{
  for (; *list; *list = g_slist_delete_link (*list, *list)) {
    g_autofree Held *held = (*list)->data;

    held->release (held->data);
  }
}
