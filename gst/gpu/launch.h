/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The binding indices and launch parameters of the dispatches in a dispatch list (dispatch-list.h).
 */
#pragma once

#include "kernel.h"

/* The caller passes the bindings below this index when it encodes. The list owns the others. */
#define VKF_N_CALLER_BINDINGS 4
/* The binding index of an operand that the shader does not use. Its address is 0. */
#define VKF_NO_BINDING G_MAXUINT

/* The part of a dispatch that may change from one encoding to the next */
typedef struct {
  guint32 workgroups[3]; /* the workgroup counts; if any is 0, the dispatch is skipped */
  guint64 work; /* the estimated cost of all workgroups; see VKF_WORK_PER_TAP */
  VkfAccess access[VKF_MAX_OPERANDS]; /* flags in addition to those in VkfKernel.operands */
  guint8 push[VKF_MAX_PUSH_CONSTANT_BYTES]; /* push constants; encoding fills in the addresses */
} VkfLaunch;
