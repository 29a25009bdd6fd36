/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Builds the graph of a model from a PyTorch state dict, which holds only the model's weights.
 */
#pragma once

#include "nn/graph.h"

/* Tells the architecture from the names and shapes of `tensors`, fills the empty `graph`, and
 * leaves it unsorted. `tensors` maps each name, in strcmp () order, to a `const VkfValue *` that
 * `graph` owns. A tensor that is missing, has another shape or is not used is an error. */
gboolean vkf_architecture_build (VkfGraph *graph, GTree *tensors, GError **error);
