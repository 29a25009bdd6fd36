/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The base class' life: properties, the device, errors, events and queries.
 */
#include "transform-private.h"

#define GST_CAT_DEFAULT vkf_debug

GST_DEBUG_CATEGORY (vkf_debug);

#define PROP_DEVICE_NAME VKF_FIRST_FREE_PROPERTY

G_DEFINE_ABSTRACT_TYPE (GstVkfTransform, gst_vkf_transform, GST_TYPE_BASE_TRANSFORM)

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  vkf_settings_set (&VKF_TRANSFORM (object)->edited, id, value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstVkfTransform *self = VKF_TRANSFORM (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_DEVICE_NAME)
    g_value_set_string (value, self->device_name);
  else
    vkf_settings_get (&self->edited, id, value);
  GST_OBJECT_UNLOCK (self);
}

static void
publish_settings (GObject *object)
{
  GstVkfTransform *self = VKF_TRANSFORM (object);

  GST_OBJECT_LOCK (self);
  self->published = self->edited;
  GST_OBJECT_UNLOCK (self);
}

/* Runs once after all the properties of one g_object_set (), so no frame sees half of a new crop.
 */
static void
dispatch_properties_changed (GObject *object, guint n_specs, GParamSpec **specs)
{
  publish_settings (object);
  G_OBJECT_CLASS (gst_vkf_transform_parent_class)
      ->dispatch_properties_changed (object, n_specs, specs);
}

static void
constructed (GObject *object)
{
  G_OBJECT_CLASS (gst_vkf_transform_parent_class)->constructed (object);
  publish_settings (object);
}

static void
post_error (GstObject *element, const GError *error)
{
  gst_element_message_full (GST_ELEMENT (element), GST_MESSAGE_ERROR, error->domain, error->code,
      g_strdup (error->message), NULL, __FILE__, GST_FUNCTION, __LINE__);
}

GstFlowReturn
vkf_transform_fail (GstVkfTransform *self, const GError *error)
{
  /* Refused caps are offered again with each buffer. */
  if (error && !self->has_posted_error)
    post_error (GST_OBJECT (self), error);
  self->has_posted_error = TRUE;
  return g_error_matches (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION)
      ? GST_FLOW_NOT_NEGOTIATED
      : GST_FLOW_ERROR;
}

/* A lost device fails every element on it, but a pipeline needs to hear of it only once. */
static void
report_gpu_failure (GstObject *element, const GError *error, guint lost_device)
{
  g_autoptr (GstObject) top = gst_object_ref (element);
  GQuark key = g_quark_from_static_string ("vkf-lost-device");

  for (GstObject *parent; (parent = gst_object_get_parent (top));) {
    gst_object_unref (top);
    top = parent;
  }
  if (lost_device && g_object_get_qdata (G_OBJECT (top), key) == GUINT_TO_POINTER (lost_device))
    return;
  if (lost_device)
    g_object_set_qdata (G_OBJECT (top), key, GUINT_TO_POINTER (lost_device));
  post_error (element, error);
}

static void
set_device_name (GstVkfTransform *self, const gchar *name)
{
  GST_OBJECT_LOCK (self);
  g_free (self->device_name);
  self->device_name = g_strdup (name);
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "device-name");
}

/* In READY the index may have changed, or the last run may have ended in a failure. */
static gboolean
ensure_device (GstVkfTransform *self)
{
  g_autoptr (GError) error = NULL;
  VkfDevice *device;
  gint index;

  g_object_get (self, "device-index", &index, NULL);
  if (self->client && index == self->opened_index && !vkf_client_has_failed (self->client) &&
      !vkf_scheduler_has_failed (self->client->device->scheduler))
    return TRUE;

  device = vkf_device_acquire (index, &error);
  if (!device) {
    post_error (GST_OBJECT (self), error);
    return FALSE;
  }
  g_clear_pointer (&self->client, vkf_client_unref);
  self->client = vkf_client_new (device, GST_OBJECT (self), report_gpu_failure);
  self->opened_index = index;
  set_device_name (self, device->adapter.properties.deviceName);
  vkf_device_unref (device);
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstVkfTransform *self = VKF_TRANSFORM (element);
  GstStateChangeReturn result;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !ensure_device (self))
    return GST_STATE_CHANGE_FAILURE;
  result = GST_ELEMENT_CLASS (gst_vkf_transform_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
    g_clear_pointer (&self->client, vkf_client_unref);
    set_device_name (self, NULL);
  }
  return result;
}

static gboolean
start (GstBaseTransform *base)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);

  if (!ensure_device (self))
    return FALSE;
  self->reader = vkf_reader_new (self->client);
  self->has_posted_error = FALSE;
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);

  if (self->client)
    vkf_client_drain (self->client);
  vkf_transform_unplan (self);
  vkf_transform_drop_pool (self);
  g_clear_pointer (&self->reader, vkf_reader_free);
  gst_clear_caps (&self->in_caps);
  gst_clear_caps (&self->out_caps);
  gst_clear_caps (&self->origin_caps);
  gst_base_transform_set_passthrough (base, FALSE);
  self->is_mid_frame = FALSE;

  GST_OBJECT_LOCK (self);
  self->is_streaming = self->is_cropped_by_meta = self->has_geometry = FALSE;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
