#!/usr/bin/python3
"""Holds one of our searches to its target against x264's. run.sh has the whole field.

usage: race.py ME_CLI fast|balanced|best|full CLIP...

Prints, for each clip and as a geometric mean, our speed and our cost over x264's.
Exits 1 if a target is missed. Needs Debian's ffmpeg and python3-numpy.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from entrants import BY_KEY
from heats import Heats
from workbench import BenchError, Excerpt, Workbench, pin_to_one_core


@dataclass(frozen=True)
class Contest:
    ours: str
    theirs: str
    least_speed: float
    greatest_cost: float | None


CONTESTS = {
    "fast": Contest("mvfield-fast-1", "x264-umh-1", 3.0, 1.00),
    "balanced": Contest("mvfield-balanced-4", "x264-umh-4", 3.0, 1.00),
    "best": Contest("mvfield-best-4", "x264-umh-4", 1.0, 0.97),
    "full": Contest("mvfield-full-1", "x264-esa-1", 3.0, None),
}


def race(heats: Heats, contest: Contest, excerpt: Excerpt) -> tuple[float, float]:
    """Our speed and our cost over x264's."""
    scores = heats.run(excerpt)
    if heats.skipped:
        raise BenchError(f"x264: {heats.skipped['x264']}")
    ours, theirs = scores[contest.ours], scores[contest.theirs]
    print(
        f"{excerpt.name:20} {ours['pairs_per_second']:7.1f} vs {theirs['pairs_per_second']:7.1f}"
        f" pairs/s   cost {ours['cost']:6.1f} vs {theirs['cost']:6.1f}"
        f"   PSNR {ours['psnr']:.2f} vs {theirs['psnr']:.2f}",
        flush=True,
    )
    return ours["pairs_per_second"] / theirs["pairs_per_second"], ours["cost"] / theirs["cost"]


def main(me_cli: str, name: str, *clips: str) -> int:
    bench, contest = Workbench(Path(me_cli)), CONTESTS[name]
    heats = Heats(bench, [BY_KEY[contest.theirs], BY_KEY[contest.ours]])
    pin_to_one_core()
    excerpts = (Excerpt(clip.stem, bench.decode(clip)) for clip in map(Path, clips))
    speeds, costs = zip(*(race(heats, contest, excerpt) for excerpt in excerpts), strict=True)
    speed, cost = geometric_mean(speeds), geometric_mean(costs)
    print(
        f"{name} against {contest.theirs}: speed {speed:.2f}x (target {contest.least_speed}), "
        f"cost {cost:.3f}x (target {contest.greatest_cost})"
    )
    return int(speed < contest.least_speed or cost > (contest.greatest_cost or cost))


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 and sys.argv[2] in CONTESTS else __doc__)
    except BenchError as error:
        sys.exit(f"race.py: {error}")
