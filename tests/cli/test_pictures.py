"""me-cli compensate."""

from pathlib import Path

import numpy as np
import pytest
from support import ffmpeg, me_cli, needs_ffmpeg, pan, refusal, rows, write_pgm, write_y4m

from judge import block_sums, read_y4m  # isort: skip


def compensated(*words):
    me_cli("compensate", *words, "-o", "out.y4m")
    return np.array(read_y4m(Path("out.y4m"))[0], int)


@pytest.mark.parametrize("options", ["", "--refs=-1,1 --bi", "--filter hevc --edge constant"])
def test_the_prediction_has_the_distortion_of_the_field(footage, options):
    words = [footage, "--start", 1, "--frames", 1, *options.split()]
    (prediction,) = compensated(*words)
    sums = block_sums(np.abs(prediction - read_y4m(footage)[0][1]), 16, 16).ravel()
    assert np.array_equal(sums, rows(*words)["distortion"][-len(sums) :])


def test_a_frame_without_a_reference_is_copied(clip):
    frames = np.array(pan(), int)
    prediction = compensated(clip, "--refs=2")
    assert len(prediction) == 6
    assert np.array_equal(prediction[4:], frames[4:])
    assert me_cli("compensate", clip, "--refs=9", "-o", "-").stdout == clip.read_bytes()


@pytest.mark.parametrize("depth", [8, 10])
def test_the_residual_is_what_the_prediction_leaves(depth):
    frames = [frame.astype("<u2") << 2 if depth > 8 else frame for frame in pan(3)]
    video = write_y4m("video.y4m", frames, depth)
    left = np.clip(frames - compensated(video) + 2 ** (depth - 1), 0, 2**depth - 1)
    assert np.array_equal(compensated(video, "--residual")[1:], left[1:])


def test_raw_output_keeps_the_inputs_layout():
    still = np.random.default_rng(0).integers(0, 1024, 32 * 24, "<u2") << 6
    Path("in.yuv").write_bytes(still.tobytes() * 2)
    me_cli("compensate", "in.yuv", "--size", "32x16", "--pix-fmt", "p010le", "-o", "out.yuv")
    assert Path("out.yuv").read_bytes() == Path("in.yuv").read_bytes()


def test_y4m_cannot_change_size():
    video = write_pgm("sizes.pgm", pan(2) + pan(2, 40, 24))
    assert ".yuv" in refusal("compensate", video, "-o", "out.y4m", status=1)
    me_cli("compensate", video, "-o", "out.yuv")
    assert Path("out.yuv").stat().st_size == 2 * (88 * 56 + 40 * 24)


@needs_ffmpeg
@pytest.mark.parametrize(("name", "tolerance"), [("out.mkv", 0), ("out.mp4", 4), ("f%d.png", 4)])
def test_other_formats_hold_the_same_frames(clip, name, tolerance):
    expected = compensated(clip, "-o", name)
    ffmpeg("-fps_mode passthrough -pix_fmt yuv420p back.y4m", name)
    assert np.abs(expected - read_y4m(Path("back.y4m"))[0]).mean() <= tolerance
    assert not list(Path().glob("*.partial"))


@needs_ffmpeg
@pytest.mark.parametrize("name", ["out.csv", "out.nv12", "out.gray"])
def test_an_unknown_format_is_a_wrong_command_line(clip, name):
    assert ".y4m" in refusal("compensate", clip, "-o", name, status=2)
