#!/usr/bin/python3
"""Measures the global motion of `me-cli --stats` on real frames that are warped by a known motion.

usage: global_motion.py ME_CLI VIDEO...

Each video's first frame is scaled to 720p, then panned, zoomed and rotated twelve ways. A quarter
of it moves differently, and both pictures get noise. Exits 1 unless every pan is within 0.1 pixel
and every zoom within 0.1%. Needs Debian's python3-opencv, and ffmpeg.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

WIDTH, HEIGHT = 1280, 720
KEYS = ("pan_x", "pan_y", "zoom", "rotation")


def first_frame(video: str) -> Array:
    output = f"-frames:v 1 -vf scale={WIDTH}:{HEIGHT} -pix_fmt gray -f rawvideo -".split()
    luma = subprocess.check_output(["ffmpeg", "-v", "error", "-i", video, *output])
    return np.frombuffer(luma, np.uint8).reshape(HEIGHT, WIDTH).astype(np.float32)


def warped(picture: Array, pan_x: float, pan_y: float, zoom: float, rotation: float) -> Array:
    centre = complex(WIDTH - 1, HEIGHT - 1) / 2
    x, y = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
    turn = zoom * np.exp(1j * np.radians(rotation))
    source = (centre + turn * (x + 1j * y - centre) + complex(pan_x, pan_y)).astype(np.complex64)
    frame: Array = cv2.remap(
        picture, source.real, source.imag, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
    )
    frame[200:560, 100:740] = picture[190:550, 130:770]
    return frame


def worst_errors(me_cli: str, video: str, scratch: Path) -> Array:
    """One for each of KEYS."""
    random = np.random.default_rng(0)
    picture = first_frame(video)
    truth = random.uniform((-20, -20, 0.97, -1), (20, 20, 1.03, 1), (12, 4))
    truth[::2, 2:] = 1, 0  # In a pure pan, all blocks share one rounding error.
    clip = b"YUV4MPEG2 W%d H%d F25:1 Cmono\n" % (WIDTH, HEIGHT)
    for motion in truth:
        for frame in picture, warped(picture, *motion):
            noisy = np.clip(frame + random.normal(0, 1, frame.shape), 0, 255)
            clip += b"FRAME\n" + noisy.round().astype(np.uint8).tobytes()
    stats = scratch / "stats.jsonl"
    command = [me_cli, "estimate", "-", "--preset", "fast", "--stats", str(stats)]
    subprocess.run(command, input=clip, check=True, stdout=subprocess.DEVNULL)
    found = [[json.loads(line)[key] for key in KEYS] for line in stats.read_text().splitlines()]
    errors: Array = np.abs(np.array(found[1::2]) - truth).max(axis=0)
    return errors


def main(me_cli: str, *videos: str) -> int:
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for video in videos:
            *pans, zoom, rotation = worst_errors(me_cli, video, Path(scratch))
            pan = max(pans)
            print(f"{Path(video).name}: pan {pan:.3f} px, zoom {zoom:.4%}, {rotation:.4f} degrees")
            failed |= pan > 0.1 or zoom > 0.001
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
