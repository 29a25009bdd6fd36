# SPDX-License-Identifier: LGPL-2.1-or-later
"""The pixels and the metadata of the pictures that gst-vkupscale writes."""

import struct
from pathlib import Path

import clips
import cv2
import networks
import numpy as np
import png
import pytest
from compare import assert_close, psnr
from external import media
from PIL import Image, ImageCms, ImageOps
from sets import thin
from tool import Upscale

pytestmark = pytest.mark.long

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MAKE, ORIENTATION, EXIF_IFD, GPS_IFD = 0x010F, 0x0112, 0x8769, 0x8825
DATE_TAKEN, EXPOSURE, LATITUDE = 0x9003, 0x829A, 2
PICTURE = clips.draw(1, 67, 45)[0]


def double(samples):
    return samples.repeat(2, axis=0).repeat(2, axis=1)


def make_png(path, rng, color_type, depth, interlaced, size, keyed):
    """Returns the samples that the file stands for, in 8 or 16 bits. `keyed` adds a tRNS chunk."""
    colors = png.CHANNELS[color_type] - (color_type in (png.GREY_ALPHA, png.RGBA))
    samples = rng.integers(0, 2**depth, (*size, colors))
    maximum = 65535 if depth == 16 else 255
    expected, chunks = samples * maximum // (2**depth - 1), []
    if color_type == png.PALETTE:
        palette = rng.integers(0, 256, (2**depth, 3), np.uint8)
        expected, chunks = palette[samples[..., 0]], [(b"PLTE", palette.tobytes())]
    if keyed:
        # The left half is transparent.
        samples[:, : size[1] // 2] = samples[0, 0]
        is_key = (samples == samples[0, 0]).all(axis=-1)
        key = samples[0, 0].astype(">u2").tobytes()
        if color_type == png.PALETTE:
            key = bytes(255 * (index != samples[0, 0, 0]) for index in range(2**depth))
        expected, chunks = np.dstack([expected, ~is_key * maximum]), [*chunks, (b"tRNS", key)]
    elif colors < png.CHANNELS[color_type]:
        alpha = np.broadcast_to(np.linspace(0.3, 0.9, size[1]) * maximum, size).round()
        expected = samples = np.dstack([samples, alpha])
    png.write(path, samples, color_type, depth, interlaced, chunks)
    return expected


def assert_doubled(got, expected):
    deep = got.dtype == np.uint16
    assert deep == (expected.max() > 255)
    tolerance, expected = 1 if deep else 0, double(expected)
    assert got.shape == expected.shape
    if got.shape[2] % 2:
        assert_close(got, expected, tolerance)
        return
    # Alpha is interpolated, and the colour under transparent pixels is replaced.
    alpha = expected[..., -1].astype(np.float32)
    low, high = (extreme(alpha, np.ones((9, 9))) for extreme in (cv2.erode, cv2.dilate))
    is_smooth = high - low < alpha.max() / 2
    assert (np.abs(got[..., -1] - alpha) <= high - low + tolerance)[is_smooth].all()
    assert_close(got[alpha > 0][:, :-1], expected[alpha > 0][:, :-1], tolerance)


@thin(quick=1, long=1)
@pytest.mark.parametrize("sizes", [[(21, 35)], [(1, 1), (2, 3), (9, 7), (32, 32), (33, 39)]])
def test_each_kind_of_png(tmp_path, upscale, rng, sizes):
    (tmp_path / "in").mkdir()
    cases = {
        f"{color_type}-{depth}-{interlaced}-{size}-{keyed}.png": (
            color_type,
            depth,
            interlaced,
            size,
            keyed,
        )
        for color_type, depths in png.DEPTHS.items()
        for depth in depths
        for interlaced in (False, True)
        for size in sizes
        for keyed in {False, color_type <= png.PALETTE and size[1] > 20}
    }
    expected = {name: make_png(tmp_path / "in" / name, rng, *case) for name, case in cases.items()}
    assert upscale(tmp_path / "in", tmp_path / "out").stderr == ""

    for name, samples in expected.items():
        print(name)
        assert_doubled(png.read(tmp_path / "out" / name), samples)


def test_png_keeps_the_chunks_that_say_how_to_show_it(tmp_path, upscale):
    chunks = {
        b"gAMA": struct.pack(">I", 100000),
        b"cHRM": struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000),
    }
    others = [
        (b"bKGD", bytes(6)),
        (b"sBIT", b"\5\5\5"),
        (b"tEXt", b"Author\0Nobody"),
        (b"prVt", b"x"),
    ]
    source = png.write(tmp_path / "in.png", PICTURE, png.RGB, 8, chunks=[*chunks.items(), *others])
    upscale(source, tmp_path / "out.png")
    upscale(source, tmp_path / "out.tiff")

    assert chunks.items() <= png.read_chunks(tmp_path / "out.png").items()
    assert Image.open(tmp_path / "out.png").text["Author"] == "Nobody"
    assert_doubled(png.read(tmp_path / "out.png"), PICTURE)
    # The samples are linear, and TIFF has no way to say so.
    expected = (double(PICTURE) / 255) ** (1 / 2.2) * 255
    assert_close(np.asarray(Image.open(tmp_path / "out.tiff")), expected, 0.501)


