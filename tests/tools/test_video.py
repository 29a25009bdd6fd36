# SPDX-License-Identifier: LGPL-2.1-or-later
"""The picture and the timing of the videos that gst-vkupscale writes."""

import os
import re
import struct

import clips
import numpy as np
import pytest
from clips import H264, H265, RATE, assert_frames, assert_in_sync, draw, frame_times, make_clip
from compare import psnr
from external import ffmpeg, media, run_program
from sets import thin
from tool import program

pytestmark = pytest.mark.long

DOUBLED = (128, 96)
MPEG2 = ("-c:v", "mpeg2video", "-q:v", "1", "-bf", "2")
MPEG4 = ("-c:v", "mpeg4", "-q:v", "1")
VP9 = ("-c:v", "libvpx-vp9", "-crf", "5", "-b:v", "0", "-pix_fmt", "yuv420p")
SOURCES = {
    "h264.mkv": H264,
    "h264.mp4": H264,
    "h264.ts": H264,
    "h264.avi": (*H264, "-c:a", "pcm_s16le"),
    "h264.flv": (*H264, "-c:a", "aac"),
    "h265.mkv": (*H265, "-pix_fmt", "yuv420p"),
    "h265.ts": (*H265, "-pix_fmt", "yuv420p"),
    "vp8.webm": ("-c:v", "libvpx", "-crf", "4", "-b:v", "2M"),
    "vp9.webm": VP9,
    "av1.mkv": ("-c:v", "libaom-av1", "-crf", "5", "-cpu-used", "8", "-pix_fmt", "yuv420p"),
    "mpeg2.ts": MPEG2,
    "mpeg2.vob": (*MPEG2, "-c:a", "ac3"),
    "mpeg4.avi": (*MPEG4, "-c:a", "pcm_s16le"),
    "xvid.AVI": (*MPEG4, "-bf", "2", "-vtag", "XVID", "-c:a", "libmp3lame"),
    "mjpeg.avi": ("-c:v", "mjpeg", "-q:v", "1", "-pix_fmt", "yuvj422p", "-c:a", "pcm_s16le"),
    "huffyuv.avi": ("-c:v", "huffyuv", "-pix_fmt", "yuv422p", "-c:a", "pcm_s16le"),
    "ffv1.mkv": ("-c:v", "ffv1", "-pix_fmt", "bgr0"),
    "prores.mov": ("-c:v", "prores_ks"),
    "wmv2.wmv": ("-c:v", "wmv2", "-q:v", "1"),
    "theora.ogv": ("-c:v", "libtheora", "-q:v", "10", "-pix_fmt", "yuv420p"),
}


def check_source(tmp_path, upscale, name, output):
    source, output = make_clip(tmp_path / name, *SOURCES[name]), tmp_path / output
    result = upscale(source, output)

    assert_frames(output, DOUBLED, draw(12))
    np.testing.assert_allclose(np.diff(frame_times(output)), 1 / RATE, atol=1e-3)
    assert_in_sync(output)
    return result


@pytest.mark.quick
def test_first_line_names_device_model_and_encoder(tmp_path, upscale):
    result = check_source(tmp_path, upscale, "h264.mkv", "out.mkv")
    first, last = result.stdout.splitlines()
    assert first.startswith("Device: ")
    assert ", model: doubler.onnx, encoder: " in first
    assert "12 frames" in last
    assert result.stderr == ""


@pytest.mark.parametrize("name", ["h264.mp4", "h264.ts", "vp9.webm", "xvid.AVI", "mpeg2.vob"])
def test_common_sources(tmp_path, upscale, name):
    assert check_source(tmp_path, upscale, name, "out.mkv").stderr == ""


@pytest.mark.full
@pytest.mark.parametrize("name", SOURCES)
def test_any_source_to_mp4(tmp_path, upscale, name):
    check_source(tmp_path, upscale, name, "out.mp4")


@thin(quick=0, long=2)
@pytest.mark.parametrize("output", ["out.MP4", "out.mov", "out.m4v", "out.webm", "out.ts"])
def test_containers(tmp_path, upscale, output):
    check_source(tmp_path, upscale, "h264.mp4", output)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "options"), [("in.y4m", ("-pix_fmt", "yuv420p")), ("in.h264", H264)]
)
def test_streams_without_a_container(tmp_path, upscale, name, options):
    source = make_clip(tmp_path / name, *options, size=(66, 50), sound=False)
    upscale(source, tmp_path / "out.mkv")
    assert_frames(tmp_path / "out.mkv", (132, 100), draw(12, 66, 50))
    np.testing.assert_allclose(frame_times(tmp_path / "out.mkv"), np.arange(12) / RATE, atol=1e-3)


