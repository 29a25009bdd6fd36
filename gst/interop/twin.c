/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes twins, shared if they can be, and keeps them for another use.
 */
#include "twin.h"

#include <string.h>

#include "gpu/fork.h"
#include "memory/allocator.h"

struct VkfTwins {
  const VkfKind *kind;
  VkfClient *client;
  GstObject *context;
  gsize size;
  gboolean must_share;

  GAsyncQueue *idle;
  GError *why_unshared; /* set once, atomically */
};

#define TWIN_KEY g_quark_from_static_string ("vkf-twin")

static void
close_parts (VkfTwin *twin)
{
  /* First, as it waits for the device */
  g_clear_pointer (&twin->semaphore, vkf_semaphore_free);
  twin->kind->close_twin (twin);
  g_clear_pointer (&twin->storage, vkf_storage_free);
}

static void
twin_free (gpointer data)
{
  VkfTwin *twin = data;

  if (!vkf_fork_allows_gpu (NULL))
    return;
  close_parts (twin);
  g_clear_error (&twin->why_unshared);
  g_free (twin);
}

VkfTwins *
vkf_twins_new (
    const VkfKind *kind, VkfClient *client, GstObject *context, gsize size, gboolean must_share)
{
  VkfTwins *self = g_atomic_rc_box_new (VkfTwins);

  *self = (VkfTwins){ kind, vkf_client_ref (client), context ? gst_object_ref (context) : NULL,
    size, must_share, g_async_queue_new_full (twin_free) };
  return self;
}

static void
twins_clear (gpointer data)
{
  VkfTwins *self = data;

  g_async_queue_unref (self->idle);
  g_clear_error (&self->why_unshared);
  gst_clear_object (&self->context);
  vkf_client_unref (self->client);
}

void
vkf_twins_unref (VkfTwins *self)
{
  g_atomic_rc_box_release_full (self, twins_clear);
}

gboolean
vkf_twins_are_for (const VkfTwins *self, const GstObject *context, gsize size)
{
  return self->context == context && self->size == size;
}

static gboolean
share (VkfTwins *self, VkfTwin *twin)
{
  GError *why = NULL;

  if (!g_atomic_pointer_get (&self->why_unshared)) {
    if (self->kind->share_twin (twin, self->size, &why))
      return TRUE;
    close_parts (twin);
    if (!g_atomic_pointer_compare_and_exchange (&self->why_unshared, NULL, why))
      g_error_free (why);
  }
  twin->why_unshared = g_error_copy (self->why_unshared);
  return FALSE;
}

static VkfTwin *
twin_new (VkfTwins *self, GError **error)
{
  VkfTwin *twin = g_malloc0 (self->kind->twin_size);

  *twin = (VkfTwin){ NULL, self->kind, self->client, self->context };
  if (share (self, twin))
    return twin;

  if (self->must_share || !self->kind->open_host_twin) {
    g_propagate_error (error, g_steal_pointer (&twin->why_unshared));
    g_free (twin);
    return NULL;
  }
  twin->storage =
      vkf_storage_new (vkf_twin_get_device (twin), VKF_ON_HOST, self->size, TRUE, error);
  if (!twin->storage || !self->kind->open_host_twin (twin, self->size, error))
    g_clear_pointer (&twin, twin_free);
  return twin;
}

VkfTwin *
vkf_twins_take (VkfTwins *self, GError **error)
{
  VkfTwin *twin = g_async_queue_try_pop (self->idle);

  if (!twin)
    twin = twin_new (self, error);
  if (twin)
    twin->stock = g_atomic_rc_box_acquire (self);
  return twin;
}

void
vkf_twin_give_back (VkfTwin *twin)
{
  VkfTwins *stock = g_steal_pointer (&twin->stock);

  g_async_queue_push (stock->idle, twin);
  vkf_twins_unref (stock);
}

void
vkf_twin_attach (VkfTwin *twin, GstMemory *memory, gboolean owns)
{
  gst_mini_object_set_qdata (
      GST_MINI_OBJECT (memory), TWIN_KEY, twin, owns ? (GDestroyNotify) vkf_twin_give_back : NULL);
  vkf_memory_set_stand_in (memory, twin->storage);
}

VkfTwin *
vkf_memory_get_twin (GstMemory *memory)
{
  return gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), TWIN_KEY);
}

gboolean
vkf_twin_export (VkfTwin *twin, VkfHandle handle, gsize size, VkfExport *export, GError **error)
{
  VkfDevice *device = vkf_twin_get_device (twin);
  VkfBlock *block = vkf_block_new_exported (device->heap, handle, size, export, error);

  if (block)
    twin->storage = vkf_storage_new_shared (device, block);
  return block != NULL;
}

gboolean
vkf_twin_check_gpu (const VkfTwin *twin, GError **error)
{
  const VkfDevice *device = vkf_twin_get_device (twin);
  guint8 uuid[VKF_UUID_BYTES];

  if (!twin->kind->identify (twin->context, uuid) ||
      memcmp (uuid, device->adapter.sharing.device_uuid, sizeof uuid) != 0)
    return vkf_refuse (
        error, VKF_ERROR_FAILED, "The neighbour does not work on %s", vkf_device_get_name (device));
  return twin->kind->suits (device) ||
      vkf_refuse (
          error, VKF_ERROR_FAILED, "%s cannot share such memory", vkf_device_get_name (device));
}