@thin(quick=1, long=3)
@pytest.mark.parametrize("to", ["jpg", "png", "webp", "tiff"])
def test_profile_exif_and_orientation(tmp_path, upscale, to):
    (tmp_path / "in").mkdir()
    exif = Image.Exif()
    exif[MAKE], exif[EXIF_IFD] = "Camera", {DATE_TAKEN: "2020:02:29 12:00:00", EXPOSURE: 1 / 4}
    exif[GPS_IFD] = {LATITUDE: (51.0, 30.0, 2.5)}
    for orientation, extension in enumerate(
        ["JPG", "png", "webp", "tif", "png", "jpeg", "tiff", "webp"], 1
    ):
        exif[ORIENTATION] = orientation
        path = tmp_path / "in" / f"{orientation}.{extension}"
        Image.fromarray(PICTURE).save(path, icc_profile=PROFILE, exif=exif.tobytes())
    upscale(tmp_path / "in", tmp_path / "out", "-f", to)

    turned = PICTURE.swapaxes(0, 1)
    upright = [
        each[::y, ::x] for each in (PICTURE,) for y, x in [(1, 1), (1, -1), (-1, -1), (-1, 1)]
    ]
    upright += [turned[::y, ::x] for y, x in [(1, 1), (1, -1), (-1, -1), (-1, 1)]]
    for source, expected in zip(sorted((tmp_path / "in").iterdir()), upright, strict=True):
        result = Image.open(tmp_path / "out" / f"{source.stem}.{to}")
        assert psnr(np.asarray(result), double(expected), peak=255) > 35
        assert result.info["icc_profile"] == PROFILE
        assert result.getexif().get(ORIENTATION, 1) == 1
        assert result.getexif()[MAKE] == "Camera"
        for tag, value in exif[EXIF_IFD].items():
            assert result.getexif().get_ifd(EXIF_IFD)[tag] == value
        assert result.getexif().get_ifd(GPS_IFD)[LATITUDE] == exif[GPS_IFD][LATITUDE]


@pytest.mark.full
def test_orientation_in_xmp_is_reset_too(tmp_path, upscale):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    xmp = b'<rdf:Description tiff:Orientation="6" xmp:Rating="5"/>'
    Image.fromarray(PICTURE).save(tmp_path / "in.webp", exif=exif, xmp=xmp)
    upscale(tmp_path / "in.webp", tmp_path / "out.webp")
    assert Image.open(tmp_path / "out.webp").info["xmp"] == xmp.replace(b"6", b"1")


@pytest.mark.parametrize("to", ["tiff", "png"])
def test_tiff_of_16_bits(tmp_path, upscale, rng, to):
    (tmp_path / "in").mkdir()
    pictures = {str(n): rng.integers(256, 65536, (21, 35, n), np.uint16) for n in (1, 3)}
    for name, samples in pictures.items():
        cv2.imwrite(str(tmp_path / "in" / f"{name}.tif"), samples)
    upscale(tmp_path / "in", tmp_path / "out", "-f", to)

    for name, samples in pictures.items():
        result = cv2.imread(str(tmp_path / "out" / f"{name}.{to}"), cv2.IMREAD_UNCHANGED)
        assert_doubled(np.atleast_3d(result), samples)


