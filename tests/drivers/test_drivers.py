# SPDX-License-Identifier: LGPL-2.1-or-later
"""The compilers of AMD, Intel and NVK take every kernel, under validation and without spills.

pytest's option -s prints each pipeline's statistics, from which the values in tuning.c were chosen.
"""

import os
import sys
from pathlib import Path

import common_layers
import drivers
import pytest
from checks import PRECISIONS
from external import run_program
from networks import Upscaler
from onnx import TensorProto
from runner import Runner
from sets import thin

pytestmark = [
    pytest.mark.parametrize("device", drivers.DEVICES, ids=lambda device: device.name),
    pytest.mark.skipif("VKF_TEST_MESA" not in os.environ, reason="needs VKF_TEST_MESA"),
]

SHADERS = Path(__file__).resolve().parents[2] / "shaders"
UHD, FHD, HD = "width=3840,height=2160", "width=1920,height=1080", "width=1280,height=720"
PQ = "P010_10LE,colorimetry=bt2100-pq"
# The input's format and size, and the elements
IMAGE_JOBS = [
    (f"RGBA,{UHD}", f"vkscale ! video/x-raw,{FHD}"),
    (f"RGBA,{UHD}", f"vkscale method=lanczos ! video/x-raw,{FHD}"),
    (f"RGBA,{UHD}", f"vkscale method=nearest-neighbour ! video/x-raw,{FHD}"),
    (f"RGBA,{FHD}", f"vkscale ! video/x-raw,{UHD}"),
    (f"NV12,{UHD}", "vkscale ! video/x-raw,width=1366,height=768"),
    (f"NV12,{UHD}", f"vkscale method=bilinear ! video/x-raw,{FHD}"),
    (f"NV12,{UHD}", f"vkscale method=lanczos ! video/x-raw,{FHD}"),
    (f"NV12,{UHD}", f"vkscale method=lanczos gamma-decode=true ! video/x-raw,{FHD}"),
    (f"NV12,{UHD}", "vkscale video-direction=90r ! video/x-raw,width=1080,height=1920"),
    (f"NV12,{HD}", f"vkscale ! video/x-raw,format=BGRx,{UHD}"),
    (f"NV12,{FHD}", f"vkscale method=lanczos ! video/x-raw,{UHD}"),
    (f"BGRx,{UHD}", f"vkscale method=catrom ! video/x-raw,format=NV12,{FHD}"),
    (f"{PQ},{UHD}", f"vkscale method=lanczos ! video/x-raw,format=NV12,colorimetry=bt709,{FHD}"),
    (f"NV12,{FHD}", "vkscale ! other/tensors,types=float16,dimensions=640:640:3:1"),
    (f"NV12,{FHD}", f"vkscale name=zooming ! video/x-raw,{HD}"),
    (f"NV12,{FHD},interlace-mode=interleaved", "vkscale ! video/x-raw,interlace-mode=progressive"),
    (f"NV12,{HD}", "vkscale ! video/x-raw,format=RGBA64_LE"),
    (f"RGB,{HD}", f"vkscale ! video/x-raw,format=BGRx,{FHD}"),
    (f"RGBA,{FHD}", "vkborderfill left=32 top=32"),
    (f"RGB,{HD}", "vktta tile-width=400 tile-height=400 ! other/tensors ! vkttamerge"),
    (f"RGBA,{HD}", "vkupscale model=model.onnx"),
]
FORMATS = [
    "RGBA",
    "BGRx",
    "RGB",
    "GBR",
    "RGBA64_LE",
    "GRAY8",
    "NV12",
    "I420",
    "YUY2",
    "Y444",
    "A420",
]
FORMATS += ["I420_10LE", "P010_10LE", PQ]
METHODS = ["auto", "auto", "nearest-neighbour", "bilinear", "area", "catrom", "lanczos"]
OPTIONS = ["", "", "", "gamma-decode=true", "video-direction=90r", "premultiply=false"]


