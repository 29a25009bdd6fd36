# SPDX-License-Identifier: LGPL-2.1-or-later
"""With no property set, each element writes what the encoder or the sink behind it needs.

Files are read back by Pillow and ffmpeg, as a viewer would show them.
"""

import io
import json

import numpy as np
import pytest
from compare import assert_close
from external import ffmpeg
from networks import save_identity
from PIL import Image
from pipelines import Gst, GstVideo, contents, field, planes, run
from sets import thin

WIDTH, HEIGHT = 96, 32
BT709 = "I420,colorimetry=bt709"
FULL_RANGE = "I420,colorimetry=1:4:0:0"
HLG = "P010_10LE,colorimetry=bt2100-hlg"
# HLG's reference white is 75% of its signal. Tone mapping makes that 229 in sRGB, and 214 in the
# limited range of BT.709. A reader that ignores the tag shows 191.
HLG_WHITE, HLG_WHITE_IN_SRGB, HLG_WHITE_IN_BT709 = 721, 229, 214
LOSSLESS_X264 = "x264enc pass=quant quantizer=0 speed-preset=ultrafast"

# Each of these leaves the picture as it is.
ELEMENTS = {
    "vkscale": "vkscale",
    "vkborderfill": "vkborderfill",
    "vkttamerge": "vktta tile-width=64 variants=identity ! other/tensors ! vkttamerge",
    "vknetwork": "vknetwork",
    "vkupscale": "vkupscale",
}
every_element = pytest.mark.parametrize("element", ELEMENTS.values(), ids=ELEMENTS)


def video_buffer(caps, pictures):
    """`pictures` has an array of samples, or of pixels, for each plane."""
    info = GstVideo.VideoInfo.new_from_caps(Gst.Caps.from_string(caps))
    data = np.zeros(info.size, np.uint8)
    for picture, offset, stride in zip(pictures, info.offset, info.stride, strict=False):
        rows = np.ascontiguousarray(picture).reshape(len(picture), -1).view(np.uint8)
        np.ndarray(rows.shape, np.uint8, data, offset, (stride, 1))[:] = rows
    buffer = Gst.Buffer.new_wrapped(data.tobytes())
    GstVideo.buffer_add_video_region_of_interest_meta(buffer, "all", 0, 0, info.width, info.height)
    return buffer


@pytest.fixture
def send(tmp_path):
    """send(format, planes, elements) runs one frame through, and returns the last sample."""
    model = save_identity(tmp_path / "identity.onnx", channels=3)

    def send_frame(video, pictures, elements, target=None):
        height, width = pictures[0].shape[:2]
        caps = f"video/x-raw,format={video},width={width},height={height},framerate=25/1"
        if "name=out" not in elements and not target:
            elements += " ! fakesink name=out"
        samples = run(
            f"appsrc name=in format=time caps={caps} ! {elements}",
            video_buffer(caps, pictures),
            model=model,
            target=target,
        )
        return samples[-1] if samples else None

    return send_frame


