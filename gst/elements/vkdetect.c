/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vkdetect element, which runs an object detector on each frame and attaches the boxes.
 */

/**
 * SECTION:element-vkdetect
 * @title: vkdetect
 * @see_also: vkroi, vknetwork
 *
 * Runs a YOLO or DETR detector on each frame, and attaches a #GstVideoRegionOfInterestMeta for each
 * object. The frame itself passes through unchanged.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! vkdetect model=yolo11n.onnx ! \
 *     vkroi roi-type=car ! jpegenc ! multifilesink location=car-%05d.jpg
 * ]|
 */

#include "base/analyser.h"
#include "detect/detector.h"
#include "detect/labels.h"
#include "detect/selection.h"
#include "elements.h"
#include "error.h"
#include "meta/detection.h"
#include "meta/regions-meta.h"

/* These are Ultralytics' defaults. */
#define DEFAULT_SIZE 640
#define DEFAULT_BORDER_COLOR 0xff727272
#define DEFAULT_THRESHOLD 0.25
#define DEFAULT_IOU_THRESHOLD 0.7
#define DEFAULT_MAX_DETECTIONS 300

typedef struct {
  VkfInferenceProperties inference;
  VkfBorder border;
  VkfScaling scaling;
  VkfFitting fitting;
  gint size;
  const gchar *labels; /* interned */
  gdouble threshold, iou_threshold;
  guint max_detections;
} Properties;

#define PROPERTY_ID(member) VKF_PROPERTY_ID (Properties, member)

typedef struct {
  GstVkfAnalyser parent;
  Properties props;
  VkfModelProperty model_property;

  VkfDetector *detector;
  GPtrArray *labels;
  VkfBoxSelection selection;
  GArray *boxes; /* the VkfCandidateBoxes of the current frame */
} GstVkDetect;

typedef GstVkfAnalyserClass GstVkDetectClass;