def test_silent_clip_with_a_variable_rate(tmp_path, upscale):
    uneven = ["-vf", "settb=1/9000,setpts=N*N*50+N*90", "-fps_mode", "passthrough"]
    source = make_clip(tmp_path / "in.mp4", *H264, *uneven, "-enc_time_base", "1/9000", sound=False)
    upscale(source, tmp_path / "out.mp4")

    assert len(set(np.diff(frame_times(source)).round(4))) > 5
    assert list(frame_times(tmp_path / "out.mp4")) == list(frame_times(source))
    assert_frames(tmp_path / "out.mp4", DOUBLED, draw(12))


def set_matrix(path, a, b, c, d):
    """Sets the matrix of the first track, which maps (x, y) to (a x + c y, b x + d y)."""
    data = bytearray(path.read_bytes())
    matrix = [each << 16 for each in (a, b, 0, c, d)]
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, *matrix)
    path.write_bytes(data)


def test_rotated_hlg_from_a_phone(tmp_path, upscale):
    hlg = {"color_primaries": "bt2020", "color_trc": "arib-std-b67", "colorspace": "bt2020nc"}
    tags = [word for name, value in hlg.items() for word in (f"-{name}", value)]
    source = make_clip(
        tmp_path / "in.mp4", *H265, "-pix_fmt", "yuv420p10le", *tags, "-tag:v", "hvc1"
    )
    set_matrix(source, 0, 1, -1, 0)
    output = tmp_path / "out.mp4"
    upscale(source, output)

    stream = clips.video_stream(output)
    assert (stream["pix_fmt"], stream["codec_tag_string"]) == ("yuv420p10le", "hvc1")
    assert [stream[key] for key in ("color_primaries", "color_transfer", "color_space")] == [
        *hlg.values()
    ]
    assert_frames(output, (96, 128), clips.decode(source, (48, 64)))
    assert_in_sync(output)


@pytest.mark.full
@pytest.mark.parametrize(
    "matrix",
    [
        (0, 1, -1, 0),
        (0, -1, 1, 0),
        (0, 1, 1, 0),
        (0, -1, -1, 0),
        (-1, 0, 0, -1),
        (-1, 0, 0, 1),
        (1, 0, 0, -1),
    ],
)
def test_each_orientation(tmp_path, upscale, matrix):
    source = make_clip(tmp_path / "in.mp4", n_frames=3, sound=False)
    set_matrix(source, *matrix)
    upscale(source, tmp_path / "out.mkv")

    a, b, c, d = matrix
    expected = draw(3).swapaxes(1, 2)[:, ::b, ::c] if b else draw(3)[:, ::d, ::a]
    assert_frames(tmp_path / "out.mkv", (2 * expected.shape[2], 2 * expected.shape[1]), expected)


@thin(quick=0, long=1)
@pytest.mark.parametrize("output", ["out.mkv", "out.webm"])
def test_hdr10_keeps_its_metadata(tmp_path, upscale, output):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    x265 = f"log-level=none:crf=10:master-display={display}:max-cll=900,300"
    tags = ["-color_primaries", "bt2020", "-color_trc", "smpte2084", "-colorspace", "bt2020nc"]
    options = ["-c:v", "libx265", "-x265-params", x265, "-pix_fmt", "yuv420p10le", *tags]
    source, output = (
        make_clip(tmp_path / "in.mkv", *options, n_frames=3, sound=False),
        tmp_path / output,
    )
    # The MKV file is encoded by x265enc, which leaks its string with the mastering display info.
    environment = {"LSAN_OPTIONS": "detect_leaks=0"} if output.suffix == ".mkv" else {}
    upscale(source, output, **environment)

    stream = clips.video_stream(output)
    metadata = {key: value for each in stream["side_data_list"] for key, value in each.items()}
    assert (stream["pix_fmt"], stream["color_transfer"]) == ("yuv420p10le", "smpte2084")
    assert (metadata["max_content"], metadata["max_average"]) == (900, 300)
    for key, value in {"red_x": 0.68, "green_y": 0.69, "max_luminance": 1000}.items():
        assert np.divide(*map(int, metadata[key].split("/"))) == pytest.approx(value)
    assert_frames(output, DOUBLED, clips.decode(source, (64, 48)))


INTERLACED = {
    "dvd.vob": (*MPEG2, "-flags", "+ilme+ildct", "-c:a", "ac3"),
    "broadcast.ts": (*H264, "-flags", "+ilme+ildct"),
    "capture.mkv": ("-c:v", "huffyuv", "-pix_fmt", "yuv422p"),
}


