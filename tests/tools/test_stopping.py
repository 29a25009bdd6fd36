# SPDX-License-Identifier: LGPL-2.1-or-later
"""Ctrl-C, a full disk, and the progress bar."""

import os
import pty
import re
import select
import signal
import subprocess

import clips
import numpy as np
import pytest
from clips import H264, RATE, make_clip, packets
from external import ffmpeg
from PIL import Image
from sets import TIMEOUT
from tool import OFFLINE, program

pytestmark = pytest.mark.long

# The frames of a clip that even a GPU needs seconds for
N_LOOPS = 2000


def interrupt(doubler, source, output, unit, count, *options):
    """Runs the program on a terminal, and sends SIGINT once its bar shows that many frames or
    pictures. Returns what the program printed."""
    terminal, device = pty.openpty()
    command = [program(), "-i", source, "-o", output, "-n", doubler, *options]
    environment = os.environ | OFFLINE | {"G_DEBUG": "fatal-criticals", "LC_ALL": "C.UTF-8"}
    text, is_sent = b"", False
    with subprocess.Popen(command, stdout=device, stderr=device, env=environment) as process:
        os.close(device)
        try:
            while select.select([terminal], [], [], TIMEOUT)[0]:
                text += os.read(terminal, 4096)
                counts = re.findall(rf"(\d+) {unit} ".encode(), text)
                if not is_sent and counts and int(counts[-1]) >= count:
                    process.send_signal(signal.SIGINT)
                    is_sent = True
        except OSError:
            # The terminal is closed, because the program has ended.
            process.wait(TIMEOUT)
        finally:
            process.kill()
            os.close(terminal)
    assert process.returncode == -signal.SIGINT, text
    return text.decode()


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    """The same second of video, over and over."""
    second = make_clip(tmp_path_factory.mktemp("clip") / "second.mkv", n_frames=RATE, sound=False)
    path = tmp_path_factory.mktemp("folder") / "long.mkv"
    sound = ["-f", "lavfi", "-t", N_LOOPS, "-i", "sine=r=8000", "-c:a", "flac", "-frame_size", 200]
    ffmpeg("-stream_loop", N_LOOPS - 1, "-i", second, *sound, "-c:v", "copy", path)
    return path


@pytest.mark.parametrize("name", ["out.mkv", pytest.param("out.mp4", marks=pytest.mark.full)])
def test_ctrl_c_leaves_a_file_that_the_printed_start_continues(tmp_path, upscale, long_clip, name):
    first, second = tmp_path / name, tmp_path / "rest.mkv"
    text = interrupt(upscale.model, long_clip, first, "frames", 30)
    assert re.search(r"\[#* +\] +\d+%  \d+ frames  [\d.]+/s  \d+:\d\d:\d\d left", text)
    upscale(long_clip, second, "--start", re.search(r"--start (\S+)", text)[1], "--duration", 0.4)

    assert sorted(tmp_path.iterdir()) == [first, second]
    times = clips.frame_times(first)
    np.testing.assert_allclose(times, np.arange(len(times)) / RATE, atol=1e-3)
    expected = clips.draw(RATE)[np.arange(len(times) + 10) % RATE]
    clips.assert_frames(first, (128, 96), expected[:-10])
    clips.assert_frames(second, (128, 96), expected[-10:])
    if name == "out.mkv":
        sound = [checksum for part in (first, second) for _, checksum in packets(part, "a:0")]
        end = (len(times) + 10) / RATE - 1e-4
        assert sound == [checksum for time, checksum in packets(long_clip, "a:0") if time < end]


@pytest.mark.full
def test_interrupted_video_in_a_folder_does_not_look_finished(tmp_path, doubler, long_clip):
    interrupt(doubler, long_clip.parent, tmp_path, "frames", 30)
    assert [each.name for each in tmp_path.iterdir()] == ["long.partial.mkv"]


def test_ctrl_c_leaves_only_whole_pictures(tmp_path, doubler):
    (tmp_path / "in").mkdir()
    Image.fromarray(clips.draw(1)[0]).save(tmp_path / "picture.png")
    for number in range(5000):
        (tmp_path / "in" / f"{number}.png").hardlink_to(tmp_path / "picture.png")
    interrupt(doubler, tmp_path / "in", tmp_path / "out", "pictures", 3)

    outputs = list((tmp_path / "out").iterdir())
    assert 3 <= len(outputs) < 5000
    assert {each.suffix for each in outputs} == {".png"}
    assert len({each.read_bytes() for each in outputs}) == 1


@pytest.mark.parametrize(
    "name", ["out.mkv", "out.png", pytest.param("out.mp4", marks=pytest.mark.full)]
)
def test_full_disk_leaves_the_old_file(tmp_path, upscale, rng, name):
    """A limit on the size of files makes a write fail as a full disk does."""
    source, output = tmp_path / name.replace("out", "in"), tmp_path / name
    if name == "out.png":
        Image.fromarray(rng.integers(0, 256, (300, 451, 3), np.uint8)).save(source)
    else:
        make_clip(source, *H264, "-c:a", "alac", "-ac", 6, "-af", "aeval=random(0)", n_frames=100)
    output.write_text("old")
    launcher = ["prlimit", "--fsize=200000", program()]

    assert "Cannot write the output" in upscale.fails(
        source, output, "--overwrite", launcher=launcher
    )
    assert output.read_text() == "old"
