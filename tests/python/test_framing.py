# SPDX-License-Identifier: LGPL-2.1-or-later
"""Windows against Pillow's box, and real files that lie on their side."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from pipelines import (
    FORENSICS,
    IMAGEIO,
    assert_close,
    decoder,
    ffmpeg,
    pillow,
    planes,
    reader,
    run,
    vkscale,
)

EXIF_ORIENTATION = 0x112
FILTERS = {
    "bilinear2": Image.Resampling.BILINEAR,
    "catrom": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


@pytest.mark.parametrize("method", FILTERS)
@pytest.mark.parametrize(
    ("fit", "zoom", "pan", "window"),
    [
        ("cover", 1, (0.5, 0.5), (61 * 40 / 33, 61)),
        ("cover", 1.37, (0.1, 1), (61 * 40 / 33, 61)),
        ("fill", 4.9, (0.77, 0.3), (97, 61)),
    ],
)
def test_window_is_pillows_box(method, fit, zoom, pan, window):
    image = np.random.default_rng(1).integers(0, 256, (61, 97, 3), np.uint8)
    size = np.divide(window, zoom)
    start = pan * ((97, 61) - size)
    box = (*start, *np.minimum(start + size, (97, 61)))

    got = vkscale(image, (40, 33), method, f"fit={fit} zoom={zoom} pan-x={pan[0]} pan-y={pan[1]}")
    expected = np.dstack([pillow(image[..., c], (40, 33), FILTERS[method], box) for c in range(3)])
    assert_close(got, expected.clip(0, 255), 0.51)


def test_torchvisions_resize_and_centre_crop():
    image = np.random.default_rng(2).integers(0, 256, (384, 576, 3), np.uint8)

    got = vkscale(image, (224, 224), "bilinear2", "fit=cover zoom=1.142857")
    resized = np.asarray(Image.fromarray(image).resize((384, 256), Image.Resampling.BILINEAR))
    assert_close(got, resized[16:240, 80:304], 1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_comes_out_upright_once(tmp_path, orientation):
    source, turned = tmp_path / "in.jpg", tmp_path / "out.jpg"
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = orientation
    Image.open(IMAGEIO / "chelsea.png").crop((0, 0, 448, 288)).save(source, exif=exif, quality=95)
    run(
        f"{reader(source)} ! jpegparse ! jpegdec ! vkscale video-direction=auto ! "
        f"jpegenc quality=98 ! jifmux ! filesink location={turned}"
    )

    result = Image.open(turned)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(source)), float)
    assert result.getexif().get(EXIF_ORIENTATION, 1) == 1
    assert np.asarray(result).shape == expected.shape
    assert np.abs(np.asarray(result) - expected).mean() < 2


def test_phone_clip_comes_out_upright_once(tmp_path):
    tagged, turned = tmp_path / "tagged.mp4", tmp_path / "turned.mp4"
    phone = FORENSICS / "movie1/VID_20191220_170832.mp4"
    rotation = "-metadata:s:v", "rotate=270"
    ffmpeg("-i", phone, "-frames:v", "3", "-an", "-c", "copy", *rotation, tagged)
    run(
        f"{decoder(tagged)} ! vkscale video-direction=auto method=nearest-neighbour ! "
        "x264enc pass=quant quantizer=0 speed-preset=ultrafast ! "
        f"mp4mux ! filesink location={turned}"
    )

    def shown(path):
        """ffmpeg obeys the file's rotation, as players do."""
        data = ffmpeg("-i", path, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "yuv420p", "-")
        return np.frombuffer(data, np.uint8, 1920 * 1080).reshape(1920, 1080)

    (first, *_) = run(f"{decoder(turned)} ! fakesink name=out")
    assert_close(planes(first)[0], shown(tagged), 0)
    assert_close(shown(turned), shown(tagged), 0)