@thin(quick=0, long=2)
@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize("name", INTERLACED)
def test_interlaced_and_anamorphic(tmp_path, upscale, name, order):
    filters = ["-vf", f"interlace=scan={order}:lowpass=0,setdar=16/9", "-top", int(order == "tff")]
    filters += ["-field_order", "tt" if order == "tff" else "bb", "-r", RATE]
    source = make_clip(tmp_path / name, *INTERLACED[name], *filters, n_frames=24, rate=2 * RATE)
    output = tmp_path / "out.mkv"
    upscale(source, output, "--height", 108)

    first_fields = draw(24)[::2]
    assert psnr(clips.decode(source, (64, 48)), first_fields, peak=255) < 30, "there is no combing"
    assert_frames(output, (192, 108), first_fields, minimum=32)
    assert clips.video_stream(output)["color_space"] == "bt709"
    assert_in_sync(output)


@thin(quick=0, long=1)
@pytest.mark.parametrize(
    ("options", "size"),
    [(("-s", "1.5"), (98, 74)), (("--width", 200), (200, 150)), (("-x", "-t", 32), (130, 98))],
)
def test_odd_input_and_output_sizes(tmp_path, upscale, options, size):
    source = make_clip(tmp_path / "in.mkv", *VP9, size=(65, 49), n_frames=3, sound=False)
    upscale(source, tmp_path / "out.mkv", *options)
    assert_frames(tmp_path / "out.mkv", size, draw(3, 65, 49))


@pytest.mark.full
def test_width_and_height_add_bars(tmp_path, upscale):
    source = make_clip(tmp_path / "in.mkv", n_frames=3, sound=False)
    upscale(source, tmp_path / "out.mkv", "--width", 192, "--height", 96)
    expected = np.pad(draw(3), ((0, 0), (0, 0), (16, 16), (0, 0)))
    assert_frames(tmp_path / "out.mkv", (192, 96), expected, minimum=28)


def test_recordings_in_one_stream_that_change_clock_and_size(tmp_path, upscale):
    late = make_clip(tmp_path / "a.ts", *MPEG2, "-output_ts_offset", "500")
    early = make_clip(tmp_path / "b.ts", *MPEG2, size=(96, 72))
    source, output = tmp_path / "in.ts", tmp_path / "out.mkv"
    source.write_bytes(late.read_bytes() + early.read_bytes())
    upscale(source, output)

    assert_frames(output, DOUBLED, np.concatenate([draw(12)] * 2))
    assert frame_times(output)[-1] == pytest.approx(23 / RATE, abs=0.1)
    assert_in_sync(output)
    assert abs(clips.tone_time(output, after=14 / RATE) - frame_times(output)[17]) < 1 / RATE


@pytest.mark.full
def test_a_jump_in_the_audio_alone_does_not_move_the_video(tmp_path, upscale):
    parts = []
    for start, audio_shift in ((20, 0), (20.48, -4)):
        shift = ["-af", f"asetpts=PTS+({start + audio_shift})/TB", "-vf", f"setpts=PTS+{start}/TB"]
        parts += [make_clip(tmp_path / f"{start}.ts", *MPEG2, *shift, "-fps_mode", "passthrough")]
    (tmp_path / "in.ts").write_bytes(b"".join(each.read_bytes() for each in parts))
    upscale(tmp_path / "in.ts", tmp_path / "out.mkv")
    np.testing.assert_allclose(
        np.diff(frame_times(tmp_path / "out.mkv")), [1 / RATE] * 23, atol=1e-3
    )


@pytest.mark.full
def test_edit_list_hides_frames(tmp_path, upscale):
    whole, source = make_clip(tmp_path / "whole.mp4"), tmp_path / "in.mp4"
    ffmpeg("-ss", 3 / RATE, "-i", whole, "-c", "copy", source)
    upscale(source, tmp_path / "out.mp4")
    assert_frames(tmp_path / "out.mp4", DOUBLED, draw(12)[3:])
    assert_in_sync(tmp_path / "out.mp4", clips.TONE_FRAME - 3)


@thin(quick=0, long=2)
@pytest.mark.parametrize("name", ["h264.mkv", "h264.mp4", "mpeg2.ts", "xvid.AVI"])
def test_start_and_duration(tmp_path, upscale, name):
    source = make_clip(tmp_path / name, *SOURCES[name], "-g", 12, n_frames=14 * RATE, sound=False)
    upscale(source, tmp_path / "out.mkv", "--start", "0:12.2", "--duration", 0.4)

    assert_frames(tmp_path / "out.mkv", DOUBLED, draw(315)[305:])
    np.testing.assert_allclose(frame_times(tmp_path / "out.mkv"), np.arange(10) / RATE, atol=1e-3)


