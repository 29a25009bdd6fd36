/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements GstVkfElement's properties, errors, events, queries and device context (its handle on
 * the shared VkDevice). The rest of the class is in allocation.c, memory-caps.c, pad-templates.c
 * and peers.c.
 */
#include "element.h"

#include "interop/importer.h"

#define GST_CAT_DEFAULT vkf_debug

/* Limits the negotiations per input buffer, as downstream might answer each with RECONFIGURE. */
#define MAX_NEGOTIATIONS 8

G_DEFINE_ABSTRACT_TYPE (GstVkfElement, gst_vkf_element, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vkf_element_parent_class)

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  VkfPropertyStore *store = GST_VKF_ELEMENT (object)->store;

  vkf_property_store_set (store, id, value);
  if (id <= VKF_MAX_ELEMENT_PROPERTY_ID)
    vkf_property_store_write (
        store, offsetof (VkfElementProperties, was_set) + id, &(guint8){ TRUE }, 1);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstVkfElement *self = GST_VKF_ELEMENT (object);

  if (id != VKF_PROP_DEVICE_NAME) {
    vkf_property_store_get (self->store, id, value);
    return;
  }
  GST_OBJECT_LOCK (self);
  g_value_set_string (value,
      self->context ? vkf_device_get_name (vkf_device_context_get_device (self->context)) : NULL);
  GST_OBJECT_UNLOCK (self);
}

/* GObject calls this once after it has set all the properties of one g_object_set (). */
static void
dispatch_properties_changed (GObject *object, guint n_specs, GParamSpec **specs)
{
  vkf_property_store_publish (GST_VKF_ELEMENT (object)->store);
  G_OBJECT_CLASS (PARENT_CLASS)->dispatch_properties_changed (object, n_specs, specs);
}

static void
constructed (GObject *object)
{
  G_OBJECT_CLASS (PARENT_CLASS)->constructed (object);
  vkf_property_store_publish (GST_VKF_ELEMENT (object)->store);
  /* GstBaseTransform enables passthrough for a class that has no transform function. */
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (object), FALSE);
}

static void
finalize (GObject *object)
{
  vkf_property_store_free (GST_VKF_ELEMENT (object)->store);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

/* Returns TRUE unless the element's top-level bin has already had a message on `topic` about this
 * device. Such a message applies to every element on the device, but is posted only once. */
static gboolean
is_first_report (GstObject *element, const gchar *topic, guint device_serial)
{
  g_autoptr (GstObject) top = gst_object_ref (element);

  for (GstObject *parent; (parent = gst_object_get_parent (top));) {
    gst_object_unref (top);
    top = parent;
  }
  if (g_object_get_data (G_OBJECT (top), topic) == GUINT_TO_POINTER (device_serial))
    return FALSE;
  g_object_set_data (G_OBJECT (top), topic, GUINT_TO_POINTER (device_serial));
  return TRUE;
}

static void
report_context_failure (GstObject *element, const GError *error, guint lost_device)
{
  if (!lost_device || is_first_report (element, "vkf-lost-device", lost_device))
    vkf_error_post (error, GST_ELEMENT (element));
}

GstFlowReturn
vkf_element_fail (GstVkfElement *self, const GError *error)
{
  if (g_error_matches (error, VKF_ERROR, VKF_ERROR_FAILED) ||
      g_error_matches (error, VKF_ERROR, VKF_ERROR_NO_SPACE))
    vkf_device_context_fail (self->context, error);
  else if (error && !self->has_posted_error)
    vkf_error_post (error, GST_ELEMENT (self));

  /* Upstream offers refused caps again with each buffer, but the error is posted only once. */
  self->has_posted_error = TRUE;
  return g_error_matches (error, VKF_ERROR, VKF_ERROR_CAPS) ? GST_FLOW_NOT_NEGOTIATED
                                                            : GST_FLOW_ERROR;
}

gboolean
vkf_pad_is_flushing (GstPad *pad)
{
  gboolean is_flushing;

  GST_OBJECT_LOCK (pad);
  is_flushing = GST_PAD_IS_FLUSHING (pad);
  GST_OBJECT_UNLOCK (pad);
  return is_flushing;
}

GstFlowReturn
vkf_element_fail_unless_flushing (GstVkfElement *self, const GError *error)
{
  return vkf_pad_is_flushing (self->parent.srcpad) ? GST_FLOW_FLUSHING
                                                   : vkf_element_fail (self, error);
}

/* Takes ownership of `context`, which may be NULL. */
static void
set_device_context (GstVkfElement *self, VkfDeviceContext *context)
{
  VkfDeviceContext *old = self->context;

  GST_OBJECT_LOCK (self);
  self->context = context;
  GST_OBJECT_UNLOCK (self);
  g_clear_pointer (&old, vkf_device_context_close);
  g_object_notify (G_OBJECT (self), "device-name");
}

/* Opens a device context, unless the current one is usable and matches device-index. That property
 * may have changed in READY, and the context may have failed during earlier streaming. */
static gboolean
ensure_context (GstVkfElement *self)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *warning = NULL;
  VkfDeviceContext *context;
  gint index;

  g_object_get (self, "device-index", &index, NULL);
  if (self->context && index == self->opened_index && vkf_device_context_is_usable (self->context))
    return TRUE;

  context = vkf_device_context_open (vkf_device_acquire (index, &warning, &error),
      GST_OBJECT (self), report_context_failure, &error);
  if (!context) {
    vkf_error_post (error, GST_ELEMENT (self));
    return FALSE;
  }
  if (warning &&
      is_first_report (
          GST_OBJECT (self), "vkf-second-choice", vkf_device_context_get_device (context)->serial))
    GST_ELEMENT_WARNING (self, RESOURCE, NOT_FOUND, ("%s", warning), (NULL));
  self->opened_index = index;
  set_device_context (self, context);
  return TRUE;
}

