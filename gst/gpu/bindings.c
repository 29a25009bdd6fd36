/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The only descriptors there are: frames are reached by address, and so have no size limit.
 */
#include "bindings.h"

#include <string.h>

#include "pipeline.h"

/* 256 is the largest alignment that a device may ask of a descriptor's offset. */
#define TABLES_OFFSET GST_ROUND_UP_N (sizeof (VkfConstants), (gsize) 256)

struct VkfBindings {
  VkfDevice *device;
  VkfStorage storage;
  VkDescriptorPool pool;
  VkDescriptorSet set;
  gboolean written;
};

static void
bindings_clear (gpointer data)
{
  VkfBindings *self = data;

  vkDestroyDescriptorPool (self->device->handle, self->pool, NULL);
  vkf_storage_clear (&self->storage);
}

void
vkf_bindings_unref (VkfBindings *self)
{
  g_atomic_rc_box_release_full (self, bindings_clear);
}

static gboolean
allocate_set (VkfBindings *self, GError **error)
{
  const VkDescriptorPoolSize sizes[] = { { VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1 },
    { VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1 } };
  const VkDescriptorPoolCreateInfo pool_info = {
    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
    .maxSets = 1,
    .poolSizeCount = G_N_ELEMENTS (sizes),
    .pPoolSizes = sizes,
  };
  VkDescriptorSetLayout layout = vkf_pipelines_set_layout (self->device->pipelines);
  VkDescriptorSetAllocateInfo set_info = {
    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
    .descriptorSetCount = 1,
    .pSetLayouts = &layout,
  };

  if (!VKF_CALL (error, vkCreateDescriptorPool, self->device->handle, &pool_info, NULL,
          &set_info.descriptorPool))
    return FALSE;
  self->pool = set_info.descriptorPool;
  return VKF_CALL (error, vkAllocateDescriptorSets, self->device->handle, &set_info, &self->set);
}

VkfBindings *
vkf_bindings_new (
    VkfDevice *device, const VkfConstants *constants, const GArray *tables, GError **error)
{
  gsize table_bytes = tables->len * sizeof (gint32);
  gsize size = TABLES_OFFSET + MAX (table_bytes, sizeof (gint32));
  VkfBlock *block = vkf_block_new (device, VKF_ON_HOST, size, error);
  VkfBindings *self;

  if (!block)
    return NULL;
  memcpy (block->data, constants, sizeof *constants);
  if (table_bytes > 0)
    memcpy (block->data + TABLES_OFFSET, tables->data, table_bytes);

  self = g_atomic_rc_box_new0 (VkfBindings);
  self->device = device;
  vkf_storage_init (&self->storage, block, size);
  self->storage.unflushed = TRUE;
  if (!allocate_set (self, error))
    g_clear_pointer (&self, vkf_bindings_unref);
  return self;
}

static void
write_set (VkfBindings *self, const VkfBlock *block)
{
  const VkDescriptorBufferInfo ranges[] = {
    { block->buffer, 0, sizeof (VkfConstants) },
    { block->buffer, TABLES_OFFSET, self->storage.size - TABLES_OFFSET },
  };
  VkWriteDescriptorSet writes[G_N_ELEMENTS (ranges)];

  for (guint32 i = 0; i < G_N_ELEMENTS (ranges); i++)
    writes[i] = (VkWriteDescriptorSet){
      .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
      .dstSet = self->set,
      .dstBinding = i,
      .descriptorCount = 1,
      .descriptorType = i ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
      .pBufferInfo = &ranges[i],
    };
  vkUpdateDescriptorSets (self->device->handle, G_N_ELEMENTS (writes), writes, 0, NULL);
  self->written = TRUE;
}

VkDescriptorSet
vkf_job_use_bindings (VkfJob *job, VkfBindings *self)
{
  VkfBlock *block = vkf_job_use (job, &self->storage, VKF_ACCESS_READ);

  if (!block)
    return VK_NULL_HANDLE;
  if (!self->written)
    write_set (self, block);
  vkf_batch_hold (job->batch, g_atomic_rc_box_acquire (self), (GDestroyNotify) vkf_bindings_unref);
  return self->set;
}
