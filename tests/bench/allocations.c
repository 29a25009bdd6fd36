/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Counts the plugin's Vulkan allocations and pipeline compilations, and reports them. */

#include "allocations.h"

#include "plugin-log.h"

void
bench_allocations_add (
    BenchAllocations *self, gdouble launch, gdouble start, gdouble end, guint frames)
{
  self->at_start += bench_log_count ("allocate ", launch, start);
  self->frames += frames;
  self->allocations +=
      bench_log_count ("allocate ", start, end) + bench_log_count ("import ", start, end);
  self->pipelines += bench_log_count ("compile ", start, end);
}

void
bench_allocations_report (const BenchAllocations *self, BenchReport *report)
{
  bench_report_figure (report, "allocations while warming up", self->at_start, "");
  bench_report_figure (report, "frames after that", self->frames, "");
  bench_report_target (report, "allocations in them", self->allocations, "", BENCH_AT_MOST, 0);
  bench_report_target (report, "pipelines made in them", self->pipelines, "", BENCH_AT_MOST, 0);
}