static void
open_importer (GstVkfElement *self)
{
  const VkfInteropBackend *backend = vkf_backend_of_caps (self->sink_caps);

  if (backend)
    vkf_reader_set_opener (self->reader, vkf_importer_open,
        vkf_importer_new (backend, self->context, self->sink_caps),
        (GDestroyNotify) vkf_importer_free);
  else
    vkf_reader_set_opener (self->reader, NULL, NULL, NULL);
}

void
vkf_element_switch_device (GstVkfElement *self, VkfDevice *device, GError **error)
{
  VkfDeviceContext *context =
      vkf_device_context_open (device, GST_OBJECT (self), report_context_failure, error);

  if (!context)
    return;
  GST_INFO_OBJECT (self, "switching to the peer's %s, %s", device->foreign.owner ? "device" : "GPU",
      vkf_device_get_name (device));
  vkf_reader_free (self->reader);
  set_device_context (self, context);
  /* No value of device-index equals this, so the next start () chooses the device again. */
  self->opened_index = G_MININT;
  self->reader = vkf_reader_new (context);
  open_importer (self);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstVkfElement *self = GST_VKF_ELEMENT (element);
  GstStateChangeReturn result;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !ensure_context (self))
    return GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    g_atomic_int_set (&self->is_started, FALSE);
  result = GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE)
    g_atomic_int_set (&self->is_started, TRUE);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    set_device_context (self, NULL);
  return result;
}

static gboolean
start (GstBaseTransform *base)
{
  GstVkfElement *self = GST_VKF_ELEMENT (base);

  if (!ensure_context (self))
    return FALSE;
  self->reader = vkf_reader_new (self->context);
  self->has_posted_error = self->is_settled = FALSE;
  self->deferred_flow = GST_FLOW_OK;
  GST_OBJECT_LOCK (self);
  self->startup_qos = (VkfStartupQos){ 0 };
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkfElement *self = GST_VKF_ELEMENT (base);

  if (self->context)
    vkf_device_context_drain (self->context);
  g_clear_pointer (&self->reader, vkf_reader_free);
  g_clear_pointer (&self->output_pool, vkf_output_pool_free);
  g_clear_pointer (&self->edge_repeater, vkf_edge_repeater_free);
  g_clear_pointer (&self->output_log.last_message, g_free);
  gst_clear_object (&self->allocation.pool);
  gst_clear_caps (&self->sink_caps);
  gst_clear_caps (&self->in_caps);
  gst_clear_caps (&self->allocation_caps);
  gst_clear_caps (&self->output_pool_caps);
  g_atomic_int_set (&self->follows_peer, FALSE);
  vkf_property_store_stop (self->store);
  vkf_element_set_navigation (self, NULL);
  return TRUE;
}

