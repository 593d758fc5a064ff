"""mvdenoise and mvprefilter."""

import numpy as np
import pytest
from filtering import ffmpeg_mvfield, refusal_of
from support import ffmpeg, me_cli, pan, write_y4m


@pytest.fixture
def noisy():
    frames = np.array(pan(9)) + np.random.default_rng(0).normal(0, 6, (9, 56, 88))
    return write_y4m("noisy.y4m", frames.round().clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("layout", ["yuv420p", "nv12", "p010le", "gray", "yuv444p16le"])
@pytest.mark.parametrize(
    ("graph", "command"), [("mvdenoise", "denoise"), ("mvprefilter=crf=30", "prefilter --crf 30")]
)
def test_they_give_what_me_cli_does(noisy, layout, graph, command):
    ffmpeg(f"-pix_fmt {layout} -f rawvideo in.yuv", noisy)
    raw = f"-f rawvideo -pix_fmt {layout}"
    result = ffmpeg_mvfield(f"{raw} -s 88x56 -i in.yuv -vf {graph} {raw} -").stdout
    me_cli(*command.split(), "in.yuv", "--size", "88x56", "--pix-fmt", layout, "-o", "out.yuv")
    assert result == np.fromfile("out.yuv", np.uint8).tobytes()


def test_times_and_disabled_frames_pass_through(noisy):
    def checksums(graph):
        line = f"-i {noisy} -vf setpts=PTS*PTS,{graph} -fps_mode passthrough -f framemd5 -"
        rows = ffmpeg_mvfield(line).stdout.decode().split("hash\n")[-1].splitlines()
        return [row.split(",") for row in rows]

    plain, filtered = checksums("null"), checksums("mvdenoise=sigma=auto:enable='lt(n,3)'")
    assert [row[:3] for row in filtered] == [row[:3] for row in plain]
    assert [a == b for a, b in zip(plain, filtered, strict=True)] == [False] * 3 + [True] * 6


def test_the_noise_is_in_the_metadata(noisy):
    graph = "mvdenoise,metadata=print:key=lavfi.mvdenoise.sigma_y:file=-"
    lines = ffmpeg_mvfield(f"-i {noisy} -vf {graph} -f null -").stdout.decode().splitlines()
    assert float(lines[9].split("=")[1]) == pytest.approx(6, abs=0.8)


def test_a_prefilter_needs_the_crf(noisy):
    assert "crf=23" in refusal_of(f"-i {noisy} -vf mvprefilter -f null -")
