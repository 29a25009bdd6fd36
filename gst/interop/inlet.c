/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lets a kind try its routes, and lends it twins to copy to.
 */
#include "inlet.h"

typedef struct {
  VkfTwin *twin;
  GstBuffer *input;
} Loan;

VkfInlet *
vkf_inlet_new (const VkfKind *kind, VkfClient *client, GstCaps *caps)
{
  VkfInlet *self = g_new (VkfInlet, 1);

  *self = (VkfInlet){ kind, client, gst_caps_ref (caps), .log.direction = "input" };
  return self;
}

void
vkf_inlet_free (VkfInlet *self)
{
  for (gint i = 0; i < VKF_N_STAGING_SIZES; i++)
    g_clear_pointer (&self->staging[i], vkf_twins_unref);
  gst_caps_unref (self->caps);
  g_free (self->log.told);
  g_free (self);
}

gboolean
vkf_inlet_open (gpointer inlet, const VkfReading *reading, VkfView *view, GError **error)
{
  VkfInlet *self = inlet;
  VkfMemoryRoute route = VKF_ROUTE_DEVICE_COPY;
  g_autoptr (GError) why = NULL;

  if (!self->kind->read (self, reading, view, &route, &why)) {
    vkf_view_clear (view);
    route = VKF_ROUTE_HOST;
  }
  if (vkf_client_has_failed (self->client))
    return FALSE;
  if (g_error_matches (why, VKF_ERROR, VKF_ERROR_READ)) {
    g_propagate_error (error, g_steal_pointer (&why));
    return FALSE;
  }
  vkf_route_log (&self->log, self->client, self->kind, route, why);
  return TRUE;
}

static VkfTwins *
find_staging (VkfInlet *self, GstObject *context, gsize size)
{
  VkfTwins **stock;

  for (stock = self->staging; stock < self->staging + VKF_N_STAGING_SIZES; stock++)
    if (*stock && vkf_twins_are_for (*stock, context, size))
      return *stock;

  stock = &self->staging[self->next_staging++ % VKF_N_STAGING_SIZES];
  g_clear_pointer (stock, vkf_twins_unref);
  *stock = vkf_twins_new (self->kind, self->client, context, size, TRUE);
  return *stock;
}

static void
end_loan (gpointer data)
{
  Loan *loan = data;

  vkf_twin_give_back (loan->twin);
  gst_buffer_unref (loan->input);
  g_free (loan);
}

VkfTwin *
vkf_inlet_stage (
    VkfInlet *self, GstObject *context, gsize size, GstBuffer *input, VkfView *view, GError **error)
{
  Loan loan = { vkf_twins_take (find_staging (self, context, size), error) };

  if (!loan.twin)
    return NULL;
  /* The copy runs later, so upstream must not have its buffer back before our job is done. */
  loan.input = gst_buffer_ref (input);
  *view = (VkfView){ gst_buffer_new (), loan.twin->storage };
  gst_mini_object_set_qdata (GST_MINI_OBJECT (view->buffer),
      g_quark_from_static_string ("vkf-loan"), g_memdup2 (&loan, sizeof loan), end_loan);
  return loan.twin;
}
