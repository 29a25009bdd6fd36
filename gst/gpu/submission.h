/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The command buffers that are submitted together (a batch), and what must live until they finish.
 *
 * Only one thread at a time uses a submission. It has its own command pools, so creating and
 * beginning it needs no lock.
 */
#pragma once

#include "buffer.h"

typedef struct {
  const VkfPhysicalDevice *physical;
  VkDevice device;
  VkCommandPool pools[VKF_N_QUEUES];
  VkCommandBuffer commands[VKF_N_QUEUES];
  VkQueryPool timestamps; /* created when dispatches are first timed */

  guint64 timeline_value; /* the compute queue's timeline reaches this when the batch is done */
  gboolean has_uploads; /* the upload queue's command buffer has been begun */
  guint64 uploads_after; /* the value of the compute queue's timeline that the uploads wait for */
  gboolean writes_host_memory;
  gboolean ends_job; /* this is the last batch of its job (job.h) */
  guint32 n_timestamps, max_timestamps; /* the maximum is 0 if nothing is timed */
  GPtrArray *timed_kernels; /* the kernel's name for each dispatch that is timed separately */

  GPtrArray *buffers; /* a reference to each VkfGpuBuffer that the commands use */
  GSList *held; /* see vkf_held_list_add () */
} VkfSubmission;

/* `physical` and `device` must outlive the submission. */
VkfSubmission *vkf_submission_new (
    const VkfPhysicalDevice *physical, VkDevice device, GError **error);
void vkf_submission_free (VkfSubmission *submission);

/* Begins the compute queue's command buffer. */
gboolean vkf_submission_begin (VkfSubmission *submission, GError **error);
/* Records a copy for the upload queue. The copy starts once the compute queue's timeline has
 * reached `after`, and ends before the batch's commands on the compute queue start. */
gboolean vkf_submission_upload (VkfSubmission *submission, VkBuffer to, VkBuffer from,
    const VkBufferCopy *range, guint64 after, GError **error);

/* Starts (`running`) or stops timing dispatches, if the debug category vkftiming is at LOG. */
void vkf_submission_time_kernels (VkfSubmission *submission, gboolean running);
/* Returns whether each dispatch is timed separately, as it is if vkftiming is at TRACE. */
gboolean vkf_submission_times_each_dispatch (const VkfSubmission *submission);
/* Call this after each dispatch, so that it can be timed separately. */
void vkf_submission_end_dispatch (VkfSubmission *submission, const gchar *kernel_name);
/* Returns the GPU time of a completed batch's dispatches in ns, or 0 if nothing was measured. It
 * logs the times of those that were timed separately. */
gdouble vkf_submission_get_kernel_time (const VkfSubmission *submission);

/* `list` owns each added `data`. Releasing it calls each `release (data)`, the newest first. */
void vkf_held_list_add (GSList **list, gpointer data, GDestroyNotify release);
void vkf_held_list_release (GSList **list);
