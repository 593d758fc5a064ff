"""Frames from a file: the library reads uncompressed ones, and PyAV the rest."""

import contextlib
import itertools
import os
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Literal, TypeAlias

from . import _native
from ._arguments import checked_size
from ._options import python_spelling

Path: TypeAlias = str | os.PathLike[str]
OnDamage: TypeAlias = Literal["error", "stop", "conceal"]


@dataclass
class Video:
    """`size` and `pix_fmt` describe a raw file whose name does not."""

    path: str
    size: tuple[int, int] | None = None
    pix_fmt: str | None = None
    damage: OnDamage = "error"

    def __post_init__(self) -> None:
        if self.size is not None:
            self.size = checked_size(self.size)
        if not isinstance(self.pix_fmt, str | None):
            raise TypeError(f"pix_fmt is {self.pix_fmt!r}; expected a name, such as 'nv12'")
        with python_spelling():
            _native.check_damage(str(self.damage))

    def pictures(
        self, first: int, chroma: bool, times: Sequence[int] | None, note: Callable[[str], None]
    ) -> Generator[_native.Picture, None, None]:
        """From frame `first` on. Their `times`, from survey(), let a compressed file be sought."""
        with python_spelling():
            if self._is_compressed():
                decoded = _decoder(self.path).pictures(
                    self.path, first, chroma, times, self.damage, note
                )
                with contextlib.closing(decoded):
                    for index, picture in enumerate(decoded):
                        if index == 0 and (self.size or self.pix_fmt):
                            note(_native.check_raw_options(self.path, picture, self.size))
                        yield picture
                return
            reader = self._open(chroma)
            opening = reader.notes
            for words in opening:
                note(words)
            if all(reader.skip() for _ in itertools.repeat(None, first)):
                yield from iter(reader.read, None)
            for words in reader.notes[len(opening) :]:
                note(words)

    def survey(self) -> tuple[int, list[int] | None]:
        """About how many frames there are, and their times if those can be trusted."""
        if not self._is_compressed():
            return self._open(chroma=False).frames, None
        found: tuple[int, list[int] | None] = _decoder(self.path).survey(self.path)
        return found

    def _is_compressed(self) -> bool:
        return _native.needs_ffmpeg(self.path, self.size, self.pix_fmt or "")

    def _open(self, chroma: bool) -> _native.Video:
        with python_spelling():
            return _native.Video(self.path, chroma, self.size, self.pix_fmt or "", self.damage)


def _decoder(path: str) -> ModuleType:
    try:
        from . import _av
    except ImportError as error:
        raise ImportError(f"{path} needs PyAV: pip install 'mvfield[video]'") from error
    return _av
