"""Scene cuts and camera motion, as `me-cli --stats` gives them."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Unpack

from . import _native
from ._arguments import checked_integer
from ._estimator import ENDLESS, Held
from ._options import Machine, machine_of, warn
from ._pictures import Pixels, facts_of, picture_of
from ._video import Decoder, OnDamage, Path, Video, Way

_BATCH = 16


class FrameStats(NamedTuple):
    """A frame beside the one before it. pandas.DataFrame() takes a list of these."""

    frame: int
    time: float | None  # Seconds from the first frame. Arrays have none.
    scene_cut: bool = False
    badly_matched: float = 0
    novelty: float = 0
    pan_x: float = 0
    pan_y: float = 0
    zoom: float = 1
    rotation: float = 0
    inliers: float = 0
    weight: int = 64
    offset: int = 0
    mean_motion: float = 0
    motion_95: float = 0


def analyse(
    frames: Iterable[Pixels], *, depth: int | None = None, **machine: Unpack[Machine]
) -> list[FrameStats]:
    """The statistics of each frame. It reads ahead, so each frame needs an array of its own."""
    bits = None if depth is None else checked_integer("depth", depth, 8, 16)
    pictures = (picture_of(pixels, f"frame {n}", bits) for n, pixels in enumerate(frames))
    return list(_analysed(enumerate(pictures), machine_of(machine, "the analysis")))


def analyse_video(
    video: Path,
    *,
    start: int = 0,
    frames: int | None = None,
    size: tuple[int, int] | None = None,
    pix_fmt: str | None = None,
    damage: OnDamage = "error",
    decoder: Decoder = "auto",
    **machine: Unpack[Machine],
) -> list[FrameStats]:
    """The same for a file. See estimate_video() for the arguments."""
    source = Video(os.fspath(video), size, pix_fmt, damage, decoder)
    options = machine_of(machine, "the analysis")
    start = checked_integer("start", start, 0)
    end = start + (ENDLESS if frames is None else checked_integer("frames", frames, 1))
    needed = range(max(start - _native.FRAMES_BEFORE_CUT, 0), end + _native.FRAMES_AFTER_CUT)
    with contextlib.closing(source.pictures(needed, options, Way(), warn)) as pictures:
        every = _analysed(zip(needed, pictures, strict=False), options)
        rows = [row for row in every if start <= row.frame < end]
    if not rows:
        raise source.past_the_end(start)
    return rows


_Numbered = Iterator[tuple[int, _native.Picture]]


def _analysed(pictures: _Numbered, options: _native.Options) -> Iterator[FrameStats]:
    """A change of size or depth is a cut."""
    for change, (_, alike) in enumerate(itertools.groupby(pictures, lambda one: one[1].kind[:3])):
        for number, picture in alike:
            cut = min(change, 1)
            yield FrameStats(number, facts_of(picture).time, bool(cut), cut, cut)
            yield from _following(number, picture, alike, options)


def _following(
    done: int, picture: _native.Picture, rest: _Numbered, options: _native.Options
) -> Iterator[FrameStats]:
    analyser, held = _native.Analyser(picture, options), Held()
    held.add(done, picture)
    for number, later in itertools.chain(rest, [(ENDLESS, None)]):
        if later is not None:
            held.add(number, later)
            if number - done < _BATCH + _native.FRAMES_AFTER_CUT:
                continue
        first, run = next(iter(held.pictures)), list(held.pictures.values())
        count = first + len(run) - 1 - done if later is None else _BATCH
        for row in analyser.analyse(run, done + 1 - first, count, facts_of(picture).pixel_aspect):
            done += 1
            yield FrameStats(done, facts_of(held.pictures[done]).time, *row)
        held.drop_through(done - _native.FRAMES_BEFORE_CUT)
