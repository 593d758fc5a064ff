"""How each program is installed, run and timed. None of the times includes decoding."""

import importlib
import json
import re
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from judge import Array
from workbench import BLOCK, HERE, BenchError, Excerpt, Workbench, run


@dataclass(frozen=True)
class Turn:
    seconds: float  # Of the best run, for all the pairs.
    fields: Array  # (pairs, rows, columns, xy), in quarter pixels.
    distortions: Array | None = None  # What the program claims, for the judge to check.


def best(turns: Iterable[Turn]) -> Turn:
    return min(turns, key=lambda turn: turn.seconds)


class Program(ABC):
    name: str
    # Slow programs get fewer turns at a clip, and fewer runs in each, but never fewer frames.
    turns, runs = 3, 3

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    @abstractmethod
    def set_up(self) -> str:
        """Returns the version, or raises BenchError."""

    @abstractmethod
    def turn(self, excerpt: Excerpt, settings: str) -> Turn:
        """Matches each frame in the one before it."""


def module(name: str, package: str) -> Any:  # noqa: ANN401
    importlib.invalidate_caches()  # It may just have been installed.
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise BenchError(f"needs Debian's {package}") from error


def drive(driver: list[object], excerpt: Excerpt, settings: str, runs: int) -> Turn:
    """Runs a driver with the command line that x264_search.c describes."""
    with tempfile.TemporaryDirectory() as scratch:
        luma, vectors = Path(scratch, "luma"), Path(scratch, "vectors")
        excerpt.filled.tofile(luma)
        seconds = run(*driver, luma, *excerpt.filled.shape[::-1], runs, vectors, *settings.split())
        return Turn(float(seconds), np.fromfile(vectors, np.int16).reshape(*excerpt.grid, 2))


class Mvfield(Program):
    name = "mvfield"

    def set_up(self) -> str:
        return run(self.bench.me_cli, "--version").split()[-1]

    def turn(self, excerpt: Excerpt, settings: str) -> Turn:
        """`me-cli bench` always makes three runs."""
        options = f"{settings} --block {BLOCK} --lambda 4 --backend cpu --threads 1 --json".split()
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "vectors.npy")
            summary = run(self.bench.me_cli, "bench", excerpt.video, *options, "-o", output)
            rows = np.load(output).reshape(excerpt.grid)
        fields = np.rint(4 * np.stack([rows["mvx"], rows["mvy"]], axis=-1))
        return Turn(len(rows) / json.loads(summary)["pairs_per_second"], fields, rows["distortion"])


class X264(Program):
    name = "x264"

    def set_up(self) -> str:
        self.bench.install("x264")
        if not (self.bench.folder / "x264_search").exists():
            raise BenchError("its driver is not built")
        header = (self.bench.folder / "x264" / "x264.h").read_text()
        return f"0.{re.findall(r'#define X264_BUILD ([0-9]+)', header)[0]}"

    def turn(self, excerpt: Excerpt, settings: str) -> Turn:
        return drive([self.bench.folder / "x264_search"], excerpt, settings, self.runs)


class Plugin(Program):
    """One of VapourSynth's. They live in a Python of their own."""

    turns, runs = 2, 2

    @property
    def python(self) -> Path:
        return self.bench.folder / "vapoursynth" / "bin" / "python"

    def set_up(self) -> str:
        self.bench.install("vapoursynth")
        if not self.python.exists():
            raise BenchError("VapourSynth is not installed")
        return run(self.python, HERE / "plugin_search.py", self.name).strip()

    def turn(self, excerpt: Excerpt, settings: str) -> Turn:
        return drive(
            [self.python, HERE / "plugin_search.py", self.name], excerpt, settings, self.runs
        )


class MvTools(Plugin):
    name = "MVTools"


class MvUtensils(Plugin):
    name = "MVUtensils"


class Mestimate(Program):
    name = "mestimate"
    turns, runs = 1, 1

    def set_up(self) -> str:
        self.bench.install("mestimate")
        self.av = module("av", "python3-av")
        return "libavfilter {}.{}".format(*self.av.library_versions["libavfilter"])

    def search(self, pictures: list[Any], settings: str) -> list[Array]:
        graph = self.av.filter.Graph()
        size = f"{pictures[0].width}x{pictures[0].height}"
        source = graph.add("buffer", f"video_size={size}:pix_fmt=gray:time_base=1/25")
        search, sink = (
            graph.add("mestimate", f"{settings}:mb_size={BLOCK}"),
            graph.add("buffersink"),
        )
        source.link_to(search)
        search.link_to(sink)
        graph.configure()
        source.push(pictures[0])
        found = []
        for picture in pictures[1:]:
            source.push(picture)
            found.append(sink.pull().side_data["MOTION_VECTORS"].to_ndarray().copy())
        return found

    def turn(self, excerpt: Excerpt, settings: str) -> Turn:
        # The filter holds each frame back until it has the next, so one more follows the last.
        lumas = [*excerpt.filled, excerpt.filled[-2]]
        pictures = [self.av.VideoFrame.from_ndarray(luma, format="gray") for luma in lumas]
        for number, picture in enumerate(pictures):
            picture.pts = number
        start = time.perf_counter()
        found = self.search(pictures, settings)
        seconds = time.perf_counter() - start
        past = np.stack([vectors[vectors["source"] < 0] for vectors in found[1:]])
        fields = np.stack([past[f"src_{k}"] - past[f"dst_{k}"] for k in "xy"], axis=-1)
        # It searches the next frame too, and the first frame in itself: charge for our pairs alone.
        share = len(past) / (2 * len(found))
        return Turn(seconds * share, 4 * fields.reshape(*excerpt.grid, 2))


class Dis(Program):
    name = "DIS"
    turns, runs = 1, 2

    def set_up(self) -> str:
        self.bench.install("opencv")
        self.cv2 = module("cv2", "python3-opencv")
        self.cv2.setNumThreads(1)
        return f"OpenCV {self.cv2.__version__}"

    def timed_run(self, dis: Any, excerpt: Excerpt) -> Turn:  # noqa: ANN401
        """A block's vector is the mean of its flow. Taking that mean is not timed."""
        seconds, means = 0.0, []
        for reference, frame in pairwise(excerpt.filled):
            start = time.perf_counter()
            flow = dis.calc(frame, reference, None)
            seconds += time.perf_counter() - start
            means.append(
                self.cv2.resize(flow, excerpt.grid[:0:-1], None, 0, 0, self.cv2.INTER_AREA)
            )
        return Turn(seconds, np.rint(4 * np.stack(means)))

    def turn(self, excerpt: Excerpt, settings: str) -> Turn:
        dis = self.cv2.DISOpticalFlow_create(getattr(self.cv2, f"DISOPTICAL_FLOW_{settings}"))
        try:
            return best(self.timed_run(dis, excerpt) for _ in range(self.runs))
        except self.cv2.error as error:
            raise BenchError(error.err) from error
