"""Measures whole jobs beside their peers, on one core, and prints a table in Markdown.

denoise    me-cli denoise, hqdn3d and Degrain3, on clips with added noise
prefilter  an encoder with and without me-cli prefilter
encode     me-encode and the x265 program
x265       the x265 program with and without some --options
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import denoisers
import pans
from quality import (
    COMPARISON,
    CRFS,
    Footage,
    Point,
    compare,
    print_table,
    processor_seconds,
    quality_of,
)
from workbench import BenchError, Workbench

ONE_THREAD = "--threads", 1, "--backend", "cpu"
WIDE_SEARCH = "--me", "star", "--merange", 256


class Jobs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.bench = Workbench(options.bin / "me-cli", options.folder, not options.no_install)

    def tuning(self, crf: int) -> list[object]:
        tune = [] if self.options.tune == "none" else ["--tune", self.options.tune]
        return ["--preset", self.options.preset, *tune, "--crf", crf]

    def encoder(self, name: str, video: Path, crf: int, stream: Path) -> list[object]:
        """None writes its settings into the stream, since they would count as its size."""
        if name == "x265":
            alone = ["--pools", "none", "--frame-threads", "1", "--no-info", "--log-level", "error"]
            search = WIDE_SEARCH if self.options.pans else ()
            return [self.options.x265, *alone, *search, *self.tuning(crf), video, "-o", stream]
        tuning = [str(word).replace("--", "-") for word in self.tuning(crf)]
        bare = ["-threads", "1", "-bsf:v", "filter_units=remove_types=6", "-f", "h264"]
        return ["ffmpeg", "-y", "-i", video, "-c:v", "libx264", *tuning, *bare, stream]

    def prefilter(self, clip: Footage, crf: int, folder: Path) -> tuple[Point, Point]:
        filtered, stream = folder / "filtered.y4m", folder / "stream"
        name = self.options.encoder
        plain = point(clip, stream, self.encoder(name, clip.path, crf, stream))
        command = self.bench.me_cli, "prefilter", clip.path, "--crf", crf, "-o", filtered
        seconds = processor_seconds(*command, *ONE_THREAD, *self.options.options.split())
        ours = point(clip, stream, self.encoder(name, filtered, crf, stream))
        return plain, ours._replace(seconds=ours.seconds + seconds)

    def encode(self, clip: Footage, crf: int, folder: Path) -> tuple[Point, Point]:
        stream = folder / "stream.hevc"
        ours = [self.options.bin / "me-encode", clip.path, "-o", stream, *self.tuning(crf)]
        return (
            point(clip, stream, self.encoder("x265", clip.path, crf, stream)),
            point(clip, stream, [*ours, *ONE_THREAD, *self.options.options.split()]),
        )

    def x265(self, clip: Footage, crf: int, folder: Path) -> tuple[Point, Point]:
        stream = folder / "stream.hevc"
        plain = self.encoder("x265", clip.path, crf, stream)
        return point(clip, stream, plain), point(
            clip, stream, [*plain, *self.options.options.split()]
        )

    def row(self, clip: Footage) -> tuple[str, list[float]]:
        """The two sides take turns, so that a drift in the machine's speed falls on both."""
        with tempfile.TemporaryDirectory() as name:
            if self.options.job == "denoise":
                return clip.path.stem, denoisers.measure(self.bench, clip, Path(name))
            pair = {"prefilter": self.prefilter, "encode": self.encode, "x265": self.x265}[
                self.options.job
            ]
            theirs, ours = zip(*(pair(clip, crf, Path(name)) for crf in CRFS), strict=True)
            return clip.path.stem, compare(theirs, ours)

    def run(self, folder: Path) -> None:
        options = self.options
        if options.bin == Workbench.me_cli.parent:
            self.bench.install("mvfield")
        if options.job == "denoise" or "x265" in (options.encoder, options.x265):
            self.bench.install("vapoursynth" if options.job == "denoise" else "x265")
        clips = [Footage.of(video, options.frames, folder) for video in options.clips]
        if options.pans:
            clips = pans.pans_over(clips, options.frames, folder)
        pool = ThreadPoolExecutor(options.jobs)
        try:
            columns = denoisers.COLUMNS if options.job == "denoise" else COMPARISON
            print_table(columns, pool.map(self.row, clips))
        finally:
            pool.shutdown(cancel_futures=True)


def point(clip: Footage, stream: Path, command: list[object]) -> Point:
    seconds = processor_seconds(*command)
    return Point(stream.stat().st_size, quality_of(stream, clip), seconds)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tools/bench/run.sh", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--job", required=True, choices=("denoise", "prefilter", "encode", "x265"))
    add("clips", nargs="+", type=Path, metavar="VIDEO")
    add("--frames", type=int, default=49, help="of each clip (default: %(default)s)")
    add("--preset", default="medium", help="the encoder's (default: %(default)s)")
    add("--tune", default="psnr", help="the encoder's, or none (default: %(default)s)")
    add("--encoder", default="x264", choices=("x264", "x265"), help="after the prefilter")
    add("--options", default="", help="more for our side, as in --options='--prefilter off'")
    add("--x265", default="x265", help="the program")
    add("--pans", action="store_true", help="measure fast pans over the clips instead")
    add("--jobs", type=int, default=1, help="clips at a time")
    add("--bin", type=Path, default=Workbench.me_cli.parent, help="use these, and build nothing")
    add("--folder", type=Path, default=Workbench.folder, help="for the peers")
    add("--no-install", action="store_true", help="use the peers that are there")
    return parser.parse_args()


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as scratch:
            Jobs(parse_arguments()).run(Path(scratch))
    except (BenchError, OSError) as error:
        sys.exit(f"benchmark: {error}")
