# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gst-vkupscale as a user does."""

import os

from external import run_program

# Nothing listens on this port, so no test can reach the real server by mistake.
OFFLINE = {"GST_VKF_MODELS_URL": "http://127.0.0.1:9", "no_proxy": "127.0.0.1"}


def program(variable="VKF_TEST_TOOL"):
    assert variable in os.environ, f"{variable} must be the path of the program"
    return os.environ[variable]


def run_tool(*arguments, status=0, launcher=None, **environment):
    """Returns the CompletedProcess, after checking its exit status."""
    result = run_program(*(launcher or [program()]), *arguments, **OFFLINE | environment)
    assert result.returncode == status, result.stdout + result.stderr
    return result


class Upscale:
    """upscale(source, output, options...) runs the program with one model."""

    def __init__(self, model):
        self.model = model

    def __call__(self, source, output, *options, **keywords):
        return run_tool("-i", source, "-o", output, "-n", self.model, *options, **keywords)

    def fails(self, source, output, *options, **keywords):
        """Returns the error's text, after checking that the output's folder has not changed."""
        before = sorted(output.parent.glob("*"))
        result = self(source, output, *options, status=1, **keywords)
        assert sorted(output.parent.glob("*")) == before
        return result.stderr
