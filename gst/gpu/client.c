/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Carries GPU failures, wherever they are noticed, to the element that they concern.
 */
#include "client.h"

#include "scheduler.h"

/* Held during a report, so that no thread sends EOS ahead of an error that another is posting */
static GRecMutex report_lock;

VkfClient *
vkf_client_new (VkfDevice *device, GstObject *owner, VkfFailureFunc on_failure)
{
  VkfClient *client = g_atomic_rc_box_new0 (VkfClient);

  client->device = vkf_device_ref (device);
  client->name = gst_object_get_name (owner);
  client->on_failure = on_failure;
  g_weak_ref_init (&client->owner, owner);
  return client;
}

VkfClient *
vkf_client_ref (VkfClient *client)
{
  return g_atomic_rc_box_acquire (client);
}

static void
stream_clear (gpointer data)
{
  VkfClient *client = data;

  g_weak_ref_clear (&client->owner);
  g_free (client->name);
  vkf_device_unref (client->device);
}

void
vkf_client_unref (VkfClient *client)
{
  g_atomic_rc_box_release_full (client, stream_clear);
}

void
vkf_client_fail (VkfClient *client, const GError *error)
{
  g_autoptr (GstObject) owner = g_weak_ref_get (&client->owner);
  VkfDevice *device = client->device;

  g_rec_mutex_lock (&report_lock);
  if (g_atomic_int_compare_and_exchange (&client->failed, FALSE, TRUE) && owner)
    client->on_failure (
        owner, error, vkf_scheduler_has_failed (device->scheduler) ? device->serial : 0);
  g_rec_mutex_unlock (&report_lock);
}

gboolean
vkf_client_has_failed (VkfClient *client)
{
  if (!g_atomic_int_get (&client->failed))
    return FALSE;
  g_rec_mutex_lock (&report_lock);
  g_rec_mutex_unlock (&report_lock);
  return TRUE;
}
