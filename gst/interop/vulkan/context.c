/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds or creates a GstVulkanDevice through GstContext sharing, and chooses its queue.
 */
#include "context.h"

#include <string.h>

#define QUEUE_KEY "vkf-queue"

/* ---- The queue ---- */

/* Guards the GWeakRef that is stored under QUEUE_KEY in a GstVulkanDevice. */
G_LOCK_DEFINE_STATIC (queues);

static void
free_weak_ref (gpointer reference)
{
  g_weak_ref_clear (reference);
  g_free (reference);
}

static gboolean
has_flags (const GstVulkanQueue *queue, VkQueueFlags flags)
{
  return (queue->device->physical_device->queue_family_props[queue->family].queueFlags & flags) ==
      flags;
}

/* vulkansink and vulkancolorconvert ignore an image's semaphore, and rely on the order in the
 * graphics queue, so that queue is used. */
static GstVulkanQueue *
select_queue (GstVulkanDevice *device)
{
  GstVulkanQueue *queue = gst_vulkan_device_select_queue (device, VK_QUEUE_GRAPHICS_BIT);

  if (queue && has_flags (queue, VK_QUEUE_COMPUTE_BIT))
    return queue;
  gst_clear_object (&queue);
  return gst_vulkan_device_select_queue (device, VK_QUEUE_COMPUTE_BIT);
}

/* Each GstVulkanQueue object has its own lock, even if several wrap the same VkQueue. So all our
 * elements use one object: `proposed`, a peer's, if no other is in use yet. It may be NULL. */
static GstVulkanQueue *
get_queue (GstVulkanDevice *device, GstVulkanQueue *proposed, GError **error)
{
  GstVulkanQueue *queue;
  GWeakRef *in_use;

  /* libgstvulkan enables the features of Vulkan 1.2 only if the instance has that version. */
  if (!gst_vulkan_instance_check_version (device->instance, 1, 2, 0)) {
    (void) vkf_refuse (
        error, VKF_ERROR_NOT_FOUND, "The peer's GstVulkanInstance is older than Vulkan 1.2");
    return NULL;
  }

  G_LOCK (queues);
  in_use = g_object_get_data (G_OBJECT (device), QUEUE_KEY);
  if (!in_use) {
    in_use = g_new0 (GWeakRef, 1);
    g_object_set_data_full (G_OBJECT (device), QUEUE_KEY, in_use, free_weak_ref);
  }
  queue = g_weak_ref_get (in_use);
  if (!queue)
    queue = proposed ? gst_object_ref (proposed) : select_queue (device);
  g_weak_ref_set (in_use, queue);
  G_UNLOCK (queues);

  if (!queue)
    (void) vkf_refuse (error, VKF_ERROR_NOT_FOUND, "The peer's Vulkan device has no compute queue");
  return queue;
}

GstVulkanQueue *
vkf_vulkan_device_get_queue (GstVulkanDevice *device, GError **error)
{
  return get_queue (device, NULL, error);
}

static void
lock_queue (GstObject *queue)
{
  gst_vulkan_queue_submit_lock (GST_VULKAN_QUEUE (queue));
}

static void
unlock_queue (GstObject *queue)
{
  gst_vulkan_queue_submit_unlock (GST_VULKAN_QUEUE (queue));
}

VkfForeignDevice
vkf_vulkan_get_device (GstObject *api_context)
{
  const GstVulkanQueue *queue = GST_VULKAN_QUEUE (api_context);
  GstVulkanDevice *device = queue->device;

  return (VkfForeignDevice){ api_context, device->instance->instance,
    gst_vulkan_device_get_physical_device (device), device->device,
    gst_vulkan_device_is_extension_enabled (device, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME),
    queue->family, lock_queue, unlock_queue };
}

/* ---- Creating a device ---- */

static void
get_uuid (VkPhysicalDevice physical, guint8 uuid[VKF_UUID_BYTES])
{
  VkPhysicalDeviceIDProperties ids = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES };
  VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids };

  vkGetPhysicalDeviceProperties2 (physical, &properties);
  memcpy (uuid, ids.deviceUUID, VKF_UUID_BYTES);
}

gboolean
vkf_vulkan_identify (GstObject *api_context, guint8 uuid[VKF_UUID_BYTES])
{
  get_uuid (gst_vulkan_device_get_physical_device (GST_VULKAN_QUEUE (api_context)->device), uuid);
  return TRUE;
}

