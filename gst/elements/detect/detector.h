/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs a detector on a frame, waits for it, and decodes the boxes that it proposes. Only the
 * element's streaming thread may use it.
 */
#pragma once

#include "base/model-property.h"
#include "head.h"
#include "infer/predictor.h"

typedef struct VkfDetector VkfDetector;

/* The element's device must not change while the detector exists. */
VkfDetector *vkf_detector_new (GstVkfElement *element);
void vkf_detector_free (VkfDetector *detector);

/* `params` needs no `out`, and no precision in `pre_post`. */
gboolean vkf_detector_configure (VkfDetector *detector, const VkfPredictorParams *params,
    const VkfHead *head, VkfPrecisionMode precision, GError **error);

/* Replaces the contents of `candidates`; see vkf_head_decode (). Returns FALSE without an error if
 * the device context has failed, or if the src pad is flushing. */
gboolean vkf_detector_run (VkfDetector *detector, const VkfView *frame, VkfField field,
    gfloat threshold, GArray *candidates, GError **error);
