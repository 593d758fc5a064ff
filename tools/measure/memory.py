#!/usr/bin/python3
"""Shows whether me-cli's memory grows with the length of a video.

Each step of a long job runs on tiny frames, where anything that is kept for each frame stands out.
It prints the peak resident memory of each, at two lengths.
"""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

SIDE = 32
ESTIMATE = ["estimate", "clip.y4m", "--preset", "fast"]
OUTPUTS = ["-o", "a.mvf", "-o", "a.csv", "-o", "a.npy"]
STEPS = {
    "estimate": [*ESTIMATE, *OUTPUTS],
    "estimate --resume": [*ESTIMATE, *OUTPUTS, "--resume"],
    "estimate --hints": [*ESTIMATE, "--hints", "a.mvf"],
    "convert": ["convert", "a.mvf", "-o", "b.mvf", "-o", "b.csv"],
}


def write_clip(path: Path, frames: int) -> None:
    noise = random.Random(0).randbytes(2 * SIDE * SIDE)
    with path.open("wb") as clip:
        clip.write(f"YUV4MPEG2 W{SIDE} H{SIDE} Cmono\n".encode())
        for frame in range(frames):
            clip.write(b"FRAME\n" + noise[frame % SIDE**2 :][: SIDE**2])


def peak_kib(command: list[str], folder: str) -> int:
    """A child's own count starts at the size of Python, which forked it, so GNU time measures."""
    timed = ["/usr/bin/time", "--format=%M", *command]
    result = subprocess.run(timed, cwd=folder, capture_output=True, check=True)
    return int(result.stderr.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--me-cli", type=Path, default=Path("build/bin/me-cli"))
    parser.add_argument("--frames", type=int, nargs="+", default=[1000, 100_000])
    arguments = parser.parse_args()
    if not Path("/usr/bin/time").exists():
        parser.error("it needs GNU time; install Debian's package 'time'")
    for frames in arguments.frames:
        with tempfile.TemporaryDirectory() as folder:
            write_clip(Path(folder, "clip.y4m"), frames)
            for name, words in STEPS.items():
                peak = peak_kib([str(arguments.me_cli.resolve()), *words], folder)
                print(f"{frames:>8} frames  {name:<18}{peak / 1024:6.1f} MiB")


if __name__ == "__main__":
    main()