VkfDeviceContext *
vkf_element_ref_context (GstVkfElement *self)
{
  VkfDeviceContext *context;

  GST_OBJECT_LOCK (self);
  context = self->context ? vkf_device_context_ref (self->context) : NULL;
  GST_OBJECT_UNLOCK (self);
  return context;
}

gboolean
vkf_element_set_input_caps (GstVkfElement *self, GstCaps *caps)
{
  if (self->sink_caps && gst_caps_is_equal (caps, self->sink_caps))
    return FALSE;
  gst_caps_replace (&self->sink_caps, caps);
  gst_caps_take (&self->in_caps, vkf_caps_to_system_memory (caps));
  open_importer (self);
  self->has_posted_error = FALSE;
  return TRUE;
}

GstCaps *
vkf_element_get_allowed_caps (GstVkfElement *self)
{
  GstBaseTransform *base = &self->parent;
  g_autoptr (GstCaps) possible =
      GST_BASE_TRANSFORM_GET_CLASS (base)->transform_caps (base, GST_PAD_SINK, self->in_caps, NULL);
  GstCaps *allowed = gst_pad_peer_query_caps (base->srcpad, possible);

  if (gst_caps_is_empty (allowed)) {
    g_autoptr (GstCaps) peer_caps = gst_pad_peer_query_caps (base->srcpad, NULL);
    g_autoptr (GstCaps) template_caps = gst_pad_get_pad_template_caps (base->srcpad);

    gst_caps_take (
        &allowed, gst_caps_intersect_full (peer_caps, template_caps, GST_CAPS_INTERSECT_FIRST));
  }
  return allowed;
}

gboolean
vkf_element_reconfigure (GstVkfElement *self)
{
  gboolean is_negotiated;
  gint before, attempts = 0;

  do {
    before = g_atomic_int_get (&self->n_reconfigures);
    is_negotiated = gst_base_transform_reconfigure (&self->parent);
  } while (g_atomic_int_get (&self->n_reconfigures) != before && ++attempts < MAX_NEGOTIATIONS);
  return is_negotiated;
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  if (vkf_element_reconfigure (GST_VKF_ELEMENT (base)))
    return PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
  gst_buffer_unref (buffer);
  return vkf_pad_is_flushing (base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

gboolean
vkf_element_begin_input (GstVkfElement *self, GstBuffer *buffer, GstFlowReturn *flow)
{
  const GstSegment *segment = &self->parent.segment;
  GstClockTime pts = GST_BUFFER_PTS (buffer);
  g_autoptr (GError) error = NULL;

  *flow = GST_FLOW_OK;
  if (gst_buffer_get_size (buffer) == 0 && GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP)) {
    if (GST_CLOCK_TIME_IS_VALID (pts))
      gst_pad_send_event (
          self->parent.sinkpad, gst_event_new_gap (pts, GST_BUFFER_DURATION (buffer)));
    gst_buffer_unref (buffer);
    return FALSE;
  }
  if (vkf_device_context_has_failed (self->context) ||
      !(self->in_caps || vkf_refuse_caps (&error, "A buffer came before any caps"))) {
    *flow = vkf_element_fail_unless_flushing (self, error);
    gst_buffer_unref (buffer);
    return FALSE;
  }

  if (segment->format == GST_FORMAT_TIME &&
      gst_object_has_active_control_bindings (GST_OBJECT (self))) {
    GstClockTime time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, pts);

    if (GST_CLOCK_TIME_IS_VALID (time))
      gst_object_sync_values (GST_OBJECT (self), time);
  }
  return TRUE;
}

void
vkf_element_defer_flow (GstVkfElement *self, GstFlowReturn flow)
{
  if (self->deferred_flow == GST_FLOW_OK)
    self->deferred_flow = flow;
}

