/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads each frame's verdict on the completion thread.
 */
#include "overflow.h"

VkfVerdict *
vkf_verdict_new (VkfOverflowWatch *watch, VkfClient *client, VkfPrecision precision, GError **error)
{
  VkfStorage *storage =
      vkf_storage_new (vkf_client_get_device (client), VKF_ON_HOST, sizeof (guint32), FALSE, error);
  guint8 *word = storage ? vkf_storage_map (storage, client, TRUE, error) : NULL;

  if (!word) {
    g_clear_pointer (&storage, vkf_storage_free);
    return NULL;
  }
  memset (word, 0, sizeof (guint32));
  vkf_storage_unmap (storage, TRUE);
  return g_memdup2 (&(VkfVerdict){ storage, watch, client, precision }, sizeof (VkfVerdict));
}

void
vkf_verdict_free (VkfVerdict *self)
{
  vkf_storage_free (self->storage);
  g_free (self);
}

static void
read_and_free (gpointer data)
{
  VkfVerdict *self = data;
  const guint8 *word =
      self->watch->has_warned ? NULL : vkf_storage_map (self->storage, self->client, FALSE, NULL);

  if (word && GST_READ_UINT32_LE (word)) {
    self->watch->has_warned = TRUE;
    GST_ELEMENT_WARNING (self->watch->element, STREAM, FAILED,
        ("The model's output holds NaN or infinity%s",
            self->precision == VKF_PRECISION_FLOAT16 ? ". Try precision=float32" : ""),
        (NULL));
  }
  vkf_verdict_free (self);
}

void
vkf_verdict_read_after (VkfVerdict *self, VkfJob *job)
{
  /* A job that could not begin releases at once, under the lock that mapping takes. */
  vkf_job_hold (job, self, job->error ? (GDestroyNotify) vkf_verdict_free : read_and_free);
}
