/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfElement, the base class of all the plugin's elements. It manages the properties, the Vulkan
 * device, error reporting, and the negotiation of memory with the peers.
 *
 * A subclass negotiates caps, and implements submit_input_buffer () and generate_output (). Unless
 * a comment says otherwise, only the streaming thread may use the members and functions.
 */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "caps/transform.h"
#include "interop/backends.h"
#include "interop/output-pool.h"
#include "properties.h"
#include "render/repaint.h"
#include "startup-qos.h"

#define GST_TYPE_VKF_ELEMENT (gst_vkf_element_get_type ())
#define GST_VKF_ELEMENT(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_VKF_ELEMENT, GstVkfElement)
#define GST_VKF_ELEMENT_GET_CLASS(object) ((GstVkfElementClass *) G_OBJECT_GET_CLASS (object))

/* The type of a GstContext with a device UUID. An element queries upstream for it, to learn which
 * GPU an earlier element of this plugin has chosen in vkf_element_follow_peers (). */
#define VKF_DEVICE_UUID_CONTEXT_TYPE "gst.vkfilters.device"

/* Downstream's answer to an allocation query */
typedef struct {
  VkfTarget target; /* whether downstream reads the output on the host or on the device */
  gboolean takes_video_meta;
  GstBufferPool *pool; /* owned; the proposed pool, or NULL if the element has no use for it */
  gboolean requires_pool; /* `pool` is vulkanupload's, so each output must be copied into it */
} VkfAllocation;

typedef struct {
  GstBaseTransform parent;

  /* Any thread may use these five. The subclass' instance initialiser creates `store`, for a
   * struct that begins with VkfElementProperties. */
  VkfPropertyStore *store;
  GstPadQueryFunction parent_sink_query;
  gint is_started; /* atomic; start () has returned, and the change to READY has not begun */
  gint n_reconfigures; /* atomic; the number of RECONFIGURE events received */
  gint follows_peer; /* atomic; the GPU was chosen to match a peer's */

  /* The object lock guards these three. The streaming thread may read the first two without the
   * lock. */
  VkfDeviceContext *context; /* the element's handle on the VkDevice; NULL in the NULL state */
  VkfGeometry navigation; /* maps navigation events; empty if they pass unchanged */
  VkfStartupQos startup_qos;

  gint opened_index; /* the device-index property at the time when `context` was opened */
  gboolean is_settled; /* the device is in use, and cannot change until the element stops */
  VkfReader *reader; /* makes input buffers readable by shaders; NULL below PAUSED */
  gboolean has_posted_error;
  GstFlowReturn deferred_flow; /* see vkf_element_defer_flow () */
  GstCaps *sink_caps; /* from the last CAPS event; set before the subclass sees a buffer */
  GstCaps *in_caps; /* `sink_caps` as system-memory caps */

  /* The result of the last allocation query, with the caps and `n_reconfigures` at that time */
  VkfAllocation allocation;
  GstCaps *allocation_caps;
  gint allocation_serial;

  /* The pool of output buffers, with the caps and `n_reconfigures` that it was opened for */
  VkfOutputPool *output_pool;
  GstCaps *output_pool_caps;
  gint output_pool_serial;
  VkfTransferLog output_log;
  VkfEdgeRepeater *edge_repeater; /* NULL until a frame needs it */
} GstVkfElement;

typedef struct {
  GstBaseTransformClass parent;

  gboolean takes_crop_meta; /* offer GstVideoCropMeta in the allocation query */
  /* Never follow a peer from a discrete GPU to an integrated one, or to a VkDevice of the peer's,
   * which has no cooperative matrices. */
  gboolean keeps_best_device;
} GstVkfElementClass;

GType gst_vkf_element_get_type (void);

/* ---- Class initialisation ---- */

/* Sets set_property () and get_property (), so that the class can install properties with ids from
 * VKF_PROPERTY_ID (). */
void vkf_element_class_use_properties (GObjectClass *klass);
/* Adds a pad template with the caps of vkf_caps_new_template (), in system memory and in that of
 * each interop backend. `max_tensors` is per buffer; `alternate` allows interlace-mode=alternate.
 */
void vkf_element_class_add_pad (
    GstElementClass *klass, GstPadDirection direction, gint max_tensors, gboolean alternate);
/* Adds both pad templates of an element that pushes the video frames that it receives. */
void vkf_element_class_add_passing_pads (GstElementClass *klass);

/* ---- Caps ---- */

/* Implements transform_caps () with vkf_caps_transform (), and adds the caps features of GPU
 * memory. It sets `transform.upstream` from `direction`. Any thread may call it. */
GstCaps *vkf_element_transform_caps (GstVkfElement *self, GstPadDirection direction, GstCaps *caps,
    GstCaps *filter, VkfCapsTransform transform);
/* Returns the system-memory caps of the pad's template (transfer none), or NULL if the pad belongs
 * to an element of another plugin. Any thread may call it. */
