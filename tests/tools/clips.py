# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes video files with ffmpeg, and reads them back with ffmpeg and ffprobe."""

import json
import struct

import numpy as np
from compare import psnr
from external import ffmpeg

WIDTH, HEIGHT, RATE = 64, 48, 25
# A clip has a tone that begins with this frame.
TONE_FRAME = 5
TONE = f"aevalsrc='gte(t,{TONE_FRAME / RATE})*sin(2*PI*440*t)/2':s=48000"
H264 = ("-c:v", "libx264", "-crf", "10", "-pix_fmt", "yuv420p")
H265 = ("-c:v", "libx265", "-x265-params", "log-level=none:crf=10")


def draw(n_frames, width=WIDTH, height=HEIGHT):
    """Smooth RGB frames without any symmetry, in which a bright spot goes round."""
    time, y, x = np.mgrid[:n_frames, :height, :width].astype(float)
    x, y = x / width, y / height
    distance = np.hypot(x - 0.5 - 0.3 * np.cos(time * 0.7), y - 0.5 - 0.3 * np.sin(time * 0.7))
    frames = np.stack([40 + 120 * x, 40 + 100 * y, 150 - 110 * x * y], axis=-1)
    return (frames + 90 * np.exp(-40 * distance**2)[..., None]).round().astype(np.uint8)


def make_clip(path, *options, n_frames=12, size=(WIDTH, HEIGHT), rate=RATE, inputs=(), sound=True):
    """The frames are ffmpeg's input 0, the tone is input 1, and `inputs` follow."""
    video = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*size), "-r", rate]
    audio = ["-f", "lavfi", "-t", n_frames / rate, "-i", TONE] if sound else []
    frames = draw(n_frames, *size).tobytes()
    ffmpeg(*video, "-i", "-", *audio, *inputs, *(options or H264), f"file:{path}", data=frames)
    return path


def probe(path, *options):
    options = options or ("-show_format", "-show_streams", "-show_chapters")
    return json.loads(ffmpeg(*options, "-of", "json", f"file:{path}", program="ffprobe"))


def video_stream(path):
    return next(each for each in probe(path)["streams"] if each["codec_type"] == "video")


def frame_times(path):
    frames = probe(path, "-select_streams", "V:0", "-show_entries", "frame=pts_time")["frames"]
    return np.array([float(frame["pts_time"]) for frame in frames])


def packets(path, stream):
    """Returns the PTS and a checksum of each packet of a stream."""
    found = probe(path, "-select_streams", stream, "-show_packets", "-show_data_hash", "CRC32")
    return [(float(each["pts_time"]), each["data_hash"]) for each in found["packets"]]


def decode(path, size, filters="null", pixels="rgb24"):
    """Returns the upright frames, resized to `size`, with the matrix that the file states."""
    scale = "scale={}:{}:flags=bicubic+accurate_rnd+full_chroma_int".format(*size)
    options = ["-map", "0:V:0", "-vf", f"{filters},{scale}", "-fps_mode", "passthrough"]
    data = ffmpeg("-i", f"file:{path}", *options, "-pix_fmt", pixels, "-f", "rawvideo", "-")
    dtype = np.uint8 if pixels == "rgb24" else "<u2"
    return np.frombuffer(data, dtype).reshape(-1, size[1], size[0], 3)


def assert_frames(path, size, expected, minimum=33):
    """Checks the file's size, and that each frame shows the frame of `expected`, which is smaller.
    The frames of draw () are under 27 dB from their neighbours."""
    stream = video_stream(path)
    assert (stream["width"], stream["height"]) == size
    assert stream.get("sample_aspect_ratio", "1:1") == "1:1"
    assert stream.get("field_order", "progressive") == "progressive"
    assert not any("rotation" in each for each in stream.get("side_data_list", []))
    frames = decode(path, expected.shape[2:0:-1])
    assert len(frames) == len(expected)
    assert min(psnr(*pair, peak=255) for pair in zip(frames, expected, strict=True)) > minimum


def tone_time(path, after=0):
    """Returns the first time at which the tone sounds."""
    options = ["-map", "0:a:0", "-af", "aresample=48000:async=1:min_hard_comp=0.002:first_pts=0"]
    data = ffmpeg("-copyts", "-i", f"file:{path}", *options, "-ac", "1", "-f", "f32le", "-")
    samples = np.frombuffer(data, np.float32)[round(after * 48000) :]
    return after + np.argmax(np.abs(samples) > 0.15) / 48000


def assert_in_sync(path, frame=TONE_FRAME):
    assert abs(tone_time(path) - frame_times(path)[frame]) < 1 / RATE


def write_pgs(path, start=0.08, end=0.32):
    """Writes Blu-ray subtitles that show one white box."""

    def segment(time, kind, data):
        return b"PG" + struct.pack(">IIBH", round(time * 90000), 0, kind, len(data)) + data

    def composition(number, state, n_objects):
        return struct.pack(">HHBHBBBB", WIDTH, HEIGHT, 0x10, number, state, 0, 0, n_objects)

    window = struct.pack(">BBHHHH", 1, 0, 8, 32, 16, 8)
    rows = (bytes([1] * 16) + b"\0\0") * 8
    bitmap = struct.pack(">HBB", 0, 0, 0xC0) + (len(rows) + 4).to_bytes(3, "big")
    path.write_bytes(
        segment(start, 0x16, composition(0, 0x80, 1) + struct.pack(">HBBHH", 0, 0, 0, 8, 32))
        + segment(start, 0x17, window)
        + segment(start, 0x14, bytes([0, 0, 1, 235, 128, 128, 255]))
        + segment(start, 0x15, bitmap + struct.pack(">HH", 16, 8) + rows)
        + segment(start, 0x80, b"")
        + segment(end, 0x16, composition(1, 0, 0))
        + segment(end, 0x17, window)
        + segment(end, 0x80, b"")
    )
    return path
