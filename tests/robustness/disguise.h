/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Puts one picture into buffers of every shape that real producers make.
 */
#pragma once

#include "common/test-common.h"

typedef enum {
  LAYOUT_DEFAULT,
  LAYOUT_PADDED,
  LAYOUT_ODD_BYTES, /* strides and offsets that are not even whole samples */
  LAYOUT_PLANES_REVERSED, /* and the buffer ends with a row that is not padded */
  LAYOUT_BOTTOM_UP,
  LAYOUT_CROP_META, /* noise surrounds the picture */
  N_LAYOUTS,
} Layout;

typedef enum {
  MEDIUM_MALLOC,
  MEDIUM_SHARED, /* a part of another memory, starting at an odd address */
  MEDIUM_READ_ONLY, /* write-protected, and followed by a page that cannot be read */
  MEDIUM_FD,
  MEDIUM_OURS,
  MEDIUM_OURS_SHARED,
  N_MEDIA,
} Medium;

typedef enum {
  CUT_NOWHERE,
  CUT_BETWEEN_PLANES,
  CUT_INSIDE_A_PLANE,
  N_CUTS,
} Cut;

typedef struct {
  Layout layout;
  Medium medium;
  Cut cut;
} Disguise;

#define N_DISGUISES (N_LAYOUTS * N_MEDIA * N_CUTS)

Disguise disguise_nth (guint n);
/* Tensors and float video carry no GstVideoMeta, and a tensor is one memory. */
gboolean disguise_fits (Disguise disguise, const TestFrame *frame);
GstBuffer *disguise_frame (Disguise disguise, const TestFrame *frame, GstAllocator *our_allocator);

/* The one that our elements offer upstream. */
GstAllocator *query_our_allocator (void);
