# SPDX-License-Identifier: LGPL-2.1-or-later
"""The plugin for Windows gives, under wine, the same bytes as the plugin for Linux.

VKF_TEST_WINDOWS_SDK names the folder that fetch-windows-sdk fills, and VKF_TEST_WINDOWS_BUILD the
build folder of the DLL. All files lie in a folder whose name is in several scripts.
"""

import os
import shutil
from pathlib import Path

import onnx
import pytest
from architectures_weights import load
from external import run_program
from networks import Upscaler
from test_real_weights import model_path
from weight_writer import archive, safetensors, state_dict, zip_records

pytestmark = pytest.mark.skipif(
    "VKF_TEST_WINDOWS_SDK" not in os.environ, reason="needs VKF_TEST_WINDOWS_SDK"
)

WIDTH, HEIGHT = 38, 22


@pytest.fixture(scope="module")
def wine():
    """The environment for wine, whose server ends with the tests."""
    sdk, build = (Path(os.environ[f"VKF_TEST_WINDOWS_{name}"]) for name in ["SDK", "BUILD"])
    environment = {
        "WINEPREFIX": str(sdk / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
        "GST_PLUGIN_PATH_1_0": f"Z:{build}/gst",
        "GST_REGISTRY_1_0": f"Z:{build}/registry.bin",
        "GST_REGISTRY_FORK": "no",
    }
    # A server that wine started itself would keep the first program's output open.
    (sdk / "wine").mkdir(exist_ok=True)
    start = "wineserver --persistent && wineboot --init"
    assert run_program("sh", "-c", f"({start}) >/dev/null 2>&1", **environment).returncode == 0
    yield sdk / "bin/gst-launch-1.0.exe", environment
    run_program("wineserver", "--kill", **environment)


@pytest.fixture
def folder(tmp_path, rng):
    path = tmp_path / "模型-модель-é"
    path.mkdir()
    (path / "in").write_bytes(rng.bytes(WIDTH * HEIGHT * 4))
    return path


def launch(program, folder, elements, drive="", **environment):
    """`elements` may name files as {folder}/NAME. Returns the process and its output file."""
    description = (
        f"filesrc location={{folder}}/in ! rawvideoparse format=rgba width={WIDTH} height={HEIGHT}"
        f" ! {elements} ! filesink location={{folder}}/out"
    )
    arguments = [word.format(folder=f"{drive}{folder}") for word in description.split()]
    (folder / "out").unlink(missing_ok=True)
    return run_program(*program, "--quiet", *arguments, **environment)


def launch_on_windows(wine, folder, elements):
    return launch(["wine", wine[0]], folder, elements, "Z:", **wine[1])


def assert_same_bytes(wine, folder, elements):
    result = launch(["gst-launch-1.0"], folder, elements)
    assert result.returncode == 0, result.stderr
    expected = (folder / "out").read_bytes()
    result = launch_on_windows(wine, folder, elements)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(set(expected)) > 16
    assert (folder / "out").read_bytes() == expected


@pytest.mark.parametrize(
    "elements",
    [
        "vkscale method=lanczos ! video/x-raw,format=NV12,width=50,height=14",
        "vkscale gamma-decode=true video-direction=90r ! video/x-raw,width=11,height=19",
        "vkscale ! other/tensors,types=float16,dimensions=32:32:3:1",
        "vkborderfill left=3 bottom=5 border-mode=reflect",
        "vktta tile-width=24 padding=2",
        "vktta tile-width=24 ! other/tensors ! vkttamerge ! video/x-raw",
    ],
)
def test_image_filters(wine, folder, elements):
    assert_same_bytes(wine, folder, elements)


def save_onnx(path, **options):
    onnx.save(onnx.load(Upscaler().save(path)), path, size_threshold=0, **options)


def save_ncnn(path):
    for suffix in [".param", ".bin"]:
        shutil.copy(
            model_path("realesr-animevideov3-x2").with_suffix(suffix), path.with_suffix(suffix)
        )


def save_pytorch(path):
    path.write_bytes(archive(zip_records(state_dict(load("compact-x4")[0])), folder=path.stem))


MODELS = {
    "网络.onnx": save_onnx,
    "外部.onnx": lambda path: save_onnx(path, save_as_external_data=True, location="веса.data"),
    "网络.param": save_ncnn,
    "网络.pth": save_pytorch,
    "网络.safetensors": lambda path: path.write_bytes(safetensors(load("compact-x4")[0])),
}


@pytest.mark.parametrize("name", MODELS)
def test_models(wine, folder, name):
    MODELS[name](folder / name)
    assert_same_bytes(wine, folder, f"vkupscale model={{folder}}/{name}")


@pytest.mark.parametrize("location", ["../outside", "..\\outside", "Z:/etc/passwd"])
def test_external_data_stays_in_the_folder(wine, folder, location):
    save_onnx(folder / "m.onnx", save_as_external_data=True, location="data")
    (folder / "data").rename(folder.parent / "outside")
    model = onnx.load(folder / "m.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            entry.value = location if entry.key == "location" else entry.value
    (folder / "m.onnx").write_bytes(model.SerializeToString())

    result = launch_on_windows(wine, folder, "vkupscale model={folder}/m.onnx")
    assert "lies outside the model's folder" in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("none.onnx", "Cannot open"), (".", "not a regular")])
def test_a_path_that_is_no_model_is_named(wine, folder, name, cause):
    assert cause in launch_on_windows(wine, folder, f"vkupscale model={{folder}}/{name}").stderr
