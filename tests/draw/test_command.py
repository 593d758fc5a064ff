"""me-cli draw."""

from pathlib import Path

import numpy as np
import pytest
from drawings import MOVES, check_arrows, lumas, moving_square, probe
from support import ffmpeg, me_cli, needs_ffmpeg, pan, refusal, tag_as_turned, write_y4m

MODES = ["arrows", "flow", "cost", "blocks", "residual"]


def drawn(*words):
    return me_cli("draw", *words, "-o", "-").stdout


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("reference", [-1, 1])
def test_the_arrow_lies_on_a_moving_square_and_points_its_way(move, reference):
    frames = moving_square(np.multiply(move, -reference))[::-reference]
    index = 1 if reference < 0 else 0
    after = lumas(drawn(write_y4m("square.y4m", frames), f"--refs={reference}"))
    check_arrows(frames[index], after[index], move)
    assert np.array_equal(after[1 - index], frames[1 - index])


@pytest.mark.parametrize("count", [1, 2, 5])
def test_none_gives_every_frame_back(count):
    clip = write_y4m("clip.y4m", pan(count))
    frames = drawn(clip, "--draw", "none", "--refs=-1,1").partition(b"\n")[2]
    assert frames == clip.read_bytes().partition(b"\n")[2]


@pytest.mark.parametrize("mode", MODES)
def test_ten_bits_stay_ten_bits(mode):
    frames = [frame.astype(np.uint16) * 4 + 1 for frame in pan(2)]
    video = drawn(write_y4m("deep.y4m", frames, 10), "--draw", mode)
    assert b"C420p10" in video[:80]
    first, second = lumas(video, 10)
    assert np.array_equal(first, frames[0])
    assert len(np.unique(second[second != frames[1]] % 4)) > 1
    assert 255 < second.max() < 1024


def test_arrows_reach_the_bottom_rows_of_1080p():
    frames = pan(2, 1920, 1080)
    after = lumas(drawn(write_y4m("hd.y4m", frames), "--preset", "fast", "--spacing", 16))
    assert (after[1] != frames[1])[1074:].mean() > 0.05


def test_the_legend_can_be_switched_off():
    clip = write_y4m("clip.y4m", pan(2, 352, 288))
    with_key, without = (lumas(drawn(clip, "--draw=flow", *no))[1] for no in ([], ["--no-legend"]))
    rows, columns = np.nonzero(with_key != without)
    assert rows.min() > 144
    assert columns.min() > 176


@needs_ffmpeg
@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_uneven_timestamps_are_kept(name):
    clip = write_y4m("clip.y4m", pan())
    ffmpeg("-vf settb=1/1000,setpts=40*N+7*N*N -fps_mode vfr -enc_time_base 1/1000 in.mkv", clip)
    me_cli("draw", "in.mkv", "-o", name)
    times = [time for time in probe(name, "frame=pts_time") if time[0].isdigit()]
    assert [float(time) for time in times] == [(40 * n + 7 * n * n) / 1000 for n in range(6)]


@needs_ffmpeg
def test_frames_without_timestamps_are_evenly_spaced():
    ffmpeg("in.h264", write_y4m("clip.y4m", pan()))
    me_cli("draw", "in.h264", "-o", "out.mkv")
    assert [float(time) for time in probe("out.mkv", "frame=pts_time")] == [
        n / 25 for n in range(6)
    ]


@needs_ffmpeg
def test_rotation_and_colours_are_kept():
    tags = "setparams=color_primaries=bt2020:color_trc=smpte2084"
    ffmpeg(f"-vf {tags} a.mp4", write_y4m("clip.y4m", pan()))
    tag_as_turned("a.mp4", "in.mp4")
    me_cli("draw", "in.mp4", "-o", "out.mp4")
    entries = "stream=color_transfer,color_primaries:stream_side_data=rotation"
    assert probe("out.mp4", entries) == ["smpte2084", "bt2020", "90"]


@needs_ffmpeg
def test_images_and_named_encoders():
    clip = write_y4m("clip.y4m", pan(3))
    me_cli("draw", clip, "-o", "frame%d.png")
    assert len(list(Path().glob("frame*.png"))) == 3
    me_cli("draw", clip, "-o", "out.mkv", "--codec", "mpeg4")
    assert probe("out.mkv", "stream=codec_name") == ["mpeg4"]
    assert "no video encoder" in refusal("draw", clip, "-o", "a.mkv", "--codec", "aac", status=2)
    assert "cannot hold" in refusal("draw", clip, "-o", "a.mp4", "--codec", "ffv1", status=2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--draw", "lines"], "arrows|flow"),
        (["--opacity", "2"], "0..1"),
        (["--codec=x"], "--codec"),
    ],
)
def test_a_wrong_option_is_refused(words, cause):
    clip = write_y4m("clip.y4m", pan(2))
    assert cause in refusal("draw", clip, "-o", "out.y4m", *words, status=2)
    assert not list(Path().glob("out*"))


def test_the_last_word_on_the_legend_counts():
    flow = [write_y4m("wide.y4m", pan(2, 320, 240)), "--draw", "flow"]
    assert drawn(*flow, "--no-legend", "--legend") == drawn(*flow)
    assert drawn(*flow, "--legend", "--no-legend") != drawn(*flow)
