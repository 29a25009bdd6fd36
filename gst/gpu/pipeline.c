/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Caches compute pipelines by shader and specialisation constants. Also owns their common layout,
 * and its descriptor sets, which are allocated a pool at a time and reused.
 */
#include "pipeline.h"

#include "pipeline-statistics.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Values from the SPIR-V specification. An instruction starts with word count << 16 | opcode. */
#define SPIRV_HEADER_WORDS 5
#define OP_CAPABILITY (2 << 16 | 17)
#define OP_EXECUTION_MODE_WITH_WIDTH (4 << 16 | 16)
#define CAPABILITY_PRESERVE_NAN 4466
#define MODE_PRESERVE_NAN 4461

#define N_BINDINGS 2
#define SETS_PER_POOL 64

static const VkDescriptorSetLayoutBinding bindings[N_BINDINGS] = {
  { 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT },
  { 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT },
};

struct VkfPipeline {
  VkfPipelines *owner;
  const VkfKernel *kernel;
  gint32 *constants;
  GMutex lock; /* held during compilation */
  VkPipeline handle; /* VK_NULL_HANDLE until a compilation succeeds */
  gint is_compiled; /* atomic; set after `handle` */
};

struct VkfPipelines {
  const VkfPhysicalDevice *physical;
  VkDevice device;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;

  GMutex sets_lock;
  GArray *pools; /* of VkDescriptorPool */
  GArray *unused_sets; /* of VkDescriptorSet */

  GMutex entries_lock;
  GHashTable *entries; /* of VkfPipeline, by a GBytes of the VkfKernel pointer and constants */
};

static void
entry_free (gpointer data)
{
  VkfPipeline *entry = data;

  vkDestroyPipeline (entry->owner->device, entry->handle, NULL);
  g_free (entry->constants);
  g_mutex_clear (&entry->lock);
  g_free (entry);
}

static gboolean
create_layouts (VkfPipelines *self, GError **error)
{
  const VkDescriptorSetLayoutCreateInfo set_info = {
    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
    .bindingCount = N_BINDINGS,
    .pBindings = bindings,
  };
  const VkPushConstantRange push = { VK_SHADER_STAGE_COMPUTE_BIT, 0, VKF_MAX_PUSH_CONSTANT_BYTES };
  const VkPipelineLayoutCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
    .setLayoutCount = 1,
    .pSetLayouts = &self->set_layout,
    .pushConstantRangeCount = 1,
    .pPushConstantRanges = &push,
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
vkf_pipelines_new (const VkfPhysicalDevice *physical, VkDevice device, GError **error)
{
  g_autofree VkfPipelines *self = g_new (VkfPipelines, 1);

  *self = (VkfPipelines){ physical, device };
  if (!create_layouts (self, error))
    return NULL;
  g_mutex_init (&self->sets_lock);
  g_mutex_init (&self->entries_lock);
  self->pools = g_array_new (FALSE, FALSE, sizeof (VkDescriptorPool));
  self->unused_sets = g_array_new (FALSE, FALSE, sizeof (VkDescriptorSet));
  self->entries = g_hash_table_new_full (
      g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, entry_free);
  return g_steal_pointer (&self);
}

void
vkf_pipelines_free (VkfPipelines *self)
{
  g_hash_table_unref (self->entries);
  for (guint i = 0; i < self->pools->len; i++)
    vkDestroyDescriptorPool (self->device, g_array_index (self->pools, VkDescriptorPool, i), NULL);
  vkDestroyPipelineLayout (self->device, self->layout, NULL);
  vkDestroyDescriptorSetLayout (self->device, self->set_layout, NULL);
  g_array_unref (self->pools);
  g_array_unref (self->unused_sets);
  g_mutex_clear (&self->sets_lock);
  g_mutex_clear (&self->entries_lock);
  g_free (self);
}

VkPipelineLayout
vkf_pipelines_get_layout (const VkfPipelines *self)
{
  return self->layout;
}

static gboolean
asks_to_preserve_nan (const guint32 *instruction)
{
  return (instruction[0] == OP_CAPABILITY && instruction[1] == CAPABILITY_PRESERVE_NAN) ||
      (instruction[0] == OP_EXECUTION_MODE_WITH_WIDTH && instruction[2] == MODE_PRESERVE_NAN);
}

/* Removes SignedZeroInfNanPreserve from the SPIR-V if the device does not support it. */
static gboolean
create_module (VkfPipelines *self, const VkfKernel *kernel, VkShaderModule *module, GError **error)
{
  const guint32 *code = kernel->code, *end = code + kernel->code_bytes / sizeof *code;
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof *code);
  VkShaderModuleCreateInfo info = { VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO };

  g_array_append_vals (kept, code, SPIRV_HEADER_WORDS);
  for (code += SPIRV_HEADER_WORDS; code < end; code += *code >> 16)
    if (self->physical->preserves_nan || !asks_to_preserve_nan (code))
      g_array_append_vals (kept, code, *code >> 16);

  info.codeSize = kept->len * sizeof *code;
  info.pCode = (gconstpointer) kept->data;
  return VKF_CALL (error, vkCreateShaderModule, self->device, &info, NULL, module);
}

