"""Spreads videos, and ranges of their frames, over a Dask cluster.

>>> mvfield.dask.estimate_to_files({"a.mp4": "a.mvf", "b.mp4": "b.mvf"}, preset="fast")
"""

import dataclasses
import os
import pathlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar, Unpack

try:
    import distributed
except ImportError as error:
    raise ImportError("mvfield.dask needs Dask: pip install 'mvfield[dask]'") from error

from . import _native
from ._arguments import checked_integer, checked_offsets
from ._estimator import NO_PAIR
from ._files import Search, convert
from ._keywords import SearchOptions
from ._options import warn
from ._video import Decoder, OnDamage, Path, Video, Way

__all__ = ["estimate_to_files"]

_Input = TypeVar("_Input", bound=Path)


def estimate_to_files(
    outputs: Mapping[_Input, Path],
    *,
    client: distributed.Client | None = None,
    frames_per_task: int = 256,
    seek: bool = True,
    refs: Sequence[int] = (-1,),
    size: tuple[int, int] | None = None,
    pix_fmt: str | None = None,
    damage: OnDamage = "error",
    decoder: Decoder = "auto",
    **options: Unpack[SearchOptions],
) -> None:
    """For each video, writes the file that estimate_to_file() would.

    The workers read each video at its absolute path. Their results come back through Dask, and are
    joined here. If a video fails, the others are still written before its error is raised.

    client: by default, the current one.
    seek: without it, each task decodes a compressed video from its start. So it does if
        `damage` is not "error", since damage changes the numbers of the frames after it.
    """
    checked_integer("frames_per_task", frames_per_task, 1)
    offsets = checked_offsets(refs)
    client = client or distributed.get_client()
    options.setdefault("threads", 1)  # Dask gives each core a task.
    jobs = []
    for path, output in outputs.items():
        video = Video(str(pathlib.Path(path).absolute()), size, pix_fmt, damage, decoder)
        _native.check_output(video.path, os.fspath(output))
        jobs.append((Search(video, 0, None, offsets, options), output))

    plans = [client.submit(_plan, whole, frames_per_task, seek, pure=False) for whole, _ in jobs]
    errors: list[Exception] = []
    running = []
    for plan, (whole, output) in zip(plans, jobs, strict=True):
        try:
            parts = [client.submit(_search_part, part, pure=False) for part in plan.result()]
            running.append((whole.video, distributed.as_completed(parts), output))
        except Exception as error:
            errors.append(error)
    parts = []  # Dask frees a result when its last future goes.
    while running:
        try:
            _join(*running.pop(0))
        except Exception as error:
            errors.append(error)
    if errors:
        for other in errors[1:]:
            errors[0].add_note(f"Also: {other}")
        raise errors[0]


def _plan(whole: Search, frames_per_task: int, seek: bool) -> list[Search]:
    """The count may be off, so the last part runs to the end, and any part may find no frame."""
    count, way_to = whole.video.survey()
    parts = []
    for start in range(0, max(count, 1), frames_per_task):
        end = start + frames_per_task
        part = dataclasses.replace(whole, start=start, frames=end - start if end < count else None)
        way = way_to(part.needed) if seek and whole.video.damage == "error" else Way(seek=False)
        parts.append(dataclasses.replace(part, way=way))
    return parts


def _search_part(part: Search) -> tuple[bytes | None, list[str]]:
    notes: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "part.mvf")
        return path.read_bytes() if part.write(str(path), notes.append) else None, notes


def _join(video: Video, finished: Iterator[distributed.Future], output: Path) -> None:
    # Beside the output, since a system's temporary folder may be too small.
    with tempfile.TemporaryDirectory(".partial", dir=pathlib.Path(output).parent) as folder:
        paths: list[pathlib.Path] = []
        notes: dict[str, None] = {}
        paired = False
        for future in finished:
            part, heard = future.result()
            notes |= dict.fromkeys(heard)
            if part:
                paired |= NO_PAIR not in heard
                paths.append(pathlib.Path(folder, f"{len(paths)}.mvf"))
                paths[-1].write_bytes(part)
        if not paths:
            raise _native.Error(f"{video.path} has no frames; check the program that wrote it")
        convert(paths, output)
    for note in notes:
        if note != NO_PAIR or not paired:
            warn(note)
