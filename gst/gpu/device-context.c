/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements an element's handle on the shared Vulkan device. A job, the GPU work for one
 * GstBuffer, is submitted as one or more VkfSubmissions. The completion thread waits for each
 * submission and retires it, which releases what it holds. The first GPU error goes to the element.
 */
#include "device-context.h"

#include "fork.h"

struct VkfDeviceContext {
  VkfDevice *device;
  gchar *name;
  GWeakRef owner;
  VkfFailureFunc on_failure;
  gint failed; /* atomic */
  GAsyncQueue *idle; /* retired VkfSubmissions, for reuse */
  GThread *completion_thread;
  VkfCompiler *compiler; /* NULL once the context is closed */
  gdouble kernel_time; /* the current job's total so far, in ns; completion thread only */
  gboolean shares_gpu; /* jobs alternate with CUDA or OpenGL work; submitting thread only */

  GMutex lock;
  GCond submitted, retired;
  GQueue in_flight; /* a submission stays here until all that it held has been released */
  guint64 watched; /* a timeline semaphore value to wait for once in_flight is empty, or 0 */
  gboolean is_closing;
};

/* Held during on_failure (), so that no thread sees `failed` and sends EOS ahead of the error */
static GRecMutex report_lock;

/* Logs one line for each job, however many submissions it has. */
static void
log_kernel_time (VkfDeviceContext *self, const VkfSubmission *submission)
{
  self->kernel_time += vkf_submission_get_kernel_time (submission);
  if (!submission->ends_job || self->kernel_time == 0)
    return;
  GST_CAT_LOG (vkf_timing_debug, "%s: kernels took %.0f ns", self->name, self->kernel_time);
  self->kernel_time = 0;
}

static gpointer
retire_submissions (gpointer data)
{
  VkfDeviceContext *self = data;
  VkfScheduler *scheduler = self->device->scheduler;

  g_mutex_lock (&self->lock);
  while (!self->is_closing) {
    VkfSubmission *submission = g_queue_peek_head (&self->in_flight);
    guint64 timeline_value = submission ? submission->timeline_value : self->watched;
    g_autoptr (GError) error = NULL;

    if (!timeline_value) {
      g_cond_wait (&self->submitted, &self->lock);
      continue;
    }
    if (timeline_value >= self->watched)
      self->watched = 0;

    g_mutex_unlock (&self->lock);
    if (!vkf_scheduler_wait (scheduler, timeline_value, &error))
      vkf_device_context_fail (self, error);
    else if (submission)
      log_kernel_time (self, submission);
    if (submission)
      vkf_device_context_retire (self, submission);
    g_mutex_lock (&self->lock);
    if (!submission)
      continue;

    g_queue_pop_head (&self->in_flight);
    g_cond_broadcast (&self->retired);
  }
  g_mutex_unlock (&self->lock);
  return NULL;
}

VkfDeviceContext *
vkf_device_context_open (
    VkfDevice *device, GstObject *owner, VkfFailureFunc on_failure, GError **error)
{
  g_autoptr (GError) cause = NULL;
  VkfDeviceContext *self;

  if (!device)
    return NULL;

  self = g_atomic_rc_box_new0 (VkfDeviceContext);
  self->device = device;
  self->name = gst_object_get_name (owner);
  self->on_failure = on_failure;
  self->idle = g_async_queue_new_full ((GDestroyNotify) vkf_submission_free);
  g_weak_ref_init (&self->owner, owner);
  g_mutex_init (&self->lock);
  g_cond_init (&self->submitted);
  g_cond_init (&self->retired);

  self->completion_thread = g_thread_try_new ("vkf-completion", retire_submissions, self, &cause);
  if (self->completion_thread) {
    self->compiler = vkf_compiler_new (device->pipelines);
    return self;
  }
  vkf_set_error (error, VKF_ERROR_FAILED, VKF_HERE, "%s", cause->message);
  vkf_device_context_unref (self);
  return NULL;
}

void
vkf_device_context_close (VkfDeviceContext *self)
{
  if (!vkf_fork_allows_gpu (NULL))
    return;

  g_clear_pointer (&self->compiler, vkf_compiler_free);
  vkf_device_context_drain (self);
  g_mutex_lock (&self->lock);
  self->is_closing = TRUE;
  g_cond_signal (&self->submitted);
  g_mutex_unlock (&self->lock);
  g_thread_join (self->completion_thread);
  vkf_device_context_unref (self);
}

