/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Negotiates GPU memory for a GstVkfElement. A backend handles one type, such as CUDA memory.
 * Such memory is offered to peers whose pad template lists it, or that accept nothing else. Formats
 * and sizes are always chosen on system-memory caps, so they do not depend on the memory.
 */
#include "consumer.h"
#include "element.h"
#include "error.h"

/* A snapshot of the element's state, which caps queries on any thread can use */
typedef struct {
  VkfMemoryFlags enabled; /* the external-memory property */
  VkfDeviceContext *context; /* owned; NULL in the NULL state */
  const VkfDevice *device; /* the context's device, or NULL */
} VkfMemoryCapabilities;

static void
clear_capabilities (VkfMemoryCapabilities *capabilities)
{
  g_clear_pointer (&capabilities->context, vkf_device_context_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkfMemoryCapabilities, clear_capabilities)

static VkfMemoryCapabilities
get_capabilities (GstVkfElement *self)
{
  VkfMemoryCapabilities capabilities = { .context = vkf_element_ref_context (self) };

  if (capabilities.context)
    capabilities.device = vkf_device_context_get_device (capabilities.context);
  g_object_get (self, "external-memory", &capabilities.enabled, NULL);
  return capabilities;
}

/* ---- Queries ---- */

/* Returns whether `pad` offers the backend's memory. The sink pad needs both the device and the
 * peer to support it. The src pad needs only one, as vkf_element_fixate_caps () decides later. */
static gboolean
offers_backend (
    GstPad *pad, const VkfMemoryCapabilities *capabilities, const VkfInteropBackend *backend)
{
  if (!capabilities->context)
    return TRUE;
  if (GST_PAD_IS_SINK (pad))
    return backend->supports (capabilities->device) && vkf_pad_peers_use_memory (pad, backend);
  return backend->supports (capabilities->device) ||
      (gst_pad_is_linked (pad) && vkf_pad_peers_use_memory (pad, backend));
}

/* Returns `system_caps`, followed by the same caps in the memory of each enabled backend that the
 * pad offers, or with `all` of every enabled backend. The result is intersected with `filter`. */
static GstCaps *
add_backends (GstPad *pad, const VkfMemoryCapabilities *capabilities, GstCaps *system_caps,
    GstCaps *filter, gboolean all)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (system_caps);

  for (const VkfInteropBackend *const *backend = vkf_interop_backends; *backend; backend++)
    if ((capabilities->enabled & (*backend)->flag) &&
        (all || offers_backend (pad, capabilities, *backend)))
      gst_caps_append (caps,
          vkf_caps_add_feature (
              system_caps, *backend, capabilities->device, GST_PAD_IS_SINK (pad)));
  return filter ? gst_caps_intersect_full (filter, caps, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&caps);
}

GstCaps *
vkf_element_transform_caps (GstVkfElement *self, GstPadDirection direction, GstCaps *caps,
    GstCaps *filter, VkfCapsTransform transform)
{
  g_auto (VkfMemoryCapabilities) capabilities = get_capabilities (self);
  GstPad *pad = direction == GST_PAD_SRC ? self->parent.sinkpad : self->parent.srcpad;
  GstCaps *system_template = vkf_pad_get_system_template_caps (pad);
  g_autoptr (GstCaps) without_features = vkf_caps_remove_features (caps, capabilities.enabled);
  g_autoptr (GstCaps) system_caps = NULL;
  GstCaps *result;

  transform.upstream = GST_PAD_IS_SINK (pad);
  system_caps = vkf_caps_transform (caps, system_template, &transform);
  if (!gst_caps_is_subset (without_features, caps))
    system_caps = gst_caps_merge (
        system_caps, vkf_caps_transform (without_features, system_template, &transform));
  if (transform.upstream)
    system_caps = vkf_caps_put_common_first (system_caps, caps);

  result = add_backends (pad, &capabilities, system_caps, filter, FALSE);
  /* If the peer accepts nothing else, a slow transfer is better than a failed negotiation. */
  if (filter && gst_caps_is_empty (result))
    gst_caps_take (&result, add_backends (pad, &capabilities, system_caps, filter, TRUE));
  return result;
}