def stripes(video, colours, height=HEIGHT):
    """The planes of I420 or P010 with a stripe for each (Y, U, V)."""
    yuv = np.tile(np.repeat(colours, WIDTH // len(colours), axis=0), (height, 1, 1))
    if video.startswith("P010"):
        yuv = yuv.astype(np.uint16) << 6
        return [yuv[..., 0], yuv[::2, ::2, 1:]]
    yuv = yuv.astype(np.uint8)
    return [yuv[..., 0], yuv[::2, ::2, 1], yuv[::2, ::2, 2]]


def hlg_white():
    return stripes(HLG, [(HLG_WHITE, 512, 512)])


def open_picture(sample):
    return Image.open(io.BytesIO(contents(sample)))


def assert_shows(sample, colours, tolerance):
    rgb = np.asarray(open_picture(sample).convert("RGB"))
    columns = ((np.arange(len(colours)) + 0.5) * rgb.shape[1] / len(colours)).astype(int)
    assert_close(rgb[len(rgb) // 2, columns], np.array(colours), tolerance)


def probe(path):
    streams = ffmpeg("-show_streams", "-of", "json", path, program="ffprobe")
    return json.loads(streams)["streams"][0]


# ---- Picture files ----

# Black, white and red
IN_BT709 = [(16, 128, 128), (235, 128, 128), (63, 102, 240)]
IN_RGB = [(0, 0, 0), (255, 255, 255), (255, 0, 0)]


@thin(quick=2)
@pytest.mark.parametrize(
    "element",
    [*ELEMENTS.values(), "vktta padding=0 variants=identity", "vkroi fit=fill"],
)
def test_jpeg_has_full_range(send, element):
    assert_shows(send(BT709, stripes(BT709, IN_BT709), f"{element} ! jpegenc"), IN_RGB, 3)


@thin(quick=2)
@pytest.mark.parametrize(
    "rest",
    [
        "queue ! videoconvert ! video/x-raw,format=Y42B ! identity ! jpegenc",
        "avenc_mjpeg",
        "encodebin profile=image/jpeg",
        "tee name=t ! queue ! jpegenc ! fakesink t. ! queue ! jpegenc",
    ],
)
def test_jpeg_encoder_is_found_behind_other_elements(send, rest):
    assert_shows(send(BT709, stripes(BT709, IN_BT709), f"vkscale ! {rest}"), IN_RGB, 4)


def test_untagged_video_becomes_full_range_jpeg(send):
    assert_shows(send("I420", stripes("I420", IN_BT709[:2]), "vkscale ! jpegenc"), IN_RGB[:2], 1)


@thin(quick=2)
@pytest.mark.parametrize(
    "rest",
    [
        "video/x-raw,colorimetry=bt709 ! identity name=out ! jpegenc ! fakesink",
        "identity name=out ! tee name=t ! queue ! jpegenc ! fakesink t. ! queue ! fakesink",
        "identity name=out ! compositor ! jpegenc ! fakesink",
        "identity name=out ! vkscale ! jpegenc ! fakesink",
    ],
    ids=["explicit caps", "another branch", "a mixer", "another of ours"],
)
def test_jpeg_encoder_does_not_choose_the_colorimetry(send, rest):
    pictures = stripes(BT709, IN_BT709)
    sample = send(BT709, pictures, f"vkscale ! {rest}")
    assert field(sample, "colorimetry") == "bt709"
    assert_close(planes(sample)[0], pictures[0], 0)


@thin(quick=1)
@every_element
def test_webp_has_limited_range(send, element):
    pictures = stripes(FULL_RANGE, [(235, 128, 128), (20, 128, 128), (76, 85, 255)])
    sample = send(FULL_RANGE, pictures, f"{element} ! webpenc quality=100")
    assert_shows(sample, [(235, 235, 235), (20, 20, 20), (255, 0, 0)], 3)


@pytest.mark.long
def test_limited_range_rgb_is_expanded_for_a_picture_file(send):
    picture = np.full((HEIGHT, WIDTH, 3), 235, np.uint8)
    assert_shows(send("RGB,colorimetry=2:1:7:1", [picture], "vkscale ! pngenc"), [(255,) * 3], 0)


@pytest.mark.long
def test_wide_gamut_becomes_srgb_in_a_picture_file(send):
    video = "I420,colorimetry=bt2020"
    pictures = stripes(video, [(120, 100, 160)])
    explicit = send(video, pictures, "vkscale ! video/x-raw,colorimetry=sRGB ! pngenc")
    relabelled = send(video, pictures, "vkscale color-conversion=never ! pngenc")
    colour = open_picture(explicit).getpixel((0, 0))

    assert abs(colour[0] - open_picture(relabelled).getpixel((0, 0))[0]) > 10
    assert_shows(send(video, pictures, "vkscale ! pngenc"), [colour], 0)


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "caps", "size"),
    [
        ("vkscale", "", (114, 64)),
        ("vkupscale", "", (114, 64)),
        ("vkscale", ",width=48", (48, 27)),
        ("vkscale", ",pixel-aspect-ratio=32/27", (96, 64)),
        ("vkborderfill", "", (96, 64)),
        ("vktta padding=0 variants=identity", "", (96, 64)),
    ],
)
def test_picture_file_has_square_pixels(send, element, caps, size):
    video = f"{BT709},pixel-aspect-ratio=32/27"
    sample = send(video, stripes(BT709, IN_BT709, 64), f"{element} ! video/x-raw{caps} ! pngenc")
    assert open_picture(sample).size == size
    assert_shows(sample, IN_RGB, 2)


def test_picture_file_is_progressive(send):
    video = f"{BT709},interlace-mode=interleaved"
    chain = "vkscale ! identity name=out ! jpegenc ! fakesink"
    sample = send(video, stripes(BT709, IN_BT709), chain)
    assert field(sample, "interlace-mode") in ("progressive", None)


# ---- Video encoders ----


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "video", "encoder"),
    [
        *[(element, "RGB", "x264enc") for element in ELEMENTS.values()],
        ("vkscale", "RGBA", "videoconvert ! x264enc"),
        ("vkscale", "RGB", "x265enc log-level=none ! h265parse"),
        ("vkscale", "RGB", "vp9enc"),
    ],
)
def test_rgb_is_encoded_as_420(send, tmp_path, element, video, encoder):
    path, colour = tmp_path / "out.mkv", (200, 30, 90, 255)[: len(video)]
    picture = np.full((64, WIDTH, len(video)), colour, np.uint8)
    send(video, [picture], f"{element} ! {encoder} ! matroskamux ! filesink", target=path)

    assert probe(path)["pix_fmt"] == "yuv420p"
    shown = np.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"), np.uint8)
    assert_close(shown.reshape(64, WIDTH, 3), picture[..., :3], 4)


