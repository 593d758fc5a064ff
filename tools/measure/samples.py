"""Measures the stabiliser and the interpolator of samples/ beside FFmpeg's own.

usage: python samples.py VIDEO...      (with mvfield, PyAV and OpenCV installed)

Each video is scaled to 640x360. Shake is the mean change from one frame's pan to the next's, by
OpenCV's phase correlation, after known shake is added. The interpolators get every other frame.
"""

import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SAMPLES = Path(__file__).parents[2] / "samples"
SHAKE = "crop=576:324:32+8*sin(n*n):18+8*sin(1.7*n*n):exact=1"
CODING = "-c:v", "libx264", "-crf", 16


def timed(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in words], check=True)
    return time.perf_counter() - start


def ffmpeg(source: object, filters: str, *rest: object) -> float:
    return timed("ffmpeg", "-v", "error", "-y", "-i", source, "-an", "-vf", filters, *rest)


def lumas(video: Path, width: int) -> NDArray[Any]:
    raw = video.with_suffix(".gray")
    ffmpeg(video, "extractplanes=y", "-f", "rawvideo", raw)
    return np.fromfile(raw, np.uint8).reshape(-1, width * 9 // 16, width).astype(np.float32)


def shake(video: Path) -> float:
    middles = lumas(video, 576)[:, 34:-34, 32:-32]
    window = cv2.createHanningWindow((512, 256), cv2.CV_32F)
    pans = [cv2.phaseCorrelate(a * window, b * window)[0] for a, b in pairwise(middles)]
    return float(np.linalg.norm(np.diff(pans, axis=0), axis=1).mean())


def psnr(video: Path, truth: Path) -> float:
    made, real = (lumas(one, 640)[1:28:2] for one in (video, truth))
    return float(10 * np.log10(255**2 / np.mean((made - real) ** 2)))


def measure(video: str, folder: Path) -> str:
    whole, given, ours, theirs = (folder / n for n in ("a.y4m", "b.y4m", "c.mp4", "d.mp4"))
    scaling = "setpts=N/30/TB,scale=640:360:out_range=tv,format=yuv420p"
    ffmpeg(video, scaling, "-r", 30, "-frames:v", 33, whole)
    ffmpeg(whole, SHAKE, given)
    ratio = timed(sys.executable, SAMPLES / "stabilise.py", given, ours)
    ratio /= ffmpeg(given, "deshake", *CODING, theirs)
    row = f"| {Path(video).stem} | {shake(given):.1f} | {shake(ours):.2f} | {shake(theirs):.2f} "
    row += f"| {ratio:.1f}x "
    ffmpeg(whole, "framestep=2", given)
    ratio = timed(sys.executable, SAMPLES / "interpolate.py", given, ours)
    ratio /= ffmpeg(given, "minterpolate=30", *CODING, theirs)
    return f"{row}| {psnr(ours, whole):.1f} dB | {psnr(theirs, whole):.1f} dB | {ratio:.1f}x |"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| clip | shake | `stabilise.py` | `deshake` | time ", end="")
    print("| `interpolate.py` | `minterpolate` | time |\n|---" + "|--:" * 7 + "|")
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(name, Path(scratch)), flush=True)
