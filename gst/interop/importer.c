/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes input in another element's GPU memory readable by shaders, through a VkfInteropBackend. If
 * they cannot read a frame in place, the backend copies it into a staging buffer from this file.
 */
#include "importer.h"

VkfImporter *
vkf_importer_new (const VkfInteropBackend *backend, VkfDeviceContext *context, GstCaps *caps)
{
  VkfImporter *self = g_new (VkfImporter, 1);

  *self = (VkfImporter){ backend, context, gst_caps_ref (caps), .log.direction = "input" };
  return self;
}

void
vkf_importer_free (VkfImporter *self)
{
  for (gint i = 0; i < VKF_N_STAGING_SIZES; i++)
    g_clear_pointer (&self->staging[i], vkf_shared_pool_unref);
  gst_caps_unref (self->caps);
  g_free (self->log.last_message);
  g_free (self);
}

gboolean
vkf_importer_open (
    gpointer importer, const VkfInputFrame *input_frame, VkfView *view, GError **error)
{
  VkfImporter *self = importer;
  VkfTransferPath path = VKF_TRANSFER_DEVICE_COPY;
  g_autoptr (GError) reason = NULL;

  self->share_error = NULL;
  if (!self->backend->read (self, input_frame, view, &path, &reason)) {
    vkf_view_clear (view);
    path = VKF_TRANSFER_HOST;
  }
  if (vkf_device_context_has_failed (self->context))
    return FALSE;
  if (g_error_matches (reason, VKF_ERROR, VKF_ERROR_READ)) {
    g_propagate_error (error, g_steal_pointer (&reason));
    return FALSE;
  }
  vkf_transfer_log (&self->log, self->context, self->backend,
      self->share_error ? VKF_TRANSFER_HOST : path, reason ? reason : self->share_error);
  return TRUE;
}

VkfSharedBuffer *
vkf_importer_stage (VkfImporter *self, GstObject *api_context, gsize size, GstBuffer *input,
    VkfView *view, GError **error)
{
  VkfSharedPool *pool = NULL;
  VkfSharedBuffer *shared;

  for (gint i = 0; !pool && i < VKF_N_STAGING_SIZES; i++)
    if (self->staging[i] && vkf_shared_pool_is_for (self->staging[i], api_context, size))
      pool = self->staging[i];
  if (!pool) {
    guint oldest = self->next_staging++ % VKF_N_STAGING_SIZES;

    g_clear_pointer (&self->staging[oldest], vkf_shared_pool_unref);
    pool = vkf_shared_pool_new (
        self->backend, self->context, api_context, size, !self->backend->reads_through_host);
    self->staging[oldest] = pool;
  }
  shared = vkf_shared_pool_acquire (pool, error);
  if (!shared)
    return NULL;
  self->share_error = shared->share_error;
  *view = (VkfView){ gst_buffer_new (), shared->mirrored };
  gst_mini_object_set_qdata (GST_MINI_OBJECT (view->buffer),
      g_quark_from_static_string ("vkf-staging"), shared,
      (GDestroyNotify) vkf_shared_buffer_release);
  /* The copy is asynchronous, so keep `input` from being reused while the GPU uses `view`. */
  gst_buffer_add_parent_buffer_meta (view->buffer, input);
  return shared;
}