take_input_caps (GstVkfTransform *self, GstEvent *event)
{
  g_autoptr (GError) error = NULL;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (!self->in_caps || !gst_caps_is_equal (caps, self->in_caps)) {
    gst_caps_replace (&self->in_caps, caps);
    self->framing = (VkfFraming){ 0 };
    self->has_posted_error = FALSE;
    self->needs_update = TRUE;
  }

  /* An inverse element knows what its input means only from the first buffer. */
  if (VKF_TRANSFORM_GET_CLASS (self)->is_inverse) {
    gst_event_unref (event);
    return TRUE;
  }

  vkf_transform_take_settings (self);
  if (vkf_transform_describe_input (self, &error))
    return vkf_base_transform_class ()->sink_event (GST_BASE_TRANSFORM (self), event);
  vkf_transform_fail (self, error);
  gst_event_unref (event);
  return FALSE;
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      return take_input_caps (self, event);
    case GST_EVENT_FLUSH_STOP:
      self->has_posted_error = FALSE;
      /* fall through */
    case GST_EVENT_EOS:
      vkf_client_drain (self->client);
      /* Asking also waits for an error that another thread is just posting. */
      if (vkf_client_has_failed (self->client))
        GST_DEBUG_OBJECT (self, "%s after a failure", GST_EVENT_TYPE_NAME (event));
      break;
    default:
      break;
  }
  return vkf_base_transform_class ()->sink_event (base, event);
}

static GstEvent *
map_navigation (GstVkfTransform *self, GstEvent *event)
{
  VkfGeometry geometry;
  gboolean has_geometry;
  gdouble x, y;

  GST_OBJECT_LOCK (self);
  geometry = self->navigation;
  has_geometry = self->has_geometry;
  GST_OBJECT_UNLOCK (self);

  if (has_geometry && gst_navigation_event_get_coordinates (event, &x, &y)) {
    event = gst_event_make_writable (event);
    gst_navigation_event_set_coordinates (event, vkf_geometry_to_input (&geometry, VKF_X, x),
        vkf_geometry_to_input (&geometry, VKF_Y, y));
  }
  return event;
}

static gboolean
src_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);

  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    g_atomic_int_set (&self->pool_is_stale, TRUE);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION)
    event = map_navigation (self, event);
  return vkf_base_transform_class ()->src_event (base, event);
}

static gboolean
query (GstBaseTransform *base, GstPadDirection direction, GstQuery *question)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);
  GstQueryType type = GST_QUERY_TYPE (question);

  /* Both ask for upstream's buffers back. */
  if (direction == GST_PAD_SINK && (type == GST_QUERY_DRAIN || type == GST_QUERY_ALLOCATION))
    vkf_client_drain (self->client);
  if (direction == GST_PAD_SINK && type == GST_QUERY_ALLOCATION)
    return vkf_transform_propose_allocation (self, question);
  return vkf_base_transform_class ()->query (base, direction, question);
}

static void
add_pad (GstElementClass *klass, const gchar *name, GstPadDirection direction, gint max_tensors)
{
  g_autoptr (GstCaps) caps = vkf_caps_new_template (max_tensors);

  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
}

void
vkf_transform_class_setup (GstVkfTransformClass *klass, gint max_sink_tensors, gint max_src_tensors)
{
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  add_pad (GST_ELEMENT_CLASS (klass), "sink", GST_PAD_SINK, max_sink_tensors);
  add_pad (GST_ELEMENT_CLASS (klass), "src", GST_PAD_SRC, max_src_tensors);
}

static void
gst_vkf_transform_class_init (GstVkfTransformClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (vkf_debug, "vkfilters", 0, "vkfilters: negotiation and plans");
  gst_type_mark_as_plugin_api (VKF_TYPE_TRANSFORM, 0);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->dispatch_properties_changed = dispatch_properties_changed;
  object_class->constructed = constructed;
  vkf_install_common_settings (object_class);
  g_object_class_install_property (object_class, PROP_DEVICE_NAME,
      g_param_spec_string ("device-name", "Device name",
          "The Vulkan device in use, from the READY state on", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  base_class->start = start;
  base_class->stop = stop;
  base_class->sink_event = sink_event;
  base_class->src_event = src_event;
  base_class->query = query;
  base_class->transform_caps = vkf_transform_transform_caps;
  base_class->fixate_caps = vkf_transform_fixate_caps;
  base_class->set_caps = vkf_transform_set_caps;
  base_class->submit_input_buffer = vkf_transform_submit_input;
  base_class->generate_output = vkf_transform_generate_output;
  klass->max_free_channels = VKF_MAX_COMPONENTS;
}

static void
gst_vkf_transform_init (GstVkfTransform *self)
{
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);

  self->parent_chain = GST_PAD_CHAINFUNC (sink);
  gst_pad_set_chain_function (sink, vkf_transform_chain);
  /* GstBaseTransform assumes it of a class without a transform function. */
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), FALSE);
  /* It would offer upstream the sizes that downstream wants, borders and all. */
  gst_base_transform_set_prefer_passthrough (GST_BASE_TRANSFORM (self), FALSE);
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
