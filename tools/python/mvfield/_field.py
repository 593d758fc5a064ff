"""The result of a search."""

import struct
import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import vector_array
from ._colour import rgb_of
from ._keywords import DrawOptions
from ._options import Machine, parsed, python_spelling, style_words
from ._pictures import Pixels, Tensor, facts_of, is_rgb, picture_of, with_facts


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
        options: Mapping[str, object] | None = None,
    ) -> None:
        self._options = options or {}
        self._result = result
        self._pictures = pictures
        self.frame = frame
        self.ref = ref

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        """(rows, columns, 2): x and y in pixels, from each block to its match in the reference.

        It is a copy, so writing to it changes no other member. with_vectors() makes a field of it.
        """
        vectors = np.empty((*self._result.shape, 2), np.float32)
        self._result.copy_vectors(vectors)
        return vectors

    @property
    def time(self) -> float | None:
        """When the frame is shown, in seconds from a video's first. Arrays have no time."""
        return facts_of(self._pictures[0]).time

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
        if "_blocks" in vars(self):
            return np.asarray(vars(self)["_blocks"])
        return np.frombuffer(self._result.rows(self.frame, self.ref), self._result.columns())

    def with_vectors(self, vectors: ArrayLike) -> "Field":
        """A field of the same pictures and blocks, with these vectors, to a quarter pixel."""
        options = {**self._options, "block": self.block, "overlap": self.block[0] - self.step[0]}
        return scored(vectors, self._pictures, self.frame, self.ref, options)

    def rgb(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The frame and its reference, each of shape (height, width, 3)."""
        return rgb_of(self._pictures[0]), rgb_of(self._pictures[1])

    def global_motion(self) -> GlobalMotion:
        """The motion of the largest group of blocks that move as one."""
        return self._motion

    @cached_property
    def _motion(self) -> GlobalMotion:
        return GlobalMotion(*self._result.global_motion(facts_of(self._pictures[0]).pixel_aspect))

    def flow(self) -> NDArray[np.float32]:
        """(height, width, 2): a vector for each pixel."""
        flow = np.empty((*self._pictures[0].shape, 2), np.float32)
        self._result.dense_flow(flow)
        return flow

    def compensated(self, reference: Pixels | None = None) -> Any:  # noqa: ANN401
        """The current frame as predicted from the reference, and in the same form.

        `reference` moves other pixels than those that were searched, such as a colour channel.
        """
        searched = self._pictures[1]
        reference = facts_of(searched).rgb if reference is None else reference
        if isinstance(reference, np.ndarray) and is_rgb(reference):
            return np.dstack([self.compensated(plane) for plane in reference.transpose(2, 0, 1)])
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
        canvas = (
            _canvas(self._pictures[0]) if background is None else np.array(background, order="C")
        )
        expected = (*self._pictures[0].shape, 3)
        if canvas.shape != expected or canvas.dtype != np.uint8:
            raise _native.InvalidArgument(
                f"the background is {canvas.shape} of {canvas.dtype}; expected {expected} of uint8"
            )
        words = style_words(style)
        with python_spelling():
            self._result.draw(frame, reference, self.ref > self.frame, canvas, words)
        return canvas

    def __getstate__(self) -> dict[str, Any]:
        """It takes its two pictures along."""
        pictures = [(p.fetched().planes(), p.depth, facts_of(p)) for p in self._pictures]
        options = {k: v for k, v in self._options.items() if k not in Machine.__annotations__}
        kept = {"_blocks": self.blocks(), "_motion": self._motion, "_options": options}
        return vars(self) | kept | {"_pictures": pictures, "_result": self._result.stored()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        frame, reference = (
            with_facts(_native.Picture(planes, None, depth, "a picture"), facts)
            for planes, depth, facts in state["_pictures"]
        )
        self._pictures = frame, reference
        engine = _engine(frame, {**self._options, "backend": "cpu"})
        self._result = engine.restore(*state["_result"])

    def _repr_png_(self) -> bytes:
        return _png(self.draw())

    def __repr__(self) -> str:
        rows, columns = self._result.shape
        width, height = self.block
        return f"<Field: {rows} rows and {columns} columns of {width}x{height} blocks>"


def _engine(picture: _native.Picture, options: Mapping[str, object]) -> _native.Estimator:
    with python_spelling():
        return _native.Estimator(picture, parsed(options), 0, False, 1)


def scored(
    vectors: ArrayLike,
    pictures: tuple[_native.Picture, _native.Picture],
    frame: int,
    ref: int,
    options: Mapping[str, object],
) -> Field:
    """The options that add to what a search finds have nothing to add here."""
    extras = "partitions", "candidates", "intra", "consistency", "fades"
    plain = {name: value for name, value in options.items() if name not in extras}
    result = _engine(pictures[0], plain).score(*pictures, vector_array(vectors, "vectors"))
    return Field(result, pictures, frame, ref, plain)


def _canvas(stored: _native.Picture) -> NDArray[np.uint8]:
    picture, facts = stored.fetched(), facts_of(stored)
    from_video = facts.time is not None and picture.on_host and len(picture.planes()) > 1
    if from_video or facts.rgb is not None:
        return np.array(rgb_of(stored) >> (picture.depth - 8), np.uint8)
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
