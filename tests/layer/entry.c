/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Connects the test layer to the Vulkan loader: creates instances and devices, and resolves entry
 * points. */
#include "layer.h"

#include <pthread.h>
#include <string.h>

/* This is not a GMutex, because ThreadSanitizer does not recognise those as locks. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/* Keyed by the loader's dispatch table, with which every dispatchable object begins. */
static GHashTable *instances, *devices;

void
layer_lock (void)
{
  pthread_mutex_lock (&mutex);
}

void
layer_unlock (void)
{
  pthread_mutex_unlock (&mutex);
}

static gpointer
dispatch_key (gconstpointer dispatchable)
{
  return *(const gpointer *) dispatchable;
}

static void
remember (GHashTable **table, gconstpointer dispatchable, gpointer state)
{
  layer_lock ();
  if (!*table)
    *table = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_hash_table_insert (*table, dispatch_key (dispatchable), state);
  layer_counts.live_instances += table == &instances;
  layer_counts.live_objects += table == &devices;
  layer_counts.creations++;
  layer_unlock ();
}

static void
forget (GHashTable *table, gconstpointer dispatchable)
{
  layer_lock ();
  g_hash_table_remove (table, dispatch_key (dispatchable));
  layer_counts.live_instances -= table == instances;
  layer_counts.live_objects -= table == devices;
  layer_unlock ();
}

static gpointer
look_up (GHashTable **table, gconstpointer dispatchable)
{
  layer_lock ();
  gpointer state = *table ? g_hash_table_lookup (*table, dispatch_key (dispatchable)) : NULL;
  layer_unlock ();
  return state;
}

Instance *
instance_of (gconstpointer dispatchable)
{
  return look_up (&instances, dispatchable);
}

Device *
device_of (gconstpointer dispatchable)
{
  return look_up (&devices, dispatchable);
}

void
foreach_device_locked (void (*function) (Device *))
{
  GHashTableIter iter;
  gpointer device;

  if (!devices)
    return;
  g_hash_table_iter_init (&iter, devices);
  while (g_hash_table_iter_next (&iter, NULL, &device))
    function (device);
}

gpointer
find_in_chain (gconstpointer chain, VkStructureType type)
{
  VkBaseOutStructure *link = (VkBaseOutStructure *) chain;

  while (link && link->sType != type)
    link = link->pNext;
  return link;
}

