#!/usr/bin/python3
"""Races me-cli against x264's own motion search: one thread each, same frames, same judge.

usage: race.py ME_CLI fast|balanced|best|full CLIP...

Prints, for each clip and as a geometric mean, our speed and our cost (judge.py) over x264's.
Exits 1 if a target is missed. Needs Debian's ffmpeg, libx264-dev, nasm, dpkg-dev and python3-numpy.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from judge import Verdict, judge, read_y4m

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[1] / "build" / "race"
FIRST_FRAME, FRAMES, ROUNDS = 8, 9, 3
OUR_COMMON_OPTIONS = "--block 16 --lambda 4 --backend cpu --threads 1 --json"


@dataclass(frozen=True)
class Contest:
    ours: str
    x264: str  # Its method, range and positions in a pixel.
    least_speed: float
    greatest_cost: float | None


CONTESTS = {
    "fast": Contest("--preset fast", "umh 32 1", 3.0, 1.00),
    "balanced": Contest("--preset balanced", "umh 32 4", 3.0, 1.00),
    "best": Contest("--preset best", "umh 32 4", 1.0, 0.97),
    "full": Contest("--method full --range 32 --subpel 1", "esa 32 1", 3.0, None),
}


@dataclass(frozen=True)
class Finish:
    pairs_per_second: float
    verdict: Verdict


def run(*command: object, cwd: Path | None = None) -> str:
    return subprocess.check_output([str(word) for word in command], text=True, cwd=cwd)


def x264_headers() -> Path:
    """Fetches Debian's source package, with apt lists of its own so that it needs no root."""
    (CACHE / "lists/partial").mkdir(parents=True, exist_ok=True)
    (CACHE / "sources").mkdir(exist_ok=True)
    binary = Path("/etc/apt/sources.list.d/debian.sources").read_text()
    (CACHE / "sources/src.sources").write_text(re.sub(r"(?m)^Types:.*", "Types: deb-src", binary))
    apt = [
        "apt-get",
        "-qq",
        f"-oDir::Etc::SourceParts={CACHE}/sources",
        f"-oDir::State::Lists={CACHE}/lists",
        "-oDir::Cache::pkgcache=",
        "-oDir::Cache::srcpkgcache=",
        "-oAPT::Sandbox::User=root",
    ]
    run(*apt, "update")
    run(*apt, "source", "x264", cwd=CACHE)
    headers = next(CACHE.glob("x264-*/"))
    run("./configure", cwd=headers)  # Writes config.h; x264 itself is not built.
    return headers


def x264_search() -> Path:
    """Compiles the driver against Debian's libx264.a and x264's private headers."""
    program = CACHE / "x264_search"
    if not program.exists():
        flags = ["-O2", "-w", f"-I{x264_headers()}", "-DHIGH_BIT_DEPTH=0", "-DBIT_DEPTH=8"]
        libraries = ["-l:libx264.a", "-lm", "-lpthread", "-ldl"]
        run("gcc", *flags, HERE / "x264_search.c", *libraries, "-o", program)
    return program


def excerpt(clip: Path, scratch: Path) -> Path:
    """A few frames of the clip as 8-bit Y4M."""
    video = scratch / "excerpt.y4m"
    trim = f"trim=start_frame={FIRST_FRAME},setpts=N/TB"
    options = f"-an -vsync passthrough -frames:v {FRAMES} -vf {trim} -pix_fmt yuv420p"
    run("ffmpeg", "-y", "-v", "fatal", "-noautorotate", "-i", clip, *options.split(), video)
    return video


def heat(me_cli: str, contest: Contest, clip: Path, scratch: Path) -> tuple[Finish, Finish]:
    """Ours, then x264's. The two take turns, as a machine's speed drifts."""
    video = excerpt(clip, scratch)
    frames, _ = read_y4m(video)
    luma, our_csv, their_csv = scratch / "luma", scratch / "ours.csv", scratch / "x264.csv"
    luma.write_bytes(b"".join(frame.tobytes() for frame in frames))
    theirs = [x264_search(), luma, *frames[0].shape[::-1], *contest.x264.split(), their_csv]
    ours = [me_cli, "bench", video, *f"{contest.ours} {OUR_COMMON_OPTIONS}".split(), "-o", our_csv]
    our_speed = their_speed = 0.0
    for _ in range(ROUNDS):
        their_speed = max(their_speed, float(run(*theirs)))
        our_speed = max(our_speed, json.loads(run(*ours))["pairs_per_second"])
    return Finish(our_speed, judge(video, our_csv)), Finish(their_speed, judge(video, their_csv))


def race(me_cli: str, contest: Contest, clip: Path) -> tuple[float, float]:
    """Our speed and our cost over x264's."""
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = heat(me_cli, contest, clip, Path(scratch))
    mine, peer = ours.verdict, theirs.verdict
    if mine["wrong"] or mine["pairs"] != peer["pairs"]:
        sys.exit(f"{clip.stem}: {mine['wrong']} wrong distortions, {mine['pairs']} pairs")
    print(
        f"{clip.stem:20} {ours.pairs_per_second:7.1f} vs {theirs.pairs_per_second:7.1f} pairs/s"
        f"   cost {mine['cost']:6.1f} vs {peer['cost']:6.1f}"
        f"   PSNR {mine['psnr']:.2f} vs {peer['psnr']:.2f}",
        flush=True,
    )
    return ours.pairs_per_second / theirs.pairs_per_second, mine["cost"] / peer["cost"]


def main(me_cli: str, name: str, *clips: str) -> int:
    contest = CONTESTS[name]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    speeds, costs = zip(*(race(me_cli, contest, Path(clip)) for clip in clips), strict=True)
    speed, cost = geometric_mean(speeds), geometric_mean(costs)
    print(
        f"{name} against x264 {contest.x264}: speed {speed:.2f}x (target {contest.least_speed}), "
        f"cost {cost:.3f}x (target {contest.greatest_cost})"
    )
    return int(speed < contest.least_speed or cost > (contest.greatest_cost or cost))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 and sys.argv[2] in CONTESTS else __doc__)