GstFlowReturn
vkf_element_take_flow (GstVkfElement *self)
{
  GstFlowReturn flow = self->deferred_flow;

  self->deferred_flow = GST_FLOW_OK;
  /* GST_FLOW_NOT_LINKED is out of date if the pad has been linked since the push. */
  return flow == GST_FLOW_NOT_LINKED &&
          gst_pad_needs_reconfigure (GST_BASE_TRANSFORM_SRC_PAD (self))
      ? GST_FLOW_OK
      : flow;
}

/* Returns TRUE if `deferred_flow` is a fatal error, and posts that error unless one has been
 * posted. Upstream would post it if a chain call returned it, but none follows the last buffer. */
static gboolean
report_deferred_failure (GstVkfElement *self)
{
  GstFlowReturn flow = vkf_element_take_flow (self);

  if (flow < GST_FLOW_EOS && !self->has_posted_error &&
      !vkf_device_context_has_failed (self->context))
    GST_ELEMENT_FLOW_ERROR (self, flow);
  return flow < GST_FLOW_EOS;
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfElement *self = GST_VKF_ELEMENT (base);
  GstEventType type = GST_EVENT_TYPE (event);
  gboolean starts_new_data = type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT;
  gboolean has_failed =
      (type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT_DONE) && report_deferred_failure (self);

  /* GST_FLOW_EOS from downstream does not apply to a new stream or segment. */
  if (type == GST_EVENT_FLUSH_STOP || (starts_new_data && self->deferred_flow == GST_FLOW_EOS))
    self->deferred_flow = GST_FLOW_OK;
  if (type == GST_EVENT_FLUSH_STOP)
    self->has_posted_error = FALSE;
  if (self->context && (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_EOS)) {
    vkf_device_context_drain (self->context);
    /* This call waits for any thread that is posting a GPU error, so the error comes first. */
    if (vkf_device_context_has_failed (self->context))
      GST_DEBUG_OBJECT (self, "%s after a failure", GST_EVENT_TYPE_NAME (event));
  }
  return PARENT_CLASS->sink_event (base, event) && !has_failed;
}

void
vkf_element_set_navigation (GstVkfElement *self, const VkfGeometry *geometry)
{
  GST_OBJECT_LOCK (self);
  self->navigation = geometry ? *geometry : (VkfGeometry){ 0 };
  GST_OBJECT_UNLOCK (self);
}

static GstEvent *
map_navigation (GstVkfElement *self, GstEvent *event)
{
  VkfGeometry geometry;
  gdouble x, y;

  GST_OBJECT_LOCK (self);
  geometry = self->navigation;
  GST_OBJECT_UNLOCK (self);

  if (!vkf_rect_is_empty (geometry.dst) && gst_navigation_event_get_coordinates (event, &x, &y)) {
    const VkfArea point = vkf_geometry_to_input (&geometry, (VkfArea){ { x, y } });

    event = gst_event_make_writable (event);
    gst_navigation_event_set_coordinates (event, point.origin[VKF_X], point.origin[VKF_Y]);
  }
  return event;
}

static gboolean
src_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfElement *self = GST_VKF_ELEMENT (base);

  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    g_atomic_int_inc (&self->n_reconfigures);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION)
    event = map_navigation (self, event);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    event = vkf_startup_qos_filter (&self->startup_qos, GST_OBJECT (self), base->sinkpad, event);
  return !event || PARENT_CLASS->src_event (base, event);
}

static gboolean
is_enabled (GstElement *element, const VkfInteropBackend *backend)
{
  VkfMemoryFlags enabled;

  g_object_get (element, "external-memory", &enabled, NULL);
  return (enabled & backend->flag) != 0;
}

static void
set_gst_context (GstElement *element, GstContext *gst_context)
{
  for (const VkfInteropBackend *const *backend = vkf_interop_backends; *backend; backend++)
    if ((*backend)->set_context && is_enabled (element, *backend))
      (*backend)->set_context (element, gst_context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, gst_context);
}

