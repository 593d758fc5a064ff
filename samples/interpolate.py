"""Doubles a video's frame rate. It needs PyAV and OpenCV.

usage: python interpolate.py INPUT OUTPUT
"""

import sys
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

import mvfield

Array = NDArray[Any]


def moved(picture: Array, flow: Array) -> Array:
    y, x = np.indices(flow.shape[:2], np.float32)
    at = x + flow[..., 0], y + flow[..., 1]
    return np.asarray(cv2.remap(picture, *at, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def between(first: Array, second: Array, estimator: mvfield.Estimator) -> Array:
    """Tries the motion that each frame has, and favours the one under which they agree."""
    fields = estimator.estimate_batch([first, second], [second, first])
    total, weights = np.zeros(first.shape, np.float32), np.float32(0)
    for half in fields[0].flow() / 2, fields[1].flow() / -2:
        early, late = moved(first, -half), moved(second, half)
        error = cv2.blur(cv2.cvtColor(cv2.absdiff(early, late), cv2.COLOR_RGB2GRAY), (9, 9))
        weight = 1 / (error[..., np.newaxis] + np.float32(2)) ** 2
        total += weight * (early.astype(np.float32) + late)
        weights = weights + 2 * weight
    return np.asarray(np.rint(total / weights), np.uint8)


def main(source: str, output: str) -> None:
    estimator = mvfield.Estimator(preset="smooth", block=16)
    with av.open(source) as reader, av.open(output, "w") as writer:
        video = reader.streams.video[0]
        stream = writer.add_stream("libx264", 2 * video.guessed_rate, options={"crf": "16"})
        stream.width, stream.height = video.width, video.height
        pictures: list[Array] = []
        for frame, stats in zip(reader.decode(video), mvfield.analyse_video(source), strict=True):
            rgb = frame.to_ndarray(format="rgb24")
            # Nothing lies between two shots, so the last frame of the old one is held.
            middle = [p if stats.scene_cut else between(p, rgb, estimator) for p in pictures[-1:]]
            pictures = [*middle, rgb]
            for picture in pictures:
                writer.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        writer.mux(stream.encode())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
