/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compiles one element's compute pipelines on all cores, while the element goes on to prepare its
 * other dispatches and its buffers. Only one thread at a time may use a compiler.
 */
#pragma once

#include "pipeline.h"

typedef struct VkfCompiler VkfCompiler;

/* `pipelines` must outlive the result. Freeing it waits for the compilations that have begun. */
VkfCompiler *vkf_compiler_new (VkfPipelines *pipelines);
void vkf_compiler_free (VkfCompiler *compiler);

/* Returns where the pipeline will be once vkf_compiler_wait () has returned TRUE. */
const VkPipeline *vkf_compiler_request (
    VkfCompiler *compiler, const VkfKernel *kernel, const gint32 *constants);
/* Waits for all requests, which can take seconds, so do not hold vkf_scheduler_lock (). Once a
 * compilation has failed, every call returns FALSE. */
gboolean vkf_compiler_wait (VkfCompiler *compiler, GError **error);
