# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the commands printed in the README and the manual, and checks their links and tables.

Commands that need CUDA or dma-buf hardware are skipped.
"""

import re
import shlex
import sys
from pathlib import Path

import cv2
import networks
import pytest
from external import excuse_stock_leaks, ffmpeg, media, missing, run_program
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODEL = "realesr-animevideov3-x4"
# Debian 12 does not package these elements, so a pipeline is cut off at the first of them.
THIRD_PARTY = re.compile(
    r"!\s*(tensor_[a-z]+|onnxinference|objectdetectionoverlay|ioutracker)\b.*", re.DOTALL
)
COMMAND = re.compile(r"gst-(launch|inspect)-1\.0 ")
NEEDS_HARDWARE = re.compile(r"memory:(CUDAMemory|DMABuf)|\bvulkan[a-z]")
NO_DISPLAY = {"GST_GL_PLATFORM": "egl", "GST_GL_WINDOW": "egl-device"}


def printed_commands():
    for page in PAGES:
        for block in re.findall(r"^ *```.*?\n(.*?)^ *```", page.read_text(), re.DOTALL | re.M):
            for line in block.replace("\\\n", " ").splitlines():
                if COMMAND.search(line):
                    yield pytest.param(line.strip(), id=page.stem, marks=marks_of(page, line))


def marks_of(page, command):
    if NEEDS_HARDWARE.search(command):
        return pytest.mark.skip(reason="needs CUDA or dma-buf hardware, or a newer GStreamer")
    is_quick = page.name == "README.md" and "input.mp4" not in command
    return pytest.mark.quick if is_quick else pytest.mark.long


@pytest.fixture(scope="module")
def short_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "short.mp4"
    ffmpeg("-i", media("realshort.mp4"), "-t", "0.2", "-c", "copy", path)
    return path


@pytest.mark.parametrize("command", printed_commands())
def test_printed_command_runs(command, short_clip, tmp_path):
    (tmp_path / "input.mp4").symlink_to(short_clip)
    (tmp_path / "input.png").symlink_to(media("chelsea.png"))
    Image.open(media("chelsea.png")).save(tmp_path / "input.jpg")
    (tmp_path / "background.jpg").symlink_to("input.jpg")
    # The real weights would take minutes without a GPU. tests/network runs them.
    (tmp_path / f"{MODEL}.param").write_text("7767517\n2 2\nInput in 0 1 a\nReLU out 1 1 a b\n")
    (tmp_path / f"{MODEL}.bin").touch()
    networks.save_stand_ins(tmp_path)
    command = THIRD_PARTY.sub("! fakesink", command)
    # No window opens in a test, and only an application can drain an appsink.
    command = re.sub(r"\b(autovideosink|appsink)\b[^!]*$", "fakesink", command)
    command = command.replace("glimagesink", "glupload ! fakesink")
    environment = NO_DISPLAY | excuse_stock_leaks(command)
    done = run_program("bash", "-o", "pipefail", "-c", command, cwd=tmp_path, **environment)
    if lacking := re.search(r'no element "(?!vk).*', done.stderr):
        missing(lacking[0])
    assert done.returncode == 0, done.stdout + done.stderr
    assert "WARNING" not in done.stdout + done.stderr
    for word in shlex.split(command):
        if word.startswith("location="):
            files = list(tmp_path.glob(re.sub(r"%\d*d", "*", word.removeprefix("location="))))
            assert files and all(file.stat().st_size > 0 for file in files), word


@pytest.mark.long
def test_printed_zoom_ends_at_twice_the_size(tmp_path):
    recipes = (ROOT / "docs/recipes.md").read_text()
    program = re.search(r"## A slow zoom.*?```python\n(.*?)```", recipes, re.DOTALL)[1]
    photo = Image.new("RGB", (320, 180))
    photo.paste("white", (180, 60, 200, 80))
    photo.save(tmp_path / "input.png")
    done = run_program(sys.executable, "-c", program, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    clip = cv2.VideoCapture(str(tmp_path / "zoom.mp4"))
    areas = [(clip.read()[1][..., 1] > 128).sum() for _ in range(300)]
    assert (areas[0], areas[-1]) == pytest.approx((400, 1600), rel=0.06)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "element",
    [
        "vkscale",
        "vkborderfill",
        "vktta",
        "vkttamerge",
        "vknetwork",
        "vkupscale",
        "vkroi",
        "vkdetect",
    ],
)
def test_manual_names_every_property_and_choice(element):
    listing = (ROOT / "tests/interface/interface.txt").read_text()
    section = re.search(rf"^element {element}:.*?\n\n", listing, re.DOTALL | re.M).group()
    names = re.findall(r"^  (?:property|  -?\d+) ([\w-]+)", section, re.M)
    pages = (element, "common", "formats", "color")
    manual = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in pages)
    if element in ("vkupscale", "vkroi", "vkdetect"):
        manual += (ROOT / "docs/vkscale.md").read_text()
    assert names
    assert [name for name in names if f"`{name}`" not in manual] == []