/* Returns a device that is not open yet, and that will import our memory if its driver can. */
static GstVulkanDevice *
new_device (GstVulkanInstance *instance, guint index, gpointer unused)
{
  GstVulkanDevice *device = gst_vulkan_device_new_with_index (instance, index);

  gst_vulkan_device_enable_extension (device, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  return device;
}

/* Has new_device () create the devices of an instance, unless the application does that. Before
 * GStreamer 1.26, the signal does not tell which GPU is wanted. */
void
vkf_vulkan_set_context (GstElement *element, GstContext *context)
{
#if GST_CHECK_VERSION(1, 26, 0)
  g_autoptr (GstVulkanInstance) instance = NULL;

  if (gst_context_has_context_type (context, GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR) &&
      gst_context_get_vulkan_instance (context, &instance) && instance &&
      !g_signal_has_handler_pending (
          instance, g_signal_lookup ("create-device", GST_TYPE_VULKAN_INSTANCE), 0, TRUE))
    g_signal_connect (instance, "create-device", G_CALLBACK (new_device), NULL);
#endif
}

/* A peer that finds no device is about to create one, so this passes the peer's instance to
 * vkf_vulkan_set_context (). */
void
vkf_vulkan_on_missing_context (GstElement *element, const gchar *type)
{
  if (g_str_equal (type, GST_VULKAN_DEVICE_CONTEXT_TYPE_STR))
    gst_vulkan_global_context_query (element, GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR);
}

/* ---- GstContext sharing. libgstvulkan names a context's field after the context's type. ---- */

static gpointer
get_object (const GstContext *context, const gchar *type)
{
  const GValue *value =
      context ? gst_structure_get_value (gst_context_get_structure (context), type) : NULL;

  return value && G_VALUE_HOLDS_OBJECT (value) ? g_value_dup_object (value) : NULL;
}

/* These three return the object in a context of `type` (transfer full), or NULL. */
static gpointer
ask_peer (GstPad *pad, const gchar *type)
{
  g_autoptr (GstQuery) query = gst_query_new_context (type);
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  return get_object (context, type);
}

static gpointer
get_stored (GstElement *element, const gchar *type)
{
  g_autoptr (GstContext) context = gst_element_get_context (element, type);

  return get_object (context, type);
}

static gpointer
ask_everyone (GstElement *element, const gchar *type)
{
  gpointer object = get_stored (element, type);

  if (object)
    return object;
  gst_vulkan_global_context_query (element, type);
  return get_stored (element, type);
}

static GstVulkanInstance *
ensure_instance (GstElement *element, GError **error)
{
  g_autoptr (GstVulkanInstance) instance =
      ask_everyone (element, GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR);
  gboolean is_new = instance == NULL;
  GstContext *context;

  if (is_new)
    instance = gst_vulkan_instance_new ();
  if (!gst_vulkan_instance_open (instance, error))
    return NULL;
  if (is_new) {
    context = gst_context_new (GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR, TRUE);
    gst_context_set_vulkan_instance (context, instance);
    gst_element_set_context (element, context);
    gst_element_post_message (
        element, gst_message_new_have_context (GST_OBJECT (element), context));
  }
  return g_steal_pointer (&instance);
}

/* Returns the index of our GPU among the instance's physical devices, or 0 if it is not there. */
static guint
find_index (const GstVulkanInstance *instance, const VkfDevice *ours)
{
  guint8 uuid[VKF_UUID_BYTES];

  for (guint i = 0; i < instance->n_physical_devices; i++) {
    get_uuid (instance->physical_devices[i], uuid);
    if (memcmp (uuid, ours->physical.external.device_uuid, sizeof uuid) == 0)
      return i;
  }
  return 0;
}

/* Opens a device on our GPU, and stores it in the element, which offers it to peers that ask. */
static GstVulkanDevice *
create_device (GstElement *element, const VkfDevice *ours, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GstVulkanInstance) instance = ensure_instance (element, &cause);
  g_autoptr (GstVulkanDevice) device =
      instance ? new_device (instance, find_index (instance, ours), NULL) : NULL;
  g_autoptr (GstContext) context = gst_context_new (GST_VULKAN_DEVICE_CONTEXT_TYPE_STR, FALSE);

  if (!device || !gst_vulkan_device_open (device, &cause)) {
    (void) vkf_refuse (error, VKF_ERROR_NOT_FOUND,
        "The caps ask for Vulkan images, but GStreamer cannot open a device: %s", cause->message);
    return NULL;
  }
  gst_context_set_vulkan_device (context, device);
  gst_element_set_context (element, context);
  return g_steal_pointer (&device);
}

/* Returns the graphics queue on `device` that the peer of `pad`, or else the peer of `other`, uses
 * (transfer full). Returns NULL if neither does, as an encoder does not. */
static GstVulkanQueue *
find_queue_of_peers (GstPad *pad, GstPad *other, const GstVulkanDevice *device)
{
  GstPad *pads[] = { pad, other };

  for (gsize i = 0; i < G_N_ELEMENTS (pads); i++) {
    g_autoptr (GstVulkanQueue) queue = ask_peer (pads[i], GST_VULKAN_QUEUE_CONTEXT_TYPE_STR);

    if (queue && queue->device == device &&
        has_flags (queue, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
      return g_steal_pointer (&queue);
  }
  return NULL;
}

GstObject *
vkf_vulkan_find_context (GstPad *pad, const VkfDevice *ours, GError **error)
{
  GstElement *element = GST_PAD_PARENT (pad);
  g_autoptr (GstPad) other =
      gst_element_get_static_pad (element, GST_PAD_IS_SRC (pad) ? "sink" : "src");
  g_autoptr (GstVulkanDevice) device = ask_peer (pad, GST_VULKAN_DEVICE_CONTEXT_TYPE_STR);
  g_autoptr (GstVulkanQueue) proposed = NULL;

  if (!device && ours)
    device = get_stored (element, GST_VULKAN_DEVICE_CONTEXT_TYPE_STR);
  /* ask_everyone () would store this peer's answer for good, but a peer may drop its device in
   * READY and come back with another. */
  if (!device && ours)
    device = ask_peer (other, GST_VULKAN_DEVICE_CONTEXT_TYPE_STR);
  if (!device && ours)
    device = ask_everyone (element, GST_VULKAN_DEVICE_CONTEXT_TYPE_STR);
  if (!device && ours)
    device = create_device (element, ours, error);
  if (!device)
    return NULL;
  proposed = find_queue_of_peers (pad, other, device);
  return (GstObject *) get_queue (device, proposed, error);
}
