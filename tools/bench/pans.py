"""Fast pans over real frames, which few clips have."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from quality import Array, Footage, write_footage
from workbench import BenchError

SPEEDS = (50, 100, 150)
WIDTH, HEIGHT = 1280, 720
DESCENT = 4  # Pixels a frame.
NOISE = 1.5


def panorama(clips: list[Footage], rows: int) -> list[Array]:
    """The first frames of the tall clips, side by side, as three planes."""
    pictures = []
    for clip in clips:
        width, height = clip.size()
        if height >= rows and width % 2 == height % 2 == 0:
            luma, chroma = np.split(clip.frames()[0], [width * height])
            cb, cr = chroma.reshape(2, height // 2, -1)[:, : rows // 2]
            pictures.append((luma.reshape(height, width)[:rows], cb, cr))
    if not pictures:
        raise BenchError(f"--pans needs a clip with {rows} rows; add one, or lower --frames")
    return [np.hstack(planes) for planes in zip(*pictures, strict=True)]


def pan(planes: list[Array], speed: int, frames: int) -> Iterator[Array]:
    """A window that moves right and a little down, wrapping round, with a sensor's noise."""
    random = np.random.default_rng(speed)
    for n in range(frames):
        windows = []
        for plane, step in zip(planes, (1, 2, 2), strict=True):
            rows = plane[n * DESCENT // step :][: HEIGHT // step]
            window = rows.take(n * speed // step + np.arange(WIDTH // step), 1, mode="wrap")
            windows.append((window + random.normal(0, NOISE / step, window.shape)).ravel())
        yield np.concatenate(windows)


def pans_over(clips: list[Footage], frames: int, folder: Path) -> list[Footage]:
    planes = panorama(clips, HEIGHT + frames * DESCENT)
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F30:1 Ip A1:1 C420mpeg2\n".encode()
    return [
        write_footage(folder / f"pan_{speed}.y4m", header, pan(planes, speed, frames))
        for speed in SPEEDS
    ]
