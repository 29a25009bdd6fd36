# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs programs on Mesa's Vulkan drivers for GPUs that are not there, and reads what they compiled.

A preloaded library plays the kernel driver. It computes nothing, so no pixels can be checked.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple


class Device(NamedTuple):
    name: str
    driver: str
    variables: dict
    tuning: str
    has_matrices: bool = False


def radeon(name, chip, *rest):
    return Device(name, "radeon", {"AMDGPU_GPU_ID": chip}, *rest)


def intel(name, description, *rest):
    return Device(name, "intel", {"VKF_TEST_I915": description}, *rest)


NVK = {"NOUVEAU_CHIPSET": "172", "NVK_I_WANT_A_BROKEN_VULKAN_DRIVER": "1"}
DEVICES = [
    radeon("polaris", "polaris10", "amd-gcn"),
    radeon("rdna2", "navi21", "amd-rdna"),
    radeon("rdna3", "navi31", "amd-rdna", True),
    intel("iris-xe", "9a49,16,0", "intel"),
    intel("a770", "56a0,16,1", "intel"),
    intel("b580", "e20b,8,1", "intel", True),
    Device("nvk", "nouveau", NVK, "nvk", True),
]

# The statistics in which RADV, ANV and NVK count what does not fit into registers. RADV spills
# scalar registers into vector registers, which costs no memory access.
SPILLS = re.compile(r"Spilled VGPRs|Scratch size|Spills|Scratch Memory Size|Spills to memory")


class Pipeline(NamedTuple):
    kernel: str
    constants: str
    statistics: dict

    @property
    def spills(self):
        counts = [value for name, value in self.statistics.items() if SPILLS.fullmatch(name)]
        assert counts, f"the driver reports no spills among {list(self.statistics)}"
        return any(counts)

    def __str__(self):
        return f"{self.kernel} ({self.constants}): {self.statistics}"


def launcher(device):
    """The start of a command that runs a program on the drivers' own, newer C library."""
    libraries = next(Path(os.environ["VKF_TEST_MESA"]).glob("usr/lib/*-linux-gnu"))
    shim = {
        "radeon": libraries / "libamdgpu_noop_drm_shim.so",
        "nouveau": libraries / "libnouveau_noop_drm_shim.so",
        "intel": os.environ["VKF_TEST_I915_SHIM"],
    }[device.driver]
    return [next(libraries.glob("ld-linux*")), "--library-path", libraries, "--preload", shim]


def environment(device, log):
    manifests = Path(os.environ["VKF_TEST_MESA"], "usr/share/vulkan")
    return device.variables | {
        "VK_DRIVER_FILES": str(manifests / f"icd.d/{device.driver}_icd.json"),
        "VK_LAYER_PATH": str(manifests / "explicit_layer.d"),
        "VK_LOADER_LAYERS_DISABLE": "~implicit~",
        "MESA_SHADER_CACHE_DISABLE": "true",
        # The plugin decides about cooperative matrices, and takes small jobs for large ones.
        "GST_VKF_MATRICES": "",
        "GST_VKF_FAST_PATHS": "1",
        "GST_DEBUG": "vkfshaders:5,vkfdevice:4",
        "GST_DEBUG_NO_COLOR": "1",
        "GST_DEBUG_FILE": str(log),
    }


def read_log(log):
    """Returns the name of the tuning that the plugin chose, and the pipelines that it compiled."""
    text = log.read_text()
    pipelines = [
        Pipeline(kernel, constants, {n: int(v) for n, v in re.findall(r" ([^=]+)=(\d+);", rest)})
        for kernel, constants, rest in re.findall(r"vkfshaders .*: (\S+) \(([-\d,]*)\):(.*)", text)
    ]
    return re.search(r"tuning: (\S+)", text)[1], pipelines
