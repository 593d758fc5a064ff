"""The motion-compensated temporal filter, over arrays and over video files."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import checked_integer
from ._options import Machine, machine_of, parsed, python_spelling, warn
from ._pictures import Pixels, is_rgb, picture_of
from ._video import Decoder, OnDamage, Path, Video

_BLOCK = 16
_NORMAL_STRENGTH = 64


class ArrayOptions(Machine, total=False):
    depth: int | None
    strengths: Iterable[ArrayLike | None] | None


class FileOptions(Machine, total=False):
    codec: str
    video_only: bool
    size: tuple[int, int] | None
    pix_fmt: str | None
    damage: OnDamage
    decoder: Decoder


def denoise(
    frames: Iterable[Pixels],
    *,
    sigma: float | None = None,
    radius: int = 3,
    **options: Unpack[ArrayOptions],
) -> Iterator[Any]:
    """Each frame without its noise. A frame is an array, or a tuple (Y, Cb, Cr) of them.

    sigma: the noise's standard deviation in 8-bit levels. By default it is measured.
    radius: how many frames each way are blended.
    depth: the bits in a uint16 sample.
    strengths: for each frame, an array with a number from 0 to 3.98 for each 16x16 block.
    """
    return _filter_arrays(frames, (sigma, checked_integer("radius", radius, 1), None, 1), **options)


def prefilter(
    frames: Iterable[Pixels], *, crf: float, period: int = 4, **options: Unpack[ArrayOptions]
) -> Iterator[Any]:
    """The frames, changed so that an encoder makes a smaller stream of them. See denoise().

    crf: the encoder's CRF or QP, on x264's scale.
    period: the frames from one P frame to the next.
    """
    rule = None, 1, float(crf), checked_integer("period", period, 1)
    return _filter_arrays(frames, rule, **options)


def denoise_video(
    video: Path,
    output: Path,
    *,
    sigma: float | None = None,
    radius: int = 3,
    **options: Unpack[FileOptions],
) -> None:
    """Writes the file that `me-cli denoise` would. What that notes is a warning here."""
    _filter_file(video, output, (sigma, checked_integer("radius", radius, 1), None, 1), **options)


def prefilter_video(
    video: Path, output: Path, *, crf: float, period: int = 4, **options: Unpack[FileOptions]
) -> None:
    """Writes the file that `me-cli prefilter` would."""
    rule = None, 1, float(crf), checked_integer("period", period, 1)
    _filter_file(video, output, rule, **options)


_Rule = tuple[float | None, int, float | None, int]  # Sigma, radius, CRF and period.
_Strengths = NDArray[np.uint8] | None


def _filtered(
    temporal: _native.Temporal, frames: Iterable[tuple[_native.Picture, _Strengths]]
) -> Iterator[_native.Picture]:
    """The frames before a failure come before it is raised."""
    try:
        for picture, strengths in frames:
            temporal.push(picture, strengths)
            yield from iter(temporal.take, None)
    except Exception:
        temporal.finish()
        yield from iter(temporal.take, None)
        raise
    temporal.finish()
    yield from iter(temporal.take, None)


def _filter_arrays(
    frames: Iterable[Pixels],
    rule: _Rule,
    depth: int | None = None,
    strengths: Iterable[ArrayLike | None] | None = None,
    **machine: Unpack[Machine],
) -> Iterator[Any]:
    bits = None if depth is None else checked_integer("depth", depth, 8, 16)
    count = len(frames) if hasattr(frames, "__len__") else 0  # type: ignore[arg-type]
    temporal = _native.Temporal(machine_of(machine, "the temporal filter"), *rule, count)
    pictures = (_yuv(pixels, f"frame {n}", bits) for n, pixels in enumerate(frames))
    given = itertools.repeat(None) if strengths is None else strengths
    both = zip(pictures, given, strict=strengths is not None)
    pairs = ((picture, _strengths(values, picture)) for picture, values in both)
    return map(_arrays, _filtered(temporal, pairs))


def _yuv(pixels: Pixels, name: str, depth: int | None) -> _native.Picture:
    if is_rgb(pixels):
        raise _native.InvalidArgument(f"{name} is RGB; give luma alone, or (Y, Cb, Cr)")
    return picture_of(pixels, name, depth)


def _strengths(values: ArrayLike | None, picture: _native.Picture) -> _Strengths:
    if values is None:
        return None
    scaled = np.rint(np.asarray(values, np.float32) * _NORMAL_STRENGTH)
    blocks = tuple(-(-side // _BLOCK) for side in picture.shape)
    if scaled.shape != blocks or not np.all((scaled >= 0) & (scaled <= 255)):
        raise _native.InvalidArgument(
            f"a frame's strengths must be from 0 to 3.98, in the shape {blocks}"
        )
    return np.ascontiguousarray(scaled, np.uint8)


def _arrays(picture: _native.Picture) -> object:
    planes = [np.array(plane) if picture.on_host else plane for plane in picture.arrays()]
    return planes[0] if len(planes) == 1 else tuple(planes)


def _filter_file(
    video: Path,
    output: Path,
    rule: _Rule,
    codec: str = "",
    video_only: bool = False,
    size: tuple[int, int] | None = None,
    pix_fmt: str | None = None,
    damage: OnDamage = "error",
    decoder: Decoder = "auto",
    **machine: Unpack[Machine],
) -> None:
    source = Video(os.fspath(video), size, pix_fmt, damage, decoder)
    options = machine_of(machine, "the temporal filter")
    _native.Temporal(options, *rule, 0)  # A wrong option shows before any file is touched.
    with python_spelling():
        info, pictures = source.whole(parsed({**machine, "chroma": True}), warn)
        with contextlib.closing(pictures):
            writer = _native.VideoOutput(os.fspath(output), source.path, info, codec, video_only)
            temporal = _native.Temporal(options, *rule, info.frames)
            picture = None
            for picture in _filtered(temporal, zip(pictures, itertools.repeat(None))):
                writer.write(picture)
        if picture is None:
            raise _native.Error(f"{source.path} has no frames; check the program that wrote it")
        for note in writer.commit():
            warn(note)
