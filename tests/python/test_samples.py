"""The stabiliser and the frame interpolator."""

import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import mvfield

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def through(tmp_path):
    def run(sample, places):
        source, output = tmp_path / "in.y4m", tmp_path / "out.mp4"
        frames = [b"YUV4MPEG2 W256 H144 F25:1 Cmono\n", *(view(*at).tobytes() for at in places)]
        source.write_bytes(b"FRAME\n".join(frames))
        subprocess.run([sys.executable, SAMPLES / sample, source, output], check=True)
        return output

    return run


def view(x, y):
    grains = np.random.default_rng(2).integers(30, 220, (50, 80), np.uint8)
    return cv2.resize(grains, (400, 250), interpolation=cv2.INTER_CUBIC)[y : y + 144, x : x + 256]


def test_the_stabiliser_removes_shake_and_keeps_a_pan(through):
    shake = np.random.default_rng(0).integers(0, 7, (20, 2))
    output = through("stabilise.py", [(2 * n + x, 20 + y) for n, (x, y) in enumerate(shake)])
    pans = np.array([(row.pan_x, row.pan_y) for row in mvfield.analyse_video(output)[1:]])
    assert abs(pans - (2, 0)).max() < 0.4


def test_the_interpolator_finds_the_frames_between(through):
    with av.open(through("interpolate.py", [(0, 0), (8, 4), (16, 8)])) as video:
        frames = [frame.to_ndarray(format="rgb24")[..., 1] for frame in video.decode(video=0)]
    assert len(frames) == 5
    for n, frame in enumerate(frames):
        assert cv2.absdiff(frame, view(4 * n, 2 * n))[8:-8, 8:-8].mean() < 3
