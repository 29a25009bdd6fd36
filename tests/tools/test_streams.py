# SPDX-License-Identifier: LGPL-2.1-or-later
"""Everything in a video file but its picture: sound, subtitles, fonts, chapters and tags."""

import clips
import pytest
from clips import H264, RATE, assert_in_sync, make_clip, packets, probe
from external import ffmpeg, media
from sets import thin

pytestmark = pytest.mark.long

# Such text would break a pipeline description or a shell command, or get escaped as markup.
TEXT = 'Tom & "Jerry" ! <i>l\'été</i> $(x) 日本'
CHAPTERS = """;FFMETADATA1
[CHAPTER]
TIMEBASE=1/1000
START=0
END=200
title=One
[CHAPTER]
TIMEBASE=1/1000
START=200
END=480
title=Two
"""


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Its streams are audio, video, audio, SRT, ASS, PGS, VobSub, a font and a cover."""
    folder = tmp_path_factory.mktemp("film")
    (folder / "text.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,300\n{TEXT}\n")
    (folder / "chapters.txt").write_text(CHAPTERS)
    (folder / "font.ttf").write_bytes(b"not really a font")
    inputs = ["-i", folder / "text.srt", "-i", clips.write_pgs(folder / "pictures.sup")]
    inputs += ["-i", folder / "chapters.txt", "-copyts"]
    options = [word for source in (1, 0, 1, 2, 2, 3, 3) for word in ("-map", source)]
    options += [
        *H264,
        "-c:a:0",
        "flac",
        "-c:a:1",
        "truehd",
        "-strict",
        "experimental",
        "-ac:a:1",
        2,
    ]
    options += ["-c:s:0", "srt", "-c:s:1", "ass", "-c:s:2", "copy", "-c:s:3", "dvdsub"]
    options += ["-attach", folder / "font.ttf", "-metadata:s:t:0", "mimetype=font/ttf"]
    options += ["-attach", media("chelsea.png"), "-metadata:s:t:1", "mimetype=image/png"]
    options += ["-metadata", f"title={TEXT}", "-metadata:s:2", f"title={TEXT}"]
    for index, language in enumerate(["jpn", "jpn", "eng", "fre", "ger", "spa", "ita"]):
        options += [f"-metadata:s:{index}", f"language={language}"]
    options += ["-disposition:0", "0", "-disposition:2", "default+comment"]
    options += ["-disposition:3", "hearing_impaired", "-disposition:4", "forced"]
    return make_clip(folder / "a: b ! c %d.mkv", *options, inputs=inputs)


def describe(stream):
    tags = {key: stream["tags"].get(key) for key in ("language", "title", "filename", "mimetype")}
    return stream["codec_type"], stream["disposition"], tags


def titled_times(chapters):
    return [(each["tags"]["title"], float(each["start_time"])) for each in chapters]


@pytest.mark.quick
def test_film_stays_whole(tmp_path, upscale, film):
    output = tmp_path / 'x: "y" ! z %s.mkv'
    assert upscale(film, output).stderr == ""

    options = ("-show_format", "-show_streams", "-show_chapters", "-show_data_hash", "CRC32")
    before, after = probe(film, *options), probe(output, *options)
    assert len(before["streams"]) == 9
    assert list(map(describe, after["streams"])) == list(map(describe, before["streams"]))
    assert after["format"]["tags"]["title"] == TEXT
    assert titled_times(after["chapters"]) == [("One", 0), ("Two", 0.2)]
    for index in (0, *range(2, 9)):
        for key in ("codec_name", "extradata_hash"):
            assert after["streams"][index].get(key) == before["streams"][index].get(key)
    for index in (0, *range(2, 7)):
        assert packets(output, str(index)) == packets(film, str(index)) != []
    cover = ffmpeg("-i", f"file:{output}", "-map", "0:8", "-c", "copy", "-f", "image2pipe", "-")
    assert cover == media("chelsea.png").read_bytes()


@pytest.mark.full
def test_a_part_has_its_chapters_and_subtitles(tmp_path, upscale, film):
    output = tmp_path / "out.mkv"
    upscale(film, output, "--start", 3 / RATE)

    assert titled_times(probe(output)["chapters"]) == [("One", 0), ("Two", 0.08)]
    assert [time for time, _ in packets(output, "s:0")] == [0]
    assert_in_sync(output, clips.TONE_FRAME - 3)


@pytest.mark.parametrize("output", ["out.mp4", "out.webm", "out.ts"])
def test_subtitles_that_do_not_fit_are_refused_before_the_work(tmp_path, upscale, film, output):
    message = upscale.fails(film, tmp_path / output)
    assert "cannot hold the subtitle stream 3 (subrip). Use .mkv" in message


def test_fonts_that_do_not_fit_are_refused(tmp_path, upscale):
    font = ["-attach", __file__, "-metadata:s:t", "mimetype=font/ttf"]
    source = make_clip(tmp_path / "in.mkv", *H264, *font, sound=False)
    assert "attachment stream 1 (test_streams.py). Use .mkv" in upscale.fails(
        source, tmp_path / "out.webm"
    )


@thin(quick=0, long=2)
@pytest.mark.parametrize(
    ("name", "audio", "output", "codec"),
    [
        ("in.mkv", ("-c:a", "pcm_s24le", "-ar", 96000), "out.mp4", "aac"),
        ("in.mkv", ("-c:a", "ac3", "-ac", 6), "out.webm", "opus"),
        ("in.mp4", ("-c:a", "aac", "-ar", 22050), "out.webm", "opus"),
        ("in.m2ts", ("-c:a", "pcm_bluray", "-ac", 2), "out.mkv", "flac"),
    ],
)
def test_audio_that_does_not_fit_is_converted(tmp_path, upscale, name, audio, output, codec):
    source, output = make_clip(tmp_path / name, *H264, *audio), tmp_path / output
    assert f"so it becomes {codec}" in upscale(source, output).stderr

    before, after = (probe(path)["streams"][1] for path in (source, output))
    assert (after["codec_name"], after["channels"]) == (codec, before["channels"])
    assert float(probe(output)["format"]["duration"]) == pytest.approx(12 / RATE, abs=0.06)
    assert_in_sync(output)


@pytest.mark.full
def test_converted_audio_keeps_its_gaps(tmp_path, upscale):
    gap = ["-af", "aselect='not(between(t,0.04,0.15))'", "-c:a", "pcm_s16le"]
    upscale(make_clip(tmp_path / "in.mkv", *H264, *gap), tmp_path / "out.mp4")
    assert_in_sync(tmp_path / "out.mp4")


@thin(quick=0, long=1)
@pytest.mark.parametrize(("output", "codec"), [("out.mkv", "subrip"), ("out.mp4", "mov_text")])
def test_subtitles_cover_and_chapters_of_mp4(tmp_path, upscale, film, output, codec):
    source, output = tmp_path / "in.mp4", tmp_path / output
    maps = [word for index in (1, 0, 3, 8) for word in ("-map", f"0:{index}")]
    ffmpeg("-i", f"file:{film}", *maps, "-c:v", "copy", "-c:s", "mov_text", source)
    assert "left out" not in upscale(source, output).stderr

    found = probe(output)
    assert found["streams"][2]["codec_name"] == codec
    assert found["streams"][-1]["disposition"]["attached_pic"] == 1
    assert [each["tags"]["title"] for each in found["chapters"]] == ["One", "Two"]
    text = ffmpeg("-i", output, "-map", "0:s", "-f", "srt", "-").decode()
    assert text.count("-->") == 1
    assert 'Tom & "Jerry"' in text


@pytest.mark.full
def test_subtitles_that_begin_late_on_a_dvd(tmp_path, upscale):
    inputs = ["-i", clips.write_pgs(tmp_path / "late.sup", 11, 11.5), "-copyts"]
    options = ["-map", 0, "-map", 1, "-c:v", "mpeg2video", "-c:s", "dvdsub"]
    source = make_clip(
        tmp_path / "in.vob", *options, n_frames=12 * RATE, inputs=inputs, sound=False
    )
    upscale(source, tmp_path / "out.mkv")

    assert len(clips.frame_times(tmp_path / "out.mkv")) == 12 * RATE
    assert packets(tmp_path / "out.mkv", "s:0")[0][0] == pytest.approx(11, abs=0.05)


@pytest.mark.full
def test_a_timecode_track_is_reported(tmp_path, upscale):
    source = make_clip(tmp_path / "in.mov", *H264, "-timecode", "01:00:00:00")
    assert "data stream 2" in upscale(source, tmp_path / "out.mkv").stderr
