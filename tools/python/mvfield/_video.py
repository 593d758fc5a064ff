"""Frames from a file. The library reads it as me-cli does, or leaves it to PyAV."""

import bisect
import contextlib
import itertools
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Literal, TypeAlias, get_args

from . import _native
from ._arguments import checked_size
from ._options import parsed, python_spelling
from ._pictures import Facts, with_facts

Path: TypeAlias = str | os.PathLike[str]
OnDamage: TypeAlias = Literal["error", "stop", "conceal"]
Decoder: TypeAlias = Literal["auto", "cpu", "nvdec", "pyav"]
Note: TypeAlias = Callable[[str], None]


@dataclass(frozen=True)
class Way:
    """How to reach some frames of a compressed file. By default the library finds out itself."""

    seek: bool = True
    landmark: "_native.Landmark | None" = None
    times: Sequence[int] | None = None  # For PyAV: those of the frames.


@dataclass
class Video:
    """`size` and `pix_fmt` describe a raw file whose name does not."""

    path: str
    size: tuple[int, int] | None = None
    pix_fmt: str | None = None
    damage: OnDamage = "error"
    decoder: Decoder = "auto"

    def __post_init__(self) -> None:
        if self.size is not None:
            self.size = checked_size(self.size)
        if not isinstance(self.pix_fmt, str | None):
            raise TypeError(f"pix_fmt is {self.pix_fmt!r}; expected a name, such as 'nv12'")
        if self.decoder not in get_args(Decoder):
            raise _native.InvalidArgument(
                f"decoder cannot be {self.decoder!r}; give {'|'.join(get_args(Decoder))}"
            )
        with python_spelling():
            _native.check_damage(str(self.damage))

    def pictures(
        self, frames: range, options: _native.Options, way: Way, note: Note
    ) -> Generator[_native.Picture, None, None]:
        """From the first of `frames` on. Few beyond them are decoded unless they are taken."""
        read = self._by_pyav if self._needs_pyav() else self._by_the_library
        with python_spelling():
            yield from read(frames, options, way, note)

    def whole(
        self, options: _native.Options, note: Note
    ) -> tuple["_native.VideoInfo", Generator[_native.Picture, None, None]]:
        """What a writer needs to know of the file, and all its frames with their times."""
        if self._needs_pyav():
            raise _native.Error(
                f"copying the times and sound of {self.path} needs FFmpeg's libraries, not PyAV; "
                "install them with their headers, and then mvfield"
            )
        reader = self._open(range(2**62), options, self.decoder, None)
        return reader.info, _read(reader, 0, False, note)

    def survey(self) -> tuple[int, Callable[[range], Way]]:
        """About how many frames there are, and the way to any of them."""
        if self._needs_pyav():
            count, times = _pyav(self.path).survey(self.path)
            return count, lambda frames: Way(times=times and times[frames.start : frames.stop])
        with python_spelling():
            count, landmarks = self._open(range(1), parsed({"threads": 1}), "cpu", None).survey()

        def way_to(frames: range) -> Way:
            before = bisect.bisect(landmarks, frames.start, key=lambda landmark: landmark[0])
            return Way(landmark=landmarks[before - 1]) if before else Way(seek=False)

        return count, way_to

    def past_the_end(self, start: int) -> _native.Error:
        return _native.Error(f"{self.path} has no frame {start}; check the file, or start earlier")

    def _needs_pyav(self) -> bool:
        if not _native.needs_ffmpeg(self.path, self.size, self.pix_fmt or ""):
            return False
        if self.decoder == "nvdec" and not _native.has_ffmpeg():
            raise _native.Error(
                "NVDEC needs FFmpeg's libraries; install them with their headers, and then mvfield"
            )
        if self.decoder == "pyav" and _native.is_tiled(self.path):
            raise _native.Error(
                f"{self.path} is stored as a grid of tiles, which PyAV cannot join; drop decoder="
            )
        return self.decoder == "pyav" or not _native.has_ffmpeg()

    def _by_pyav(
        self, frames: range, options: _native.Options, way: Way, note: Note
    ) -> Iterator[_native.Picture]:
        decoded = _pyav(self.path).pictures(
            self.path, frames.start, options.chroma, way.times, self.damage, note
        )
        with contextlib.closing(decoded):
            for index, picture in enumerate(decoded):
                if index == 0 and (self.size or self.pix_fmt):
                    note(_native.check_raw_options(self.path, picture, self.size))
                yield picture

    def _by_the_library(
        self, frames: range, options: _native.Options, way: Way, note: Note
    ) -> Iterator[_native.Picture]:
        decoder = "cpu" if self.decoder == "pyav" else self.decoder
        reader = self._open(frames, options, decoder, way.landmark)
        return _read(reader, frames.start, way.seek, note)

    def _open(
        self,
        frames: range,
        options: _native.Options,
        decoder: str,
        landmark: "_native.Landmark | None",
    ) -> _native.Video:
        ends = frames.start, frames.stop
        return _native.Video(
            self.path, options, self.size, self.pix_fmt or "", self.damage, decoder, ends, landmark
        )


def _read(
    reader: _native.Video, start: int, seek: bool, note: Note
) -> Generator[_native.Picture, None, None]:
    opening = reader.notes
    for words in opening:
        note(words)
    try:
        landed = reader.seek(start) if seek else 0
        if all(reader.skip() for _ in itertools.repeat(None, start - landed)):
            info = reader.info
            for number, picture in enumerate(iter(reader.read, None), start):
                yield with_facts(picture, Facts(*info.facts(number, picture)))
    finally:
        for words in reader.notes:
            if words not in opening:
                note(words)


def _pyav(path: str) -> ModuleType:
    try:
        from . import _av
    except ImportError as error:
        raise ImportError(f"{path} needs PyAV: pip install 'mvfield[video]'") from error
    return _av
