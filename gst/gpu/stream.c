/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Carries GPU failures, wherever they are noticed, to the element that they concern.
 */
#include "stream.h"

#include "queue.h"

/* Held during a report, so that no thread sends EOS ahead of an error that another is posting */
static GRecMutex report_lock;

VkfStream *
vkf_stream_new (VkfDevice *device, GstObject *owner, VkfFailureFunc on_failure)
{
  VkfStream *stream = g_atomic_rc_box_new0 (VkfStream);

  stream->device = vkf_device_ref (device);
  stream->name = gst_object_get_name (owner);
  stream->on_failure = on_failure;
  g_weak_ref_init (&stream->owner, owner);
  return stream;
}

VkfStream *
vkf_stream_ref (VkfStream *stream)
{
  return g_atomic_rc_box_acquire (stream);
}

static void
stream_clear (gpointer data)
{
  VkfStream *stream = data;

  g_weak_ref_clear (&stream->owner);
  g_free (stream->name);
  vkf_device_unref (stream->device);
}

void
vkf_stream_unref (VkfStream *stream)
{
  g_atomic_rc_box_release_full (stream, stream_clear);
}

void
vkf_stream_fail (VkfStream *stream, const GError *error)
{
  g_autoptr (GstObject) owner = g_weak_ref_get (&stream->owner);
  VkfDevice *device = stream->device;

  g_rec_mutex_lock (&report_lock);
  if (g_atomic_int_compare_and_exchange (&stream->failed, FALSE, TRUE) && owner)
    stream->on_failure (owner, error, vkf_queue_has_failed (device->queue) ? device->serial : 0);
  g_rec_mutex_unlock (&report_lock);
}

gboolean
vkf_stream_has_failed (VkfStream *stream)
{
  if (!g_atomic_int_get (&stream->failed))
    return FALSE;
  g_rec_mutex_lock (&report_lock);
  g_rec_mutex_unlock (&report_lock);
  return TRUE;
}
