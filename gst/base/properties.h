/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The properties that several elements share, and the structs that store them. An element's
 * properties struct begins with the struct of its base class. The functions are for class
 * initialisers, which GObject runs one at a time. An `id` is the VKF_PROPERTY_ID () of the member
 * of the element's properties struct that stores the installed values.
 */
#pragma once

#include "caps/fixate.h"
#include "color/constant.h"
#include "plan/scale.h"
#include "property-store.h"

#define VKF_PARAM_FLAGS \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define VKF_PARAM_CONTROLLABLE (VKF_PARAM_FLAGS | GST_PARAM_CONTROLLABLE)

#define VKF_OPAQUE_BLACK 0xff000000

#define VKF_MAX_ELEMENT_PROPERTY_ID 255

/* The properties of GstVkfElement */
typedef struct {
  gint device_index;
  guint external_memory; /* VkfMemoryFlags */
  guint n_threads;
  VkfTensorType tensor_type;
  VkfTensorLayout tensor_layout;
  VkfTensorLayout input_layout;
  VkfTensorValues values;
  VkfColorOptions color_options;
  /* Indexed by the id of a property above: whether it has been set, even to its default. This is
   * always TRUE with G_PARAM_CONSTRUCT, as GObject sets such a property at construction. */
  guint8 was_set[VKF_MAX_ELEMENT_PROPERTY_ID + 1];
} VkfElementProperties;
G_STATIC_ASSERT (offsetof (VkfElementProperties, was_set) <= VKF_MAX_ELEMENT_PROPERTY_ID);

/* The values of the deinterlace property */
typedef enum {
  VKF_DEINTERLACE_AUTO,
  VKF_DEINTERLACE_NEVER
} VkfDeinterlaceMode;

/* The properties of GstVkfImageFilter and GstVkfAnalyser */
typedef struct {
  VkfElementProperties element;
  VkfRect crop;
  VkfDeinterlaceMode deinterlace;
  /* These stay zero unless the subclass installs the video-direction and zoom properties. */
  GstVideoOrientationMethod direction;
  VkfZoom zoom;
} VkfFilterProperties;

/* The id of device-name, which is not stored in a struct and so has no VKF_PROPERTY_ID () */
#define VKF_PROP_DEVICE_NAME 0x10000

void vkf_install_element_properties (GObjectClass *klass);
void vkf_install_crop_properties (GObjectClass *klass);
/* Installs the crop properties and deinterlace. */
void vkf_install_image_filter_properties (GObjectClass *klass);
/* Installs video-direction. An element that turns its output also implements GstVideoDirection. */
void vkf_install_direction_property (GObjectClass *klass);
/* Installs flatten-alpha, and border-color and border-value, which are stored in a VkfBorder. */
void vkf_install_border_properties (GObjectClass *klass, guint id, guint32 default_color);
/* Installs method, envelope, border-mode and premultiply, which are stored in a VkfScaling. */
void vkf_install_filter_properties (GObjectClass *klass, guint id);
/* Installs fit, add-borders and anchor, which are stored in a VkfFitting. */
void vkf_install_fitting_properties (GObjectClass *klass, guint id);
/* Installs zoom, pan-x and pan-y. */
void vkf_install_zoom_properties (GObjectClass *klass);
/* Installs a controllable int property with the range `min` to G_MAXINT. */
void vkf_install_pixels (GObjectClass *klass, guint id, const gchar *name, const gchar *nick,
    const gchar *blurb, gint min, gint initial);

/* Returns the enum type called `name`, and registers it on first use. `values` must be static. */
GType vkf_enum_type (const gchar *name, const GEnumValue *values);
GType vkf_scale_method_get_type (void);

/* Returns the layout of an output tensor that is made from `source`. */
static inline VkfTensorLayout
vkf_output_layout (const VkfElementProperties *props, const VkfFrameInfo *source)
{
  return props->tensor_layout != VKF_TENSOR_LAYOUT_AUTO ? props->tensor_layout
                                                        : source->format.tensor_layout;
}
