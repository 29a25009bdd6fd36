/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The completion thread, and the way of GPU failures to the element that they concern.
 */
#include "client.h"

#include "fork.h"
#include "registry.h"

struct VkfClient {
  VkfDevice *device;
  gchar *name;
  GWeakRef owner;
  VkfFailureFunc on_failure;
  gint failed; /* atomic */
  GThread *completion_thread;
  gboolean takes_turns; /* the owner's */

  GMutex lock;
  GCond submitted, retired;
  GQueue in_flight; /* a submission stays in it until all that it held is released */
  guint64 watched; /* a ticket to wait for after those, or 0 */
  gboolean is_closing;
};

/* Held during a report, so that no thread sends EOS ahead of an error that another is posting */
static GRecMutex report_lock;

static gpointer
retire_submissions (gpointer data)
{
  VkfClient *self = data;
  VkfScheduler *scheduler = self->device->scheduler;

  g_mutex_lock (&self->lock);
  while (!self->is_closing) {
    VkfSubmission *submission = g_queue_peek_head (&self->in_flight);
    guint64 ticket = submission ? submission->ticket : self->watched;
    g_autoptr (GError) error = NULL;

    if (!ticket) {
      g_cond_wait (&self->submitted, &self->lock);
      continue;
    }
    if (ticket >= self->watched)
      self->watched = 0;

    g_mutex_unlock (&self->lock);
    if (!vkf_scheduler_wait (scheduler, ticket, &error))
      vkf_client_fail (self, error);
    if (submission)
      vkf_scheduler_retire (scheduler, submission, self->name);
    g_mutex_lock (&self->lock);
    if (!submission)
      continue;

    g_queue_pop_head (&self->in_flight);
    g_cond_broadcast (&self->retired);
  }
  g_mutex_unlock (&self->lock);
  return NULL;
}

VkfClient *
vkf_client_open (
    gint device_index, GstObject *owner, VkfFailureFunc on_failure, gchar **warning, GError **error)
{
  VkfDevice *device = vkf_device_acquire (device_index, warning, error);
  g_autoptr (GError) cause = NULL;
  VkfClient *self;

  if (!device)
    return NULL;

  self = g_atomic_rc_box_new0 (VkfClient);
  self->device = device;
  self->name = gst_object_get_name (owner);
  self->on_failure = on_failure;
  g_weak_ref_init (&self->owner, owner);
  g_mutex_init (&self->lock);
  g_cond_init (&self->submitted);
  g_cond_init (&self->retired);

  self->completion_thread = g_thread_try_new ("vkf-completion", retire_submissions, self, &cause);
  if (self->completion_thread)
    return self;
  vkf_set_error (error, VKF_ERROR_FAILED, VKF_HERE, "%s", cause->message);
  vkf_client_unref (self);
  return NULL;
}

void
vkf_client_close (VkfClient *self)
{
  if (!vkf_fork_allows_gpu (NULL))
    return;

  vkf_client_drain (self);
  g_mutex_lock (&self->lock);
  self->is_closing = TRUE;
  g_cond_signal (&self->submitted);
  g_mutex_unlock (&self->lock);
  g_thread_join (self->completion_thread);
  vkf_client_unref (self);
}

VkfClient *
vkf_client_ref (VkfClient *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
client_clear (gpointer data)
{
  VkfClient *self = data;

  g_cond_clear (&self->retired);
  g_cond_clear (&self->submitted);
  g_mutex_clear (&self->lock);
  g_weak_ref_clear (&self->owner);
  g_free (self->name);
  vkf_device_release (self->device);
}

void
vkf_client_unref (VkfClient *self)
{
  g_atomic_rc_box_release_full (self, client_clear);
}

VkfDevice *
vkf_client_get_device (const VkfClient *self)
{
  return self->device;
}

const gchar *
vkf_client_get_name (const VkfClient *self)
{
  return self->name;
}

void
vkf_client_fail (VkfClient *self, const GError *error)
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
vkf_client_has_failed (VkfClient *self)
{
  g_autoptr (GError) error = NULL;

  if (!vkf_fork_allows_gpu (&error))
    vkf_client_fail (self, error);
  if (!g_atomic_int_get (&self->failed))
    return FALSE;
  g_rec_mutex_lock (&report_lock);
  g_rec_mutex_unlock (&report_lock);
  return TRUE;
}

gboolean
vkf_client_is_usable (VkfClient *self)
{
  return vkf_fork_allows_gpu (NULL) && !vkf_client_has_failed (self) &&
      !vkf_scheduler_has_failed (self->device->scheduler);
}

static void
throttle (VkfClient *self, guint max_jobs)
{
  if (!vkf_fork_allows_gpu (NULL))
    return;

  g_mutex_lock (&self->lock);
  while (self->in_flight.length > max_jobs)
    g_cond_wait (&self->retired, &self->lock);
  g_mutex_unlock (&self->lock);
}

void
vkf_client_set_takes_turns (VkfClient *self, gboolean takes_turns)
{
  self->takes_turns = takes_turns;
}

void
vkf_client_make_room (VkfClient *self)
{
  throttle (self, (self->takes_turns ? VKF_FRAMES_A_TURN : VKF_JOBS_IN_FLIGHT) - 1);
}

void
vkf_client_drain (VkfClient *self)
{
  throttle (self, 0);
}

void
vkf_client_retire_later (VkfClient *self, VkfSubmission *submission)
{
  g_mutex_lock (&self->lock);
  g_queue_push_tail (&self->in_flight, submission);
  g_cond_signal (&self->submitted);
  g_mutex_unlock (&self->lock);
}

void
vkf_client_watch (VkfClient *self, guint64 ticket)
{
  g_mutex_lock (&self->lock);
  self->watched = ticket;
  g_cond_signal (&self->submitted);
  g_mutex_unlock (&self->lock);
}
