/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A device context is one element's handle on the shared VkfDevice. It tracks the element's jobs
 * (the GPU work for one GstBuffer, see job.h), each of which is submitted in one or more batches
 * (VkfSubmission). It also reports the element's first GPU error.
 *
 * Each context has its own completion thread, which waits for the batches and releases what they
 * hold. Releasing runs destructors of GstBuffers, and a slow one must not stall other elements.
 *
 * The element owns the context, and submits from one thread at a time. GstMemory objects hold
 * references too, and may outlive the element.
 */
#pragma once

#include "compiler.h"
#include "device.h"

/* This many jobs keep the GPU busy while the CPU wakes up and records the next job. Each submission
 * batch of a long job counts as a job. */
#define VKF_JOBS_IN_FLIGHT 4
/* The limit next to CUDA or OpenGL: this many jobs share 0.3 ms of GPU context switches. */
#define VKF_INTEROP_JOBS_IN_FLIGHT 8

typedef struct VkfDeviceContext VkfDeviceContext;

/* Reports a context's first error, from any thread. `lost_device` is VkfDevice.serial if the device
 * has failed for all contexts, else 0. No two calls in a process overlap. */
typedef void (*VkfFailureFunc) (GstObject *owner, const GError *error, guint lost_device);

/* Takes over one acquisition of `device`. `owner` is held weakly. If `device` is NULL because
 * acquiring it failed, this returns NULL and leaves `error` as it is. */
VkfDeviceContext *vkf_device_context_open (
    VkfDevice *device, GstObject *owner, VkfFailureFunc on_failure, GError **error);
/* The owner calls this to drain the context, join its thread and drop the initial reference. */
void vkf_device_context_close (VkfDeviceContext *context);

/* ---- Any thread may call these ---- */

VkfDeviceContext *vkf_device_context_ref (VkfDeviceContext *context);
void vkf_device_context_unref (VkfDeviceContext *context);

/* Both are transfer none. The name is the owner's name, for logging. */
VkfDevice *vkf_device_context_get_device (const VkfDeviceContext *context);
const gchar *vkf_device_context_get_name (const VkfDeviceContext *context);

/* Passes `error` to the VkfFailureFunc, unless the context has failed before. */
void vkf_device_context_fail (VkfDeviceContext *context, const GError *error);
/* Waits for a report that is in progress, so TRUE means that the error has been reported. */
gboolean vkf_device_context_has_failed (VkfDeviceContext *context);
/* Returns FALSE if the context has failed, or if the device has, even through another context. */
gboolean vkf_device_context_is_usable (VkfDeviceContext *context);

/* Returns an unused submission, with its compute command buffer begun. Submit and then retire it.
 * Returns NULL on error. Call this function and the next without vkf_scheduler_lock (). */
VkfSubmission *vkf_device_context_take_submission (VkfDeviceContext *context, GError **error);
/* Releases what `submission` holds, and keeps it for reuse. Call this after waiting for its
 * timeline value, even if the wait failed. */
void vkf_device_context_retire (VkfDeviceContext *context, VkfSubmission *submission);

/* ---- Only the owner may call these, and never while holding vkf_scheduler_lock () ---- */

/* Returns the compiler for the context's pipelines (transfer none). */
VkfCompiler *vkf_device_context_get_compiler (const VkfDeviceContext *context);
/* If `shares_gpu`, jobs alternate with CUDA or OpenGL work, and more of them may be in flight. */
void vkf_device_context_set_shares_gpu (VkfDeviceContext *context, gboolean shares_gpu);
/* Blocks until fewer than the maximum number of submissions are in flight. */
void vkf_device_context_make_room (VkfDeviceContext *context);
/* Blocks until all submissions are retired and their errors are reported. */
void vkf_device_context_drain (VkfDeviceContext *context);
/* Has the completion thread wait for `submission` and retire it. */
void vkf_device_context_retire_later (VkfDeviceContext *context, VkfSubmission *submission);
/* Has the completion thread also wait for `timeline_value`, only to report if the device fails. */
void vkf_device_context_watch (VkfDeviceContext *context, guint64 timeline_value);
