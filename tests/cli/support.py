"""Runs me-cli, and makes and reads its files."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MVFIELD_BUILD", ROOT / "build")).resolve()
ME_CLI = BUILD / "bin" / "me-cli"
SANITIZED = os.environ.get("MVFIELD_SANITIZE") == "1"
HEADER = "frame,ref,x,y,w,h,mvx,mvy,distortion,cost,pmvx,pmvy"
PAN = (3, -2)  # The vector of every block of pan() against the previous frame.

sys.path.append(str(ROOT / "tools" / "bench"))

HAS_FFMPEG = (BUILD / "lib" / "libmvfield-ffmpeg.so").exists() and shutil.which("ffmpeg")
needs_ffmpeg = pytest.mark.skipif(not HAS_FFMPEG, reason="needs FFmpeg and a build with it")


@pytest.fixture(scope="module")
def cockatoo():
    path = BUILD / "cockatoo.mp4"
    if not (HAS_FFMPEG and path.exists()):
        pytest.skip("needs FFmpeg, and the cockatoo.mp4 that ./check extracts")
    return path


def me_cli(*words, status=0, program=(ME_CLI,), **options):
    command = [str(word) for word in (*program, *words)]
    result = subprocess.run(command, capture_output=True, timeout=600, check=False, **options)
    assert result.returncode == status, result.stderr.decode()
    return result


def refusal(*words, status, **options):
    """The one line with which me-cli fails."""
    result = me_cli(*words, status=status, **options)
    (line,) = result.stderr.decode().splitlines()
    assert line.startswith("me-cli: ")
    assert result.stdout == b""
    return line


def summary(*words):
    return json.loads(me_cli(*words, "--json").stdout)


def csv(*words, **options):
    return me_cli("estimate", *words, "-o", "-", **options).stdout.decode()


def table(text):
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True, ndmin=1)


def rows(*words):
    return table(csv(*words))


def pairs_of(field):
    """(frame, ref) for each run of rows."""
    pairs = [(int(row["frame"]), int(row["ref"])) for row in field]
    return [pair for n, pair in enumerate(pairs) if n == 0 or pair != pairs[n - 1]]


def inner(field, width=88, height=56):
    """The blocks away from the edges, where new content comes in."""
    right, bottom = field["x"] + field["w"], field["y"] + field["h"]
    return field[(field["x"] > 0) & (field["y"] > 0) & (right < width) & (bottom < height)]


def texture(width, height, seed=0):
    """Noise at several scales, from 16 to 235."""
    noise = np.random.default_rng(seed).normal(size=(height, width))
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(width), np.fft.fftfreq(height)))
    cloud = np.fft.ifft2(np.fft.fft2(noise) / (frequency + 0.02) ** 1.5).real
    return (16 + 219 * (cloud - cloud.min()) / np.ptp(cloud)).astype(np.uint8)


def pan(count=6, width=88, height=56, seed=0):
    scene = texture(2 * width, 2 * height, seed)
    shifts = [(-n * PAN[1], -n * PAN[0]) for n in range(count)]
    return [np.roll(scene, shift, (0, 1))[:height, :width] for shift in shifts]


def planes(luma):
    """A 4:2:0 frame whose chroma follows its luma."""
    return luma.tobytes() + luma[::2, ::2].tobytes() + luma[1::2, 1::2].tobytes()


def write_y4m(name, frames, depth=8):
    height, width = frames[0].shape
    tag = "420jpeg" if depth == 8 else f"420p{depth}"
    header = f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C{tag}\n".encode()
    Path(name).write_bytes(b"FRAME\n".join([header, *map(planes, frames)]))
    return Path(name)


def write_pgm(name, frames):
    images = (b"P5 %d %d 255\n" % frame.shape[::-1] + frame.tobytes() for frame in frames)
    Path(name).write_bytes(b"".join(images))
    return Path(name)


def ffmpeg_release():
    """The major release of the libraries that me-cli's module was linked with."""
    module = (BUILD / "lib" / "libmvfield-ffmpeg.so").read_bytes()
    return int(re.search(rb"libavformat\.so\.(\d+)", module)[1]) - 54


def tag_as_turned(source, name):
    """FFmpeg 6 brought the first way, and later releases ignore the second."""
    options = subprocess.run(["ffmpeg", "-h", "long"], capture_output=True, check=True).stdout
    if b"-display_rotation" in options:
        ffmpeg(f"-display_rotation 90 -i {source} -c copy {name}")
    else:
        ffmpeg(f"-c copy -metadata:s:v rotate=90 {name}", source)


def ffmpeg(line, source=None):
    first = ["-i", str(source)] if source else []
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *first, *line.split()], check=True)
