"""denoise and prefilter."""

from pathlib import Path

import numpy as np
import pytest
from judge import read_y4m
from support import ffmpeg, me_cli, needs_ffmpeg, pan, refusal, summary, write_y4m


def lumas(path):
    return np.array(read_y4m(Path(path))[0], float)


@pytest.fixture
def noisy():
    frames = np.array(pan(9)) + np.random.default_rng(0).normal(0, 6, (9, 56, 88))
    return write_y4m("noisy.y4m", frames.round().clip(0, 255).astype(np.uint8))


def test_noise_is_measured_reported_and_removed(noisy):
    result = summary("denoise", noisy, "-o", "out.y4m")
    assert result["sigma"][0] == pytest.approx(6, abs=0.7)
    assert (result["frames"], result["filtered_frames"], result["scene_cuts"]) == (9, 9, 0)
    assert np.std(lumas("out.y4m") - pan(9)) < 3.5
    assert b"sigma 2.5 in luma" in me_cli("denoise", noisy, "-o", "o.y4m", "--sigma", "2,5").stdout


def test_a_part_is_denoised_as_within_the_whole(noisy):
    me_cli("denoise", noisy, "-o", "whole.y4m")
    me_cli("denoise", noisy, "-o", "part.y4m", "--start", 4, "--frames", 2)
    np.testing.assert_array_equal(lumas("part.y4m"), lumas("whole.y4m")[4:6])


def test_the_prefilter_writes_to_a_pipe_and_changes_only_each_period(noisy):
    Path("out.y4m").write_bytes(
        me_cli("prefilter", noisy, "--crf", 30, "--period", 3, "-o", "-").stdout
    )
    changed = np.any(lumas("out.y4m") != lumas(noisy), (1, 2))
    assert list(np.flatnonzero(changed)) == [0, 3, 6]


def test_a_broken_input_leaves_every_whole_frame(noisy):
    noisy.write_bytes(noisy.read_bytes()[:-100])
    refusal("denoise", noisy, "-o", "out.y4m", status=1)
    assert len(lumas("out.y4m.partial")) == 8


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("denoise --sigma 51", "sigma cannot be 51"),
        ("denoise --sigma lots", "auto or a number"),
        ("denoise --radius 9", "radius cannot be 9"),
        ("prefilter", "--crf"),
        ("prefilter --crf nan", "--crf"),
    ],
)
def test_a_wrong_option_is_named(clip, line, cause):
    assert cause in refusal(*line.split(), clip, "-o", "out.y4m", status=2)
    assert not list(Path().glob("out*"))


@needs_ffmpeg
def test_the_prefilter_makes_real_footage_cheaper(cockatoo):
    ffmpeg(
        "-an -vf scale=320:180,noise=alls=6:allf=t -frames:v 17 -pix_fmt yuv420p a.y4m", cockatoo
    )
    me_cli("prefilter", "a.y4m", "--crf", 24, "-o", "b.y4m")
    sizes, errors = [], []
    for name in "ab":
        ffmpeg(f"-c:v libx264 -tune psnr -crf 24 -threads 1 {name}.264", f"{name}.y4m")
        ffmpeg("decoded.y4m", f"{name}.264")
        sizes.append(Path(f"{name}.264").stat().st_size)
        errors.append(np.mean((lumas("decoded.y4m") - lumas("a.y4m")) ** 2))
    assert sizes[1] * errors[1] < sizes[0] * errors[0]
