"""What a file holds besides its pictures. tests/cli/test_tracks.py has more on the tracks."""

import json

import pytest
from encoding import encode, moving, output_of
from support import ffmpeg, needs_ffmpeg, write_y4m

pytestmark = needs_ffmpeg

DISPLAY = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"


def probe(path):
    return json.loads(
        output_of(f"ffprobe -v error -of json -show_streams -show_frames -show_format {path}")
    )


def light_of(path):
    """As the first picture carries it."""
    (frame, *_) = (frame for frame in probe(path)["frames"] if frame["media_type"] == "video")
    return [side for side in frame["side_data_list"] if side.keys() & {"red_x", "max_content"}][:2]


@pytest.mark.parametrize("output", ["out.mp4", "out.mov", "out.mkv"])
def test_sound_and_tags_are_copied_in_sync(output):
    clip = write_y4m("clip.y4m", moving(25))
    ffmpeg(f"-i {clip} -f lavfi -i sine=d=1 -metadata title=Mine a.mp4")
    summary = encode(f"a.mp4 -o {output}")
    assert summary["notes"] == []
    assert summary["frames_per_second"] == pytest.approx(25 / summary["seconds"])
    sound = "ffmpeg -v error -i {} -map 0:a -c copy -f data -"
    assert output_of(sound.format(output)) == output_of(sound.format("a.mp4"))
    result = probe(output)
    assert result["format"]["tags"]["title"] == "Mine"
    ends = {frame["media_type"]: float(frame["pts_time"]) for frame in result["frames"]}
    assert ends["audio"] - ends["video"] == pytest.approx(0.998 - 0.96, abs=0.005)


def test_sound_is_never_dropped_in_silence():
    ffmpeg(f"-i {write_y4m('clip.y4m', moving(3))} -f lavfi -i sine=d=0.1 a.mp4")
    assert "lacks the source's sound" in encode("a.mp4 -o out.hevc")["notes"][0]
    assert encode("a.mp4 -o out.mp4 --video-only")["notes"] == []
    assert len(probe("out.mp4")["streams"]) == 1


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.hevc"])
def test_hdr10_data_is_kept(output):
    parameters = f"log-level=none:master-display={DISPLAY}:max-cll=900,300"
    clip = write_y4m("clip.y4m", moving(3))
    ffmpeg(
        f"-pix_fmt yuv420p10le -c:v libx265 -color_trc smpte2084 -x265-params {parameters} a.mp4",
        clip,
    )
    assert encode(f"a.mp4 -o {output}")["notes"] == []
    assert len(light_of("a.mp4")) == 2
    assert light_of(output) == light_of("a.mp4")


@pytest.mark.parametrize("output", ["out.mkv", "out.hevc"])
def test_options_set_the_colour_tags(output):
    clip = write_y4m("clip.y4m", moving(2))
    tags = "--colorprim bt2020 --transfer smpte2084 --colormatrix bt2020nc --range full"
    encode(f"{clip} -o {output} {tags} --master-display {DISPLAY} --max-cll 900,300")
    (stream,) = probe(output)["streams"]
    found = [stream[f"color_{key}"] for key in ("primaries", "transfer", "space", "range")]
    assert found == ["bt2020", "smpte2084", "bt2020nc", "pc"]
    display, level = light_of(output)
    assert (display["red_x"], level["max_content"]) == ("34000/50000", 900)
