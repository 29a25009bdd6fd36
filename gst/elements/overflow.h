/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Warns once if a network's output holds NaN or infinity, without waiting for the GPU.
 */
#pragma once

#include "gpu/storage.h"
#include "nn/net.h"

/* It must outlive the client's jobs. Only the client's completion thread uses it in between. */
typedef struct {
  GstElement *element;
  gboolean has_warned;
} VkfOverflowWatch;

/* Where the shaders of one frame leave word */
typedef struct {
  VkfStorage *storage;

  /* Private */
  VkfOverflowWatch *watch;
  VkfClient *client;
  VkfPrecision precision;
} VkfVerdict;

/* Not in a job */
VkfVerdict *vkf_verdict_new (
    VkfOverflowWatch *watch, VkfClient *client, VkfPrecision precision, GError **error);
void vkf_verdict_free (VkfVerdict *verdict);
/* Takes the verdict, and reads it when the job is done. */
void vkf_verdict_read_after (VkfVerdict *verdict, VkfJob *job);
