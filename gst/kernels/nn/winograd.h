/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The code that conv-winograd.c and conv-winograd-coopmat.c share. shaders/lib/winograd.glsl
 * describes the algorithm and its points.
 */
#pragma once

#include "conv.h"

/* The transformed weights from one input channel to one output channel, by kernel y and point */
typedef gfloat VkfWinogradWeights[3][VKF_WINOGRAD_POINTS];

/* Returns whether the layer is a plain 3x3 convolution of a packed input. */
gboolean vkf_winograd_supports (const VkfLayerDispatch *dispatch);

/* Returns a new array of weights, indexed by VkfConvRow.row * input channels + input channel. It
 * has params.conv.n_rows rows. Sets params.conv.sum_scale, by which the weights are divided. */
VkfWinogradWeights *vkf_winograd_transform_weights (VkfLayerDispatch *dispatch);