def transformer(g):
    x = g.Reshape(g.conv(g.input, 32, (1, 1)), [1, 32, -1])
    x = g.LayerNormalization(g.Transpose(x, perm=[0, 2, 1]), g.random(32), axis=-1)
    attention = g.Softmax(g.MatMul(x, g.Transpose(x, perm=[0, 2, 1])), axis=-1)
    return g.Erf(g.MatMul(attention, x))


def sampler(g):
    x = g.MaxPool(g.input, kernel_shape=[3, 3], pads=[1] * 4)
    return g.GridSample(x, g.Transpose(g.conv(g.input, 2, (1, 1)), perm=[0, 2, 3, 1]))


def selector(g):
    scores = g.Reshape(g.conv(g.input, 8, (1, 1)), [1, 8, -1])
    best, places = g.TopK(g.ReduceMax(scores, [1], keepdims=0), [20], outputs=2)
    classes = g.GatherElements(g.ArgMax(scores, axis=1, keepdims=0), places, axis=1)
    return g.Add(best, g.Cast(g.Mod(classes, 3), to=TensorProto.FLOAT))


def check_log(device, log):
    """Returns the names of the kernels that were compiled."""
    tuning, pipelines = drivers.read_log(log)
    print(*pipelines, sep="\n")
    assert tuning == device.tuning
    assert [str(pipeline) for pipeline in pipelines if pipeline.spills] == []
    return {pipeline.kernel for pipeline in pipelines}


def list_kernels(folder):
    return {path.stem for path in (SHADERS / folder).glob("*.comp")}


def play(device, jobs, folder):
    source = "videotestsrc num-buffers=3 pattern=black ! video/x-raw,format="
    descriptions = [f"{source}{caps} ! {elements} ! fakesink" for caps, elements in jobs]
    command = [*drivers.launcher(device), sys.executable, Path(__file__).with_name("play.py")]

    # This updates the registry, which GStreamer's scanner could not do under the launcher.
    assert run_program("gst-inspect-1.0", "vkfilters").returncode == 0
    environment = drivers.environment(device, folder / "log")
    result = run_program(*command, *descriptions, cwd=folder, **environment)
    assert result.returncode == 0, f"{result.stdout[-2000:]}{result.stderr}"
    return check_log(device, folder / "log")


def test_common_image_jobs(device, tmp_path):
    Upscaler().save(tmp_path / "model.onnx")
    assert play(device, IMAGE_JOBS, tmp_path) >= list_kernels("image")


@thin(quick=0, long=7)
@pytest.mark.parametrize("case", range(10))
def test_random_image_jobs(device, tmp_path, rng, case):
    jobs = []
    for _ in range(12):
        source, result = rng.choice(FORMATS, 2)
        ratio = rng.choice([1 / 3, 1 / 2, 2 / 3, 0.71, 1, 1.5, 2])
        size = f"width={int(192 * ratio) * 2},height={int(108 * ratio) * 2}"
        element = f"vkscale method={rng.choice(METHODS)} {rng.choice(OPTIONS)}"
        jobs.append(
            (f"{source},width=384,height=216", f"{element} ! video/x-raw,format={result},{size}")
        )
    assert play(device, jobs, tmp_path)


def test_network_kernels(device, tmp_path, rng):
    log, path = tmp_path / "log", tmp_path / "model.onnx"
    command = [*drivers.launcher(device), os.environ["VKF_RUN_MODEL"]]
    runner = Runner(command, tmp_path, drivers.environment(device, log))
    try:
        for model in [*common_layers.MODELS, transformer, sampler, selector]:
            graph, output = common_layers.build(model, rng, 16, 16)
            path.write_bytes(graph.model(output).SerializeToString())
            for precision in PRECISIONS:
                runner.run(path, graph.input.array, precision)
    finally:
        runner.close()

    # Only NVIDIA's own driver gets the kernel that keeps its weights in registers.
    expected = list_kernels("nn") - {"conv-winograd-coopmat"}
    if not device.has_matrices:
        expected -= {"conv-coopmat", "conv-im2col-coopmat", "matmul-coopmat", "pack"}
    assert check_log(device, log) >= expected
