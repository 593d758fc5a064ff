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
from pathlib import Path
from typing import Any

import numpy as np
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


def half_pel_grid(picture: Array, peak: int) -> Array:
    """The picture, with a border of 3, at twice the resolution."""
    wide = np.pad(picture.astype(np.int32), (5, 6), "edge")
    across = six_taps(wide.T).T
    grid = np.empty((2 * picture.shape[0] + 12, 2 * picture.shape[1] + 12), np.int32)
    grid[::2, ::2] = wide[2:-3, 2:-3]
    grid[::2, 1::2] = (across[2:-3] + 16) >> 5
    grid[1::2, ::2] = (six_taps(wide[:, 2:-3]) + 16) >> 5
    grid[1::2, 1::2] = (six_taps(across) + 512) >> 10
    return np.clip(grid, 0, peak, out=grid)


def predict(picture: Array, qx: Array, qy: Array, peak: int) -> Array:
    """Samples the picture at per-pixel displacements given in quarter pixels."""
    height, width = picture.shape
    ys, xs = np.ogrid[:height, :width]
    if not ((qx | qy) & 3).any():
        rows, columns = ys + (qy >> 2), xs + (qx >> 2)
        return np.asarray(picture[np.clip(rows, 0, height - 1), np.clip(columns, 0, width - 1)])
    grid = half_pel_grid(picture, peak)
    x = np.clip(4 * xs + qx + 12, 0, 4 * width + 20)
    y = np.clip(4 * ys + qy + 12, 0, 4 * height + 20)
    x0, x1, y0, y1 = x >> 1, (x + 1) >> 1, y >> 1, (y + 1) >> 1
    # A diagonal position averages the two corners that are fractional in one direction only.
    flip = (x & y & 1).astype(bool) & ((x0 + y0) & 1 == 0)
    upper, lower = grid[y0, np.where(flip, x1, x0)], grid[y1, np.where(flip, x0, x1)]
    return np.asarray((upper + lower + 1) >> 1)


def vector_bits(grid: Array) -> int:
    """Bits spent on one component of a field."""
    left = np.pad(grid, ((0, 0), (1, 0)))[:, :-1]
    up, corner = left.copy(), left.copy()
    up[1:], corner[1:, :-1], corner[1:, -1] = grid[:-1], grid[:-1, 1:], left[:-1, -1]
    difference = grid - np.sort([left, up, corner], axis=0)[1]
    return int((2 * np.floor(np.log2(2 * np.abs(difference) + 1)) + 1).sum())


def block_sums(values: Array, width: int, height: int) -> Array:
    rows = np.add.reduceat(values, range(0, values.shape[0], height), axis=0, dtype=np.int64)
    return np.add.reduceat(rows, range(0, values.shape[1], width), axis=1)


def judge(video: Path, vectors: Path) -> Verdict:
    (frames, depth), table = read_y4m(video), read_csv(vectors)
    height, width = frames[0].shape
    peak, bw, bh = 2**depth - 1, int(table["w"].max()), int(table["h"].max())
    shape = (-(-height // bh), -(-width // bw))
    raster = np.indices(shape).reshape(2, -1) * [[bh], [bw]]
    pairs = np.unique(np.stack([table["frame"], table["ref"]], axis=1).astype(int), axis=0)
    squares = sad = bits = wrong = 0
    for frame, ref in pairs:
        of_pair = (table["frame"] == frame) & (table["ref"] == ref)
        rows = {name: column[of_pair] for name, column in table.items()}
        if not np.array_equal(raster, [rows["y"], rows["x"]]):
            sys.exit(f"frame {frame}: the rows are not a full grid in raster order")
        qx, qy = (np.rint(4 * rows[k]).astype(np.int32).reshape(shape) for k in ("mvx", "mvy"))
        dense_x, dense_y = (q.repeat(bh, 0).repeat(bw, 1)[:height, :width] for q in (qx, qy))
        prediction = predict(frames[ref], dense_x, dense_y, peak)
        error = np.abs(prediction.astype(np.int64) - frames[frame])
        sums = block_sums(error, bw, bh).ravel()
        squares, sad = squares + int((error**2).sum()), sad + int(sums.sum())
        bits += vector_bits(qx) + vector_bits(qy)
        wrong += int((rows.get("distortion", sums) != sums).sum())
    blocks = len(table["frame"])
    psnr = 10 * np.log10(peak**2 * width * height * len(pairs) / max(squares, 1))
    return {
        "pairs": len(pairs),
        "psnr": round(psnr, 3),
        "sad": sad / blocks,
        "bits": bits / blocks,
        "cost": (sad + LAMBDA * bits) / blocks,
        "wrong": wrong,
    }


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(json.dumps(judge(Path(sys.argv[1]), Path(sys.argv[2]))))
