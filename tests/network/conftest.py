# SPDX-License-Identifier: LGPL-2.1-or-later
"""What holds for a whole run of the network engine's tests."""

import functools
import os

import pytest
import sweep
from checks import PRECISIONS, check_graph
from runner import Runner


def pytest_report_header():
    return f"VKF_TEST_SEED={sweep.SEED} VKF_TEST_DEPTH={sweep.DEPTH}"


def pytest_collection_modifyitems(items):
    """A shallow run has each case in one precision: the seed's choice, or that of matrices."""

    def is_kept(item):
        precision = getattr(item, "callspec", None) and item.callspec.params.get("precision")
        if not precision or sweep.DEPTH > 1 or "check" not in item.fixturenames:
            return True
        if os.environ.get("VKF_TEST_MATRICES") == "1":
            return precision == "float16"
        return precision == sweep.generator(item.name.replace(precision, "")).choice(PRECISIONS)

    items[:] = filter(is_kept, items)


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
