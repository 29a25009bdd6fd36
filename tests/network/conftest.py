# SPDX-License-Identifier: LGPL-2.1-or-later
"""What holds for a whole run of the network engine's tests."""

import functools
import os

import pytest
import sweep
from checks import check_graph
from runner import Runner


def pytest_report_header():
    return f"VKF_TEST_SEED={sweep.SEED} VKF_TEST_DEPTH={sweep.DEPTH}"


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """One process for all tests, which keeps the device with its compiled kernels."""
    program = os.environ.get("VKF_RUN_MODEL")
    assert program, "VKF_RUN_MODEL does not name the program that runs models"
    runner = Runner(program, tmp_path_factory.mktemp("runner"))
    yield runner
    runner.close()


@pytest.fixture
def rng(request):
    return sweep.generator(request.node.name)


@pytest.fixture
def check(runner, tmp_path):
    """check(graph, output, precision) asserts that the engine agrees with the reference."""
    return functools.partial(check_graph, runner, tmp_path / "model.onnx")