static VkPipeline
compile (VkfPipelines *self, const VkfKernel *kernel, const gint32 *constants, GError **error)
{
  guint32 count = kernel->n_constants;
  g_autofree VkSpecializationMapEntry *map = g_new (VkSpecializationMapEntry, count);
  const VkSpecializationInfo specialization = { count, map, count * sizeof (gint32), constants };
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT subgroups = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
    .requiredSubgroupSize = self->physical->coop_matrix.subgroup_size,
  };
  VkComputePipelineCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
    .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
    .stage = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .pName = "main",
      .pSpecializationInfo = &specialization,
    },
    .layout = self->layout,
  };
  VkPipeline pipeline;

  if (kernel->uses_coop_matrix) {
    info.stage.pNext = self->physical->coop_matrix.can_require_subgroup_size ? &subgroups : NULL;
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  }
  if (self->physical->logs_statistics)
    info.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  for (guint32 i = 0; i < count; i++)
    map[i] = (VkSpecializationMapEntry){ i, i * sizeof (gint32), sizeof (gint32) };
  if (!create_module (self, kernel, &info.stage.module, error))
    return VK_NULL_HANDLE;
  GST_LOG ("compile pipeline for %s", kernel->name);
  if (!VKF_CALL (
          error, vkCreateComputePipelines, self->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline))
    pipeline = VK_NULL_HANDLE;
  else if (self->physical->logs_statistics)
    vkf_pipeline_statistics_log (self->device, pipeline, kernel, constants);
  vkDestroyShaderModule (self->device, info.stage.module, NULL);
  return pipeline;
}

VkfPipeline *
vkf_pipelines_find (VkfPipelines *self, const VkfKernel *kernel, const gint32 *constants)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->entries_lock);
  const guintptr address = (guintptr) kernel;
  GByteArray *bytes = g_byte_array_new ();
  g_autoptr (GBytes) key = NULL;
  VkfPipeline *entry;

  g_byte_array_append (bytes, (gconstpointer) &address, sizeof address);
  g_byte_array_append (bytes, (gconstpointer) constants, kernel->n_constants * sizeof *constants);
  key = g_byte_array_free_to_bytes (bytes);
  entry = g_hash_table_lookup (self->entries, key);
  if (!entry) {
    entry = g_new (VkfPipeline, 1);
    *entry = (VkfPipeline){ self, kernel,
      g_memdup2 (constants, kernel->n_constants * sizeof *constants) };
    g_mutex_init (&entry->lock);
    g_hash_table_insert (self->entries, g_steal_pointer (&key), entry);
  }
  return entry;
}

gboolean
vkf_pipeline_is_compiled (const VkfPipeline *self)
{
  return g_atomic_int_get (&self->is_compiled);
}

gboolean
vkf_pipeline_compile (VkfPipeline *self, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->handle)
    self->handle = compile (self->owner, self->kernel, self->constants, error);
  g_atomic_int_set (&self->is_compiled, self->handle != VK_NULL_HANDLE);
  return self->handle != VK_NULL_HANDLE;
}

const VkPipeline *
vkf_pipeline_get_handle (const VkfPipeline *self)
{
  return &self->handle;
}

static VkDescriptorSet
acquire_from_new_pool (VkfPipelines *self, GError **error)
{
  const VkDescriptorPoolSize sizes[N_BINDINGS] = { { bindings[0].descriptorType, SETS_PER_POOL },
    { bindings[1].descriptorType, SETS_PER_POOL } };
  const VkDescriptorPoolCreateInfo pool_info = {
    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
    .maxSets = SETS_PER_POOL,
    .poolSizeCount = N_BINDINGS,
    .pPoolSizes = sizes,
  };
  VkDescriptorSetLayout layouts[SETS_PER_POOL];
  VkDescriptorSet sets[SETS_PER_POOL];
  VkDescriptorSetAllocateInfo info = {
    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
    .descriptorSetCount = SETS_PER_POOL,
    .pSetLayouts = layouts,
  };
  gboolean has_sets;

  if (!VKF_CALL (
          error, vkCreateDescriptorPool, self->device, &pool_info, NULL, &info.descriptorPool))
    return VK_NULL_HANDLE;

  for (gint i = 0; i < SETS_PER_POOL; i++)
    layouts[i] = self->set_layout;
  has_sets = VKF_CALL (error, vkAllocateDescriptorSets, self->device, &info, sets);

  g_mutex_lock (&self->sets_lock);
  g_array_append_val (self->pools, info.descriptorPool);
  g_array_append_vals (self->unused_sets, &sets[1], has_sets ? SETS_PER_POOL - 1 : 0);
  g_mutex_unlock (&self->sets_lock);
  return has_sets ? sets[0] : VK_NULL_HANDLE;
}

VkDescriptorSet
vkf_pipelines_acquire_set (VkfPipelines *self, GError **error)
{
  VkDescriptorSet set = VK_NULL_HANDLE;

  g_mutex_lock (&self->sets_lock);
  if (self->unused_sets->len > 0) {
    set = g_array_index (self->unused_sets, VkDescriptorSet, self->unused_sets->len - 1);
    g_array_set_size (self->unused_sets, self->unused_sets->len - 1);
  }
  g_mutex_unlock (&self->sets_lock);
  return set ? set : acquire_from_new_pool (self, error);
}

void
vkf_pipelines_release_set (VkfPipelines *self, VkDescriptorSet set)
{
  g_mutex_lock (&self->sets_lock);
  g_array_append_val (self->unused_sets, set);
  g_mutex_unlock (&self->sets_lock);
}

void
vkf_pipelines_write_set (
    const VkfPipelines *self, VkDescriptorSet set, const VkDescriptorBufferInfo ranges[2])
{
  VkWriteDescriptorSet writes[N_BINDINGS];

  for (guint32 i = 0; i < N_BINDINGS; i++)
    writes[i] = (VkWriteDescriptorSet){
      .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
      .dstSet = set,
      .dstBinding = i,
      .descriptorCount = 1,
      .descriptorType = bindings[i].descriptorType,
      .pBufferInfo = &ranges[i],
    };
  vkUpdateDescriptorSets (self->device, N_BINDINGS, writes, 0, NULL);
}
