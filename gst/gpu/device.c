/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Opens each GPU once, and closes it with its last user.
 */
#include "device.h"

#include "block.h"
#include "pipeline.h"
#include "scheduler.h"

#define GST_CAT_DEFAULT vkf_device_debug

/* Held while a device opens or closes, which also keeps drivers from doing both at once */
static GMutex lifetime_lock;
/* Held briefly, so that references never wait for another GPU to open */
static GMutex list_lock;
static GSList *devices;
/* Never destroyed, which keeps the drivers loaded. NVIDIA's refuses to load again after a few
 * dozen times. */
static VkInstance first_instance;

static void
device_free (VkfDevice *device)
{
  g_clear_pointer (&device->scheduler, vkf_scheduler_free);
  g_clear_pointer (&device->pipelines, vkf_pipelines_free);
  g_clear_pointer (&device->heaps, vkf_heaps_free);
  if (device->handle)
    vkDestroyDevice (device->handle, NULL);
  if (device->instance && device->instance != first_instance)
    vkDestroyInstance (device->instance, NULL);
  g_free (device);
}

static gboolean
device_open (VkfDevice *device, GError **error)
{
  if (!vkf_adapter_create_device (&device->adapter, &device->handle, error))
    return FALSE;
  device->heaps = vkf_heaps_new (device, error);
  device->pipelines = device->heaps ? vkf_pipelines_new (device->handle, error) : NULL;
  device->scheduler = device->pipelines ? vkf_scheduler_new (device, error) : NULL;
  return device->scheduler != NULL;
}

static VkfDevice *
find_working_device (gint index)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&list_lock);

  for (GSList *item = devices; item; item = item->next) {
    VkfDevice *device = item->data;

    if ((index < 0 ? device->is_default : device->adapter.index == index) &&
        !vkf_scheduler_has_failed (device->scheduler)) {
      device->references++;
      return device;
    }
  }
  return NULL;
}

static VkfDevice *
choose_and_open (gint index, GError **error)
{
  static guint serial;
  VkfDevice *device = g_new0 (VkfDevice, 1), *shared = NULL;

  if (!vkf_instance_create (&device->instance, error) ||
      !vkf_adapter_choose (device->instance, index, &device->adapter, error))
    goto discard;
  /* The default may be open already, under its number. */
  shared = find_working_device (device->adapter.index);
  if (shared || !device_open (device, error))
    goto discard;

  if (!first_instance)
    first_instance = device->instance;
  device->references = 1;
  device->serial = ++serial;
  g_mutex_lock (&list_lock);
  devices = g_slist_prepend (devices, device);
  g_mutex_unlock (&list_lock);
  return device;

discard:
  device_free (device);
  return shared;
}

VkfDevice *
vkf_device_acquire (gint index, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lifetime_lock);
  VkfDevice *device = find_working_device (index);

  if (!device)
    device = choose_and_open (index, error);
  if (device && index < 0)
    device->is_default = TRUE;
  return device;
}

VkfDevice *
vkf_device_ref (VkfDevice *device)
{
  g_mutex_lock (&list_lock);
  device->references++;
  g_mutex_unlock (&list_lock);
  return device;
}

void
vkf_device_unref (VkfDevice *device)
{
  gboolean last;

  g_mutex_lock (&list_lock);
  last = --device->references == 0;
  if (last)
    devices = g_slist_remove (devices, device);
  g_mutex_unlock (&list_lock);

  if (last) {
    GST_INFO ("closing %s", device->adapter.properties.deviceName);
    g_mutex_lock (&lifetime_lock);
    device_free (device);
    g_mutex_unlock (&lifetime_lock);
  }
}
