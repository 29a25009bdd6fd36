/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What the fuzzers of both model readers do with a graph. */
#pragma once

#include "nn/graph.h"

/* Sorts and plans it. Each step refuses with a reason, or gives a net whose kernels would stay
 * within their tensors. */
void plan_and_check (VkfGraph *graph);
