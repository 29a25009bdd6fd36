/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements the device calls that the test layer only counts, or makes fail on request. */
#include "layer.h"

#define DEFINE_DESTROY(type) \
  void layer_Destroy##type ( \
      VkDevice handle, Vk##type object, const VkAllocationCallbacks *allocator) \
  { \
    Device *device = device_of (handle); \
    device->next.Destroy##type (handle, object, allocator); \
    if (object != VK_NULL_HANDLE) \
      count_objects (device, -1); \
  }

static void
inspect_shader (const VkShaderModuleCreateInfo *info)
{
  const guint32 execution_mode = 4 << 16 | 16, signed_zero_inf_nan_preserve = 4461;

  for (gsize i = 5; i + 2 < info->codeSize / 4; i += info->pCode[i] >> 16) {
    if (info->pCode[i] == execution_mode && info->pCode[i + 2] == signed_zero_inf_nan_preserve) {
      layer_lock ();
      layer_counts.nan_preserving_shaders++;
      layer_unlock ();
    }
  }
}

#define DEFINE_CREATE(type) \
  VkResult layer_Create##type (VkDevice handle, const Vk##type##CreateInfo *info, \
      const VkAllocationCallbacks *allocator, Vk##type *object) \
  { \
    Device *device = device_of (handle); \
    RETURN_IF_FAULT ("vkCreate" #type); \
    if (info->sType == VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO) \
      inspect_shader ((gconstpointer) info); \
    VkResult result = device->next.Create##type (handle, info, allocator, object); \
    if (result == VK_SUCCESS) \
      count_objects (device, 1); \
    return result; \
  }

PLAIN_OBJECTS (DEFINE_CREATE)
PLAIN_OBJECTS_BUT_SEMAPHORES (DEFINE_DESTROY)
DEFINE_DESTROY (Pipeline)

static gboolean keeps_semaphores;

void
vkf_test_layer_keep_semaphores (void)
{
  keeps_semaphores = TRUE;
}

void
layer_DestroySemaphore (
    VkDevice handle, VkSemaphore semaphore, const VkAllocationCallbacks *allocator)
{
  Device *device = device_of (handle);

  if (semaphore == VK_NULL_HANDLE)
    return;
  if (keeps_semaphores) {
    layer_lock ();
    g_array_append_val (device->kept_semaphores, semaphore);
    layer_unlock ();
  } else {
    device->next.DestroySemaphore (handle, semaphore, allocator);
  }
  count_objects (device, -1);
}

VkResult
layer_CreateComputePipelines (VkDevice handle, VkPipelineCache cache, uint32_t count,
    const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
    VkPipeline *pipelines)
{
  Device *device = device_of (handle);

  for (guint i = 0; i < count; i++)
    pipelines[i] = VK_NULL_HANDLE;
  RETURN_IF_FAULT ("vkCreateComputePipelines");
  VkResult result =
      device->next.CreateComputePipelines (handle, cache, count, infos, allocator, pipelines);
  if (result == VK_SUCCESS)
    count_objects (device, (gint) count);
  return result;
}

/* Only GStreamer's own Vulkan elements call this. */
VkResult
layer_CreateGraphicsPipelines (VkDevice handle, VkPipelineCache cache, uint32_t count,
    const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
    VkPipeline *pipelines)
{
  Device *device = device_of (handle);
  VkResult result =
      device->next.CreateGraphicsPipelines (handle, cache, count, infos, allocator, pipelines);

  if (result == VK_SUCCESS)
    count_objects (device, (gint) count);
  return result;
}

/* Descriptor sets and command buffers may be freed with their pool, so they count as creations but
 * not as live objects. */
static void
count_pooled_creation (void)
{
  layer_lock ();
  layer_counts.creations++;
  layer_unlock ();
}

VkResult
layer_AllocateDescriptorSets (
    VkDevice handle, const VkDescriptorSetAllocateInfo *info, VkDescriptorSet *sets)
{
  for (guint i = 0; i < info->descriptorSetCount; i++)
    sets[i] = VK_NULL_HANDLE;
  RETURN_IF_FAULT ("vkAllocateDescriptorSets");
  count_pooled_creation ();
  return device_of (handle)->next.AllocateDescriptorSets (handle, info, sets);
}

VkResult
layer_AllocateCommandBuffers (
    VkDevice handle, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *buffers)
{
  for (guint i = 0; i < info->commandBufferCount; i++)
    buffers[i] = VK_NULL_HANDLE;
  RETURN_IF_FAULT ("vkAllocateCommandBuffers");
  count_pooled_creation ();
  return device_of (handle)->next.AllocateCommandBuffers (handle, info, buffers);
}

VkResult
layer_ResetCommandPool (VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags)
{
  RETURN_IF_FAULT ("vkResetCommandPool");
  return device_of (handle)->next.ResetCommandPool (handle, pool, flags);
}

VkResult
layer_BeginCommandBuffer (VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
  RETURN_IF_FAULT ("vkBeginCommandBuffer");
  return device_of (commands)->next.BeginCommandBuffer (commands, info);
}

/* Call the driver first, because recording must end even if an error is injected. */
VkResult
layer_EndCommandBuffer (VkCommandBuffer commands)
{
  VkResult result = device_of (commands)->next.EndCommandBuffer (commands);

  RETURN_IF_FAULT ("vkEndCommandBuffer");
  return result;
}

VkResult
layer_GetQueryPoolResults (VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count,
    size_t size, void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
  Device *device = device_of (handle);
  VkResult result = note_device_loss (device, count_call ("vkGetQueryPoolResults"));

  if (result != VK_SUCCESS)
    return result;
  return device->next.GetQueryPoolResults (handle, pool, first, count, size, data, stride, flags);
}

void
layer_CmdPipelineBarrier (VkCommandBuffer commands, VkPipelineStageFlags source,
    VkPipelineStageFlags destination, VkDependencyFlags flags, uint32_t n_global,
    const VkMemoryBarrier *global, uint32_t n_buffers, const VkBufferMemoryBarrier *buffers,
    uint32_t n_images, const VkImageMemoryBarrier *images)
{
  const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  VkAccessFlags access = 0;

  for (guint i = 0; i < n_global; i++)
    access |= global[i].srcAccessMask & writes ? global[i].dstAccessMask : 0;
  for (guint i = 0; i < n_buffers; i++)
    access |= buffers[i].srcAccessMask & writes ? buffers[i].dstAccessMask : 0;
  if ((destination & VK_PIPELINE_STAGE_HOST_BIT) && (access & VK_ACCESS_HOST_READ_BIT)) {
    layer_lock ();
    layer_counts.host_read_barriers++;
    layer_unlock ();
  }
  device_of (commands)->next.CmdPipelineBarrier (
      commands, source, destination, flags, n_global, global, n_buffers, buffers, n_images, images);
}

VkResult
layer_GetMemoryFdKHR (VkDevice handle, const VkMemoryGetFdInfoKHR *info, int *fd)
{
  RETURN_IF_FAULT ("vkGetMemoryFdKHR");
  return device_of (handle)->next.GetMemoryFdKHR (handle, info, fd);
}

VkResult
layer_GetMemoryFdPropertiesKHR (VkDevice handle, VkExternalMemoryHandleTypeFlagBits type, int fd,
    VkMemoryFdPropertiesKHR *properties)
{
  RETURN_IF_FAULT ("vkGetMemoryFdPropertiesKHR");
  return device_of (handle)->next.GetMemoryFdPropertiesKHR (handle, type, fd, properties);
}

VkResult
layer_GetSemaphoreFdKHR (VkDevice handle, const VkSemaphoreGetFdInfoKHR *info, int *fd)
{
  RETURN_IF_FAULT ("vkGetSemaphoreFdKHR");
  return device_of (handle)->next.GetSemaphoreFdKHR (handle, info, fd);
}
