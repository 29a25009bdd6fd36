/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The checks that the fuzzers of models run on a parsed graph.
 */
#pragma once

#include "nn/graph.h"

/* Sorts and compiles `graph`. Aborts if a step fails without setting an error, or if a layer would
 * access memory outside its tensors. */
void compile_and_check (VkfGraph *graph);
