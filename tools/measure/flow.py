#!/usr/bin/python3
"""Compares `me-cli --preset smooth` with OpenCV's DIS (fast) on true motion, on one core.

usage: flow.py ME_CLI PAIR_FOLDER...

Each folder holds frame10.png, frame11.png and flow10.flo, as in the Middlebury set (Baker,
Scharstein, Lewis, Roth, Black and Szeliski). Exits 1 unless our mean end-point error and our time
are both lower. Needs Debian's python3-opencv.
"""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

OUR_OPTIONS = "--preset smooth --backend cpu --threads 1 --json"
UNKNOWN_FROM = 1e9


def run_ours(me_cli: str, current: Array, reference: Array) -> tuple[Array, float]:
    """(flow, seconds)"""
    with tempfile.TemporaryDirectory() as scratch:
        video, flow = Path(scratch, "pair.y4m"), Path(scratch, "ours.flo")
        header = b"YUV4MPEG2 W%d H%d F25:1 Cmono\n" % current.shape[::-1]
        video.write_bytes(b"FRAME\n".join([header, reference.tobytes(), current.tobytes()]))
        command = [me_cli, "bench", str(video), *OUR_OPTIONS.split(), "-o", str(flow)]
        speed = json.loads(subprocess.check_output(command))["pairs_per_second"]
        return cv2.readOpticalFlow(str(flow)), 1 / speed


def run_dis(current: Array, reference: Array) -> tuple[Array, float]:
    """(flow, seconds)"""
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    seconds = min(timeit.repeat(lambda: dis.calc(current, reference, None), number=1, repeat=3))
    return dis.calc(current, reference, None), seconds


def error(flow: Array, truth: Array) -> float:
    known = np.abs(truth).max(axis=2) < UNKNOWN_FROM
    return float(np.linalg.norm((flow - truth)[known], axis=1).mean())


def measure(me_cli: str, pair: Path) -> tuple[float, float, float, float]:
    """(our error, our seconds, DIS's error, its seconds)"""
    current, reference = (
        cv2.imread(str(pair / f"frame{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (10, 11)
    )
    truth = cv2.readOpticalFlow(str(pair / "flow10.flo"))
    ours, our_time = run_ours(me_cli, current, reference)
    theirs, their_time = run_dis(current, reference)
    return error(ours, truth), our_time, error(theirs, truth), their_time


def main(me_cli: str, *folders: str) -> int:
    cv2.setNumThreads(1)
    results = [measure(me_cli, Path(folder)) for folder in folders]
    ours, our_time, theirs, their_time = np.mean(results, axis=0)
    print(
        f"end-point error {ours:.2f} vs DIS {theirs:.2f} px; "
        f"{our_time * 1e3:.1f} vs {their_time * 1e3:.1f} ms"
    )
    return int(ours >= theirs or our_time >= their_time)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