GstCaps *vkf_pad_get_system_template_caps (GstPad *pad);
/* Returns whether the pad is from vkf_element_class_add_passing_pads (). Any thread may call it. */
gboolean vkf_pad_passes_frames (GstPad *pad);
/* Fixates the output caps with vkf_caps_fixate (), and picks the best memory for downstream. */
GstCaps *vkf_element_fixate_caps (
    GstVkfElement *self, GstCaps *allowed, const VkfFixateParams *params, GError **error);
/* Stores the caps of a CAPS event. Returns TRUE if they differ from the previous caps. */
gboolean vkf_element_set_input_caps (GstVkfElement *self, GstCaps *caps);
/* Returns the caps that downstream accepts and that can be made from the input (transfer full). If
 * there are none, it returns all that downstream accepts within the src pad's template, so that
 * fixation can report the mismatch. */
GstCaps *vkf_element_get_allowed_caps (GstVkfElement *self);
/* Calls gst_base_transform_reconfigure (), and repeats the call if a RECONFIGURE event arrived
 * meanwhile, since downstream may then have refused the caps that it had just asked for. */
gboolean vkf_element_reconfigure (GstVkfElement *self);
/* Adds probes to the sink pad that name an unsupported video format in a message. A CAPS event
 * causes an error. A query causes only a warning, as its sender may have other options. */
void vkf_pad_explain_refusals (GstPad *sink);
/* Sets the mapping for the coordinates of navigation events. With NULL they pass unchanged. */
void vkf_element_set_navigation (GstVkfElement *self, const VkfGeometry *geometry);

/* ---- The device ---- */

/* Returns a new reference to `context`, or NULL in the NULL state. Any thread may call it. */
VkfDeviceContext *vkf_element_ref_context (GstVkfElement *self);
/* With device-index=-1, switches to the GPU that a CUDA, OpenGL or Vulkan peer, or an earlier
 * element of this plugin, uses, and may adopt a Vulkan peer's VkDevice. Until `is_settled`, this
 * may replace `context` and `reader`, so call it as soon as the output caps are known, before
 * creating anything on the device. */
void vkf_element_follow_peers (GstVkfElement *self, GstCaps *src_caps);
/* Switches to `device`, which vkf_device_context_open () takes. After a failure the element keeps
 * its device. `is_settled` must be FALSE. */
void vkf_element_switch_device (GstVkfElement *self, VkfDevice *device, GError **error);

/* ---- Allocation ---- */

/* Answers upstream's allocation query with memory that the GPU reads directly. */
gboolean vkf_element_propose_allocation (GstVkfElement *self, GstQuery *query);
/* Like vkf_element_propose_allocation (), but adds no metas to the query. */
gboolean vkf_element_propose_memory (GstVkfElement *self, GstQuery *query);
/* Updates `allocation` with an allocation query, if a RECONFIGURE event has arrived or the src
 * pad's caps have changed. Returns FALSE if that pad is flushing or has no caps. */
gboolean vkf_element_query_allocation (GstVkfElement *self);

/* Ensures that `output_pool` matches `src_caps`, which `out` describes, and the current peer. */
gboolean vkf_element_open_output_pool (
    GstVkfElement *self, GstCaps *src_caps, const VkfFrameInfo *out, GError **error);
/* Returns a buffer from `output_pool` (transfer full), in host or device memory as `allocation`
 * says. Returns NULL if the device context has failed. */
GstBuffer *vkf_element_acquire_output (GstVkfElement *self);

/* Finishes a buffer just before it is pushed: fills the column and row that may pad `picture` to an
 * even size, and makes the contents visible to the reader of other GPU memory. If downstream
 * requires its own pool, `*output` is replaced by a copy, so `allocation` must be up to date for
 * the buffer's caps. Returns FALSE if the device context has failed. */
gboolean vkf_element_hand_over (
    GstVkfElement *self, GstBuffer **output, const VkfFrameInfo *picture);

/* ---- Buffers ---- */

/* Evaluates GST_PAD_IS_FLUSHING () under the pad's lock. Any thread may call it. */
gboolean vkf_pad_is_flushing (GstPad *pad);

/* Call this first in submit_input_buffer (). It syncs controlled properties and returns TRUE. For
 * an empty GAP buffer or after an error, it unrefs `buffer`, sets `flow` and returns FALSE. */
gboolean vkf_element_begin_input (GstVkfElement *self, GstBuffer *buffer, GstFlowReturn *flow);
/* Posts `error` and returns the matching flow. NULL stands for a failure of the device context,
 * which has been posted already. */
GstFlowReturn vkf_element_fail (GstVkfElement *self, const GError *error);
/* Returns GST_FLOW_FLUSHING if the src pad is flushing, and otherwise calls vkf_element_fail (). */
GstFlowReturn vkf_element_fail_unless_flushing (GstVkfElement *self, const GError *error);

/* Stores the flow of a push whose caller cannot return it, so that the chain function returns it
 * later. If EOS arrives first, a fatal flow is posted as an error instead. */
void vkf_element_defer_flow (GstVkfElement *self, GstFlowReturn flow);
/* Returns the stored flow, and resets it to GST_FLOW_OK. */
GstFlowReturn vkf_element_take_flow (GstVkfElement *self);
