"""Removes camera shake. It needs PyAV and OpenCV.

usage: python stabilise.py INPUT OUTPUT
"""

import itertools
import sys
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

import mvfield

SMOOTHING = 15  # Frames: the standard deviation of the window that the path is averaged over.


def corrections(shot: list[mvfield.FrameStats]) -> NDArray[Any]:
    """For each frame, the pan, log of zoom and rotation that take it to the smoothed path."""
    path = np.cumsum([(f.pan_x, f.pan_y, np.log(f.zoom), f.rotation) for f in shot], axis=0)
    smooth = np.empty_like(path)
    for n in range(len(path)):
        near = np.arange(max(n - 3 * SMOOTHING, 0), min(n + 3 * SMOOTHING + 1, len(path)))
        weights = np.exp(-(((near - n) / SMOOTHING) ** 2) / 4)
        # A line, and not a mean, so that a pan does not slow down at the ends of the shot.
        smooth[n] = np.polyfit(near - n, path[near], min(len(near) - 1, 1), w=weights)[-1]
    return np.asarray(path - smooth)


def corrected(rgb: NDArray[Any], correction: NDArray[Any]) -> NDArray[Any]:
    x, y, zoom, rotation = correction
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -rotation, np.exp(zoom))
    matrix[:, 2] += x, y
    how = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REFLECT}
    return np.asarray(cv2.warpAffine(rgb, matrix, (width, height), **how))


def main(source: str, output: str) -> None:
    stats = mvfield.analyse_video(source)
    ends = [0, *(frame.frame for frame in stats if frame.scene_cut), len(stats)]
    shots = [stats[first:end] for first, end in itertools.pairwise(ends)]
    moves = np.concatenate([corrections(shot) for shot in shots])
    with av.open(source) as reader, av.open(output, "w") as writer:
        video = reader.streams.video[0]
        stream = writer.add_stream("libx264", video.guessed_rate, options={"crf": "16"})
        stream.width, stream.height = video.width, video.height
        for frame, move in zip(reader.decode(video), moves, strict=True):
            rgb = corrected(frame.to_ndarray(format="rgb24"), move)
            writer.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        writer.mux(stream.encode())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
