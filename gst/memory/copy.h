/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Copies planes of foreign memory on several threads.
 *
 * A copier belongs to one thread, which takes part in each copy and waits for the rest.
 */
#pragma once

#include <gst/gst.h>

typedef struct {
  const guint8 *src;
  guint8 *dst;
  gssize src_stride, dst_stride;
  gsize row_bytes;
  gsize rows;
} VkfPlaneCopy;

typedef struct VkfCopier VkfCopier;

/* Threads start when they are first needed. */
VkfCopier *vkf_copier_new (void);
void vkf_copier_free (VkfCopier *copier);

/* 0 threads chooses by the size of the job and of the machine. */
void vkf_copier_run (
    VkfCopier *copier, const VkfPlaneCopy *planes, guint n_planes, guint n_threads);
