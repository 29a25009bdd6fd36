# SPDX-License-Identifier: LGPL-2.1-or-later
"""The seed and the depth of a run, which choose its cases."""

import os
import zlib

import numpy as np

SEED = int(os.environ.get("VKF_TEST_SEED") or "1", 0)
DEPTH = int(os.environ.get("VKF_TEST_DEPTH") or "1")


def generator(name):
    """Depends on the seed and the name alone, so that a test repeats when it is run by itself."""
    return np.random.default_rng([SEED, zlib.crc32(name.encode())])


def thin(name, cases, keep):
    """`keep` of the cases, which ones depending on the seed. A deep run has them all."""
    cases = list(cases)
    if DEPTH > 1:
        return cases
    return [cases[index] for index in sorted(generator(name).permutation(len(cases))[:keep])]
