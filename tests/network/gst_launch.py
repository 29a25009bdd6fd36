# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a pipeline with gst-launch-1.0, which needs no Python bindings."""

import os
import re
import subprocess

import numpy as np
from sweep import DEPTH

# The deepest case is some 600 GMAC, and lavapipe does about one a second.
TIMEOUT = 240 if DEPTH == 1 else 2400


def launch(folder, data, elements):
    """What `elements` make of the bytes `data`. They name files relative to `folder`."""
    (folder / "in.raw").write_bytes(data)
    pipeline = (
        f"filesrc location=in.raw blocksize={len(data)} ! {elements} ! filesink location=out.raw"
    )
    process = subprocess.run(
        ["gst-launch-1.0", *pipeline.split()],
        cwd=folder,
        # Keeps "WARNING" untranslated.
        env={**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=TIMEOUT,
    )
    assert process.returncode == 0, process.stdout
    assert not re.search("WARNING|CRITICAL|Validation", process.stdout), process.stdout
    return (folder / "out.raw").read_bytes()


def psnr(result, expected):
    """In dB, for a peak of 1. NaN if either holds one."""
    assert result.shape == expected.shape
    return -10 * np.log10(np.mean((result.astype(np.float64) - expected) ** 2) + 1e-20)
