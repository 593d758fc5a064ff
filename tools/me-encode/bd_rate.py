#!/usr/bin/python3
"""Compares me-encode with the x265 program, in BD-rate and processor time, as a Markdown table.

Needs x265 and numpy, and ffmpeg for clips that are not 8-bit Y4M. docs/encode.md gives the method.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CRFS = (22, 27, 32, 37)
PAN_SPEEDS = (50, 100, 150)
PAN_SIZE = (1280, 720)
PAN_DESCENT = 4  # Pixels a frame.
PAN_NOISE = 1.5
WIDE_SEARCH = ("--me", "star", "--merange", "256")


@dataclass(frozen=True)
class Clip:
    """A Y4M file whose frame headers have no parameters."""

    path: Path
    x265_options: tuple[str, ...] = ()

    def layout(self) -> tuple[int, int, int, int, int]:
        """Bytes of header, width, height, depth, and samples in a frame."""
        with self.path.open("rb") as file:
            header = file.readline().decode()
        found = re.search(r" W(\d+) H(\d+).* C(420|422|444)(?:p(\d+))?", header)
        if not found:
            sys.exit(f"{self.path} is not Y4M in 4:2:0, 4:2:2 or 4:4:4")
        width, height = int(found[1]), int(found[2])
        halves = {"420": 3, "422": 4, "444": 6}[found[3]]
        return len(header), width, height, int(found[4] or 8), width * height * halves // 2

    def frames(self) -> Array:
        header, _, _, depth, samples = self.layout()
        frame = np.dtype([("mark", "S6"), ("samples", "u1" if depth == 8 else "<u2", samples)])
        samples_only: Array = np.memmap(self.path, frame, "r", header)["samples"]
        return samples_only


@dataclass(frozen=True)
class Point:
    size: int
    luma_psnr: float
    yuv_psnr: float  # Luma, Cb and Cr weighted 6:1:1.
    seconds: float


def bd_rate(anchor: tuple[Array, Array], test: tuple[Array, Array]) -> float:
    """Bjøntegaard's mean change in size, in percent. Each curve is (sizes, PSNRs)."""
    low, high = max(anchor[1].min(), test[1].min()), min(anchor[1].max(), test[1].max())
    if low >= high:
        return float("nan")
    areas = []
    for sizes, psnrs in (anchor, test):
        integral = np.polyint(np.polyfit(psnrs - low, np.log(sizes), 3))
        areas.append(np.polyval(integral, high - low))
    return float(100 * np.expm1((areas[1] - areas[0]) / (high - low)))


def processor_seconds(command: list[str]) -> float:
    """User and system time, over all threads."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return float(usage.ru_utime + usage.ru_stime)


def psnrs(clip: Clip, reconstruction: Path) -> tuple[float, float]:
    """From the mean squared error of all frames."""
    _, width, height, depth, samples = clip.layout()
    source = clip.frames()
    luma = width * height
    starts = [0, luma, (luma + samples) // 2]
    decoded = np.memmap(reconstruction, source.dtype, "r").reshape(-1, samples)
    errors = np.zeros(3)
    for original, frame in zip(source, decoded, strict=False):
        squares = np.square(original.astype(np.int32) - frame)
        errors += [plane.mean() for plane in np.split(squares, starts[1:])]
    planes = 10 * np.log10((2**depth - 1) ** 2 / np.maximum(errors / len(decoded), 1e-3))
    return float(planes[0]), float(planes @ [6, 1, 1] / 8)


def measure(clip: Clip, crf: int, options: argparse.Namespace) -> tuple[Point, Point]:
    """x265's point, then ours, one straight after the other."""
    depth = str(clip.layout()[3])
    x265 = ["x265", "--pools", "none", "--frame-threads", "1", "--output-depth", depth]
    x265 += ["--no-info", "--no-progress", "--log-level", "error", *clip.x265_options]
    points = []
    for program in (x265, [options.me_encode, "--threads", "1", "--backend", "cpu"]):
        with tempfile.TemporaryDirectory() as folder:
            stream, reconstruction = Path(folder, "out.hevc"), Path(folder, "out.yuv")
            common = f"--preset {options.preset} --tune psnr --crf {crf} --frames {options.frames}"
            files = [str(clip.path), "-o", str(stream), "--recon", str(reconstruction)]
            seconds = processor_seconds([*program, *common.split(), *files])
            if depth != "8":  # The x265 program writes its reconstruction at 8 bits.
                decode = ["ffmpeg", "-v", "error", "-y", "-i", stream, "-vsync", "passthrough"]
                subprocess.run([*map(str, decode), reconstruction], check=True)
            points.append(Point(stream.stat().st_size, *psnrs(clip, reconstruction), seconds))
    return points[0], points[1]


