/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A dispatch's constants and tables, on the device and behind a descriptor set.
 */
#pragma once

#include "job.h"

typedef struct VkfBindings VkfBindings;

VkfBindings *vkf_bindings_new (
    VkfDevice *device, const VkfConstants *constants, const GArray *tables, GError **error);
void vkf_bindings_unref (VkfBindings *bindings);

/* For the job's next dispatch. The first use uploads. */
VkDescriptorSet vkf_job_use_bindings (VkfJob *job, VkfBindings *bindings);
