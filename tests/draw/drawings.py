"""What the tests of me-cli draw, the filter and the plugin share."""

import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from support import texture

SIDE = 48
CORNER = (70, 44)  # Of the square in frame 1.
MOVES = [(5, 0), (-5, 0), (0, 4), (0, -4), (4, -3)]


def moving_square(move, width=208, height=138):
    """Two frames of a textured square on a plain ground."""
    frames = [np.full((height, width), 40, np.uint8) for _ in range(2)]
    for frame, (x, y) in zip(frames, [np.subtract(CORNER, move), CORNER], strict=True):
        frame[y : y + SIDE, x : x + SIDE] = 55 + texture(SIDE, SIDE) // 6
    return frames


def check_arrows(before, after, move):
    """The marks between two luma planes lie on the square, and their heads lead."""
    marked = np.abs(after.astype(int) - before) > 12
    rows, columns = np.nonzero(marked)
    assert len(rows) > 100
    for places, start in zip((columns, rows), CORNER, strict=True):
        assert abs(places.mean() - (start + SIDE / 2)) < 10
        assert start - 16 <= places.min()
        assert places.max() < start + SIDE + 16
    # The block at (80, 64) is inside the square, and has an arrow to itself.
    y, x = np.nonzero((after > before + 20)[64:80, 80:96])
    way = np.divide(move, np.hypot(*move))
    along = (x - 7.5) * way[0] + (y - 7.5) * way[1]
    across = np.abs((x - 7.5) * way[1] - (y - 7.5) * way[0])
    assert np.ptp(along) > 1.3 * 2 * across.max()
    assert along[across > 1.3].mean() > 0


def lumas(y4m, depth=8):
    """The luma planes of a Y4M stream."""
    header, _, body = y4m.partition(b"\n")
    size = {word[:1]: word[1:] for word in header.split()}
    width, height = int(size[b"W"]), int(size[b"H"])
    sample = np.uint8 if depth == 8 else np.uint16
    frames = body.split(b"FRAME\n")[1:]
    return [np.frombuffer(f, sample, width * height).reshape(height, width) for f in frames]


def run(*command, status=0, **options):
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, timeout=600, check=False, **options)
    assert result.returncode == status, result.stderr.decode()
    return result


def probe(path, entries):
    """What Debian's ffprobe says of a video."""
    report = run(
        "ffprobe", "-v", "error", "-show_entries", entries, "-of", "default=nw=1:nk=1", path
    )
    return report.stdout.decode().split()
