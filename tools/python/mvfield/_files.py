"""Searches of video files, and the files that hold their vectors."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import checked_integer, checked_offsets
from ._estimator import ENDLESS, Estimator, Searched
from ._field import Field
from ._keywords import SearchOptions
from ._options import parsed, warn
from ._video import Decoder, OnDamage, Path, Video, Way


@dataclass(frozen=True)
class Search:
    """A range of a video's frames, and how to search them. It can be sent to another machine."""

    video: Video
    start: int
    frames: int | None
    refs: tuple[int, ...]  # From checked_offsets().
    options: Mapping[str, Any]
    way: Way = field(default_factory=Way)
    colour: bool = False

    def __post_init__(self) -> None:
        parsed(self.options)
        checked_integer("start", self.start, 0)
        if self.frames is not None:
            checked_integer("frames", self.frames, 1)

    @property
    def needed(self) -> range:
        """The frames, and their references."""
        end = self.start + (self.frames or ENDLESS)
        return range(max(self.start + min(0, *self.refs), 0), end + max(0, *self.refs))

    def run(self, note: Callable[[str], None]) -> Iterator[Searched]:
        estimator = Estimator(expected_pairs=(self.frames or 0) * len(self.refs), **self.options)
        wanted = range(self.start, self.start + (self.frames or ENDLESS))
        needed = self.needed
        reading = parsed({**self.options, "chroma": True}) if self.colour else estimator._options
        pictures = self.video.pictures(needed, reading, self.way, note)
        with contextlib.closing(pictures):
            yield from estimator._run(zip(needed, pictures, strict=False), self.refs, wanted, note)

    def fields(self) -> Iterator[Field]:
        started = False
        for frame in self.run(warn):
            started = True
            yield from frame.fields
        if not started:
            raise self.past_the_end()

    def past_the_end(self) -> _native.Error:
        return self.video.past_the_end(self.start)

    def write(self, output: str, note: Callable[[str], None] = warn) -> bool:
        """False, with no file, if the video ends before the range starts."""
        _native.check_output(self.video.path, output)
        options = parsed(self.options)
        writer = None
        for number, picture, fields, _ in self.run(note):
            writer = writer or _native.Writer(output, options, self.video.path, self.refs)
            links = [(f.ref, f._pictures[1], f._result) for f in fields]
            writer.write(number, picture, links)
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
    damage: OnDamage = "error",
    decoder: Decoder = "auto",
    colour: bool = False,
    **options: Unpack[SearchOptions],
) -> Iterator[Field]:
    """A field from each frame of a file to those at the offsets `refs`, where they exist.

    `size`, a width and a height, and `pix_fmt` describe raw YUV. At damage, "stop" keeps the
    frames before it and "conceal" goes on as FFmpeg does, each with a warning. `decoder` is as
    in me-cli, or "pyav". `colour` also reads the chroma, for Field.rgb() and Field.draw().
    """
    source = Video(os.fspath(video), size, pix_fmt, damage, decoder)
    return Search(source, start, frames, checked_offsets(refs), options, colour=colour).fields()


def estimate_to_file(
    video: Path,
    output: Path,
    *,
    start: int = 0,
    frames: int | None = None,
    refs: Sequence[int] = (-1,),
    size: tuple[int, int] | None = None,
    pix_fmt: str | None = None,
    damage: OnDamage = "error",
    decoder: Decoder = "auto",
    **options: Unpack[SearchOptions],
) -> None:
    """Writes those fields as .mvf, .npy, .csv or .flo. A failure leaves any old file intact."""
    source = Video(os.fspath(video), size, pix_fmt, damage, decoder)
    search = Search(source, start, frames, checked_offsets(refs), options)
    if not search.write(os.fspath(output)):
        raise search.past_the_end()


def convert(parts: Path | Iterable[Path], output: Path) -> None:
    """Joins .mvf files, in any order, into one .mvf, .npy, .csv or .flo. A gap is an error."""
    paths = [parts] if isinstance(parts, str | os.PathLike) else parts
    _native.convert([os.fspath(path) for path in paths], [os.fspath(output)])


class MvfFile(Mapping[int, NDArray[np.void]]):
    """An .mvf file, as a mapping from a frame's number to its blocks. It reads them on demand.

    `header` holds the file's settings and source, and `frames` the numbers that it has.
    """

    def __init__(self, path: Path) -> None:
        self._path = os.path.realpath(path)
        self._reader = _native.Reader(os.fspath(path))
        self.header = dict(self._reader.header())
        self.frames = range(self._reader.first, self._reader.end)

    def __getitem__(self, frame: int) -> NDArray[np.void]:
        """As Field.blocks(), for all the frame's references. One with no reference has none."""
        if frame not in self:
            raise KeyError(f"there is no frame {frame!r}; the file has {self.frames}")
        return np.frombuffer(self._reader.rows(int(frame)), self._reader.columns())

    def vectors(self, frame: int, ref: int | None = None) -> NDArray[np.float32]:
        """As Field.vectors, towards the frame's first reference or the one with this number."""
        if self.header["partitions"] == "1":
            raise _native.InvalidArgument(f"partitions do not lie on a grid; read file[{frame}]")
        blocks = self[frame]
        if len(blocks):
            blocks = blocks[blocks["ref"] == (blocks["ref"][0] if ref is None else ref)]
        for extra in {"rank", "bi"}.intersection(blocks.dtype.names or ()):
            blocks = blocks[blocks[extra] == 0]
        if not len(blocks):
            raise _native.InvalidArgument(f"frame {frame} has no such reference; see file[{frame}]")
        columns = np.count_nonzero(blocks["y"] == 0)
        vectors = np.stack([blocks["mvx"], blocks["mvy"]], axis=-1).reshape(-1, columns, 2)
        return np.asarray(vectors, np.float32)

    def __reduce__(self) -> tuple[object, ...]:
        return MvfFile, (self._path,)

    def __contains__(self, frame: object) -> bool:
        return isinstance(frame, int | np.integer) and int(frame) in self.frames

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[int]:
        return iter(self.frames)