/* ---- Fixation ---- */

/* Returns `chosen` with the memory feature of the n-th structure of `peer_caps`. Returns NULL if
 * the feature belongs to no enabled backend, or if that structure does not accept the result. */
static GstCaps *
add_nth_feature (
    const VkfMemoryCapabilities *capabilities, GstCaps *chosen, GstCaps *peer_caps, guint n)
{
  const VkfInteropBackend *backend = vkf_backend_of_features (gst_caps_get_features (peer_caps, n));
  g_autoptr (GstCaps) nth = NULL, with_feature = NULL;

  if (!backend || !(capabilities->enabled & backend->flag))
    return NULL;
  nth = gst_caps_copy_nth (peer_caps, n);
  /* A backend may list several layouts, such as DRM format modifiers, with the best one first. */
  with_feature =
      gst_caps_normalize (vkf_caps_add_feature (chosen, backend, capabilities->device, FALSE));
  for (guint i = 0; i < gst_caps_get_size (with_feature); i++) {
    g_autoptr (GstCaps) candidate = gst_caps_copy_nth (with_feature, i);

    if (gst_caps_can_intersect (candidate, nth))
      return g_steal_pointer (&candidate);
  }
  return NULL;
}

/* Returns `chosen` in a GPU memory that downstream lists ahead of system memory, or NULL. The caps
 * query has no filter, because the filter's order would replace downstream's. */
static GstCaps *
find_preferred_memory (GstPad *src, const VkfMemoryCapabilities *capabilities, GstCaps *chosen)
{
  g_autoptr (GstCaps) peer_caps = gst_pad_peer_query_caps (src, NULL);

  for (guint n = 0; n < gst_caps_get_size (peer_caps); n++) {
    g_autoptr (GstCaps) nth = gst_caps_copy_nth (peer_caps, n);
    g_autoptr (GstCaps) with_feature = add_nth_feature (capabilities, chosen, peer_caps, n);
    const VkfInteropBackend *backend = with_feature ? vkf_backend_of_caps (with_feature) : NULL;

    if (backend && backend->supports (capabilities->device) &&
        vkf_pad_peers_use_memory (src, backend))
      return g_steal_pointer (&with_feature);
    if (gst_caps_can_intersect (chosen, nth))
      break;
  }
  return NULL;
}

GstCaps *
vkf_element_fixate_caps (
    GstVkfElement *self, GstCaps *allowed, const VkfFixateParams *params, GError **error)
{
  g_auto (VkfMemoryCapabilities) capabilities = get_capabilities (self);
  g_autoptr (GstCaps) system_caps = vkf_caps_get_system_memory (allowed), chosen = NULL;
  gboolean allows_system_memory = !gst_caps_is_empty (system_caps);
  g_autofree gchar *text = NULL;
  GstCaps *with_feature = NULL;

  if (!allows_system_memory)
    gst_caps_take (&system_caps, vkf_caps_remove_features (allowed, ~(VkfMemoryFlags) 0));
  chosen = vkf_caps_fixate (system_caps, params, error);
  if (!chosen)
    return NULL;
  if (allows_system_memory) {
    if (system_caps != allowed)
      with_feature = find_preferred_memory (self->parent.srcpad, &capabilities, chosen);
    return with_feature ? with_feature : g_steal_pointer (&chosen);
  }

  for (guint n = 0; !with_feature && n < gst_caps_get_size (allowed); n++)
    with_feature = add_nth_feature (&capabilities, chosen, allowed, n);
  if (with_feature)
    return with_feature;
  text = gst_caps_to_string (allowed);
  (void) vkf_refuse_caps (
      error, "Downstream takes only %s, which external-memory or the device rules out", text);
  return NULL;
}
