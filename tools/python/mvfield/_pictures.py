"""Takes arrays from NumPy and from DLPack producers, without a copy where one can be avoided."""

from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native


class Tensor(Protocol):
    """An array of PyTorch, CuPy, JAX or another library that speaks DLPack."""

    def __dlpack__(self, *, stream: Any = ...) -> object: ...  # noqa: ANN401
    def __dlpack_device__(self) -> tuple[Any, int]: ...


class VideoFrame(Protocol):
    """A frame of PyAV's."""

    @property
    def planes(self) -> object: ...
    @property
    def pts(self) -> int | None: ...


Plane: TypeAlias = NDArray[Any] | Tensor
Pixels: TypeAlias = Plane | tuple[Plane, Plane, Plane] | VideoFrame

# DLPack's numbers for CUDA, ROCm and managed memory, and for the default stream of each.
_DEFAULT_STREAMS = {2: 1, 10: 0, 13: 1}


class Facts(NamedTuple):
    """What is known of a picture besides its samples."""

    time: float | None = None
    pixel_aspect: float = 1
    matrix: int = 2  # As in H.273: not stated.
    full_range: bool = False
    rgb: NDArray[Any] | None = None  # The array that its luma was made from.


def facts_of(picture: _native.Picture) -> Facts:
    return getattr(picture, "facts", Facts())


def with_facts(picture: _native.Picture, facts: Facts) -> _native.Picture:
    vars(picture)["facts"] = facts
    return picture


def is_rgb(pixels: object) -> bool:
    return isinstance(pixels, np.ndarray) and pixels.ndim == 3 and pixels.shape[2] in (3, 4)


def picture_of(
    pixels: Pixels, name: str, depth: int | None, stream: int = 0, mask: Plane | None = None
) -> _native.Picture:
    if type(pixels).__module__.startswith("av.video"):
        from ._av_pixels import picture_of as decoded

        picture = decoded(pixels, True, name)
        masked = picture_of(tuple(picture.planes()), name, picture.depth, stream, mask)  # type: ignore[arg-type]
        return with_facts(masked, facts_of(picture))
    if isinstance(pixels, np.ndarray) and is_rgb(pixels):
        _plane(pixels, name, stream, "uint8 or uint16")
        rgb, luma = np.ascontiguousarray(pixels[..., :3]), np.empty(pixels.shape[:2], pixels.dtype)
        _native.rgb_to_luma(rgb, luma)
        return with_facts(picture_of(luma, name, depth, stream, mask), Facts(rgb=rgb))
    given = pixels if isinstance(pixels, tuple) else (pixels,)
    planes = [_plane(plane, name, stream, "uint8 or uint16") for plane in given]
    bytes_ = None if mask is None else _plane(mask, "the mask", stream, "bool or uint8")
    return _native.Picture(planes, bytes_, depth, name)


def _plane(plane: Any, name: str, stream: int, types: str) -> object:  # noqa: ANN401
    if not isinstance(plane, np.ndarray):
        if not hasattr(plane, "__dlpack__"):
            raise TypeError(
                f"{name} is a {type(plane).__name__}; expected a NumPy array or a DLPack tensor"
            )
        default_stream = _DEFAULT_STREAMS.get(plane.__dlpack_device__()[0])
        if default_stream is not None:
            # The producer makes that stream wait for its own, and the search follows that stream.
            return plane.__dlpack__(stream=stream or default_stream)
        plane = np.from_dlpack(plane)
    if plane.dtype.char not in "BH?" or not plane.dtype.isnative:
        raise TypeError(f"{name} has the type {plane.dtype}; expected {types}")
    return plane if plane.ndim != 2 or _is_rows(plane) else np.array(plane, order="C")


def _is_rows(plane: NDArray[Any]) -> bool:
    row_step, sample_step = plane.strides
    return (
        sample_step == plane.itemsize
        and abs(row_step) >= plane.shape[1] * sample_step
        and plane.flags.aligned
    )
