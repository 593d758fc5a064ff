"""Races the filter against mestimate in one ffmpeg binary. Run check.sh first.

usage: /usr/bin/python3 tests/ffmpeg/race.py [--esa] VIDEO...

Both search whole pixels in both directions, on one thread. A time is the CPU time of the whole
process, reading included, for each pair that it searches: the least of a few turns. The PSNR is
that of the prediction, from the side data and the pixels alone.
"""

import resource
import sys
import tempfile
from pathlib import Path

from filtering import LIKE_MESTIMATE, ffmpeg_mvfield, prediction_psnr

from drawings import lumas  # isort: skip

FRAMES = 32
SLOWEST = "mestimate=esa:search_param=32"
EPZS = [
    "mestimate=epzs",
    "mestimate=epzs:search_param=32",
    LIKE_MESTIMATE,
    LIKE_MESTIMATE.replace("stats=none", "stats=quick"),
]
ESA = [SLOWEST, f"{LIKE_MESTIMATE}:range=32", f"{LIKE_MESTIMATE}:method=esa:range=32"]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def milliseconds_a_pair(clip, graph):
    frames = 3 if graph == SLOWEST else FRAMES
    # mestimate drops the last frame, and with it one pair.
    pairs = 2 * (frames - 1) - graph.startswith("mestimate")
    start = children_seconds()
    ffmpeg_mvfield(f"-filter_threads 1 -i {clip} -vf trim=end_frame={frames},{graph} -f null -")
    return 1e3 * (children_seconds() - start) / pairs


def race(clip, graphs):
    turns = [[milliseconds_a_pair(clip, graph) for graph in graphs] for _ in range(2)]
    times = [min(each) for each in zip(*turns, strict=True)]
    frames = lumas(clip.read_bytes())[:3]
    for graph, time in zip(graphs, times, strict=True):
        psnr = prediction_psnr(graph, frames)
        print(f"  {graph:72}{time:9.1f} ms{times[0] / time:8.1f}x{psnr:8.2f} dB", flush=True)


def main(words):
    for video in (word for word in words if word != "--esa"):
        print(video)
        with tempfile.TemporaryDirectory() as folder:
            clip = Path(folder) / "clip.y4m"
            excerpt = f"-an -fps_mode passthrough -frames:v {FRAMES} -pix_fmt yuv420p"
            ffmpeg_mvfield(f"-noautorotate -i {video} {excerpt} {clip}")
            race(clip, ESA if "--esa" in words else EPZS)


if __name__ == "__main__":
    main(sys.argv[1:])
