# SPDX-License-Identifier: LGPL-2.1-or-later
"""The hooks and fixtures of all Python tests."""

import faulthandler
import functools
import os
import shutil
import signal
import subprocess
import sys

import external
import pytest
import sets
from runner import Runner


def pytest_configure():
    # The validation layer and GLib stop the process with SIGTRAP. The traceback names the test.
    faulthandler.register(signal.SIGTRAP, sys.__stderr__, chain=True)


def pytest_report_header():
    return f"VKF_TEST_SETS={','.join(sets.SELECTED)} VKF_TEST_SEED={sets.SEED}"


# It runs before -k and -m deselect anything, so that they cannot move a case to another set.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item, name in sets.assign(items):
        item.add_marker(name)
        if name not in sets.SELECTED:
            item.add_marker(pytest.mark.skip(reason=f"VKF_TEST_SETS does not include {name}"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol():
    """Ends the process if a test hangs in a call that has no timeout, such as a state change."""
    faulthandler.dump_traceback_later(2 * sets.TIMEOUT, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def rng(request):
    return sets.generator(request.node.name)


@pytest.fixture(scope="session")
def display():
    """The name of a virtual X display."""
    if not shutil.which("Xvfb"):
        external.missing("Xvfb")
    reading, writing = os.pipe()
    # Without -noreset, the server restarts when its last client leaves, and may refuse the next.
    options = ["-screen", "0", "320x240x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(
        ["Xvfb", "-displayfd", str(writing), *options],
        pass_fds=[writing],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as server:
        try:
            os.close(writing)
            with os.fdopen(reading) as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


def keep_runner(folder, **environment):
    program = os.environ.get("VKF_RUN_MODEL")
    assert program, "VKF_RUN_MODEL must be the path of the program run-model"
    runner = Runner([program], folder, environment)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """One run-model process for all tests, so that its shaders are compiled only once."""
    yield from keep_runner(tmp_path_factory.mktemp("runner"))


@pytest.fixture(scope="session")
def fast_runner(tmp_path_factory):
    """Like `runner`, but small pictures get the kernels of large ones."""
    yield from keep_runner(tmp_path_factory.mktemp("runner"), GST_VKF_FAST_PATHS="1")


@pytest.fixture
def check(runner, tmp_path):
    """check(graph, output, precision) asserts that run-model agrees with reference.py."""
    # Imported here, because ONNX is slow to load and most tests of pipelines do not need it.
    from checks import check_graph

    return functools.partial(check_graph, runner, tmp_path / "model.onnx")
