#!/usr/bin/python3
"""Makes pairs with known motion from real frames, for flow.py.

usage: warps.py FOLDER VIDEO...

For each video and each kind of trouble it writes FOLDER/KIND-VIDEO. The background turns, zooms
and pans, and discs cut from the next video move over it. Needs Debian's python3-opencv.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

WIDTH, HEIGHT, MARGIN = 640, 360, 90
Y, X = np.indices((HEIGHT, WIDTH), np.float32)


def shadow(picture: Array) -> Array:
    return np.asarray(picture * (1 - 0.4 * np.exp(-((X - 400) ** 2 + (Y - 150) ** 2) / 140**2)))


def with_sky(picture: Array, _: float) -> Array:
    picture[: MARGIN + 150] = 160 + np.arange(MARGIN + 150)[:, None] / 10
    return picture


def with_grille(picture: Array, chance: float) -> Array:
    turn = 2 * np.pi / (9 + 15 * chance)
    grille = 128 + 60 * np.sin(X * turn) + 30 * np.sin(Y * turn)
    picture[180:360, 260:560] = grille[:180, :300]
    return picture


@dataclass
class Kind:
    pan: float = 5  # Pixels, as are the next two.
    speed: float = 10  # Of the discs.
    radii: tuple[int, ...] = (70, 40)
    noise: float = 1
    paint: Callable[[Array, float], Array] = lambda picture, _: picture  # The background.
    light: Callable[[Array], Array] = np.asarray  # The current frame.


KINDS = {
    "plain": Kind(),
    "fast": Kind(pan=45, speed=50),
    "small": Kind(pan=2, speed=28, radii=(24, 20, 16, 16, 12, 12)),
    "noise": Kind(noise=6),
    "exposure": Kind(light=lambda picture: 1.08 * picture),
    "shadow": Kind(light=shadow),
    "sky": Kind(noise=2, radii=(), paint=with_sky),
    "still": Kind(pan=0, noise=2, radii=(), paint=with_sky),
    "grille": Kind(pan=4, noise=2, radii=(), paint=with_grille),
    "fence": Kind(pan=8, noise=1, radii=(), paint=with_grille),
}


def first_frame(video: str) -> Array:
    grey = cv2.cvtColor(cv2.VideoCapture(video).read()[1], cv2.COLOR_BGR2GRAY)
    size = WIDTH + 2 * MARGIN, HEIGHT + 2 * MARGIN
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.float32)


def sampled(picture: Array, at: NDArray[np.complex64]) -> Array:
    x, y = (np.asarray(part + MARGIN, np.float32) for part in (at.real, at.imag))
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LANCZOS4, None, cv2.BORDER_REFLECT))


def make(kind: Kind, back: Array, front: Array, folder: Path, random: np.random.Generator) -> None:
    """Places and shifts are complex numbers."""

    def heading(length: float) -> complex:
        return complex(length * random.uniform(0.6, 1) * np.exp(2j * np.pi * random.random()))

    places = X + 1j * Y
    flow = heading(kind.pan) + heading(0.01 if kind.pan else 0) * (places - places.mean())
    back = kind.paint(back.copy(), random.random())
    current, reference = sampled(back, places + flow), sampled(back, places)
    for radius in kind.radii:
        centre = complex(random.uniform(80, WIDTH - 80), random.uniform(80, HEIGHT - 80))
        shift = heading(kind.speed)
        now, before = abs(places - centre) < radius, abs(places - centre - shift) < radius
        current[now], flow[now] = sampled(front, places)[now], shift
        reference[before] = sampled(front, places - shift)[before]
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in (10, kind.light(current)), (11, reference):
        noisy = np.rint(picture + random.normal(0, kind.noise, picture.shape)).clip(0, 255)
        cv2.imwrite(str(folder / f"frame{number}.png"), noisy.astype(np.uint8))
    cv2.writeOpticalFlow(str(folder / "flow10.flo"), np.dstack([flow.real, flow.imag]).astype("f4"))


def main(folder: str, *videos: str) -> None:
    random = np.random.default_rng(0)
    frames = [first_frame(video) for video in videos]
    for name, kind in KINDS.items():
        for i, video in enumerate(videos):
            pair = Path(folder, f"{name}-{Path(video).stem}")
            make(kind, frames[i], frames[(i + 1) % len(frames)], pair, random)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
