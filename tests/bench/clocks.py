# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a function for the peers' scripts, in milliseconds."""

import statistics
import time

WARM_UP_RUNS = 3
MIN_RUNS, MAX_RUNS, TIMING_SECONDS = 5, 50, 2


def wall_clock(run):
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start)


def cuda_clock(run):
    import torch

    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    run()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def median_time(clock, run):
    for _ in range(WARM_UP_RUNS):
        clock(run)
    times = []
    while len(times) < MIN_RUNS or (len(times) < MAX_RUNS and sum(times) < 1000 * TIMING_SECONDS):
        times.append(clock(run))
    return statistics.median(times)
