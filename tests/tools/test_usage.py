# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command line, and the mistakes that a user can make on it."""

import re
from pathlib import Path

import clips
import pytest
from external import ffmpeg
from PIL import Image
from tool import run_tool

pytestmark = pytest.mark.long

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    clip = clips.make_clip(folder / "clip.mp4", n_frames=3)
    Image.fromarray(clips.draw(1)[0]).save(folder / "picture.png")
    ffmpeg("-i", clip, "-vn", folder / "sound.mkv")
    (folder / "no-index.mp4").write_bytes(clip.read_bytes().partition(b"moov")[0])
    data = clip.read_bytes()
    start, end = data.index(b"mdat") + 4, data.index(b"moov") - 4
    (folder / "zeros.mp4").write_bytes(data[:start] + bytes(end - start) + data[end:])
    (folder / "page.mkv").write_text("<html>Not found</html>")
    (folder / "empty").mkdir()
    return folder


@pytest.mark.quick
def test_help_manual_and_man_page_have_the_same_options():
    options = set(re.findall(r"--[a-z-]+", run_tool("--help").stdout)) - {
        "--help-all",
        "--help-gst",
    }
    assert len(options) > 15
    for page in ("gst-vkupscale.md", "gst-vkupscale.1"):
        assert options <= set(
            re.findall(r"--[a-z-]+", (DOCS / page).read_text().replace("\\-", "-"))
        )


def printed_commands():
    text = (DOCS.parent / "README.md").read_text() + (DOCS / "gst-vkupscale.md").read_text()
    return sorted(set(re.findall(r"^gst-vkupscale (-.*)", text, re.M)))


@pytest.mark.parametrize("command", printed_commands())
def test_printed_commands_have_valid_options(command):
    """With valid options, the first thing to fail is the missing input."""
    assert "Cannot read " in run_tool(*command.split(), status=1).stderr


def test_list_devices():
    assert re.fullmatch(r"(\d+  \S.*\n)+", run_tool("--list-devices").stdout)
    assert "Vulkan" in run_tool("--list-devices", status=1, VK_DRIVER_FILES="/none").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "-i"),
        ("-i a -o b.png c", "c belongs to no option"),
        ("-i a -o b.png -s 0", "--scale must"),
        ("-i a -o b.png -s nan", "--scale must"),
        ("-i a -o b.png -s 2 --height 9", "cannot be combined"),
        ("-i a -o b.png --width 0", "--width must"),
        ("-i a -o b.png -t -1", "--tile-size must"),
        ("-i a -o b.png -g -2", "--device takes"),
        ("-i a -o b.png --quality 101", "--quality must"),
        ("-i a -o b.mkv --start 1m", "--start takes a time"),
        ("-i a -o b.mkv --duration 0", "--duration must"),
        ("-i a -o b.mkv --bogus", "--bogus"),
    ],
)
def test_wrong_usage(arguments, message):
    assert message in run_tool(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("source", "output", "options", "message"),
    [
        ("absent.mkv", "out.mkv", (), "No such file"),
        ("clip.mp4", "out.avi", (), "must end in .mkv"),
        ("clip.mp4", "out.png", (), "no PNG, JPEG, WebP or TIFF"),
        ("clip.mp4", "absent/out.mkv", (), "Cannot create a file in"),
        ("picture.png", "absent/out.png", (), "Cannot create a file in"),
        ("picture.png", "out.mkv", (), "The input is a picture"),
        ("picture.png", "out.webp", ("-s", 300), "WebP picture has at most 16383"),
        ("sound.mkv", "out.mkv", (), "has no video"),
        ("no-index.mp4", "out.mkv", (), "index is missing"),
        ("zeros.mp4", "out.mkv", (), "frame"),
        ("page.mkv", "out.mkv", (), "no video file"),
        ("empty", "out", (), "no picture and no video"),
        ("empty", "out", ("-f", "gif"), "--format takes"),
        ("clip.mp4", "out.mkv", ("--start", 5), "no frame in the part"),
        ("clip.mp4", "out.mkv", ("-g", 99), "no Vulkan device with device-index=99"),
        ("clip.mp4", "out.mkv", ("-n", __file__), "test_usage.py"),
        ("clip.mp4", "out.mkv", ("--encoder", "filesink location=x"), "no video encoder filesink"),
        ("clip.mp4", "out.mkv", ("--encoder", "x264enc ! filesink"), "! is not of the form"),
        ("clip.mp4", "out.mkv", ("--encoder", "x264enc quantizer=99"), "cannot be 99"),
        ("clip.mp4", "out.webm", ("--encoder", "x264enc"), "cannot hold the output of x264enc"),
    ],
)
def test_errors_name_the_cause_and_leave_no_file(
    tmp_path, upscale, inputs, source, output, options, message
):
    assert message in upscale.fails(inputs / source, tmp_path / output, *options)


def test_nothing_is_overwritten_unasked(tmp_path, upscale, inputs):
    (tmp_path / "old.mkv").write_text("old")
    (tmp_path / "link.mp4").symlink_to(inputs / "clip.mp4")
    assert "--overwrite" in upscale.fails(inputs / "clip.mp4", tmp_path / "old.mkv")
    assert "is the input" in upscale.fails(
        inputs / "clip.mp4", tmp_path / "link.mp4", "--overwrite"
    )
    assert "must differ" in upscale.fails(inputs, inputs, "--overwrite")
    assert (tmp_path / "old.mkv").read_text() == "old"


def test_folder_of_pictures_and_videos(tmp_path, upscale):
    (tmp_path / "in").mkdir()
    clips.make_clip(tmp_path / "in" / "a.AVI", "-c:v", "mpeg4", "-q:v", 1, n_frames=3)
    (tmp_path / "in" / "b.mp4").write_text("not a video")
    clips.make_clip(tmp_path / "in" / "c.mp4", n_frames=3)
    Image.fromarray(clips.draw(1)[0]).save(tmp_path / "in" / "d.png")
    result = upscale(tmp_path / "in", tmp_path / "out", status=1)

    assert "3 done, 0 already there, 1 failed" in result.stdout
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == ["a.mkv", "c.mp4", "d.png"]
    for name in ("a.mkv", "c.mp4"):
        clips.assert_frames(tmp_path / "out" / name, (128, 96), clips.draw(3))
