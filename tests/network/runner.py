# SPDX-License-Identifier: LGPL-2.1-or-later
"""Talks to run-model, which runs a model without a pipeline. See run-model.c for the protocol."""

import math
import os
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sets import TIMEOUT


class ModelError(Exception):
    """The model was refused. Holds the error message."""


@dataclass
class Result:
    outputs: list[np.ndarray]
    kernels: list[str]
    arena_bytes: int

    @property
    def output(self):
        return self.outputs[0]


class Runner:
    """Keeps one process for all requests. A crash or a hang raises AssertionError."""

    def __init__(self, command, folder, environment=None):
        self._command = command
        self._program = command[-1]
        self._environment = {**os.environ, **(environment or {})}
        self._input = Path(folder) / "input.raw"
        self._output = Path(folder) / "output.raw"
        self._process = None

    def run(self, path, array, precision, timeout=TIMEOUT, all_outputs=False):
        array = np.asarray(array, "<f4")
        array.tofile(self._input)
        self._output.unlink(missing_ok=True)
        fields = [path, precision, self._input, ",".join(map(str, array.shape)), self._output]
        fields.append("all" if all_outputs else "first")
        answer = self._ask("\t".join(map(str, fields)), timeout)

        status, _, rest = answer.partition("\t")
        if status == "error":
            raise ModelError(rest)
        dims, kernels, arena_bytes = rest.split("\t")
        shapes = [[int(size) for size in each.split(",") if size] for each in dims.split(";")]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        parts = np.split(np.fromfile(self._output, "<f4"), ends[:-1])
        outputs = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        return Result(outputs, kernels.split(","), int(arena_bytes))

    def close(self):
        """Checks the exit status, which reports validation messages and leaks."""
        if self._process:
            status = self._stop(patience=60)
            assert status == 0, f"{self._program} ended with status {status}"

    def _ask(self, request, timeout):
        # A process that failed is replaced, so that one fault fails one test.
        if not self._process:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env=self._environment,
            )
        try:
            self._process.stdin.write(os.fsencode(request) + b"\n")
            answer = self._read_line(timeout)
        except (BrokenPipeError, EOFError):
            status = self._stop(patience=10)
            raise AssertionError(f"{self._program} ended with status {status}") from None
        except TimeoutError:
            self._stop(patience=0)
            raise AssertionError(f"no answer within {timeout} s") from None
        if "\n" in answer or not answer.startswith(("ok\t", "error\t")):
            self._stop(patience=0)
            raise AssertionError(f"the answer is not one line of ok or error: {answer!r}")
        return answer

    def _read_line(self, timeout):
        deadline = time.monotonic() + timeout
        pipe = self._process.stdout
        line = b""
        while not line.endswith(b"\n"):
            if not select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError
            if not (chunk := pipe.read(1 << 16)):
                raise EOFError
            line += chunk
        return line[:-1].decode(errors="replace")

    def _stop(self, patience):
        process, self._process = self._process, None
        process.stdin.close()
        try:
            process.wait(patience)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        process.stdout.close()
        return process.returncode
