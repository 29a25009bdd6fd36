/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Moves a GstVkfElement to the GPU that its peers use, or to the very VkDevice of GStreamer's own
 * Vulkan elements, so that frames need not cross the host.
 */
#include "consumer.h"
#include "element.h"

#define GST_CAT_DEFAULT vkf_debug

static GstObject *
find_peer_context (GstVkfElement *self, GstPad *pad, const VkfInteropBackend *backend)
{
  /* If `device` is not NULL, find_context () creates a context when it finds none. A new context
   * would not tell which GPU the input comes from, so pass NULL for the sink pad. */
  const VkfDevice *device =
      GST_PAD_IS_SRC (pad) ? vkf_device_context_get_device (self->context) : NULL;

  return vkf_backend_has_context (backend) ? backend->find_context (pad, device, NULL) : NULL;
}

/* Gets the UUID of the GPU behind a peer's CUDA, OpenGL or Vulkan context, or returns FALSE. */
static gboolean
identify_peer (GstVkfElement *self, GstPad *pad, GstCaps *caps, guint8 uuid[VKF_UUID_BYTES])
{
  const VkfInteropBackend *backend = vkf_backend_of_caps (caps);
  g_autoptr (GstObject) api_context = find_peer_context (self, pad, backend);

  return api_context && backend->identify (api_context, uuid);
}

/* Gets the UUID of the GPU that an upstream element of this plugin chose to match its own peer.
 * Frames stay in device memory between two of our elements only if both use the same device. */
static gboolean
identify_upstream_element (GstVkfElement *self, guint8 uuid[VKF_UUID_BYTES])
{
  g_autoptr (GstQuery) query = gst_query_new_context (VKF_DEVICE_UUID_CONTEXT_TYPE);
  g_autoptr (GBytes) bytes = NULL;
  GstContext *gst_context = NULL;

  if (gst_pad_peer_query (self->parent.sinkpad, query))
    gst_query_parse_context (query, &gst_context);
  if (!gst_context ||
      !gst_structure_get (
          gst_context_get_structure (gst_context), "uuid", G_TYPE_BYTES, &bytes, NULL) ||
      g_bytes_get_size (bytes) != VKF_UUID_BYTES)
    return FALSE;
  memcpy (uuid, g_bytes_get_data (bytes, NULL), VKF_UUID_BYTES);
  return TRUE;
}

static void
follow_gpu (GstVkfElement *self, GstCaps *src_caps, GError **error)
{
  const VkfPhysicalDevice *current = &vkf_device_context_get_device (self->context)->physical;
  g_autofree gchar *warning = NULL;
  guint8 uuid[VKF_UUID_BYTES];
  gint index;

  if (!identify_peer (self, self->parent.sinkpad, self->sink_caps, uuid) &&
      !identify_upstream_element (self, uuid) &&
      !identify_peer (self, self->parent.srcpad, src_caps, uuid))
    return;
  g_atomic_int_set (&self->follows_peer, TRUE);
  if (memcmp (uuid, current->external.device_uuid, sizeof uuid) != 0 &&
      (index = vkf_physical_device_find_other (
           current, uuid, !GST_VKF_ELEMENT_GET_CLASS (self)->keeps_best_device)) >= 0)
    vkf_element_switch_device (self, vkf_device_acquire (index, &warning, error), error);
}

/* Adopts the VkDevice of the peer at `pad`, if it has one on the element's GPU, and if frames on
 * the element's `other` pad would not have to cross the host because of that. Returns whether the
 * peer has such a device. */
static gboolean
adopt_device (GstVkfElement *self, GstPad *pad, GstCaps *caps, GstPad *other, GstCaps *other_caps,
    GError **error)
{
  const VkfDevice *current = vkf_device_context_get_device (self->context);
  const VkfInteropBackend *backend = vkf_backend_of_caps (caps);
  const VkfInteropBackend *other_backend = vkf_backend_of_caps (other_caps);
  g_autoptr (GstObject) api_context = NULL;
  guint8 uuid[VKF_UUID_BYTES];
  VkfForeignDevice foreign;

  if (!backend || !backend->get_device || (other_backend && other_backend != backend) ||
      !(api_context = find_peer_context (self, pad, backend)) ||
      !backend->identify (api_context, uuid) ||
      memcmp (uuid, current->physical.external.device_uuid, sizeof uuid) != 0)
    return FALSE;
  foreign = backend->get_device (api_context);
  /* Two of our elements share frames only on one device. If the peer can import memory, that device
   * can be our own, which the other element may need for its cooperative matrices. */
  if (foreign.owner != current->foreign.owner &&
      (other_backend || !foreign.imports_memory || !vkf_pad_has_own_peer (other)))
    vkf_element_switch_device (self, vkf_device_adopt (&foreign, error), error);
  return TRUE;
}

void
vkf_element_follow_peers (GstVkfElement *self, GstCaps *src_caps)
{
  GstPad *sink = self->parent.sinkpad, *src = self->parent.srcpad;
  g_autoptr (GError) error = NULL;

  if (!self->is_settled && self->opened_index < 0) {
    follow_gpu (self, src_caps, &error);
    if (!error && !GST_VKF_ELEMENT_GET_CLASS (self)->keeps_best_device &&
        !adopt_device (self, sink, self->sink_caps, src, src_caps, &error))
      adopt_device (self, src, src_caps, sink, self->sink_caps, &error);
  }
  if (error)
    GST_WARNING_OBJECT (self, "cannot switch to the peer's device: %s", error->message);
  vkf_device_context_set_shares_gpu (self->context,
      vkf_backend_has_context (vkf_backend_of_caps (self->sink_caps)) ||
          vkf_backend_has_context (vkf_backend_of_caps (src_caps)));
}
