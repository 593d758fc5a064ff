"""Times mvfield.estimate(...).vectors against the same search in C++, on one thread, taking turns.

usage: overhead.py VIDEO [BUILD]

It searches frame 11 in frame 10, so the video needs twelve.
"""

import ctypes
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

import numpy as np

import mvfield
from mvfield._options import parsed
from mvfield._video import Video, Way

ROOT = Path(__file__).resolve().parents[3]
TURNS = 400
PRESETS: list[Literal["fast", "balanced", "best"]] = ["fast", "balanced", "best"]


def load_cpp(build: Path) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_suffix(".cpp"), f"{folder}/overhead.so"
        flags = ["-std=c++20", "-O2", "-shared", "-fPIC", f"-I{ROOT}/include"]
        link = [f"{build}/lib/libmvfield.a", "-ltbb", "-Wl,--exclude-libs,ALL"]
        subprocess.run(["c++", *flags, str(source), *link, "-o", library], check=True)
        cpp = ctypes.CDLL(library)
    cpp.make_estimator.restype = ctypes.c_void_p
    cpp.time_pair.argtypes = [ctypes.c_void_p] * 3
    cpp.time_pair.restype = ctypes.c_double
    return cpp


def main() -> None:
    cpp = load_cpp(Path(sys.argv[2]) if len(sys.argv) > 2 else ROOT / "build")
    pictures = itertools.islice(
        Video(sys.argv[1]).pictures(range(10, 12), parsed({}), Way(), print), 2
    )
    reference, current = (np.ascontiguousarray(picture.planes()[0]) for picture in pictures)
    height, width = current.shape
    for preset in PRESETS:
        estimator = cpp.make_estimator(width, height, preset.encode())
        turns = []
        for _ in range(TURNS):
            native = cpp.time_pair(estimator, current.ctypes.data, reference.ctypes.data)
            start = time.thread_time()
            _ = mvfield.estimate(
                current, reference, preset=preset, backend="cpu", threads=1
            ).vectors
            turns.append((native, (time.thread_time() - start) / native))
        seconds, ratio = np.median(turns, axis=0)
        print(f"{preset}: C++ {1000 * seconds:.2f} ms, Python {ratio:.3f}x")


if __name__ == "__main__":
    main()
