# SPDX-License-Identifier: LGPL-2.1-or-later
"""Folders of pictures: names, bad files, and a second run."""

import os
import struct

import clips
import numpy as np
import png
import pytest
from PIL import Image

pytestmark = pytest.mark.long

PICTURE = Image.fromarray(clips.draw(1, 35, 21)[0])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def write_bad_files(folder, rng):
    """Returns a part of the message that each file must give."""
    noise = Image.fromarray(rng.integers(0, 256, (64, 64, 3), np.uint8))
    for name in ("cut-jpeg.jpg", "cut-png.png", "cut-webp.webp", "cut-tiff.tif"):
        noise.save(folder / name)
        os.truncate(folder / name, (folder / name).stat().st_size // 2)
    for name in ("pages.tif", "animation.webp", "apng.png"):
        noise.save(folder / name, save_all=True, append_images=[noise.rotate(90)])
    (folder / "empty.png").touch()
    (folder / "page.jpg").write_text("<html>Not found</html>")
    PICTURE.convert("F").save(folder / "float.tif")
    png.write(folder / "wide.png", np.zeros((1, 20000, 1)), png.GREY, 1)
    # Only the header of this JPEG is changed, so the size must be refused before decoding.
    PICTURE.save(folder / "huge.jpg")
    data = (folder / "huge.jpg").read_bytes()
    (folder / "huge.jpg").write_bytes(
        data.replace(struct.pack(">HH", 21, 35), struct.pack(">HH", 16000, 16000))
    )
    return {
        **dict.fromkeys(["cut-jpeg.jpg", "cut-png.png", "cut-webp.webp"], "damaged"),
        **dict.fromkeys(["pages.tif", "animation.webp", "apng.png"], "several pages or frames"),
        **dict.fromkeys(["empty.png", "page.jpg"], "no PNG, JPEG, WebP or TIFF"),
        "cut-tiff.tif": "damaged",
        "float.tif": "type float",
        "wide.png": "at most 32768",
        "huge.jpg": "smaller than 2 GiB",
    }


@pytest.mark.quick
def test_bad_files_are_reported_and_the_others_are_done(tmp_path, upscale, folder, rng):
    good = ["0 first.png", "a[Q=1].JPG", 'b "!" %d.x.png', "zé.webp"]
    for name in good:
        PICTURE.save(folder / name)
    PICTURE.save(folder / "named wrongly.jpg", "PNG")
    bad = write_bad_files(folder, rng)
    (folder / "notes.txt").touch()
    (folder / "._0 first.png").touch()
    (folder / "more").mkdir()
    result = upscale(folder, tmp_path / "new" / "out", status=1)

    assert names(tmp_path / "new" / "out") == sorted([*good, "named wrongly.jpg"])
    for output in (tmp_path / "new" / "out").iterdir():
        assert Image.open(output).size == (70, 42)
    for name, message in (bad | {"notes.txt": "Left out", "more": "a folder"}).items():
        (line,) = (each for each in result.stderr.splitlines() if f"{folder / name}: " in each)
        assert message in line
    assert result.stdout.splitlines()[-1] == f"5 done, 0 already there, {len(bad)} failed"


def test_each_damaged_picture_gets_its_own_cause(tmp_path, upscale, folder, rng):
    noise = Image.fromarray(rng.integers(0, 256, (256, 256, 3), np.uint8))
    causes = {".jpg": "jpeg", ".png": "png", ".webp": "webp", ".tif": "tiff"}
    paths = [folder / f"{n}-{suffix[1:]}{suffix}" for n in range(50) for suffix in causes]
    for path in paths:
        noise.save(path)
        os.truncate(path, path.stat().st_size // 2)
    result = upscale(folder, tmp_path / "out", status=1)

    for path in paths:
        (line,) = (each for each in result.stderr.splitlines() if f"{path}: " in each)
        assert causes[path.suffix] in line.partition("The picture is damaged: ")[2].lower()


def test_second_run_skips_what_is_there(tmp_path, upscale, folder):
    output = tmp_path / "out"
    output.mkdir()
    for name in ("a.png", "b.png"):
        PICTURE.save(folder / name)
    (output / "a.png").write_text("mine")

    assert "1 done, 1 already there" in upscale(folder, output).stdout
    assert upscale(folder, output).stdout == "0 done, 2 already there, 0 failed\n"
    assert (output / "a.png").read_text() == "mine"
    upscale(folder, output, "--overwrite")
    assert (output / "a.png").read_bytes() == (output / "b.png").read_bytes()


def test_a_clash_of_names_is_an_error(tmp_path, upscale, folder):
    for name in ("a.png", "a.jpg"):
        PICTURE.save(folder / name)
    message = upscale.fails(folder, tmp_path / "out", "-f", "webp")
    assert all(name in message for name in ("a.png", "a.jpg", "a.webp"))


@pytest.mark.full
def test_a_name_that_is_not_utf8(tmp_path, upscale, folder):
    name = os.fsdecode(b"caf\xe9.png")
    PICTURE.save(folder / name)
    upscale(folder, tmp_path / "out")
    assert names(tmp_path / "out") == [name]


@pytest.mark.parametrize(
    "size",
    [(70000, 1), pytest.param((16000, 16000), marks=pytest.mark.full)],
    ids=["refused caps", "tile too large"],
)
def test_a_failure_in_the_element_does_not_stop_the_others(tmp_path, upscale, folder, size):
    """vkupscale refuses the caps of a picture that is 70000 pixels wide, and a tile of 16000x16000
    pixels exceeds its limit on the size of a buffer. The folder has more pictures than the program
    has threads, so that some reach vkupscale after the wide picture has failed."""
    good = [f"{i:02}.png" for i in range(1, 40)]
    for name in good:
        PICTURE.save(folder / name)
    Image.new("L", size).save(folder / "00.png")
    options = ["-t", 16000, "--width", 70, "--height", 42]
    result = upscale(folder, tmp_path / "out", *options, status=1)

    assert names(tmp_path / "out") == good
    assert result.stderr.count("gst-vkupscale: ") == result.stderr.count("00.png: ") == 1
    expected = np.asarray(PICTURE).repeat(2, axis=0).repeat(2, axis=1)
    for name in good:
        assert np.array_equal(Image.open(tmp_path / "out" / name), expected)