VkfDeviceContext *
vkf_device_context_ref (VkfDeviceContext *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
context_clear (gpointer data)
{
  VkfDeviceContext *self = data;

  g_cond_clear (&self->retired);
  g_cond_clear (&self->submitted);
  g_mutex_clear (&self->lock);
  g_weak_ref_clear (&self->owner);
  g_free (self->name);
  if (vkf_fork_allows_gpu (NULL))
    g_async_queue_unref (self->idle);
  vkf_device_release (self->device);
}

void
vkf_device_context_unref (VkfDeviceContext *self)
{
  g_atomic_rc_box_release_full (self, context_clear);
}

VkfDevice *
vkf_device_context_get_device (const VkfDeviceContext *self)
{
  return self->device;
}

VkfCompiler *
vkf_device_context_get_compiler (const VkfDeviceContext *self)
{
  return self->compiler;
}

const gchar *
vkf_device_context_get_name (const VkfDeviceContext *self)
{
  return self->name;
}

void
vkf_device_context_fail (VkfDeviceContext *self, const GError *error)
{
  g_autoptr (GstObject) owner = g_weak_ref_get (&self->owner);
  const VkfDevice *device = self->device;

  g_rec_mutex_lock (&report_lock);
  if (g_atomic_int_compare_and_exchange (&self->failed, FALSE, TRUE) && owner)
    self->on_failure (
        owner, error, vkf_scheduler_has_failed (device->scheduler) ? device->serial : 0);
  g_rec_mutex_unlock (&report_lock);
}

gboolean
vkf_device_context_has_failed (VkfDeviceContext *self)
{
  g_autoptr (GError) error = NULL;

  if (!vkf_fork_allows_gpu (&error))
    vkf_device_context_fail (self, error);
  if (!g_atomic_int_get (&self->failed))
    return FALSE;
  /* Wait until the thread that set `failed` has returned from on_failure (). */
  g_rec_mutex_lock (&report_lock);
  g_rec_mutex_unlock (&report_lock);
  return TRUE;
}

gboolean
vkf_device_context_is_usable (VkfDeviceContext *self)
{
  return vkf_fork_allows_gpu (NULL) && !vkf_device_context_has_failed (self) &&
      !vkf_scheduler_has_failed (self->device->scheduler);
}

static void
throttle (VkfDeviceContext *self, guint max_in_flight)
{
  if (!vkf_fork_allows_gpu (NULL))
    return;

  g_mutex_lock (&self->lock);
  while (self->in_flight.length > max_in_flight)
    g_cond_wait (&self->retired, &self->lock);
  g_mutex_unlock (&self->lock);
}

void
vkf_device_context_set_shares_gpu (VkfDeviceContext *self, gboolean shares_gpu)
{
  self->shares_gpu = shares_gpu;
}

void
vkf_device_context_make_room (VkfDeviceContext *self)
{
  throttle (self, (self->shares_gpu ? VKF_INTEROP_JOBS_IN_FLIGHT : VKF_JOBS_IN_FLIGHT) - 1);
}

void
vkf_device_context_drain (VkfDeviceContext *self)
{
  throttle (self, 0);
}

VkfSubmission *
vkf_device_context_take_submission (VkfDeviceContext *self, GError **error)
{
  VkfDevice *device = self->device;
  VkfSubmission *submission = g_async_queue_try_pop (self->idle);

  if (!submission)
    submission = vkf_submission_new (&device->physical, device->handle, error);
  /* A device failure can leave command buffers in the recording state, so do not begin them. */
  if (submission &&
      !(vkf_scheduler_check (device->scheduler, error) && vkf_submission_begin (submission, error)))
    g_clear_pointer (&submission, vkf_submission_free);
  return submission;
}

void
vkf_device_context_retire (VkfDeviceContext *self, VkfSubmission *submission)
{
  /* A VkBuffer over imported memory must be destroyed before the GstBuffer that owns the memory. */
  g_ptr_array_set_size (submission->buffers, 0);
  vkf_held_list_release (&submission->held);
  g_async_queue_push_front (self->idle, submission);
}

void
vkf_device_context_retire_later (VkfDeviceContext *self, VkfSubmission *submission)
{
  g_mutex_lock (&self->lock);
  g_queue_push_tail (&self->in_flight, submission);
  g_cond_signal (&self->submitted);
  g_mutex_unlock (&self->lock);
}

void
vkf_device_context_watch (VkfDeviceContext *self, guint64 timeline_value)
{
  g_mutex_lock (&self->lock);
  self->watched = timeline_value;
  g_cond_signal (&self->submitted);
  g_mutex_unlock (&self->lock);
}