@pytest.mark.full
def test_other_colour_models_and_losses(tmp_path, upscale):
    (tmp_path / "in").mkdir()
    picture = Image.fromarray(PICTURE)
    picture.convert("L").save(tmp_path / "in" / "grey.jpg", quality=98)
    picture.convert("CMYK").save(tmp_path / "in" / "cmyk.jpg", quality=98)
    picture.quantize().save(tmp_path / "in" / "palette.tif")
    Image.fromarray(np.dstack([PICTURE, np.full((45, 67), 128, np.uint8)])).save(
        tmp_path / "in" / "alpha.png"
    )
    png.write(tmp_path / "in" / "deep.png", PICTURE.astype(int) * 257, png.RGB, 16)
    result = upscale(tmp_path / "in", tmp_path / "out", "-f", "jpg")

    assert "alpha.png: JPEG has no alpha" in result.stderr
    assert "deep.png: The output has 8 bits" in result.stderr
    expected = {"grey": np.asarray(picture.convert("L")), "palette": PICTURE, "deep": PICTURE}
    # Pillow's CMYK is no printer's, so its colours are only roughly those of the picture.
    for name, pixels in (expected | {"alpha": PICTURE / 2 + 127.5, "cmyk": PICTURE}).items():
        got = np.asarray(Image.open(tmp_path / "out" / f"{name}.jpg"))
        assert psnr(got, double(pixels), peak=255) > (18 if name == "cmyk" else 35), name


@pytest.mark.full
def test_webp_is_lossless_at_the_highest_quality(tmp_path, upscale):
    Image.fromarray(PICTURE).save(tmp_path / "in.png")
    upscale(tmp_path / "in.png", tmp_path / "out.webp", "--quality", 100)
    assert_doubled(np.asarray(Image.open(tmp_path / "out.webp")), PICTURE)


@pytest.mark.parametrize("tta", [False, pytest.param(True, marks=pytest.mark.full)])
def test_tiles_and_tta_give_the_models_result(tmp_path, rng, tta):
    model, noise = networks.Upscaler(), rng.integers(0, 256, (45, 67, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "in.png")
    upscale = Upscale(model.save(tmp_path / "model.onnx"))
    upscale(tmp_path / "in.png", tmp_path / "out.png", "-t", 20, *["-x"] * tta)
    assert_close(png.read(tmp_path / "out.png"), model.upscale(noise, tta), 1)


@thin(quick=0, long=1)
@pytest.mark.parametrize(
    ("options", "size"),
    [(("-s", 3), (201, 135)), (("--height", 100), (149, 100)), (("--width", 67), (67, 45))],
)
def test_sizes(tmp_path, upscale, options, size):
    Image.fromarray(PICTURE).save(tmp_path / "in.png")
    upscale(tmp_path / "in.png", tmp_path / "out.png", *options)
    result = Image.open(tmp_path / "out.png")
    assert result.size == size
    assert psnr(np.asarray(result.resize((67, 45))), PICTURE, peak=255) > 40


@pytest.mark.full
@pytest.mark.parametrize("folder", ["pic1", "pic2"])
def test_real_photos(tmp_path, upscale, folder):
    photos = media("IMG_1054.JPG").parent.with_name(folder)
    upscale(photos, tmp_path, "--width", 800)

    sources = [each for each in photos.iterdir() if each.suffix.lower() in (".jpg", ".png")]
    assert sorted(each.name for each in sources) == sorted(each.name for each in tmp_path.iterdir())
    for source in sources:
        before, after = Image.open(source), Image.open(tmp_path / Path(source).name)
        upright = ImageOps.exif_transpose(before)
        assert after.size == (800, round(800 * upright.height / upright.width))
        small = [
            np.asarray(each.convert("RGBA").convert("RGBa").resize((80, 60)))
            for each in (upright, after)
        ]
        assert psnr(*small, peak=255) > 38, source
        assert after.info.get("icc_profile") == before.info.get("icc_profile")
        assert after.getexif().get(MAKE) == before.getexif().get(MAKE)
