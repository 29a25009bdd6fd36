/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Records a vkCmdCopyBuffer () with several regions between two mirrored buffers.
 */
#include "region-copy.h"

void
vkf_copy_regions (VkfJob *job, VkfMirroredBuffer *to, VkfMirroredBuffer *from,
    const VkfCopyRegion *regions, guint n_regions)
{
  g_autofree VkBufferCopy *copies = g_new (VkBufferCopy, n_regions);
  const VkfUse uses[] = {
    vkf_mirrored_buffer_use (from, job, VKF_ACCESS_READ | VKF_ACCESS_OVER_PCIE),
    vkf_mirrored_buffer_use (to, job, VKF_ACCESS_WRITE | VKF_ACCESS_OVER_PCIE),
  };

  for (guint i = 0; i < n_regions; i++)
    copies[i] = (VkBufferCopy){ regions[i].from_offset, regions[i].to_offset, regions[i].size };
  if (vkf_job_begin_transfer (job, uses, G_N_ELEMENTS (uses)))
    vkCmdCopyBuffer (
        job->commands, uses[0].buffer->handle, uses[1].buffer->handle, n_regions, copies);
}
