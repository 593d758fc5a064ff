#!/usr/bin/python3
"""Times the settings that encoders use, as multiples of the plain search on the same frames.

usage: settings.py ME_CLI cpu|cuda|hip VIDEO.y4m

The video is 8-bit 4:2:0, of about 9 frames for a CPU and 32 or more for a GPU. A CPU runs on one
thread, and a GPU from frames in its own memory.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TURNS = 3
FRAME = b"FRAME\n"
FULL = "--method full --subpel 1"
# The video, its options, and the options of the plain search in the 8-bit video.
CASES = [
    ("8", "--hints hints.mvf", ""),
    ("8", "--mask logo.pgm", ""),
    ("fade", "--fades", ""),
    ("8", "--chroma", ""),
    ("8", "--filter hevc", ""),
    ("8", "--filter av1", ""),
    ("8", "--block 12", ""),
    ("10", "", ""),
    ("16", "", ""),
    ("8", "--refs=-1,1 --bi", "--refs=-1,1"),
    ("8", "--partitions", ""),
    ("8", "--partitions --filter hevc", ""),
    ("10", "--partitions --filter hevc --metric satd --chroma", ""),
    ("8", f"{FULL} --block 12", FULL),
    ("8", f"{FULL} --mask logo.pgm", FULL),
    ("16", FULL, FULL),
]


def write_inputs(source: Path, folder: Path) -> None:
    header, _, body = source.read_bytes().partition(b"\n")
    tags = {tag[:1]: tag[1:] for tag in header.split()}
    width, height = int(tags[b"W"]), int(tags[b"H"])
    luma = width * height
    frames = np.frombuffer(body, "u1").reshape(-1, len(FRAME) + luma * 3 // 2)[:, len(FRAME) :]
    faded = frames.copy()
    faded[1::2, :luma] = faded[1::2, :luma] * 0.85
    for name, layout, samples in (
        ("8", "420", frames),
        ("fade", "420", faded),
        ("10", "420p10", frames.astype("<u2") << 2),
        ("16", "420p16", frames.astype("<u2") << 8),
    ):
        start = f"YUV4MPEG2 W{width} H{height} F25:1 C{layout}\n".encode()
        (folder / f"{name}.y4m").write_bytes(FRAME.join([start, *(f.tobytes() for f in samples)]))
    logo = np.zeros((height, width), "u1")
    logo[height // 20 : height // 7, width // 20 : width // 6] = 255
    (folder / "logo.pgm").write_bytes(f"P5 {width} {height} 255\n".encode() + logo.tobytes())


def main(me_cli: str, backend: str, source: str) -> None:
    machine = f"--backend {backend} " + ("--threads 1" if backend == "cpu" else "--resident")
    with tempfile.TemporaryDirectory() as folder:

        def speed(video: str, options: str) -> float:
            words = f"bench {video}.y4m --json {options} {machine}".split()
            summary = subprocess.check_output([str(Path(me_cli).resolve()), *words], cwd=folder)
            return float(json.loads(summary)["pairs_per_second"])

        write_inputs(Path(source), Path(folder))
        speed("8", "-o hints.mvf")
        for video, options, plain in CASES:
            turns = [(speed("8", plain), speed(video, options)) for _ in range(TURNS)]
            plain_speed, own_speed = np.max(turns, axis=0)
            print(f"{video:5}{options:55}{plain_speed / own_speed:6.2f}x", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
