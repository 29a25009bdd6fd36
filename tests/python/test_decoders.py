# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files in the formats of editors, cameras and capture cards become the photo they were made of."""

import numpy as np
import pytest
from external import ffmpeg, media
from PIL import Image
from pipelines import Pipeline

PRORES = "-c:v prores_ks -qscale:v 1 -color_primaries bt709 -color_trc bt709 -colorspace bt709"
DV = "-r 30000/1001 -c:v dvvideo"
# GStreamer 1.28 outputs nothing for VP9 with alpha if the clip has only one frame.
VP9 = "-frames:v 3 -c:v libvpx-vp9 -lossless 1"

# The file's name, ffmpeg's pixel format and options, and the format that the decoder outputs.
FILES = {
    "prores-422": ("in.mov", "yuv422p10le", PRORES, "I422_10LE"),
    "prores-4444": ("in.mov", "yuva444p10le", f"{PRORES} -profile:v 4444", "A444_10LE"),
    "vp9-alpha": ("in.webm", "yuva420p", VP9, "A420"),
    "dv-411": ("in.avi", "yuv411p", DV, "Y41B"),
    "v210": ("in.mov", "yuv422p10le", "-c:v v210", "v210"),
    "paletted": ("in.avi", "pal8", "-c:v zmbv", "RGB8P"),
    "png-grey": ("in.png", "gray16be", "", "GRAY16_BE"),
    "png-alpha": ("in.png", "rgba64be", "", "ARGB64"),
    "png-grey-alpha": ("in.png", "ya16be", "", "ARGB64"),
}


def make_photo(path, pixel_format):
    """Saves a photo reduced to what the pixel format can hold, and returns it as RGBA."""
    photo = Image.open(media("chelsea.png")).resize((720, 480), Image.Resampling.BICUBIC)
    if pixel_format.startswith(("gray", "ya")):
        photo = photo.convert("L")
    if pixel_format == "pal8":
        photo = photo.quantize()
    photo.save(path)
    pixels = np.array(photo.convert("RGBA"))
    if pixel_format.startswith(("yuva", "rgba", "ya")):
        pixels[..., 3] = np.linspace(0, 255, 720)
        Image.fromarray(pixels).save(path)
    return pixels.astype(float)


def convert(source, rest):
    """Writes the file "result" beside `source`, and returns the format that vkscale received."""
    pipeline = Pipeline(
        f"filesrc ! decodebin ! vkscale name=scaler ! {rest} ! filesink",
        source=source,
        target=source.with_name("result"),
    )
    formats = []

    def note(pad, _spec):
        if caps := pad.get_current_caps():
            formats.append(caps.get_structure(0).get_string("format"))

    pipeline["scaler"].get_static_pad("sink").connect("notify::caps", note)
    pipeline.run()
    return formats[-1]


def mean_error(got, expected):
    """The mean absolute error of the worst channel."""
    return abs(got - expected).mean(axis=(0, 1)).max()


@pytest.mark.long
@pytest.mark.parametrize("kind", FILES)
def test_png_and_h264_show_the_photo(tmp_path, kind):
    name, pixel_format, options, decoded = FILES[kind]
    source, result = tmp_path / name, tmp_path / "result"
    photo = make_photo(tmp_path / "photo.png", pixel_format)
    # What the codecs and chroma subsampling lose. The wrong matrix would cost more than 3.
    tolerance = 2 if options == DV else 1
    matrix = "bt709" if "bt709" in options else "bt601"
    ffmpeg(
        *(("-loop", "1") if options == VP9 else ()),
        *("-i", tmp_path / "photo.png", "-sws_flags", "accurate_rnd+full_chroma_inp"),
        *(("-vf", f"scale=out_color_matrix={matrix}") if "yuv" in pixel_format else ()),
        *("-pix_fmt", pixel_format, *options.split(), source),
    )

    assert convert(source, "pngenc") == decoded
    png = Image.open(result)
    if png.mode.startswith("I"):
        png = Image.fromarray(np.rint(np.asarray(png) / 257).astype(np.uint8))
    # DV's pixels are 8:9, and those of a PNG are square.
    square = Image.fromarray(photo.astype(np.uint8)).resize((640, 480), Image.Resampling.BILINEAR)
    expected = np.asarray(square, float) if options == DV else photo
    assert mean_error(np.asarray(png.convert("RGBA")), expected) < tolerance

    convert(
        source,
        "video/x-raw,colorimetry=bt709 ! x264enc pass=quant quantizer=2 ! "
        "video/x-h264,stream-format=byte-stream",
    )
    rgb = ffmpeg(
        *("-i", result, "-vf", "scale=flags=accurate_rnd+full_chroma_int:in_color_matrix=bt709"),
        *("-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"),
    )
    shown = np.frombuffer(rgb, np.uint8).reshape(480, 720, 3)
    assert mean_error(shown, photo[..., :3]) < (2 if pixel_format == "pal8" else tolerance)
