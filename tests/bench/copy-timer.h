/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Times plain copies, which are the limits of PCIe and of the device. */

#pragma once

#include "gpu.h"

typedef enum {
  BENCH_UPLOAD,
  BENCH_DOWNLOAD,
  BENCH_ON_DEVICE,
} BenchRoute;

/* Median seconds by GPU timestamps, for the faster of vkCmdCopyBuffer and a shader. The copies
 * rotate among `slots` places so that no cache helps. */
gdouble bench_time_copy (const BenchGpu *gpu, BenchRoute route, gsize bytes, guint slots);
