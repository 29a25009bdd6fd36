/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The scaling methods, and their weights along one axis.
 *
 * It keeps no state, so any thread may call it. Arguments are borrowed.
 */
#pragma once

#include "taps.h"

/* 0 to 9 are videoscale's numbers. */
typedef enum {
  VKF_METHOD_NEAREST,
  VKF_METHOD_BILINEAR,
  VKF_METHOD_4_TAP,
  VKF_METHOD_LANCZOS,
  VKF_METHOD_BILINEAR2,
  VKF_METHOD_SINC,
  VKF_METHOD_HERMITE,
  VKF_METHOD_SPLINE,
  VKF_METHOD_CATROM,
  VKF_METHOD_MITCHELL,
  VKF_METHOD_AREA
} VkfMethod;

typedef enum {
  VKF_SAMPLING_CENTER,
  VKF_SAMPLING_TOP_LEFT,
  VKF_SAMPLING_ALIGN_CORNERS
} VkfSampling;

/* What taps outside the source region see */
typedef enum {
  VKF_EDGE_RENORMALIZE,
  VKF_EDGE_REPLICATE,
  VKF_EDGE_CONSTANT
} VkfEdge;

typedef struct {
  VkfMethod method;
  VkfSampling sampling;
  VkfEdge edge;
  gdouble envelope; /* lobes of lanczos and sinc */
} VkfFilter;

/* In pixels of the frames. Output samples beside the picture are bars. */
typedef struct {
  gint src_origin, src_size;
  gint dst_origin, dst_size;
} VkfScaleAxis;

/* Has an entry for each sample of `dst`. The caller frees them. */
VkfTaps *vkf_filter_make_taps (
    const VkfFilter *filter, const VkfScaleAxis *axis, VkfGrid src, VkfGrid dst);
