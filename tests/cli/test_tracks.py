"""Containers keep the source's sound, subtitles, chapters and tags, in sync."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import ffmpeg, me_cli, needs_ffmpeg, summary

pytestmark = needs_ffmpeg

# The picture turns white, and a tone starts, at one second.
PICTURE = "-f lavfi -i color=black:64x64:r=25:d=2,negate=enable='gte(t,1)'"
SOUND = "-f lavfi -i aevalsrc='gte(t,1)*sin(4000*t)':d=2:s=48000"
CHAPTERS = ";FFMETADATA1\ntitle=A film\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/10\nSTART={n * 10}\nEND={n * 10 + 10}\ntitle=Part {n}\n" for n in (0, 1)
)


def probe(path, *more):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_chapters"]
    return json.loads(subprocess.check_output([*command, "-show_format", *more, path]))


def kinds(path):
    return [stream["codec_type"] for stream in probe(path)["streams"]]


def onsets(path):
    """When a player shows white, and sounds the tone, each time that they start."""
    ffmpeg("-an -vf fps=100:start_time=0,scale=1:1,format=gray -f rawvideo v.raw", path)
    ffmpeg(
        "-vn -af aresample=8000:async=1:min_hard_comp=0.01:first_pts=0 -ac 1 -f s16le a.raw", path
    )
    sound = np.abs(np.fromfile("a.raw", np.int16))
    loud = sound[: len(sound) // 80 * 80].reshape(-1, 80).max(1) > 8000
    white = np.fromfile("v.raw", np.uint8) > 128
    return [np.flatnonzero(np.diff(signal.astype(int)) > 0) / 100 for signal in (white, loud)]


@pytest.fixture
def film():
    Path("meta.txt").write_text(CHAPTERS)
    Path("words.srt").write_text("1\n00:00:00,200 --> 00:00:01,500\nHello\n")
    maps = "-map 0 -map 1 -map 2 -map_metadata 3 -metadata:s:a language=fin"
    ffmpeg(f"{PICTURE} {SOUND} -i words.srt -i meta.txt {maps} -c:v libx264 -c:a aac film.mkv")
    return "film.mkv"


def test_matroska_keeps_everything(film):
    assert summary("denoise", film, "-o", "out.mkv")["notes"] == []
    result = probe("out.mkv")
    assert kinds("out.mkv") == ["video", "audio", "subtitle"]
    assert result["streams"][1]["tags"]["language"] == "fin"
    assert result["format"]["tags"]["title"] == "A film"
    assert [chapter["tags"]["title"] for chapter in result["chapters"]] == ["Part 0", "Part 1"]
    for name in (film, "out.mkv"):
        ffmpeg(f"-map 0:a -c copy -f data {name}.sound", name)
    assert Path("out.mkv.sound").read_bytes() == Path("film.mkv.sound").read_bytes()


def test_what_an_output_cannot_hold_gets_a_note(film):
    (note,) = summary("denoise", film, "-o", "out.mp4")["notes"]
    assert "subtitles of track 2 (ass), which .mkv would hold" in note
    assert kinds("out.mp4")[:2] == ["video", "audio"]
    assert "sound, subtitles, chapters" in summary("denoise", film, "-o", "out.y4m")["notes"][0]
    with Path(film).open("rb") as pipe:
        assert b"only a local file" in me_cli("denoise", "-", "-o", "out.mkv", stdin=pipe).stdout


def test_they_can_be_left_out(film):
    assert summary("denoise", film, "-o", "out.mkv", "--video-only")["notes"] == []
    assert (kinds("out.mkv"), probe("out.mkv")["chapters"]) == (["video"], [])


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4"])
@pytest.mark.parametrize(
    "source",
    ["a.mp4", "-output_ts_offset 700 a.ts", "-c:a pcm_s16le -c:v mjpeg a.avi", "-c:a flac a.mkv"],
)
def test_the_sound_stays_in_sync(source, output):
    ffmpeg(f"{PICTURE} {SOUND} {source}")
    notes = summary("prefilter", source.split()[-1], "--crf", 20, "-o", output)["notes"]
    if kinds(output) == ["video"]:
        assert "pcm_s16le" in notes[0]
        return
    white, loud = onsets(output)
    np.testing.assert_allclose(loud, white, atol=0.025)


def test_joined_recordings_stay_in_sync():
    ffmpeg(f"{PICTURE} {SOUND} -c:v libx264 part.ts")
    Path("joined.ts").write_bytes(Path("part.ts").read_bytes() * 3)
    me_cli("denoise", "joined.ts", "-o", "out.mkv", "--damage", "conceal")
    white, loud = onsets("out.mkv")
    assert len(white) == 3
    np.testing.assert_allclose(loud, white, atol=0.045)


def test_a_part_has_its_own_part_of_each(film):
    me_cli("denoise", film, "-o", "out.mkv", "--start", 10, "--frames", 25)
    np.testing.assert_allclose(onsets("out.mkv"), [[0.6], [0.6]], atol=0.03)
    result = probe("out.mkv", "-show_packets", "-select_streams", "s")
    assert [float(chapter["end_time"]) for chapter in result["chapters"]] == pytest.approx(
        [0.6, 1], abs=0.03
    )
    assert float(result["packets"][0]["duration_time"]) == pytest.approx(1.1, abs=0.03)