def as_y4m(path: Path, frames: int, folder: Path) -> Clip:
    if path.suffix == ".y4m":
        return Clip(path)
    copy = folder / f"{path.stem}.y4m"
    options = f"-vsync passthrough -frames:v {frames} -strict -1".split()
    subprocess.run(
        ["ffmpeg", "-v", "error", "-noautorotate", "-i", path, *options, copy], check=True
    )
    return Clip(copy)


def panorama(clips: list[Clip], rows: int) -> list[Array]:
    """The first frames of the tall 8-bit 4:2:0 clips, side by side, as three planes."""
    pictures = []
    for clip in clips:
        _, width, height, depth, samples = clip.layout()
        if depth == 8 and height >= rows and 2 * samples == 3 * width * height:
            luma, chroma = np.split(clip.frames()[0], [width * height])
            cb, cr = chroma.reshape(2, height // 2, -1)[:, : rows // 2]
            pictures.append((luma.reshape(height, width)[:rows], cb, cr))
    if not pictures:
        sys.exit(f"--pans needs an 8-bit 4:2:0 clip with {rows} rows; add one, or lower --frames")
    return [np.hstack(planes) for planes in zip(*pictures, strict=True)]


def make_pan(planes: list[Array], speed: int, frames: int, folder: Path) -> Clip:
    """A window that moves right and a little down, wrapping round, with a sensor's noise."""
    width, height = PAN_SIZE
    random = np.random.default_rng(speed)
    path = folder / f"pan_{speed}.y4m"
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C420mpeg2\n".encode())
        for n in range(frames):
            file.write(b"FRAME\n")
            for plane, step in zip(planes, (1, 2, 2), strict=True):
                rows = plane[n * PAN_DESCENT // step :][: height // step]
                window = rows.take(n * speed // step + np.arange(width // step), 1, mode="wrap")
                noisy = window + random.normal(0, PAN_NOISE / step, window.shape)
                file.write(noisy.round().clip(0, 255).astype(np.uint8).tobytes())
    return Clip(path, WIDE_SEARCH)


def scores(pairs: list[tuple[Point, Point]]) -> list[float]:
    """The columns of one clip's row."""
    theirs, ours = (
        np.array([list(vars(p).values()) for p in side]) for side in zip(*pairs, strict=True)
    )
    rates = [bd_rate((theirs[:, 0], theirs[:, i]), (ours[:, 0], ours[:, i])) for i in (1, 2)]
    gain = (ours[:, 1] - theirs[:, 1]).mean()
    return [*rates, gain, theirs[:, 3].sum(), ours[:, 3].sum() / theirs[:, 3].sum()]


def print_table(clips: list[Clip], options: argparse.Namespace) -> None:
    row = "| {} | {:+.1f}% | {:+.1f}% | {:+.1f} dB | {:.1f} s | {:.2f}x |"
    print("| clip | BD-rate, luma | BD-rate, YUV | PSNR at one CRF | x265's time | our time |")
    print("|---|---|---|---|---|---|")
    rows = []
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [[pool.submit(measure, clip, crf, options) for crf in CRFS] for clip in clips]
        try:
            for clip, points in zip(clips, jobs, strict=True):
                rows.append(scores([point.result() for point in points]))
                print(row.format(clip.path.stem, *rows[-1]), flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    print(row.format("mean", *np.mean(rows, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("me_encode", help="the path of me-encode")
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--preset", default="ultrafast")
    parser.add_argument("--frames", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=1, help="encodes at a time")
    parser.add_argument("--pans", action="store_true", help="measure pans over the clips instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        clips = [as_y4m(path, options.frames, Path(name)) for path in options.clips]
        if options.pans:
            planes = panorama(clips, PAN_SIZE[1] + options.frames * PAN_DESCENT)
            clips = [make_pan(planes, speed, options.frames, Path(name)) for speed in PAN_SPEEDS]
        print_table(clips, options)


if __name__ == "__main__":
    main()
