/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Recognises depth models, and scales their output to the range of a grey picture. The largest
 * value depends on the model and on the scene, and may be 7 or 10,000.
 */
#pragma once

#include "lowering.h"

/* Returns whether the first output of a sorted graph is never negative, but may exceed 1. That is
 * not so for a mask's probabilities, nor for its logits. */
gboolean vkf_graph_makes_depth_map (const VkfGraph *graph);

/* Divides `x` by its largest element, if that is above 1. */
const VkfValue *vkf_lower_division_by_maximum (VkfLowering *lowering, const VkfValue *x);
