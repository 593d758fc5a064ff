"""Searches of video files, and the files that hold their vectors."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._estimator import Estimator, Frame, Job, checked_offsets, sequence_jobs
from ._field import Field
from ._options import Value, words
from ._video import Path, Video


@dataclass(frozen=True)
class Search:
    """A range of a video's frames, and how to search them. It can be sent to another machine."""

    video: Video
    start: int
    frames: int | None
    refs: Sequence[int]
    options: Mapping[str, Any]
    times: Sequence[int] | None = None  # From first_needed on.

    def __post_init__(self) -> None:
        checked_offsets(self.refs)
        _native.Options(words(self.options))
        if self.start < 0 or (self.frames is not None and self.frames < 1):
            raise _native.InvalidArgument("expected a start of 0 or more, and 1 frame or more")

    @property
    def first_needed(self) -> int:
        return max(self.start + min(0, *self.refs), 0)

    def run(self) -> Iterator[tuple[Job, list[Field]]]:
        estimator = Estimator(expected_pairs=(self.frames or 0) * len(self.refs), **self.options)
        pictures = self.video.pictures(self.first_needed, estimator._options.chroma, self.times)
        frames = itertools.starmap(Frame, enumerate(pictures, self.first_needed))
        numbers = itertools.islice(itertools.count(self.start), self.frames)
        return estimator._run(sequence_jobs(frames, numbers, self.refs))

    def write(self, output: str) -> bool:
        """False, with no file, if the video ends before the range starts."""
        _native.check_output(output)
        options = _native.Options(words(self.options))
        writer = None
        for job, fields in self.run():
            writer = writer or _native.Writer(output, options, self.video.path, self.refs)
            links = [(f.reference, f._pictures[1], f._result) for f in fields]
            writer.write(job.frame.number, job.frame.picture, links)
        if writer:
            writer.commit()
        return writer is not None


def estimate_video(
    video: Path,
    *,
    start: int = 0,
    frames: int | None = None,
    refs: Sequence[int] = (-1,),
    size: tuple[int, int] | None = None,
    pix_fmt: str | None = None,
    **options: Value,
) -> Iterator[Field]:
    """A field from each frame of a file to those at the offsets `refs`, where they exist.

    `size`, a width and a height, and `pix_fmt` describe raw YUV.
    """
    search = Search(Video(os.fspath(video), size, pix_fmt), start, frames, refs, options)
    return (field for _, fields in search.run() for field in fields)


def estimate_to_file(
    video: Path,
    output: Path,
    *,
    start: int = 0,
    frames: int | None = None,
    refs: Sequence[int] = (-1,),
    size: tuple[int, int] | None = None,
    pix_fmt: str | None = None,
    **options: Value,
) -> None:
    """Writes those fields as .mvf, .npy, .csv or .flo. A failure leaves any old file intact."""
    search = Search(Video(os.fspath(video), size, pix_fmt), start, frames, refs, options)
    if not search.write(os.fspath(output)):
        raise _native.Error(f"{video} has no frame {start}; check the file, or start earlier")


def convert(parts: Path | Iterable[Path], output: Path) -> None:
    """Joins .mvf files, in any order, into one .mvf, .npy, .csv or .flo. A gap is an error."""
    paths = [parts] if isinstance(parts, str | os.PathLike) else parts
    _native.convert([os.fspath(path) for path in paths], [os.fspath(output)])


class MvfFile:
    """Reads the frames of an .mvf file, in any order.

    `header` holds the file's settings and source, and `frames` the numbers that it has.
    """

    def __init__(self, path: Path) -> None:
        self._reader = _native.Reader(os.fspath(path))
        self.header = dict(self._reader.header())
        self.frames = range(self._reader.first, self._reader.end)

    def rows(self, frame: int) -> NDArray[np.void]:
        """A frame's blocks, as in an .npy file. A frame with no reference has none."""
        return np.frombuffer(self._reader.rows(frame), self._reader.columns())

    def vectors(self, frame: int, reference: int | None = None) -> NDArray[np.float32]:
        """As Field.vectors, towards the frame's first reference or the one with this number."""
        if self.header["partitions"] == "1":
            raise _native.InvalidArgument("partitions do not lie on a grid; read rows() instead")
        rows = self.rows(frame)
        if len(rows):
            rows = rows[rows["ref"] == (rows["ref"][0] if reference is None else reference)]
        for extra in {"rank", "bi"}.intersection(rows.dtype.names or ()):
            rows = rows[rows[extra] == 0]
        if not len(rows):
            raise _native.InvalidArgument(f"frame {frame} has no such reference; see its rows()")
        columns = np.count_nonzero(rows["y"] == 0)
        vectors = np.stack([rows["mvx"], rows["mvy"]], axis=-1).reshape(-1, columns, 2)
        return np.asarray(vectors, np.float32)

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[NDArray[np.void]]:
        return map(self.rows, self.frames)
