/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The pool that upstream is offered, so that it writes where shaders read.
 */
#pragma once

#include "driver.h"

/* As in VkfKind */
void vkf_cuda_propose (GstQuery *query, GstPad *pad, VkfClient *client);
