"""Clips as Y4M files, how near one is to another, and BD-rates."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from workbench import BenchError, run

Array = NDArray[Any]

CRFS = (22, 27, 32, 37)


@dataclass(frozen=True)
class Footage:
    """An 8-bit 4:2:0 Y4M file whose frame headers have no parameters."""

    path: Path

    @staticmethod
    def of(video: Path, frames: int, folder: Path) -> "Footage":
        copy = folder / f"{video.stem}.y4m"
        options = f"-fps_mode passthrough -frames:v {frames} -pix_fmt yuv420p".split()
        run("ffmpeg", "-v", "error", "-y", "-noautorotate", "-i", f"file:{video}", *options, copy)
        return Footage(copy)

    def header(self) -> bytes:
        with self.path.open("rb") as file:
            return file.readline()

    def size(self) -> tuple[int, int]:
        width, height = re.findall(rb" [WH](\d+)", self.header())
        return int(width), int(height)

    def frames(self) -> Array:
        """A row of samples for each."""
        width, height = self.size()
        samples = width * height + 2 * ((width + 1) // 2) * ((height + 1) // 2)
        frame = np.dtype([("mark", "S6"), ("samples", "u1", samples)])
        samples_only: Array = np.memmap(self.path, frame, "r", len(self.header()))["samples"]
        return samples_only


def write_footage(path: Path, header: bytes, frames: Iterable[Array]) -> Footage:
    with path.open("wb") as file:
        file.write(header)
        for frame in frames:
            file.write(b"FRAME\n" + frame.round().clip(0, 255).astype(np.uint8).tobytes())
    return Footage(path)


class Quality(NamedTuple):
    """In dB, each from the mean error of all frames."""

    luma: float
    yuv: float  # Luma, Cb and Cr weighted 6:1:1.
    ssim: float  # Of luma.


def quality_of(video: Path, source: Footage, through: str = "null") -> Quality:
    """`through` is a filter of FFmpeg's that the video passes first."""
    renumber = "settb=1,setpts=N,setrange=unknown"
    graph = f"[0]{through},{renumber}[a];[1]{renumber},split[b][c];[a][b]psnr[d];[d][c]ssim"
    command = ["ffmpeg", "-nostdin", "-i", video, "-i", source.path, "-lavfi", graph]
    log = subprocess.run([*map(str, command), "-f", "null", "-"], capture_output=True, text=True)
    psnr = re.search(r"PSNR y:(\S+) u:(\S+) v:(\S+)", log.stderr)
    ssim = re.search(r"SSIM Y:\S+ \((\S+)\)", log.stderr)
    if not psnr or not ssim:
        raise BenchError(f"FFmpeg cannot compare {video}: {log.stderr.splitlines()[-1]}")
    y, u, v = (min(float(value), 99) for value in psnr.groups())
    return Quality(y, (6 * y + u + v) / 8, float(ssim[1]))


def processor_seconds(*command: object) -> float:
    """User and system time, over all threads."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status != 0:
            raise BenchError(f"{' '.join(words)} failed: {log.read().strip()}")
    return float(usage.ru_utime + usage.ru_stime)


class Point(NamedTuple):
    """One encode."""

    size: int
    quality: Quality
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


def compare(theirs: Sequence[Point], ours: Sequence[Point]) -> list[float]:
    """The columns of COMPARISON."""
    sizes, qualities, seconds = (
        [np.array([point[i] for point in side]) for side in (theirs, ours)] for i in range(3)
    )
    rates = [
        bd_rate((sizes[0], qualities[0][:, i]), (sizes[1], qualities[1][:, i])) for i in range(3)
    ]
    gain = (qualities[1] - qualities[0])[:, 0].mean()
    return [*rates, gain, seconds[1].sum() / seconds[0].sum()]


COMPARISON = {
    "BD-rate, luma PSNR": "{:+.1f}%",
    "YUV PSNR": "{:+.1f}%",
    "SSIM": "{:+.1f}%",
    "PSNR at one CRF": "{:+.1f} dB",
    "processor time": "{:.2f}x",
}


def print_table(columns: dict[str, str], rows: Iterable[tuple[str, Sequence[float]]]) -> None:
    """Prints each row as it comes, and then their means. `columns` maps headings to formats."""
    line = "| {} | " + " | ".join(columns.values()) + " |"
    print(f"| clip | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    table = []
    for name, values in rows:
        table.append(values)
        print(line.format(name, *values), flush=True)
    print(line.format("mean", *np.mean(table, axis=0)))
