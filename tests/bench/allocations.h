/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Counts the plugin's Vulkan allocations and pipeline compilations, and reports them. */

#pragma once

#include "report.h"

#define BENCH_MEMORY_LOG "vkfmemory"

typedef struct {
  guint at_start, frames, allocations, pipelines;
} BenchAllocations;

/* Adds a pipeline that warmed up from `launch` to `start`, and then gave `frames` frames until
 * `end`. bench_log_start () must have been collecting BENCH_MEMORY_LOG since before `launch`. */
void bench_allocations_add (
    BenchAllocations *self, gdouble launch, gdouble start, gdouble end, guint frames);
void bench_allocations_report (const BenchAllocations *self, BenchReport *report);
