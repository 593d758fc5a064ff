"""MP4 and Matroska keep what makes a video play as its source did."""

import json
from pathlib import Path

import pytest
from encoding import decoded, encode, moving, output_of
from support import ffmpeg, needs_ffmpeg, tag_as_turned, write_y4m

pytestmark = needs_ffmpeg

TAGS = "color_range,color_space,color_transfer,color_primaries,sample_aspect_ratio"


def probe(path):
    entries = f"stream={TAGS}:frame=pts_time"
    report = json.loads(output_of(f"ffprobe -v error -show_entries {entries} -of json {path}"))
    tags = {name: report["streams"][0].get(name) for name in TAGS.split(",")}
    return tags, [frame.get("pts_time") for frame in report["frames"]]


@pytest.fixture
def tagged():
    """HDR colours, wide pixels, and frames that come ever more slowly."""
    ffmpeg(
        "-vf setpts=N*(N+1)/2,setsar=4/3 -fps_mode passthrough -c:v ffv1 -pix_fmt yuv420p10le "
        "-color_range tv -colorspace bt2020nc -color_trc smpte2084 -color_primaries bt2020 in.mkv",
        write_y4m("clip.y4m", moving(10)),
    )
    return "in.mkv"


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_times_colours_and_pixels_are_kept(tagged, output):
    assert encode(f"{tagged} -o {output} --recon recon.yuv --preset ultrafast")["b_frames"] > 0
    assert probe(output) == probe(tagged)
    assert decoded(output) == Path("recon.yuv").read_bytes()
    assert not list(Path().glob("*.partial"))


def test_a_bare_stream_keeps_the_colours(tagged):
    encode(f"{tagged} -o out.hevc --preset ultrafast --start 2 --frames 3")
    tags, times = probe("out.hevc")
    assert tags == probe(tagged)[0]
    assert len(times) == 3


def test_frames_without_times_follow_the_frame_rate():
    encode(f"{write_y4m('clip.y4m', moving(6))} -o out.mp4 --preset ultrafast")
    assert [float(time) for time in probe("out.mp4")[1]] == [n / 25 for n in range(6)]


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_a_broadcast_starts_at_zero(output):
    ffmpeg("-c:v libx264 -output_ts_offset 50000 tv.ts", write_y4m("clip.y4m", moving(6)))
    encode(f"tv.ts -o {output} --preset ultrafast")
    assert [float(time) for time in probe(output)[1]] == [n / 25 for n in range(6)]


def test_what_a_bare_stream_cannot_hold_is_noted():
    ffmpeg("-vf setfield=tff -flags +ildct flat.mp4", write_y4m("clip.y4m", moving(2)))
    tag_as_turned("flat.mp4", "in.mp4")
    assert "rotation, field order" in encode("in.mp4 -o out.hevc --preset ultrafast")["notes"][-1]
    assert "source's rotation" not in str(encode("in.mp4 -o out.mov --preset ultrafast")["notes"])


def test_a_reserved_colour_code_is_left_out():
    ffmpeg("a.264", write_y4m("clip.y4m", moving(2)))
    ffmpeg("-c copy -bsf:v h264_metadata=colour_primaries=22:matrix_coefficients=3 b.264", "a.264")
    assert "colour primaries" in encode("b.264 -o out.hevc --preset ultrafast")["notes"][-1]


def test_damage_may_end_the_video():
    clip = write_y4m("clip.y4m", moving(4))
    clip.write_bytes(clip.read_bytes()[:-100])
    result = encode(f"{clip} -o out.mp4 --preset ultrafast --damage stop")
    assert result["frames"] == len(probe("out.mp4")[1]) == 3
    assert "kept frames 0 to 2" in result["notes"][0]
