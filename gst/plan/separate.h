/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Splits a filter into a pass for each direction, for ratios at which one pass would be too slow.
 *
 * It keeps no state, so any thread may call it. Arguments are borrowed.
 */
#pragma once

#include "pass.h"

/* Returns a pass that filters vertically into floats, which the caller frees. `pass` is changed to
 * read those, and to do the rest. */
VkfPass *vkf_pass_separate (VkfPass *pass, GError **error);
