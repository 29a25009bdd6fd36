/* SPDX-License-Identifier: LGPL-2.1-or-later
 * An image renderer runs passes (steps that read, filter and write an image; see plan/pass.h) from
 * one frame to another. It compiles them into compute dispatches once. Each call binds those to a
 * frame or a tile, and records them into a job, which is the GPU work for one buffer (VkfJob).
 *
 * Only one thread may use a renderer at a time, and its VkfDeviceContext must outlive it. The
 * renderer may be freed while its jobs are in flight.
 */
#pragma once

#include "gpu/dispatch-list.h"
#include "kernels/image/kernels.h"
#include "memory/view.h"

typedef struct VkfImageRenderer VkfImageRenderer;

/* `target` says whether the destination should end up in host or in device memory. */
VkfImageRenderer *vkf_image_renderer_new (VkfDeviceContext *context, VkfTarget target);
void vkf_image_renderer_free (VkfImageRenderer *renderer); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfImageRenderer, vkf_image_renderer_free)

/* ---- Building. Do not call these between vkf_job_begin () and vkf_job_submit (). ---- */

/* Returns a renderer for one pass, which each call may limit to a rectangle. Takes ownership of
 * `pass`. Returns NULL after an error, or if `pass` is NULL. */
VkfImageRenderer *vkf_image_renderer_new_for_pass (
    VkfDeviceContext *context, VkfTarget target, VkfPass *pass, GError **error);
/* Adds passes that together write every pixel of the destination, and takes ownership of them.
 * Returns FALSE if `passes` is NULL, so a vkf_plan_* () result can be passed in unchecked. After
 * either add function has failed, the renderer can only be freed. */
gboolean vkf_image_renderer_add_passes (
    VkfImageRenderer *renderer, GPtrArray *passes, GError **error);
/* Call it after adding passes that write an interlaced frame as if it were progressive. It adds a
 * pass that fills the bottom field's extra chroma row (see format/field.h), if there is one. */
gboolean vkf_image_renderer_add_spare_row (
    VkfImageRenderer *renderer, const VkfFrameInfo *frame, GError **error);

/* Whether every pass that writes the final image takes its geometry from VkfImageCall.geometries */
gboolean vkf_image_renderer_computes_weights (const VkfImageRenderer *renderer);

/* ---- Encoding ---- */

/* The arguments of one run of a renderer. Members that are left zero are not used. */
typedef struct {
  const VkfView *src;
  VkfMirroredBuffer *dst; /* laid out as VkfPass.dst.layout says */
  gint n_images;
  gint first_dst_image; /* if > 0, the job's last write to `dst` must be to other images */
  gboolean preserves_dst; /* the destination's other contents must be kept */
  VkfRect rect; /* the part of the destination to write; all of it if empty */
  gint shift[2]; /* added to destination coordinates to look up their source samples and weights */
  gconstpointer kernel_push; /* the shader's extra push constants; see kernels/image/kernels.h */
  VkfBinding extra_operands[2]; /* the shader's buffers after the destination and the source */
  /* The geometry for passes with VkfComputedWeights, or one for each image if those are
   * `is_per_image`. An image whose geometry has an empty `dst` is then filled with zeros. */
  const VkfGeometry *geometries;
} VkfImageCall;

/* Returns the number of images encoded. That is less than `call->n_images` only if each image has
 * its own weight tables, and they do not all fit in their buffer. Call again for the others. */
gint vkf_image_renderer_encode (VkfImageRenderer *renderer, VkfJob *job, const VkfImageCall *call);

/* Submits a job that runs the renderer, and downloads `dst` if it was allocated in host memory. The
 * job holds the source's GstBuffer until it is done. FALSE if the device context has failed. */
gboolean vkf_image_renderer_run (VkfImageRenderer *renderer, const VkfImageCall *call);
