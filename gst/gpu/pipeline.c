/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compute pipelines, keyed by kernel and specialisation.
 */
#include "pipeline.h"

#include <string.h>

#define GST_CAT_DEFAULT vkf_memory_debug

G_STATIC_ASSERT (sizeof (VkfArguments) <= 128);

static const guint32 remap_code[] = {
#include "remap.spv.inc"
};
static const guint32 scale_code[] = {
#include "scale.spv.inc"
};
static const guint32 tta_code[] = {
#include "tta.spv.inc"
};
static const guint32 merge_code[] = {
#include "merge.spv.inc"
};

static const struct {
  const guint32 *code;
  gsize size;
} kernels[] = {
  [VKF_KERNEL_REMAP] = { remap_code, sizeof remap_code },
  [VKF_KERNEL_SCALE] = { scale_code, sizeof scale_code },
  [VKF_KERNEL_TTA] = { tta_code, sizeof tta_code },
  [VKF_KERNEL_MERGE] = { merge_code, sizeof merge_code },
};

typedef struct {
  gint32 kernel;
  gint32 specs[VKF_N_SPECS];
} Key;

typedef struct {
  Key key;
  VkPipeline pipeline;
} Entry;

struct VkfPipelines {
  VkDevice device;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;

  GMutex lock;
  VkShaderModule modules[G_N_ELEMENTS (kernels)];
  GArray *entries;
};

static gboolean
create_layouts (VkfPipelines *self, GError **error)
{
  const VkDescriptorSetLayoutBinding bindings[] = {
    { 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT },
    { 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT },
  };
  const VkDescriptorSetLayoutCreateInfo set_info = {
    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
    .bindingCount = G_N_ELEMENTS (bindings),
    .pBindings = bindings,
  };
  const VkPushConstantRange arguments = { VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof (VkfArguments) };
  const VkPipelineLayoutCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
    .setLayoutCount = 1,
    .pSetLayouts = &self->set_layout,
    .pushConstantRangeCount = 1,
    .pPushConstantRanges = &arguments,
  };

  if (!VKF_CALL (
          error, vkCreateDescriptorSetLayout, self->device, &set_info, NULL, &self->set_layout))
    return FALSE;
  if (VKF_CALL (error, vkCreatePipelineLayout, self->device, &info, NULL, &self->layout))
    return TRUE;
  vkDestroyDescriptorSetLayout (self->device, self->set_layout, NULL);
  return FALSE;
}

VkfPipelines *
vkf_pipelines_new (VkDevice device, GError **error)
{
  g_autofree VkfPipelines *self = g_new0 (VkfPipelines, 1);

  self->device = device;
  if (!create_layouts (self, error))
    return NULL;
  g_mutex_init (&self->lock);
  self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  return g_steal_pointer (&self);
}

void
vkf_pipelines_free (VkfPipelines *self)
{
  for (guint i = 0; i < self->entries->len; i++)
    vkDestroyPipeline (self->device, g_array_index (self->entries, Entry, i).pipeline, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (self->modules); i++)
    vkDestroyShaderModule (self->device, self->modules[i], NULL);
  vkDestroyPipelineLayout (self->device, self->layout, NULL);
  vkDestroyDescriptorSetLayout (self->device, self->set_layout, NULL);
  g_array_unref (self->entries);
  g_mutex_clear (&self->lock);
  g_free (self);
}

VkDescriptorSetLayout
vkf_pipelines_set_layout (const VkfPipelines *self)
{
  return self->set_layout;
}

VkPipelineLayout
vkf_pipelines_layout (const VkfPipelines *self)
{
  return self->layout;
}

static VkShaderModule
get_module (VkfPipelines *self, gint kernel, GError **error)
{
  const VkShaderModuleCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
    .codeSize = kernels[kernel].size,
    .pCode = kernels[kernel].code,
  };
  VkShaderModule module;

  if (!self->modules[kernel] &&
      VKF_CALL (error, vkCreateShaderModule, self->device, &info, NULL, &module))
    self->modules[kernel] = module;
  return self->modules[kernel];
}

static gboolean
compile (VkfPipelines *self, Entry *entry, GError **error)
{
  VkSpecializationMapEntry map[VKF_N_SPECS];
  const VkSpecializationInfo specialization = { VKF_N_SPECS, map, sizeof entry->key.specs,
    entry->key.specs };
  const VkComputePipelineCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
    .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
    .stage = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .module = get_module (self, entry->key.kernel, error),
      .pName = "main",
      .pSpecializationInfo = &specialization,
    },
    .layout = self->layout,
  };

  for (guint32 i = 0; i < VKF_N_SPECS; i++)
    map[i] = (VkSpecializationMapEntry){ i, i * sizeof (gint32), sizeof (gint32) };
  GST_LOG ("compile pipeline %u", self->entries->len + 1);
  return info.stage.module &&
      VKF_CALL (error, vkCreateComputePipelines, self->device, VK_NULL_HANDLE, 1, &info, NULL,
          &entry->pipeline);
}

VkPipeline
vkf_pipelines_get (VkfPipelines *self, gint kernel, const gint32 specs[VKF_N_SPECS], GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Entry entry = { .key.kernel = kernel };

  memcpy (entry.key.specs, specs, sizeof entry.key.specs);
  for (guint i = 0; i < self->entries->len; i++) {
    const Entry *known = &g_array_index (self->entries, Entry, i);

    if (memcmp (&known->key, &entry.key, sizeof entry.key) == 0)
      return known->pipeline;
  }

  if (!compile (self, &entry, error))
    return VK_NULL_HANDLE;
  g_array_append_val (self->entries, entry);
  return entry.pipeline;
}
