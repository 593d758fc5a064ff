"""These test the installed package against the me-cli in $MVFIELD_BUILD. check.sh sets both up."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


def run(*words):
    return subprocess.run(
        [*map(str, words)], check=True, stdout=subprocess.PIPE, timeout=300
    ).stdout


@pytest.fixture(scope="session")
def me_cli():
    return lambda *words: run(Path(os.environ["MVFIELD_BUILD"], "bin", "me-cli"), *words)


@pytest.fixture(scope="session")
def ffmpeg():
    return lambda *words: run("ffmpeg", "-v", "error", "-nostdin", *words)


@pytest.fixture(scope="session")
def frames():
    """24 frames of 150x90. Each comes from 3 pixels to the right and 2 up in the one before."""
    coarse = np.random.default_rng(1).integers(0, 256, (60, 80))
    scene = np.kron(coarse, np.ones((3, 3), int))
    scene = (scene + np.roll(scene, 1, 0) + np.roll(scene, 1, 1)) // 3
    return np.stack([scene[50 - 2 * n :, 3 * n :][:90, :150] for n in range(24)]).astype(np.uint8)


@pytest.fixture(scope="session")
def y4m(frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "pan.y4m"
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W150 H90 F25:1 C420jpeg\n")
        for luma in frames:
            file.write(b"FRAME\n" + luma.tobytes() + luma[::2, ::2].tobytes() * 2)
    return path


@pytest.fixture(scope="session")
def encode(ffmpeg, y4m):
    def encoded(name, *options):
        path = y4m.with_name(name)
        if not path.exists():
            ffmpeg("-i", y4m, *options, f"file:{path}")
        return path

    return encoded


@pytest.fixture(scope="session")
def mp4(encode):
    """With B-frames and open groups of pictures, in which seeking is easy to get wrong."""
    return encode("pan.mp4", "-c:v", "libx264", "-x264-params", "keyint=7:bframes=3:open-gop=1")


@pytest.fixture
def truncated(tmp_path):
    def cut(video):
        data, path = video.read_bytes(), tmp_path / f"cut-{video.name}"
        path.write_bytes(data[: len(data) * 85 // 100])
        return path

    return cut
