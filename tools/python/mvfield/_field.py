"""The result of a search."""

import struct
import zlib
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._keywords import DrawOptions
from ._options import python_spelling, style_words
from ._pictures import Pixels, Tensor, picture_of


class GlobalMotion(NamedTuple):
    """About the centre c, the point p comes from c + zoom * rotate(p - c) + pan."""

    pan_x: float
    pan_y: float
    zoom: float
    rotation: float  # Degrees, clockwise on the screen.
    inliers: float  # The share of blocks that follow it.


class Field:
    """A vector for each block of a grid. It keeps its two pictures alive, to draw and predict.

    `frame` and `ref` are their numbers in a video. In a batch both are the pair's index, and for a
    lone pair they are 1 and 0.
    """

    def __init__(
        self,
        result: _native.Result,
        pictures: tuple[_native.Picture, _native.Picture],
        frame: int = 1,
        ref: int = 0,
    ) -> None:
        self._result = result
        self._pictures = pictures
        self.frame = frame
        self.ref = ref

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        """(rows, columns, 2): x and y in pixels, from each block to its match in the reference."""
        vectors = np.empty((*self._result.shape, 2), np.float32)
        self._result.copy_vectors(vectors)
        return vectors

    @property
    def distortion(self) -> NDArray[np.int64]:
        """(rows, columns): the metric's sum over each block."""
        return self._result.match_words()[..., 1]

    @property
    def cost(self) -> NDArray[np.int64]:
        """(rows, columns): the distortion, plus lambda times the vector's bits."""
        return self._result.match_words()[..., 2]

    @property
    def device_vectors(self) -> Tensor:
        """(rows, columns, 2) of int16 in the GPU's memory, in quarter pixels, for from_dlpack()."""
        tensor: Tensor = self._result.device_vectors()
        return tensor

    @property
    def block(self) -> tuple[int, int]:
        """A block's width and height. Those at the right and bottom edges are smaller."""
        return self._result.block

    @property
    def step(self) -> tuple[int, int]:
        """Pixels from a block to the next, across and down."""
        return self._result.step

    @property
    def backend(self) -> str:
        return self._result.backend

    def blocks(self) -> NDArray[np.void]:
        """All that was found, as in an .npy file: also partitions, ranks, intra costs and flags."""
        return np.frombuffer(self._result.rows(self.frame, self.ref), self._result.columns())

    def global_motion(self) -> GlobalMotion:
        """The motion of the largest group of blocks that move as one."""
        return GlobalMotion(*self._result.global_motion())

    def flow(self) -> NDArray[np.float32]:
        """(height, width, 2): a vector for each pixel."""
        flow = np.empty((*self._pictures[0].shape, 2), np.float32)
        self._result.dense_flow(flow)
        return flow

    def compensated(self, reference: Pixels | None = None) -> Any:  # noqa: ANN401
        """The current frame as predicted from the reference: an array, or (Y, Cb, Cr) if it is.

        `reference` moves other pixels than those that were searched, such as a colour channel.
        """
        searched = self._pictures[1]
        if reference is None:
            picture = searched.fetched()
        else:
            picture = picture_of(reference, "reference", searched.depth)
            if picture.shape != searched.shape:
                raise _native.InvalidArgument(f"reference is {picture}; expected {searched}")
        planes = [np.empty(plane.shape, plane.dtype) for plane in picture.planes()]
        self._result.predict(picture, planes)
        return planes[0] if len(planes) == 1 else tuple(planes)

    def draw(
        self, background: NDArray[np.uint8] | None = None, **style: Unpack[DrawOptions]
    ) -> NDArray[np.uint8]:
        """(height, width, 3): the field in RGB, on the current frame or a copy of `background`.

        draw_options() lists the style's keywords.
        """
        frame, reference = (picture.fetched() for picture in self._pictures)
        canvas = _grey_canvas(frame) if background is None else np.array(background, order="C")
        expected = (*self._pictures[0].shape, 3)
        if canvas.shape != expected or canvas.dtype != np.uint8:
            raise _native.InvalidArgument(
                f"the background is {canvas.shape} of {canvas.dtype}; expected {expected} of uint8"
            )
        words = style_words(style)
        with python_spelling():
            self._result.draw(frame, reference, self.ref > self.frame, canvas, words)
        return canvas

    def _repr_png_(self) -> bytes:
        return _png(self.draw())

    def __repr__(self) -> str:
        rows, columns = self._result.shape
        width, height = self.block
        return f"<Field: {rows} rows and {columns} columns of {width}x{height} blocks>"


def _grey_canvas(picture: _native.Picture) -> NDArray[np.uint8]:
    canvas = np.zeros((*picture.shape, 3), np.uint8)
    if picture.on_host:
        canvas[:] = picture.planes()[0][..., np.newaxis] >> (picture.depth - 8)
    return canvas


def _png(rgb: NDArray[np.uint8]) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, _ = rgb.shape
    unfiltered_rows = np.pad(rgb.reshape(height, -1), ((0, 0), (1, 0)))
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(unfiltered_rows.tobytes(), 1))
        + chunk(b"IEND", b"")
    )