GType gst_vk_detect_get_type (void);
G_DEFINE_TYPE (GstVkDetect, gst_vk_detect, GST_TYPE_VKF_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (vkdetect, "vkdetect", GST_RANK_NONE, gst_vk_detect_get_type ())

static gboolean
check_model (const VkfModel *model, GError **error)
{
  return model->kind == VKF_MODEL_TENSORS ||
      vkf_refuse_format (error, "The model makes a %s, and no boxes. Run it with vknetwork",
          model->kind == VKF_MODEL_MASK ? "mask" : "picture");
}

/* Ultralytics stores the size that a model was exported for as "[HEIGHT, WIDTH]". */
static void
read_exported_size (const VkfModel *model, gint size[2])
{
  const gchar *text = vkf_graph_get_metadata (model->graph, "imgsz");
  gint side = DEFAULT_SIZE;

  for (gint d = VKF_Y; d >= VKF_X; d--) {
    gchar *end = NULL;
    gint64 number = text ? g_ascii_strtoll (text + strspn (text, "[(, "), &end, 10) : 0;

    side = number > 0 ? (gint) MIN (number, G_MAXINT) : side;
    size[d] = side;
    text = end;
  }
}

static gboolean
choose_size (const Properties *props, gint size[2], GError **error)
{
  const VkfModel *model = props->inference.model.model;

  read_exported_size (model, size);
  for (gint d = VKF_X; d <= VKF_Y; d++)
    size[d] = model->fixed_size[d] ? model->fixed_size[d] : props->size ? props->size : size[d];
  return vkf_check_size (size[VKF_X], size[VKF_Y], error);
}

/* DETR is trained on pictures with ImageNet's normalisation, which its files leave out. */
static VkfTensorValues
choose_values (const Properties *props, const VkfHead *head)
{
  VkfTensorValues values = props->inference.filter.element.values;

  if (head->type == VKF_HEAD_DETR && props->inference.model.model->n_channels == 3 &&
      values.mean.n == 0 && values.std.n == 0) {
    values.mean = (VkfChannelValues){ 3, { 0.485, 0.456, 0.406 } };
    values.std = (VkfChannelValues){ 3, { 0.229, 0.224, 0.225 } };
  }
  return values;
}

/* DETR is trained on pictures without bars, and with bars its boxes miss their objects. */
static VkfFitting
choose_fitting (const Properties *props, const VkfHead *head)
{
  VkfFitting fitting = props->fitting;

  if (fitting.fit == VKF_FIT_AUTO &&
      (head->type == VKF_HEAD_DETR || head->type == VKF_HEAD_SIGMOID_DETR))
    fitting.fit = VKF_FIT_FILL;
  return fitting;
}

static gboolean
configure (GstVkfAnalyser *base, GError **error)
{
  GstVkDetect *self = (GstVkDetect *) base;
  const Properties *props = &self->props;
  VkfPredictorParams params = { props->inference.model.model, .in = base->info,
    .scaling = props->scaling, .border = props->border,
    .color_options = props->inference.filter.element.color_options };
  VkfTensorValues values;
  VkfFitting fitting;
  VkfHead head;

  g_clear_pointer (&self->labels, g_ptr_array_unref);
  if (!(self->labels = vkf_labels_load (props->labels, params.model, error)) ||
      !choose_size (props, params.size, error) ||
      !vkf_head_init (&head, params.model, params.size, self->labels->len, error))
    return FALSE;
  values = choose_values (props, &head);
  fitting = choose_fitting (props, &head);
  params.geometry = vkf_source_region_fit (&base->source, &fitting, &(VkfZoom){ 1, { 0.5, 0.5 } },
      &(VkfPictureSize){ { params.size[VKF_X], params.size[VKF_Y] }, { 1, 1 } }, (gint[]){ 0, 0 });
  self->selection = (VkfBoxSelection){ params.geometry,
    vkf_head_needs_suppression (&head) ? props->iou_threshold : 1, props->max_detections };

  if (!self->detector)
    self->detector = vkf_detector_new (&base->parent);
  return vkf_describe_preprocessing (
             params.model, &values, VKF_PRECISION_FLOAT16, &params.pre_post, error) &&
      vkf_detector_configure (self->detector, &params, &head, props->inference.precision, error);
}

static gboolean
analyse (GstVkfAnalyser *base, const VkfView *view, VkfField field, GError **error)
{
  GstVkDetect *self = (GstVkDetect *) base;

  if (!vkf_detector_run (
          self->detector, view, field, (gfloat) self->props.threshold, self->boxes, error))
    return FALSE;
  vkf_boxes_select (self->boxes, &self->selection);
  return TRUE;
}

static void
add_metas (GstVkfAnalyser *base, GstBuffer *frame)
{
  GstVkDetect *self = (GstVkDetect *) base;
  g_autoptr (GArray) detections =
      g_array_sized_new (FALSE, FALSE, sizeof (VkfDetection), self->boxes->len);

  for (guint n = 0; n < self->boxes->len; n++) {
    const VkfCandidateBox *box = &g_array_index (self->boxes, VkfCandidateBox, n);
    const VkfDetection detection = { vkf_box_to_frame (box, &self->selection.geometry),
      vkf_labels_get (self->labels, box->class_id), box->class_id, box->score };

    g_array_append_val (detections, detection);
  }
  vkf_buffer_add_detections (frame, detections);
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkDetect *self = (GstVkDetect *) base;

  g_clear_pointer (&self->detector, vkf_detector_free);
  g_clear_pointer (&self->labels, g_ptr_array_unref);
  return GST_BASE_TRANSFORM_CLASS (gst_vk_detect_parent_class)->stop (base);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  if (!vkf_model_property_change_state (&((GstVkDetect *) element)->model_property, transition))
    return GST_STATE_CHANGE_FAILURE;
  return GST_ELEMENT_CLASS (gst_vk_detect_parent_class)->change_state (element, transition);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  vkf_model_property_set (&((GstVkDetect *) object)->model_property, id, value);
}

static void
finalize (GObject *object)
{
  GstVkDetect *self = (GstVkDetect *) object;

  g_array_unref (self->boxes);
  vkf_model_property_clear (&self->model_property);
  G_OBJECT_CLASS (gst_vk_detect_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_element_class_use_properties (klass);
  klass->set_property = set_property;
  vkf_install_model_properties (klass);
  vkf_install_border_properties (klass, PROPERTY_ID (border), DEFAULT_BORDER_COLOR);
  vkf_install_filter_properties (klass, PROPERTY_ID (scaling));
  vkf_install_fitting_properties (klass, PROPERTY_ID (fitting));

  /**
   * GstVkDetect:size:
   *
   * The width and height of the input of a model that takes any size. With 0, they are the `imgsz`
   * in the model file's metadata, or else 640.
   */
  g_object_class_install_property (klass, PROPERTY_ID (size),
      g_param_spec_int ("size", "Size",
          "Side of the model's input, unless the model fixes it; 0 is the file's imgsz, or 640", 0,
          VKF_MAX_EXTENT, 0, VKF_PARAM_FLAGS));

  /**
   * GstVkDetect:labels:
   *
   * The path of a text file with the label of each class on a line. Without it, the labels are the
   * `names` in the model file's metadata, or else the class numbers.
   */
  g_object_class_install_property (klass, PROPERTY_ID (labels),
      g_param_spec_string ("labels", "Labels",
          "A text file with one label on each line; by default, the model file's names", NULL,
          VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, PROPERTY_ID (threshold),
      g_param_spec_double ("threshold", "Threshold", "The confidence that a detection must exceed",
          0, 1, DEFAULT_THRESHOLD, VKF_PARAM_FLAGS));

  /**
   * GstVkDetect:iou-threshold:
   *
   * A box is dropped if its intersection over union with a better box of the same class exceeds
   * this. End-to-end YOLO models and DETR need no such suppression, and get none.
   */
  g_object_class_install_property (klass, PROPERTY_ID (iou_threshold),
      g_param_spec_double ("iou-threshold", "IoU threshold",
          "Drop a box that overlaps a better one of its class by more than this", 0, 1,
          DEFAULT_IOU_THRESHOLD, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, PROPERTY_ID (max_detections),
      g_param_spec_uint ("max-detections", "Maximum detections",
          "The most detections that a frame gets", 1, VKF_MAX_REGIONS, DEFAULT_MAX_DETECTIONS,
          VKF_PARAM_FLAGS));
}

static void
gst_vk_detect_class_init (GstVkDetectClass *klass)
{
  klass->parent.keeps_best_device = TRUE;
  klass->configure = configure;
  klass->analyse = analyse;
  klass->add_metas = add_metas;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan object detector",
      "Filter/Analyzer/Video/Hardware", "Finds objects with a YOLO or DETR model on a GPU",
      VKF_AUTHOR);
}

static void
gst_vk_detect_init (GstVkDetect *self)
{
  self->boxes = g_array_new (FALSE, FALSE, sizeof (VkfCandidateBox));
  vkf_analyser_init_properties (&self->parent, &self->props.inference.filter, sizeof self->props);
  vkf_model_property_init (&self->model_property, GST_VKF_ELEMENT (self));
  self->model_property.check = check_model;
}
