/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The part of the soak test that visits every kernel and every curve. */

#pragma once

#include "gpu.h"

/* Sends `frames` through each chain. FALSE if memory grew by more than the slack in any. */
gboolean soak_tour (const BenchGpu *gpu, gint frames, gdouble slack_mb);
