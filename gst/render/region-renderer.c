/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Scales regions of a frame into a batch of images. One dispatch computes the filter weights, and a
 * second the pixels. A region that needs too wide a filter gets its own pass and CPU-made weights.
 */
#include "region-renderer.h"

#include "kernels/image/computed-weights.h"

struct VkfRegionRenderer {
  VkfDeviceContext *context;
  VkfTarget target;
  VkfFrameInfo frame, image;
  gint n_images;
  VkfComputedWeights weights;
  VkfScaling scaling;
  VkfBorder border;
  VkfImageRenderer *batch;
};

VkfRegionRenderer *
vkf_region_renderer_new (VkfDeviceContext *context, VkfTarget target, const VkfPictures *pictures,
    VkfOrientation orientation, const VkfScaling *scaling, const VkfBorder *border, GError **error)
{
  VkfPass *pass = vkf_plan_regions (pictures, orientation, scaling, border, error);
  VkfRegionRenderer *self;

  if (!pass)
    return NULL;
  self = g_new (VkfRegionRenderer, 1);
  *self = (VkfRegionRenderer){ context, target, *pictures->src, *pictures->dst,
    pictures->dst->n_images, *pass->computed, *scaling, *border };
  self->image.n_images = 1;
  self->batch = vkf_image_renderer_new_for_pass (context, target, pass, error);
  if (!self->batch)
    g_clear_pointer (&self, vkf_region_renderer_free);
  return self;
}

void
vkf_region_renderer_free (VkfRegionRenderer *self)
{
  vkf_image_renderer_free (self->batch);
  g_free (self);
}

gboolean
vkf_region_renderer_run (VkfRegionRenderer *self, const VkfView *src, VkfMirroredBuffer *dst,
    const VkfGeometry *geometries, guint count, GError **error)
{
  g_autofree VkfGeometry *batched = g_new0 (VkfGeometry, self->n_images);
  /* Element i is image i's own renderer, or NULL if the batch's dispatch writes that image. */
  g_autoptr (GPtrArray) singles =
      g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_image_renderer_free);
  VkfJob job;

  g_ptr_array_set_size (singles, (gint) count);
  for (guint i = 0; i < count; i++) {
    if (vkf_computed_weights_fit (&self->weights, &geometries[i]) &&
        vkf_computed_weights_can_gather (&self->weights, &geometries[i])) {
      batched[i] = geometries[i];
      continue;
    }
    singles->pdata[i] = vkf_image_renderer_new (self->context, self->target);
    if (!vkf_image_renderer_add_passes (singles->pdata[i],
            vkf_plan_scale (&(VkfPictures){ &self->frame, &self->image }, &geometries[i],
                &self->scaling, &self->border, error),
            error))
      return FALSE;
  }

  vkf_job_begin (&job, self->context);
  vkf_view_hold (src, &job);
  for (gint done = 0; done < self->n_images;)
    done += vkf_image_renderer_encode (self->batch, &job,
        &(VkfImageCall){ src, dst, self->n_images - done, done, .geometries = batched + done });
  for (guint i = 0; i < count; i++)
    if (singles->pdata[i])
      vkf_image_renderer_encode (singles->pdata[i], &job,
          &(VkfImageCall){ src, dst, 1, .first_dst_image = (gint) i, .preserves_dst = TRUE });
  vkf_mirrored_buffer_sync_home (dst, &job);
  return vkf_job_submit (&job);
}
