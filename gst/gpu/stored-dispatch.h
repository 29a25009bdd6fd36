/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A dispatch as a dispatch list stores it. Only dispatch-list.c and command-cache.c use this
 * header.
 */
#pragma once

#include <string.h>

#include "launch.h"
#include "mirrored-buffer.h"

typedef struct {
  const VkfKernel *kernel;
  const VkPipeline *pipeline; /* vkf_job_begin () waits until it is compiled */
  guint bindings[VKF_MAX_OPERANDS];
  gsize offsets[VKF_MAX_OPERANDS];
  VkfLaunch launch;

  VkfMirroredBuffer *data; /* the uniforms followed by the tables; NULL if there are neither */
  VkDescriptorBufferInfo ranges[2]; /* the two parts of `data`; `buffer` is set on first use */
  VkDescriptorSet descriptors;
} VkfStoredDispatch;

static inline gboolean
vkf_stored_dispatch_has_operand (const VkfStoredDispatch *self, guint n)
{
  return n < VKF_MAX_OPERANDS && self->kernel->operands[n].access;
}

static inline VkfAccess
vkf_stored_dispatch_get_access (const VkfStoredDispatch *self, guint n)
{
  return self->kernel->operands[n].access | self->launch.access[n];
}

/* Writes the address of operand `n` into the push constants. It is 0 if `buffer` is NULL. */
static inline void
vkf_stored_dispatch_set_operand (
    VkfStoredDispatch *self, guint n, const VkfGpuBuffer *buffer, gsize offset)
{
  const VkDeviceAddress address = buffer ? buffer->address + offset + self->offsets[n] : 0;

  memcpy (self->launch.push + self->kernel->operands[n].address, &address, sizeof address);
}

/* Records some of the rows of workgroups, with `n_images` times as many workgroups along Z. */
static inline void
vkf_stored_dispatch_record (const VkfStoredDispatch *self, const VkfDevice *device,
    VkCommandBuffer commands, guint32 first_row, guint32 n_rows, guint32 n_images)
{
  VkPipelineLayout layout = vkf_pipelines_get_layout (device->pipelines);
  const guint32 *groups = self->launch.workgroups;

  vkCmdBindPipeline (commands, VK_PIPELINE_BIND_POINT_COMPUTE, *self->pipeline);
  if (self->descriptors)
    vkCmdBindDescriptorSets (
        commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &self->descriptors, 0, NULL);
  vkCmdPushConstants (commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
      (guint32) self->kernel->push_bytes, self->launch.push);
  vkCmdDispatchBase (commands, 0, first_row, 0, groups[0], n_rows, groups[2] * n_images);
}
