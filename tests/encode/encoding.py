"""Runs me-encode, and decodes what it writes."""

import json
import subprocess

import numpy as np
from support import BUILD, me_cli, texture


def me_encode(line, **options):
    return me_cli(*line.split(), program=(BUILD / "bin" / "me-encode",), **options)


def encode(line):
    return json.loads(me_encode(f"--threads 1 --json {line}").stdout)


def output_of(line):
    result = subprocess.run(line.split(), capture_output=True, timeout=600, check=True)
    assert result.stderr == b""
    return result.stdout


def decoded(path):
    return output_of(f"ffmpeg -v error -nostdin -i {path} -fps_mode passthrough -f rawvideo -")


def moving(count=9, width=128, height=96, step=(5, 2), seed=0):
    """A pan, with a square that crosses it the other way."""
    scene = texture(width + count * step[0], height + count * step[1], seed)
    square = texture(24, 24, seed + 1)
    frames = [scene[n * step[1] :, n * step[0] :][:height, :width].copy() for n in range(count)]
    for n, frame in enumerate(frames):
        frame[20:44, 2 * n : 2 * n + 24] = square
    return frames


def luma_psnr(path, frames):
    source = np.array(frames, float).reshape(len(frames), -1)
    luma = np.fromfile(path, np.uint8).reshape(len(frames), -1)[:, : source.shape[1]]
    return 10 * np.log10(255**2 / np.mean((luma - source) ** 2))