@thin(quick=0, long=2)
@pytest.mark.parametrize("name", ["h264.mkv", "h264.mp4", "h264.ts", "mpeg4.avi", "vp9.webm"])
def test_file_that_is_cut_short(tmp_path, upscale, name):
    options = [*SOURCES[name], "-movflags", "+faststart", "-bf", 0]
    source, output = make_clip(tmp_path / name, *options, n_frames=50), tmp_path / "out.mkv"
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    result = upscale(source, output)

    frames = clips.decode(output, (64, 48))
    assert 10 < len(frames) < 40
    # Nothing in a transport stream tells its length, or whether its last frame is whole.
    n_whole = len(frames) - name.endswith(".ts")
    assert psnr(frames[:n_whole], draw(n_whole), peak=255) > 33
    assert name.endswith(".ts") or "cut short" in result.stderr


@pytest.mark.full
def test_real_clip(tmp_path, upscale):
    source, output = media("realshort.mp4"), tmp_path / "out.mp4"
    upscale(source, output)
    assert_frames(output, (640, 480), clips.decode(source, (320, 240)))
    assert clips.packets(output, "a:0") == clips.packets(source, "a:0")


@pytest.mark.full
def test_memory_does_not_grow_with_the_length(tmp_path, upscale):
    def measure_kilobytes(seconds):
        short = make_clip(
            tmp_path / f"short{seconds}.mkv", *H264, "-c:a", "pcm_f64le", "-ac", 6, n_frames=RATE
        )
        source = tmp_path / f"{seconds}.mkv"
        ffmpeg("-stream_loop", seconds - 1, "-i", short, "-c", "copy", source)
        report = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True);"
        report += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        launcher = ["python3", "-c", report, program()]
        result = upscale(source, tmp_path / "out.mkv", "--overwrite", launcher=launcher)
        return int(result.stdout.split()[-1])

    # The first run fills the shader cache. The longer file has 270 MB more of sound.
    measure_kilobytes(1)
    assert measure_kilobytes(130) < measure_kilobytes(13) + 10000


def test_quality_and_encoder(tmp_path, upscale):
    source = make_clip(tmp_path / "in.mkv", sound=False)

    def x264_settings(*options):
        upscale(source, tmp_path / "out.mkv", "--overwrite", *options)
        return (tmp_path / "out.mkv").read_bytes().partition(b" - options: ")[2].partition(b"\0")[0]

    settings = x264_settings("--encoder", "x264enc key-int-max=7", "--quality", 57)
    assert b" crf=30.0 " in settings
    assert b" keyint=7 " in settings
    assert b"vbv_maxrate" not in settings
    assert b" bitrate=500 " in x264_settings("--encoder", "x264enc bitrate=500")


@pytest.mark.parametrize("is_busy", [False, True])
def test_hardware_encoder_is_preferred_if_it_opens(tmp_path, upscale, is_busy):
    source, output = make_clip(tmp_path / "in.mkv", n_frames=3, sound=False), tmp_path / "out.mkv"
    x264 = re.search(r"Filename +(.*)", run_program("gst-inspect-1.0", "x264enc").stdout)[1]
    # GStreamer loads these from the last to the first.
    plugin = f"--gst-plugin-load={os.environ['VKF_TEST_HARDWARE_ENCODER']},{x264}"
    # The machine's own hardware encoders must not come first.
    environment = {"CUDA_VISIBLE_DEVICES": ""} | (
        {"VKF_TEST_ENCODER_IS_BUSY": "1"} if is_busy else {}
    )
    result = upscale(source, output, plugin, **environment)

    assert ("encoder: vah264enc" in result.stdout) != is_busy
    assert result.stderr == ""
    assert is_busy or b" qp=18 " in output.read_bytes()
    assert_frames(output, DOUBLED, draw(3))


@pytest.mark.full
def test_hdr_becomes_sdr_for_an_encoder_of_8_bits(tmp_path, upscale):
    tags = ["-color_primaries", "bt2020", "-color_trc", "smpte2084", "-colorspace", "bt2020nc"]
    source = make_clip(tmp_path / "in.mkv", *H265, "-pix_fmt", "yuv420p10le", *tags, n_frames=3)
    assert "HDR becomes SDR" in upscale(source, tmp_path / "out.mkv", "--encoder", "vp8enc").stderr
    assert clips.video_stream(tmp_path / "out.mkv")["color_transfer"] == "bt709"


@pytest.mark.full
@pytest.mark.parametrize("encoder", ["avenc_ffv1", "vp8enc", "av1enc", "x265enc", "openh264enc"])
def test_other_encoders(tmp_path, upscale, encoder):
    upscale(make_clip(tmp_path / "in.mkv"), tmp_path / "out.mkv", "--encoder", encoder)
    assert_frames(tmp_path / "out.mkv", DOUBLED, draw(12), minimum=30)
    assert_in_sync(tmp_path / "out.mkv")
