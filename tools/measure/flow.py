#!/usr/bin/python3
"""Compares `me-cli --preset smooth` with `balanced` and OpenCV's DIS on true motion, on one core.

usage: flow.py ME_CLI PAIR_FOLDER...

Each folder holds frame10.png, frame11.png and flow10.flo, as in the Middlebury set (Baker,
Scharstein, Lewis, Roth, Black and Szeliski), or from warps.py. Exits 1 unless our mean end-point
error is below DIS medium's and our time below DIS fast's. Needs Debian's python3-opencv.
"""

import collections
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

OUR_OPTIONS = "--backend cpu --threads 1 --json --preset"
PRESETS = "smooth", "balanced"
DIS_PRESETS = {
    "DIS fast": cv2.DISOPTICAL_FLOW_PRESET_FAST,
    "DIS medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM,
}
UNKNOWN_FROM = 1e9


def run_ours(me_cli: str, preset: str, current: Array, reference: Array) -> tuple[Array, float]:
    """(flow, seconds)"""
    with tempfile.TemporaryDirectory() as scratch:
        video, flow = Path(scratch, "pair.y4m"), Path(scratch, "ours.flo")
        header = b"YUV4MPEG2 W%d H%d F25:1 Cmono\n" % current.shape[::-1]
        video.write_bytes(b"FRAME\n".join([header, reference.tobytes(), current.tobytes()]))
        command = [me_cli, "bench", str(video), *OUR_OPTIONS.split(), preset, "-o", str(flow)]
        speed = json.loads(subprocess.check_output(command))["pairs_per_second"]
        return cv2.readOpticalFlow(str(flow)), 1 / speed


def run_dis(preset: int, current: Array, reference: Array) -> tuple[Array, float]:
    """(flow, seconds)"""
    dis = cv2.DISOpticalFlow_create(preset)
    seconds = min(timeit.repeat(lambda: dis.calc(current, reference, None), number=1, repeat=3))
    return dis.calc(current, reference, None), seconds


def error(flow: Array, truth: Array) -> float:
    known = np.abs(truth).max(axis=2) < UNKNOWN_FROM
    return float(np.linalg.norm((flow - truth)[known], axis=1).mean())


def measure(me_cli: str, pair: Path) -> list[tuple[float, float]]:
    """The error and the seconds of each entrant."""
    current, reference = (
        cv2.imread(str(pair / f"frame{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (10, 11)
    )
    truth = cv2.readOpticalFlow(str(pair / "flow10.flo"))
    runs = [run_ours(me_cli, preset, current, reference) for preset in PRESETS]
    runs += [run_dis(preset, current, reference) for preset in DIS_PRESETS.values()]
    return [(error(flow, truth), seconds) for flow, seconds in runs]


def main(me_cli: str, *folders: str) -> int:
    cv2.setNumThreads(1)
    kinds = collections.defaultdict(list)
    for folder in map(Path, folders):
        kinds[folder.name.partition("-")[0]].append(measure(me_cli, folder))
    print("| pairs |", " | ".join([*PRESETS, *DIS_PRESETS]), "|\n|---" + "|--:" * 4 + "|")
    means = np.mean([row for rows in kinds.values() for row in rows], axis=0)
    for kind, errors in [
        *((k, np.mean(rows, axis=0)) for k, rows in kinds.items()),
        ("mean", means),
    ]:
        print(f"| {kind} |", " | ".join(f"{value:.2f}" for value in errors[:, 0]), "|")
    print("| time |", " | ".join(f"{seconds * 1e3:.1f} ms" for seconds in means[:, 1]), "|")
    return int(means[0, 0] >= means[3, 0] or means[0, 1] >= means[2, 1])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
