"""MP4 and Matroska keep what makes a video play as its source did."""

import json
from pathlib import Path

import pytest
from encoding import decoded, encode, moving, output_of
from support import ffmpeg, needs_ffmpeg, write_y4m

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
        "-vf setpts=N*(N+1)/2,setsar=4/3 -vsync passthrough -c:v ffv1 -pix_fmt yuv420p10le "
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
