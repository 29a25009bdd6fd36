# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every element next to stock encoders, sinks and filters, judged by the pipeline's final pixels.

Those pixels are converted to RGB here, in float64 and according to their caps, without the plugin.
"""

import io

import numpy as np
import pytest
from compare import assert_close
from external import media
from PIL import Image
from pipelines import Gst, GstVideo, Pipeline, contents, decode, field, parse, planes, run
from sets import thin

WIDTH, HEIGHT = 256, 64
# Stripes, wide enough for their middles to survive any codec.
COLOURS = np.array(
    [
        (0, 0, 0),
        (255, 255, 255),
        (200, 30, 30),
        (30, 200, 30),
        (30, 30, 200),
        (128, 128, 128),
        (220, 200, 40),
        (40, 190, 210),
    ]
)
# The error of codecs and 8-bit converters. A wrong matrix or range is off by 15 or more.
LOSSY = 6
RED_AND_BLUE = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}

# Each leaves the stripes where they are, in proportion.
ELEMENTS = {
    "vkscale": "vkscale method=lanczos crop-y=16",
    "vkborderfill": "vkborderfill top=8 bottom=8 border-mode=reflect",
    "vktta": "vktta padding=0 variants=flip-y",
    "vkttamerge": "vktta tile-width=64 variants=identity+rotate-cw ! other/tensors ! vkttamerge",
}
SOURCES = ["I420,colorimetry=bt709", "NV12,colorimetry=1:4:7:1", "BGRx,colorimetry=sRGB"]

every_element = pytest.mark.parametrize("element", ELEMENTS.values(), ids=ELEMENTS)
every_source = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source[:4])


def yuv_matrix(matrix, is_full):
    """(M, b) with which M @ rgb + b is the stored Y, U and V."""
    red, blue = RED_AND_BLUE[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    ranges = np.array([255, 255, 255] if is_full else [219, 224, 224])
    return np.array(rows) * ranges[:, None] / 255, np.array([0 if is_full else 16, 128, 128])


def stripes(source):
    """A frame's bytes, and the start of a pipeline that gives them."""
    rgb = np.tile(np.repeat(COLOURS, WIDTH // len(COLOURS), axis=0), (HEIGHT, 1, 1))
    if source.startswith("BGRx"):
        parts = [np.dstack([rgb[..., ::-1], rgb[..., :1]])]
    else:
        is_i420 = source.startswith("I420")
        matrix, bias = yuv_matrix("bt709" if is_i420 else "bt601", is_full=not is_i420)
        yuv = np.rint(rgb @ matrix.T + bias)
        chroma = yuv[::2, ::2, 1:]
        parts = [yuv[..., 0], chroma.transpose(2, 0, 1) if is_i420 else chroma]
    caps = f"video/x-raw,format={source},width={WIDTH},height={HEIGHT},framerate=25/1"
    data = b"".join(part.astype(np.uint8).tobytes() for part in parts)
    return data, f"appsrc name=in format=time caps={caps}"


def to_rgb(sample):
    """Converts a sample of planar YUV or packed RGB."""
    info = GstVideo.VideoInfo.new_from_caps(sample.get_caps())
    if not info.finfo.flags & GstVideo.VideoFormatFlags.YUV:
        shape, step = (info.height, info.width), info.finfo.pixel_stride[0]
        return np.dstack(
            [
                np.ndarray(shape, np.uint8, contents(sample), offset, (info.stride[0], step))
                for offset in info.finfo.poffset[:3]
            ]
        )
    luma, *chroma = planes(sample)
    factors = [-(-a // b) for a, b in zip(luma.shape, chroma[0].shape, strict=True)]
    chroma = [np.kron(plane, np.ones(factors))[: info.height, : info.width] for plane in chroma]
    # GstVideoInfo silently replaces an RGB matrix in YUV caps, so check the caps themselves.
    if tag := field(sample, "colorimetry"):
        given = GstVideo.VideoColorimetry()
        assert given.from_string(tag)
        assert given.matrix != GstVideo.VideoColorMatrix.RGB, tag
    is_full = info.colorimetry.range.value_nick == "0-255"
    matrix, bias = yuv_matrix(info.colorimetry.matrix.value_nick, is_full)
    return (np.dstack([luma, *chroma]) - bias) @ np.linalg.inv(matrix).T


def assert_stripes(rgb, tolerance):
    columns = ((np.arange(len(COLOURS)) + 0.5) * rgb.shape[1] / len(COLOURS)).astype(int)
    for row in (0, rgb.shape[0] // 2, -1):
        assert_close(rgb[row, columns, :3], COLOURS, tolerance)


def send_stripes(source, rest):
    data, start = stripes(source)
    (sample,) = run(f"{start} ! {rest} ! fakesink name=out", data)
    return sample


@thin(quick=1, long=20)
@every_element
@every_source
@pytest.mark.parametrize(
    "encoder",
    [
        "pngenc",
        "avenc_bmp",
        "avenc_png",
        "avenc_tiff",
        "avenc_targa",
        "avenc_ppm",
        "jpegenc quality=98",
    ],
    ids=lambda encoder: encoder.split()[0],
)
def test_image_encoder(source, element, encoder):
    # The libav encoders also take YUV, which Pillow does not read in these containers.
    rgb_only = "video/x-raw,format={RGB,BGR,BGRA,RGBA} ! " if encoder == "avenc_tiff" else ""
    sample = send_stripes(source, f"{element} ! {rgb_only}{encoder}")
    picture = Image.open(io.BytesIO(contents(sample))).convert("RGB")
    assert_stripes(np.asarray(picture), 3 if "jpeg" in encoder else 2)


@thin(quick=1, long=15)
@every_element
@every_source
@pytest.mark.parametrize(
    ("encoder", "decoder"),
    [
        ("x264enc pass=quant quantizer=4", "h264parse ! avdec_h264"),
        ("x265enc qp=4 speed-preset=ultrafast log-level=none", "h265parse ! avdec_h265"),
        ("vp8enc max-quantizer=4", "vp8dec"),
        ("vp9enc max-quantizer=4", "vp9dec"),
        ("openh264enc qp-max=4", "h264parse ! avdec_h264"),
    ],
    ids=["x264", "x265", "vp8", "vp9", "openh264"],
)
def test_video_encoder(source, element, encoder, decoder):
    sample = send_stripes(source, f"{element} ! {encoder} ! {decoder}")
    assert_stripes(to_rgb(sample), LOSSY)


@thin(quick=1)
@every_element
@every_source
def test_ximagesink(display, source, element):
    data, start = stripes(source)
    sink = f"ximagesink name=out display={display}"
    assert_stripes(to_rgb(run(f"{start} ! {element} ! {sink}", data)[0]), 2)


@thin(quick=1)
@every_element
@every_source
def test_compositor(source, element):
    sample = send_stripes(source, f"{element} ! compositor ! video/x-raw,format=RGBA")
    assert_stripes(to_rgb(sample), LOSSY)


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "height"),
    [
        ("vkscale ! video/x-raw,width=48,height=30", 30),
        ("vkborderfill top=1 bottom=5 border-mode=replicate", 38),
        ("vkborderfill top=2 border-mode=symmetric", 34),
        ("vktta deinterlace=never tile-width=20 ! vkttamerge", 32),
    ],
)
def test_deinterlace_finds_the_fields_in_their_order(element, height):
    first, second = (81, 90, 240), (145, 54, 34)
    shapes = [(16, 64), (8, 32), (8, 32)]
    data = b"".join(
        np.tile(np.uint8([[a], [b]]), shape).tobytes()
        for a, b, shape in zip(first, second, shapes, strict=True)
    )
    samples = run(
        "appsrc name=in format=time caps=video/x-raw,format=I420,width=64,"
        "height=32,framerate=25/1,interlace-mode=interleaved,field-order=top-field-first ! "
        f"{element} ! deinterlace method=scalerbob ! fakesink name=out",
        data,
    )
    assert len(samples) == 2
    for sample, colour in zip(samples, (first, second), strict=True):
        assert planes(sample)[0].shape[0] == height
        for plane, value in zip(planes(sample), colour, strict=True):
            assert_close(plane, np.full(plane.shape, value), 0)


def first_frame_in_playbin(video_filter):
    player = Pipeline("playbin audio-sink=fakesink")
    sink = parse("appsink caps=video/x-raw,format=I420 wait-on-eos=false drop=true max-buffers=1")
    player.bin.set_property("uri", media("realshort.mp4").as_uri())
    player.bin.set_property("video-sink", sink)
    player.bin.set_property("video-filter", Gst.parse_bin_from_description(video_filter, True))
    return planes(player.run(out=sink)[0])


@thin(quick=1)
@pytest.mark.parametrize(
    ("element", "expected"),
    [
        ("vkscale crop-x=32", lambda luma: luma[:, 32:]),
        ("vkborderfill top=4 border-mode=wrap", lambda luma: np.vstack([luma[-4:], luma])),
        ("vktta padding=0 variants=flip-x", lambda luma: luma[:, ::-1]),
        ("vktta tile-width=200 variants=flip-x ! vkttamerge", lambda luma: luma),
    ],
    ids=ELEMENTS,
)
def test_playbin_video_filter(element, expected):
    original, filtered = first_frame_in_playbin("identity"), first_frame_in_playbin(element)
    assert_close(filtered[0], expected(original[0]), 0)


@pytest.mark.long
def test_animated_crop_is_muxed_whole(tmp_path):
    pipeline = Pipeline(
        "videotestsrc num-buffers=30 ! vkscale name=zoom ! video/x-raw,width=160,height=120 ! "
        "x264enc speed-preset=ultrafast ! mp4mux ! filesink",
        target=tmp_path / "zoom.mp4",
    )
    zoom = pipeline["zoom"]

    def zoom_in(_pad, info):
        frame = info.get_buffer().offset
        zoom.set_properties(crop_width=320 - 7 * frame, crop_height=240 - 3 * frame)
        return Gst.PadProbeReturn.OK

    zoom.get_static_pad("sink").add_probe(Gst.PadProbeType.BUFFER, zoom_in)
    pipeline.run()
    assert len(decode(tmp_path / "zoom.mp4")) == 30


def test_autovideoconvert_leaves_the_elements_alone():
    pipeline = Pipeline(
        "videotestsrc num-buffers=1 ! video/x-raw,format=I420 ! autovideoconvert ! "
        "fakesink name=out"
    )
    added = []
    pipeline.bin.connect("deep-element-added", lambda _top, _bin, element: added.append(element))
    assert len(pipeline.run()) == 1
    assert added
    assert not [each for each in added if each.get_factory().get_plugin_name() == "vkfilters"]
