"""Frames from a file: the library reads uncompressed ones, and PyAV the rest."""

import itertools
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TypeAlias

from . import _native
from ._arguments import checked_size
from ._options import python_spelling

Path: TypeAlias = str | os.PathLike[str]


@dataclass
class Video:
    """`size` and `pix_fmt` describe a raw file whose name does not."""

    path: str
    size: tuple[int, int] | None = None
    pix_fmt: str | None = None

    def __post_init__(self) -> None:
        if self.size is not None:
            self.size = checked_size(self.size)
        if not isinstance(self.pix_fmt, str | None):
            raise TypeError(f"pix_fmt is {self.pix_fmt!r}; expected a name, such as 'nv12'")

    def pictures(
        self, first: int, chroma: bool, times: Sequence[int] | None = None
    ) -> Iterator[_native.Picture]:
        """From frame `first` on. Their `times`, from survey(), let a compressed file be sought."""
        if self._is_compressed():
            yield from _decoder(self.path).pictures(self.path, first, chroma, times)
            return
        reader = self._open(chroma)
        for note in reader.notes:
            warnings.warn(f"{self.path}: {note}", stacklevel=1)
        with python_spelling():
            if all(reader.skip() for _ in itertools.repeat(None, first)):
                yield from iter(reader.read, None)

    def survey(self) -> tuple[int, list[int] | None]:
        """About how many frames there are, and their times if those can be trusted."""
        if not self._is_compressed():
            return self._open(chroma=False).frames, None
        found: tuple[int, list[int] | None] = _decoder(self.path).survey(self.path)
        return found

    def _is_compressed(self) -> bool:
        return not (self.size or self.pix_fmt or _native.is_uncompressed(self.path))

    def _open(self, chroma: bool) -> _native.Video:
        with python_spelling():
            return _native.Video(self.path, chroma, self.size, self.pix_fmt or "")


def _decoder(path: str) -> ModuleType:
    try:
        from . import _av
    except ImportError as error:
        raise ImportError(f"{path} needs PyAV: pip install 'mvfield[video]'") from error
    return _av
