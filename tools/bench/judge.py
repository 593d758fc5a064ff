#!/usr/bin/python3
"""Scores a motion field from the pixels alone, with no code in common with the engine.

usage: judge.py VIDEO.y4m VECTORS.csv

Prints JSON: the PSNR of the luma prediction, and the mean SAD, vector bits and cost
(SAD + 4 * bits) of a block. Fractional positions use H.264's luma interpolation, and samples
outside the picture repeat its edge. Bits are the signed Exp-Golomb length, in quarter pixels, of
the difference from the median of the left, upper and upper-right neighbours. The field must be a
uniform grid. Where the CSV has a distortion column, `wrong` counts rows that differ from the true
SAD.
"""

import json
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Verdict = dict[str, float]

LAMBDA = 4


def read_y4m(path: Path) -> tuple[list[Array], int]:
    """Returns (luma frames, bit depth)."""
    data = path.read_bytes()
    at = data.index(b"\n") + 1
    tags = {tag[0]: tag[1:] for tag in data[:at].decode().split()[1:]}
    width, height, layout = int(tags["W"]), int(tags["H"]), tags.get("C", "420")
    deep = re.search(r"(?:p|mono)(\d+)$", layout)
    depth = int(deep[1]) if deep else 8
    across, down = {"420": (2, 2), "422": (2, 1), "411": (4, 1)}.get(layout[:3], (1, 1))
    extra_planes = 0 if layout.startswith("mono") else 3 if layout == "444alpha" else 2
    samples = width * height + extra_planes * -(-width // across) * -(-height // down)
    kind = np.dtype("<u2" if depth > 8 else "u1")
    frames = []
    while at < len(data):
        at = data.index(b"\n", at) + 1
        frames.append(np.frombuffer(data, kind, width * height, at).reshape(height, width))
        at += samples * kind.itemsize
    return frames, depth


def read_csv(path: Path) -> dict[str, Array]:
    with path.open() as file:
        names = file.readline().strip().split(",")
        return dict(zip(names, np.loadtxt(file, delimiter=",", ndmin=2).T, strict=True))


def six_taps(a: Array) -> Array:
    """H.264's half-pixel filter down the first axis, before rounding."""
    total: Array = a[:-5] + a[5:] - 5 * (a[1:-4] + a[4:-1]) + 20 * (a[2:-3] + a[3:-2])
    return total


class Pair:
    """A frame and its reference, ready to price any number of fields of one block size."""

    def __init__(self, frame: Array, reference: Array, depth: int, block: tuple[int, int]) -> None:
        """`block` is (height, width), like every shape here."""
        self.frame, self.block, self.peak = frame, block, 2**depth - 1
        # A block further out than this sees only the edge, so it may as well stop here.
        self.border = max(block) + 4
        self.reference = np.pad(reference, self.border, "edge")

    @cached_property
    def half_pixels(self) -> Array:
        """Four planes, indexed first by the half pixel down and the half pixel across."""
        wide = np.pad(self.reference.astype(np.int32), (2, 3), "edge")
        across = six_taps(wide.T).T
        planes = np.empty((2, 2, *self.reference.shape), self.reference.dtype)
        planes[0, 0] = self.reference
        planes[0, 1] = np.clip((across[2:-3] + 16) >> 5, 0, self.peak)
        planes[1, 0] = np.clip((six_taps(wide[:, 2:-3]) + 16) >> 5, 0, self.peak)
        planes[1, 1] = np.clip((six_taps(across) + 512) >> 10, 0, self.peak)
        return planes

    def positions(self, displacements: Array, axis: int) -> Array:
        """Where each block's match starts in the bordered reference, in quarter pixels."""
        starts = np.indices(displacements.shape)[axis] * self.block[axis] + self.border
        last = self.reference.shape[axis] - self.block[axis] - 1
        return np.asarray(np.clip(4 * starts + displacements, 0, 4 * last))

    def predict(self, field: Array) -> Array:
        """Returns (rows, columns, height, width)."""
        x, y = self.positions(field[..., 0], 1), self.positions(field[..., 1], 0)
        if not (field & 3).any():
            return np.asarray(sliding_window_view(self.reference, self.block)[y >> 2, x >> 2])
        windows = sliding_window_view(self.half_pixels, (1, 1, *self.block))[..., 0, 0, :, :]
        x0, x1, y0, y1 = x >> 1, (x + 1) >> 1, y >> 1, (y + 1) >> 1
        # A diagonal position averages the two corners that are fractional in one direction only.
        flip = (x & y & 1).astype(bool) & ((x0 + y0) & 1 == 0)
        corners = (y0, np.where(flip, x1, x0)), (y1, np.where(flip, x0, x1))
        upper, lower = (windows[v & 1, u & 1, v >> 1, u >> 1] for v, u in corners)
        return np.asarray((upper | lower) - ((upper ^ lower) >> 1))  # The mean, rounded up.

    def errors(self, field: Array) -> Array:
        """The absolute error of each sample, for (rows, columns, xy) in quarter pixels."""
        (height, width), blocks = self.frame.shape, self.predict(field)
        picture = blocks.swapaxes(1, 2).reshape(len(blocks) * self.block[0], -1)[:height, :width]
        return np.asarray(np.maximum(picture, self.frame) - np.minimum(picture, self.frame))


def vector_bits(grid: Array) -> int:
    """Bits spent on one component of a field."""
    left = np.pad(grid, ((0, 0), (1, 0)))[:, :-1]
    up, corner = left.copy(), left.copy()
    up[1:], corner[1:, :-1], corner[1:, -1] = grid[:-1], grid[:-1, 1:], left[:-1, -1]
    difference = grid - np.sort([left, up, corner], axis=0)[1]
    return int((2 * np.floor(np.log2(2 * np.abs(difference) + 1)) + 1).sum())


def block_sums(values: Array, width: int, height: int) -> Array:
    whole = np.pad(values, ((0, -values.shape[0] % height), (0, -values.shape[1] % width)))
    rows = whole.reshape(-1, height, whole.shape[1]).sum(axis=1, dtype=np.int64)
    return np.asarray(rows.reshape(len(rows), -1, width).sum(axis=2))


@dataclass
class Tally:
    """The score of one program's fields so far."""

    pairs: int = 0
    blocks: int = 0
    sad: int = 0
    bits: int = 0
    wrong: int = 0
    noise: float = 0
    signal: float = 0

    def add(self, pair: Pair, field: Array, distortions: Array | None = None) -> None:
        field = field.astype(np.int32)
        errors = pair.errors(field)
        sums = block_sums(errors, *pair.block[::-1])
        self.pairs += 1
        self.blocks += sums.size
        self.sad += int(sums.sum())
        self.bits += vector_bits(field[..., 0]) + vector_bits(field[..., 1])
        self.wrong += 0 if distortions is None else int((distortions != sums).sum())
        self.noise += int(np.einsum("ij,ij", errors, errors, dtype=np.int64))
        self.signal += pair.peak**2 * errors.size

    def verdict(self) -> Verdict:
        return {
            "pairs": self.pairs,
            "psnr": round(10 * np.log10(self.signal / max(self.noise, 1)), 3),
            "sad": self.sad / self.blocks,
            "bits": self.bits / self.blocks,
            "cost": (self.sad + LAMBDA * self.bits) / self.blocks,
            "wrong": self.wrong,
        }


def quarter_pixels(rows: dict[str, Array]) -> Array:
    return np.asarray(np.rint(4 * np.stack([rows["mvx"], rows["mvy"]], axis=1)), np.int32)


def judge(video: Path, vectors: Path) -> Verdict:
    (frames, depth), table = read_y4m(video), read_csv(vectors)
    height, width = frames[0].shape
    bw, bh = int(table["w"].max()), int(table["h"].max())
    shape = (-(-height // bh), -(-width // bw))
    raster = np.indices(shape).reshape(2, -1) * [[bh], [bw]]
    pairs = np.unique(np.stack([table["frame"], table["ref"]], axis=1).astype(int), axis=0)
    tally = Tally()
    for frame, ref in pairs:
        of_pair = (table["frame"] == frame) & (table["ref"] == ref)
        rows = {name: column[of_pair] for name, column in table.items()}
        if not np.array_equal(raster, [rows["y"], rows["x"]]):
            sys.exit(f"frame {frame}: the rows are not a full grid in raster order")
        claimed = rows["distortion"].reshape(shape) if "distortion" in rows else None
        pair = Pair(frames[frame], frames[ref], depth, (bh, bw))
        tally.add(pair, quarter_pixels(rows).reshape(*shape, 2), claimed)
    return tally.verdict()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(json.dumps(judge(Path(sys.argv[1]), Path(sys.argv[2]))))