@thin(quick=1)
@pytest.mark.parametrize(
    ("video", "rest", "expected"),
    [
        ("Y444", "x264enc", "Y444"),
        ("RGB", "videoconvert ! video/x-raw,format=Y444 ! x264enc", "RGB"),
        ("RGBA", "videoconvert ! avenc_ffv1", "RGBA"),
        ("RGBA", "avenc_prores_ks", "A444_10LE"),
    ],
)
def test_colour_is_not_subsampled_without_need(send, video, rest, expected):
    black = np.zeros((HEIGHT, WIDTH), np.uint8)
    sample = send(video, [black], f"vkscale ! identity name=out ! {rest} ! fakesink")
    assert field(sample, "format") == expected


def noise(width, height):
    """The planes of I420 whose colours RGB can hold, so that they survive a model."""
    luma = np.random.default_rng(width).integers(60, 190, (height, width), np.uint8)
    return [luma, *(np.full((-(-height // 2), -(-width // 2)), c, np.uint8) for c in (120, 140))]


def encode_losslessly(send, video, pictures, chain):
    return planes(send(video, pictures, f"{chain} ! {LOSSLESS_X264} ! avdec_h264"))


@thin(quick=1)
@every_element
def test_odd_size_gains_a_repeated_column_and_row(send, element):
    pictures = noise(71, 45)
    got = encode_losslessly(send, "I420", pictures, element)

    assert_close(got[0], np.pad(pictures[0], (0, 1), "edge"), 0)
    for plane, expected in zip(got[1:], pictures[1:], strict=True):
        assert_close(plane, expected, 0)


@pytest.mark.long
@pytest.mark.parametrize(
    ("size", "chain", "expected"),
    [
        ((72, 45), "vkscale ! queue ! videoconvert", lambda y: np.pad(y, ((0, 1), (0, 0)), "edge")),
        (
            (71, 44),
            "vkscale video-direction=90l",
            lambda y: np.pad(np.rot90(y), ((0, 1), (0, 0)), "edge"),
        ),
        (
            (70, 44),
            "vkborderfill left=1 border-value=<50>",
            lambda y: np.hstack([np.full((44, 1), 50), y, y[:, -1:]]),
        ),
        (
            (71, 44),
            "vkscale video-direction=vert ! vkborderfill inside=true top=2 border-value=<50>",
            lambda y: np.vstack([np.full((2, 72), 50), np.hstack([y, y[:, -1:]])[-3::-1]]),
        ),
        # The user's own way to an even size still works.
        ((71, 44), "vkscale ! videocrop right=1", lambda y: y[:, :-1]),
        ((71, 44), "vkscale ! videobox right=1", lambda y: y[:, :-1]),
        (
            (71, 44),
            "vkscale ! vkborderfill multiple=2 border-mode=wrap",
            lambda y: np.hstack([y, y[:, :1]]),
        ),
    ],
)
def test_even_size_along_other_chains(send, size, chain, expected):
    pictures = noise(*size)
    assert_close(encode_losslessly(send, "I420", pictures, chain)[0], expected(pictures[0]), 0)


@pytest.mark.long
@pytest.mark.parametrize(
    ("encoder", "padding"),
    [(f"{LOSSLESS_X264} ! avdec_h264", 1), ("vp9enc max-quantizer=0 ! vp9dec", 0)],
)
def test_rgb_of_odd_size_is_not_scaled(send, encoder, padding):
    grey = noise(71, 45)[0]
    sample = send("RGB", [np.dstack([grey] * 3)], f"vkscale ! {encoder}")

    assert field(sample, "format") == "I420"
    assert_close(planes(sample)[0], np.pad(16 + grey / 255 * 219, (0, padding), "edge"), 1.5)


# ---- HDR ----


@thin(quick=1)
@every_element
@pytest.mark.parametrize("encoder", ["videoconvert ! pngenc", "jpegenc"])
def test_hdr_becomes_sdr_in_a_picture_file(send, element, encoder):
    assert_shows(send(HLG, hlg_white(), f"{element} ! {encoder}"), [(HLG_WHITE_IN_SRGB,) * 3], 2)


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "rest"),
    [
        *[(element, "video/x-raw,format=I420") for element in ELEMENTS.values()],
        ("vkscale", "videoconvert ! video/x-raw,format=I420"),
        ("vkscale", "vp8enc min-quantizer=0 max-quantizer=0 ! vp8dec"),
    ],
)
def test_hdr_becomes_sdr_in_8_bits(send, element, rest):
    sample = send(HLG, hlg_white(), f"{element} ! {rest}")
    assert_close(planes(sample)[0], np.full((HEIGHT, WIDTH), HLG_WHITE_IN_BT709), 1)
    assert "vp8" in rest or field(sample, "colorimetry") == "bt709"


@pytest.mark.long
def test_hdr_becomes_sdr_on_a_screen(send, display, monkeypatch):
    monkeypatch.setenv("DISPLAY", display)
    sample = send(HLG, hlg_white(), "vkscale ! identity name=out ! glimagesink")
    caps = sample.get_caps().to_string()
    converted = send(HLG, hlg_white(), "vkscale ! video/x-raw,format=I420")

    assert "bt2100" not in caps, caps
    shown = GstVideo.video_convert_sample(sample, converted.get_caps(), Gst.CLOCK_TIME_NONE)
    assert_close(planes(shown)[0], planes(converted)[0], 1)


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "rest"),
    [
        ("vkscale", "x265enc log-level=none"),
        ("vkscale", "videoconvert ! x264enc"),
        ("vkscale", "videoconvert ! video/x-raw,format=I420,colorimetry=bt2100-hlg"),
        ("vkscale color-conversion=never", "videoconvert ! pngenc"),
    ],
)
def test_hdr_stays_where_it_can_or_is_asked_for(send, element, rest):
    sample = send(HLG, hlg_white(), f"{element} ! identity name=out ! {rest} ! fakesink")
    info = GstVideo.VideoInfo.new_from_caps(sample.get_caps())
    assert info.colorimetry.transfer == GstVideo.VideoTransferFunction.ARIB_STD_B67


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "caps", "expected"),
    [
        ("vkscale", "", HLG_WHITE_IN_SRGB),
        ("vkborderfill", "", HLG_WHITE_IN_SRGB),
        ("vkroi fit=fill", "", HLG_WHITE_IN_SRGB),
        ("vkscale color-conversion=never", "", 191),
        # Tiles and picture models give the video back, so they keep its transfer function.
        ("vktta variants=identity", "", 191),
        ("vknetwork", "", 191),
        ("vkupscale", "", 191),
        ("vkupscale", ",dimensions=48:16:3:1", 191),
    ],
)
def test_hdr_in_a_tensor(send, element, caps, expected):
    sample = send(HLG, hlg_white(), f"{element} ! other/tensors,types=uint8{caps}")
    assert set(contents(sample)) == {expected}


@pytest.mark.long
@pytest.mark.parametrize(
    ("wanted", "is_kept"),
    [
        ("format=I420_10LE", True),
        ("format=I420", False),
        ("colorimetry=bt709", False),
        ("colorimetry=bt2100-hlg", False),
    ],
)
@pytest.mark.parametrize("element", ["vkscale", ELEMENTS["vkttamerge"]])
def test_hdr_format_field_goes_with_the_transfer_function(send, element, wanted, is_kept):
    video = "P010_10LE,colorimetry=bt2100-pq,hdr-format=hdr10"
    sample = send(video, hlg_white(), f"{element} ! video/x-raw,{wanted}")
    assert field(sample, "hdr-format") == ("hdr10" if is_kept else None)