/* Returns a GstContext with the device's UUID, if it was chosen to match a peer's GPU, or NULL. */
static GstContext *
describe_device (GstVkfElement *self)
{
  VkfDeviceContext *context =
      g_atomic_int_get (&self->follows_peer) ? vkf_element_ref_context (self) : NULL;
  g_autoptr (GBytes) uuid = NULL;
  GstContext *gst_context;

  if (!context)
    return NULL;
  uuid = g_bytes_new (
      vkf_device_context_get_device (context)->physical.external.device_uuid, VKF_UUID_BYTES);
  vkf_device_context_unref (context);
  gst_context = gst_context_new (VKF_DEVICE_UUID_CONTEXT_TYPE, FALSE);
  gst_structure_set (
      gst_context_writable_structure (gst_context), "uuid", G_TYPE_BYTES, uuid, NULL);
  return gst_context;
}

/* For other types, a context from a peer takes precedence over one stored in the element. */
static gboolean
answer_context (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  g_autoptr (GstContext) gst_context = NULL;
  const gchar *type;

  gst_query_parse_context_type (query, &type);
  if (g_str_equal (type, VKF_DEVICE_UUID_CONTEXT_TYPE))
    gst_context = describe_device (GST_VKF_ELEMENT (base));
  if (!gst_context && PARENT_CLASS->query (base, direction, query))
    return TRUE;
  if (!gst_context)
    gst_context = gst_element_get_context (GST_ELEMENT (base), type);
  if (gst_context) {
    gst_query_set_context (query, gst_context);
    return TRUE;
  }
  for (const VkfInteropBackend *const *backend = vkf_interop_backends; *backend; backend++)
    if ((*backend)->on_missing_context && is_enabled (GST_ELEMENT (base), *backend))
      (*backend)->on_missing_context (GST_ELEMENT (base), type);
  return FALSE;
}

static gboolean
handle_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstVkfElement *self = GST_VKF_ELEMENT (base);
  GstQueryType type = direction == GST_PAD_SINK ? GST_QUERY_TYPE (query) : GST_QUERY_UNKNOWN;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT)
    return answer_context (base, direction, query);
  /* These queries ask for upstream's buffers back, so wait for the GPU work that holds them. */
  if (type == GST_QUERY_DRAIN || type == GST_QUERY_ALLOCATION)
    vkf_device_context_drain (self->context);
  if (type != GST_QUERY_ALLOCATION)
    return PARENT_CLASS->query (base, direction, query);
  if (gst_base_transform_is_passthrough (base))
    return gst_pad_peer_query (base->srcpad, query);
  return vkf_element_propose_allocation (self, query);
}

/* An inactive pad refuses buffers and events, but not queries, and upstream stops later than this
 * element. A serialized query holds the stream lock, which GstBaseTransform waits for before it
 * calls stop (), so the streaming state remains valid for any query that passes this check. */
static gboolean
sink_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstVkfElement *self = GST_VKF_ELEMENT (parent);

  if (GST_QUERY_IS_SERIALIZED (query) && !g_atomic_int_get (&self->is_started))
    return FALSE;
  return self->parent_sink_query (pad, parent, query);
}

void
vkf_element_class_use_properties (GObjectClass *klass)
{
  klass->set_property = set_property;
  klass->get_property = get_property;
}

static void
gst_vkf_element_class_init (GstVkfElementClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_type_mark_as_plugin_api (GST_TYPE_VKF_ELEMENT, 0);
  object_class->dispatch_properties_changed = dispatch_properties_changed;
  object_class->constructed = constructed;
  object_class->finalize = finalize;
  vkf_element_class_use_properties (object_class);
  vkf_install_element_properties (object_class);

  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  GST_ELEMENT_CLASS (klass)->set_context = set_gst_context;
  base_class->start = start;
  base_class->stop = stop;
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->sink_event = sink_event;
  base_class->src_event = src_event;
  base_class->query = handle_query;
}

static void
gst_vkf_element_init (GstVkfElement *self)
{
  self->output_log.direction = "output";
  self->parent_sink_query = GST_PAD_QUERYFUNC (self->parent.sinkpad);
  gst_pad_set_query_function (self->parent.sinkpad, sink_query);
  vkf_pad_explain_refusals (self->parent.sinkpad);
  /* With prefer-passthrough, GstBaseTransform proposes downstream's caps upstream, although that
   * size may include borders that a subclass adds. */
  gst_base_transform_set_prefer_passthrough (GST_BASE_TRANSFORM (self), FALSE);
}