static VkResult
layer_CreateInstance (
    const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *handle)
{
  VkLayerInstanceCreateInfo *link = (gpointer) info;

  read_fault_from_environment ();
  RETURN_IF_FAULT ("vkCreateInstance");
  do
    link = find_in_chain (link->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  while (link->function != VK_LAYER_LINK_INFO);
  PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  PFN_vkCreateInstance create = (PFN_vkCreateInstance) get (NULL, "vkCreateInstance");
  VkResult result = create (info, allocator, handle);
  if (result != VK_SUCCESS)
    return result;

  Instance *self = g_new0 (Instance, 1);
  self->handle = *handle;
  self->get_proc_addr = get;
#define LOAD(name) self->next.name = (PFN_vk##name) get (*handle, "vk" #name);
  INSTANCE_CALLS (LOAD)
  list_simulated_devices (self);
  remember (&instances, *handle, self);
  return VK_SUCCESS;
}

void
layer_DestroyInstance (VkInstance handle, const VkAllocationCallbacks *allocator)
{
  PFN_vkDestroyInstance destroy = instance_of (handle)->next.DestroyInstance;

  forget (instances, handle);
  destroy (handle, allocator);
}

VkResult
layer_CreateDevice (VkPhysicalDevice physical_handle, const VkDeviceCreateInfo *info,
    const VkAllocationCallbacks *allocator, VkDevice *handle)
{
  Instance *instance = instance_of (physical_handle);
  PhysicalDevice physical = resolve_physical_device (physical_handle);
  VkLayerDeviceCreateInfo *link = (gpointer) info;

  RETURN_IF_FAULT ("vkCreateDevice");
  if (!simulated_device_supports (physical.traits, info))
    return VK_ERROR_FEATURE_NOT_PRESENT;
  do
    link = find_in_chain (link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  while (link->function != VK_LAYER_LINK_INFO);
  PFN_vkGetDeviceProcAddr get = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  VkResult result = instance->next.CreateDevice (physical.real, info, allocator, handle);
  if (result != VK_SUCCESS)
    return result;

  Device *self = g_new0 (Device, 1);
  self->handle = *handle;
  self->get_proc_addr = get;
#define LOAD_PAIR(type) LOAD (Create##type) LOAD (Destroy##type)
  PLAIN_OBJECTS (LOAD_PAIR)
  FALLIBLE_DEVICE_CALLS (LOAD)
  OTHER_DEVICE_CALLS (LOAD)
  PASSED_DEVICE_CALLS (LOAD)
  self->traits = physical.traits;
  if (self->traits & TRAIT_DMA_BUF)
    play_dmabuf_driver (self);
  instance->next.GetPhysicalDeviceMemoryProperties (physical.real, &self->real_memory);
  layer_GetPhysicalDeviceMemoryProperties (physical_handle, &self->shown_memory);
  self->allocations = g_hash_table_new (NULL, NULL);
  self->kept_semaphores = g_array_new (FALSE, FALSE, sizeof (VkSemaphore));
  remember (&devices, *handle, self);
  return VK_SUCCESS;
}

void
layer_DestroyDevice (VkDevice handle, const VkAllocationCallbacks *allocator)
{
  Device *self = device_of (handle);
  PFN_vkDestroyDevice destroy = self->next.DestroyDevice;

  if (self->live_objects != 0)
    g_critical ("%d Vulkan objects outlive their device", self->live_objects);
  self->next.DestroySemaphore (handle, self->gate, NULL);
  for (guint i = 0; i < self->kept_semaphores->len; i++)
    self->next.DestroySemaphore (
        handle, g_array_index (self->kept_semaphores, VkSemaphore, i), NULL);
  g_array_unref (self->kept_semaphores);
  g_hash_table_unref (self->allocations);
  forget (devices, handle);
  destroy (handle, allocator);
}

#define RETURN_HOOK(call) \
  if (strcmp (name, "vk" #call) == 0) \
    return (PFN_vkVoidFunction) layer_##call;
#define RETURN_HOOK_PAIR(type) RETURN_HOOK (Create##type) RETURN_HOOK (Destroy##type)

static PFN_vkVoidFunction
layer_GetDeviceProcAddr (VkDevice handle, const char *name)
{
  /* These calls would bypass the layer's tracking. Return NULL for them, so that code that starts
   * to use one fails at once. */
  static const gchar *const unsupported[] = { "vkBindBufferMemory2",
    "vkGetBufferMemoryRequirements2", NULL };
  Device *self = device_of (handle);
  PFN_vkVoidFunction next = self->get_proc_addr (handle, name);

#define RETURN_NEXT(call) \
  if (strcmp (name, "vk" #call) == 0) \
    return (PFN_vkVoidFunction) self->next.call;
  PASSED_DEVICE_CALLS (RETURN_NEXT)
  if (!next || g_strv_contains (unsupported, name))
    return NULL;
  RETURN_HOOK (GetDeviceProcAddr)
  PLAIN_OBJECTS (RETURN_HOOK_PAIR)
  FALLIBLE_DEVICE_CALLS (RETURN_HOOK)
  OTHER_DEVICE_CALLS (RETURN_HOOK)
  return next;
}

static PFN_vkVoidFunction
layer_GetInstanceProcAddr (VkInstance handle, const char *name)
{
  RETURN_HOOK (GetInstanceProcAddr)
  RETURN_HOOK (GetDeviceProcAddr)
  RETURN_HOOK (CreateInstance)
  INSTANCE_CALLS (RETURN_HOOK)

  Instance *self = handle ? instance_of (handle) : NULL;
  return self ? self->get_proc_addr (handle, name) : NULL;
}

__attribute__ ((visibility ("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion (VkNegotiateLayerInterface *pVersionStruct)
{
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = layer_GetInstanceProcAddr;
  pVersionStruct->pfnGetDeviceProcAddr = layer_GetDeviceProcAddr;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
  return VK_SUCCESS;
}
