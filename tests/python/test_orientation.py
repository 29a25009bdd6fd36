# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real files with an orientation tag come out upright, and are never rotated twice."""

import io

import numpy as np
import pytest
from compare import assert_close
from external import ffmpeg, media
from networks import save_identity
from PIL import Image, ImageOps
from pipelines import H264_FILE, Gst, GstVideo, contents, decode, planes, run
from sets import thin

EXIF_ORIENTATION = 0x112


def tag_as_portrait(source, path, *options):
    """Writes three frames with a tag that makes players rotate them 90 degrees clockwise."""
    ffmpeg("-i", source, "-frames:v", "3", "-an", *options, path.with_stem("plain"))
    plain = ["-i", path.with_stem("plain"), "-c", "copy"]
    # ffmpeg 6 replaced the metadata key with an option.
    if b"-display_rotation" in ffmpeg("-h", "full"):
        ffmpeg("-display_rotation", "270", *plain, path)
    else:
        ffmpeg(*plain, "-metadata:s:v", "rotate=270", path)
    return path


def shown(path, width, height):
    """The luma of the first frame. ffmpeg obeys the file's rotation, as players do."""
    data = ffmpeg("-i", path, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "yuv420p", "-")
    assert len(data) == width * height * 3 // 2
    return np.frombuffer(data, np.uint8, width * height).reshape(height, width)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A clip that is stored as 96x64, and shown as 64x96."""
    path = tmp_path_factory.mktemp("clip") / "portrait.mp4"
    return tag_as_portrait(media("realshort.mp4"), path, "-vf", "scale=96:64,setsar=1")


def run_decoded(clip, elements, **paths):
    return run(f"filesrc ! decodebin ! {elements}", source=clip, **paths)


@thin(quick=1)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_comes_out_upright_once(tmp_path, orientation):
    source, rotated = tmp_path / "in.jpg", tmp_path / "out.jpg"
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = orientation
    Image.open(media("chelsea.png")).crop((0, 0, 448, 288)).save(source, exif=exif, quality=95)
    run(
        "filesrc ! jpegparse ! jpegdec ! vkscale ! jpegenc quality=98 ! jifmux ! filesink",
        source=source,
        target=rotated,
    )

    result = Image.open(rotated)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(source)), float)
    assert result.getexif().get(EXIF_ORIENTATION, 1) == 1
    assert np.asarray(result).shape == expected.shape
    assert np.abs(np.asarray(result) - expected).mean() < 2


LOSSLESS = "x264enc pass=quant quantizer=0 speed-preset=ultrafast"


@pytest.mark.long
def test_phone_clip_comes_out_upright_once(tmp_path):
    phone, rotated = media("VID_20191220_170832.mp4"), tmp_path / "rotated.mp4"
    tagged = tag_as_portrait(phone, tmp_path / "tagged.mp4", "-c", "copy")
    run(
        f"{H264_FILE} ! vkscale method=nearest-neighbour ! {LOSSLESS} ! mp4mux ! filesink",
        source=tagged,
        target=rotated,
    )

    (first, *_) = decode(rotated)
    assert_close(planes(first)[0], shown(tagged, 1080, 1920), 0)
    assert_close(shown(rotated, 1080, 1920), planes(first)[0], 0)


@thin(quick=4)
@pytest.mark.parametrize(
    "chain",
    [
        "vkscale",
        "vkscale ! vkscale",
        "vkscale video-direction=90r",
        "vkscale ! videoflip video-direction=auto",
        "vkscale ! queue ! videoflip method=clockwise",
        "videoflip video-direction=auto ! queue ! vkscale",
        "videoflip video-direction=90r ! vkscale",
        "vkscale ! vkscale video-direction=90r",
        "vkscale video-direction=90r ! vkscale",
        "vkscale video-direction=90r ! videoflip video-direction=auto",
        "vkscale video-direction=identity ! vkscale",
        "tee name=t ! queue ! videoflip method=rotate-180 ! fakesink t. ! queue ! vkscale",
    ],
)
def test_picture_is_rotated_exactly_once(clip, chain):
    (first, *_) = run_decoded(clip, f"{chain} ! fakesink name=out")
    assert_close(planes(first)[0], shown(clip, 64, 96), 0)


@pytest.mark.long
def test_sink_with_a_rotation_of_its_own_gets_the_picture_as_it_is(clip, display, monkeypatch):
    monkeypatch.setenv("DISPLAY", display)
    sink = "glimagesink rotate-method=clockwise"
    (first, *_) = run_decoded(clip, f"vkscale ! video/x-raw ! identity name=out ! {sink}")
    assert planes(first)[0].shape == (64, 96)


@thin(quick=1)
@pytest.mark.parametrize(
    ("rest", "name"),
    [
        (f"vkscale video-direction=90r ! {LOSSLESS} ! mp4mux", "out.mp4"),
        (f"vkscale ! queue ! {LOSSLESS} ! matroskamux", "out.mkv"),
        # A muxer may refuse a second set of caps, so the first must be upright.
        ("vkscale ! matroskamux", "out.mkv"),
        ("vkscale ! avimux", "out.avi"),
        ("vkscale ! y4menc", "out.y4m"),
        ("vkscale ! video/x-raw,format=UYVY ! qtmux", "out.mov"),
        ("vkscale ! queue ! vkborderfill ! vkscale ! video/x-raw,format=UYVY ! qtmux", "out.mov"),
    ],
)
def test_file_plays_upright(clip, tmp_path, rest, name):
    run_decoded(clip, f"{rest} ! filesink", target=tmp_path / name)
    assert_close(shown(tmp_path / name, 64, 96), shown(clip, 64, 96), 0)


@pytest.mark.long
def test_portrait_clip_in_a_landscape_size_gets_bars(clip):
    (first, *_) = run_decoded(clip, "vkscale ! video/x-raw,width=160,height=96 ! fakesink name=out")
    assert GstVideo.VideoInfo.new_from_caps(first.get_caps()).par_n == 1
    expected = np.pad(shown(clip, 64, 96), ((0, 0), (48, 48)), constant_values=16)
    assert_close(planes(first)[0], expected, 0)


@pytest.mark.long
@pytest.mark.parametrize(
    ("options", "caps", "bars"),
    [("", "", 0), ("tile-size=40", "", 0), ("", ",width=160,height=96", 48)],
)
def test_upscaled_file_plays_upright(clip, tmp_path, options, caps, bars):
    model = save_identity(tmp_path / "identity.onnx", channels=1)
    run_decoded(
        clip,
        f"vkupscale {options} ! video/x-raw{caps} ! {LOSSLESS} ! mp4mux ! filesink",
        model=model,
        target=tmp_path / "out.mp4",
    )
    expected = np.pad(shown(clip, 64, 96).clip(16, 235), ((0, 0), (bars, bars)), constant_values=16)
    assert_close(shown(tmp_path / "out.mp4", 64 + 2 * bars, 96), expected, 0)


@pytest.mark.long
def test_png_is_upright(clip):
    (sample,) = run_decoded(clip, "vkscale ! pngenc snapshot=true ! fakesink name=out")
    grey = np.asarray(Image.open(io.BytesIO(contents(sample))).convert("L"))
    assert np.abs(grey - (shown(clip, 64, 96) - 16.0) * 255 / 219).mean() < 3


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "rows", "columns"),
    [("vkscale", slice(0, 96), slice(0, 64)), ("vkroi", slice(10, 50), slice(26, 56))],
)
def test_tensor_is_upright(clip, element, rows, columns):
    expected = shown(clip, 64, 96)[rows, columns]
    height, width = expected.shape
    # A hardware decoder would otherwise output GPU memory, or rows with padding.
    (frame, *_) = run_decoded(clip, "videoconvert ! video/x-raw,format=Y444 ! fakesink name=out")
    buffer = Gst.Buffer.new_wrapped(contents(frame))
    GstVideo.buffer_add_video_region_of_interest_meta(buffer, "box", 10, 8, 40, 30)
    (first,) = run(
        f'appsrc name=in format=time caps="{frame.get_caps().to_string()}" ! '
        f"taginject tags=image-orientation=rotate-90 ! {element} ! "
        f"other/tensors,types=uint8,dimensions={width}:{height}:1:1 ! fakesink name=out",
        buffer,
    )

    got = np.frombuffer(contents(first), np.uint8).reshape(height, width)
    assert_close(got, ((expected - 16.0) * 255 / 219).clip(0, 255), 0.51)
