"""Runs the programs that check.sh builds."""

import errno
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "draw"))

from drawings import run
from support import BUILD, table

FFMPEG = BUILD / "bin" / "ffmpeg-mvfield"
# Whole pixels in both directions, with no drawing and no metadata.
LIKE_MESTIMATE = "mvfield=preset=fast:refs=-1|1:draw=none:stats=none"


def ffmpeg_mvfield(line):
    return run(FFMPEG, "-v", "error", "-nostdin", "-y", *line.split())


def refusal_of(line):
    """FFmpeg 5.1 ends with 1, and later releases with the error's own number."""
    command = [FFMPEG, "-v", "error", "-nostdin", *line.split()]
    result = subprocess.run(command, capture_output=True, timeout=600, check=False)
    assert result.returncode in (1, 256 - errno.EINVAL)
    return result.stderr.decode()


def feed(graph, frames, *flags):
    """The side data that a graph gives for grey frames, and how many frames came out."""
    sizes = [f"{frame.shape[1]}x{frame.shape[0]}" for frame in frames]
    pixels = b"".join(frame.tobytes() for frame in frames)
    result = run(BUILD / "ffmpeg" / "feed", *flags, graph, *sizes, input=pixels)
    return table(result.stdout.decode()), int(result.stderr.split()[-2])


def prediction_psnr(graph, frames):
    """Of the whole 16x16 blocks of all frames but the first and last, in both directions."""
    vectors, _ = feed(graph, frames, "--plain")
    inner = (vectors["frame"] > 0) & (vectors["frame"] < len(frames) - 1)
    whole = vectors[inner & (vectors["w"] == 16) & (vectors["h"] == 16)]
    pixels = np.array(frames, dtype=np.int32)
    height, width = frames[0].shape

    def blocks(frame, x, y):
        frame, x, y = (values.astype(int)[:, None, None] for values in (frame, x, y))
        steps = np.arange(-8, 8)
        return pixels[
            frame, (y + steps[:, None]).clip(0, height - 1), (x + steps).clip(0, width - 1)
        ]

    actual = blocks(whole["frame"], whole["dst_x"], whole["dst_y"])
    predicted = blocks(whole["frame"] + whole["source"], whole["src_x"], whole["src_y"])
    return 10 * np.log10(255**2 / np.mean((actual - predicted) ** 2))
