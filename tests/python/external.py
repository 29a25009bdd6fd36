# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds sample media, and runs other programs."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from sets import TIMEOUT

# The defaults are from Debian's python3-imageio and forensics-samples-files.
MEDIA_FOLDERS = (
    os.environ.get("VKF_TEST_MEDIA")
    or "/usr/lib/python3/dist-packages/imageio/resources/images:"
    "/usr/share/forensics-samples/original-files/movie1:"
    "/usr/share/forensics-samples/original-files/pic1"
).split(":")


def missing(what):
    """Fails the test. With VKF_TEST_SKIP_MISSING=1 it skips the test instead, which is for builds
    of GStreamer and ffmpeg that have fewer codecs than Debian's."""
    give_up = pytest.skip if os.environ.get("VKF_TEST_SKIP_MISSING") == "1" else pytest.fail
    give_up(f"not installed: {what}")


def media(name):
    """The path of a sample picture or clip."""
    for folder in MEDIA_FOLDERS:
        if (path := Path(folder, name)).is_file():
            return path
    return missing(name)


def run_program(*command, data=None, cwd=None, text=True, **environment):
    """Returns a CompletedProcess. GLib criticals are fatal, and a hang raises TimeoutExpired."""
    if not shutil.which(command[0]):
        missing(command[0])
    with subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=cwd,
        text=text,
        # The locale keeps messages in English.
        env=os.environ | {"G_DEBUG": "fatal-criticals", "LC_ALL": "C.UTF-8"} | environment,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(data, TIMEOUT)
        except BaseException:
            # The group includes the children of a shell.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, process.returncode, *output)


def ffmpeg(*arguments, data=None, program="ffmpeg"):
    """Returns the standard output, as bytes."""
    result = run_program(program, "-v", "error", *arguments, data=data, text=False)
    messages = result.stderr.decode(errors="replace")
    if lacking := re.search(r"No such filter: .*|Unknown encoder .*", messages):
        missing(f"a part of ffmpeg: {lacking[0]}")
    assert result.returncode == 0, messages
    return result.stdout


def excuse_stock_leaks(command):
    """Returns the variable that turns the leaks tracer off, if a stock element would set it off.

    In GStreamer 1.22, ivtc leaks its last buffers, and compositor can leak a reference to the
    allocator that downstream proposes.
    """
    return {"GST_TRACERS": ""} if {"ivtc", "compositor"} & set(command.split()) else {}
