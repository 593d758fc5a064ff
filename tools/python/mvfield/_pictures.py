"""Takes arrays from NumPy and from DLPack producers, without a copy where one can be avoided."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native


class Tensor(Protocol):
    """An array of PyTorch, CuPy, JAX or another library that speaks DLPack."""

    def __dlpack__(self, *, stream: Any = ...) -> object: ...  # noqa: ANN401
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Plane: TypeAlias = NDArray[Any] | Tensor
Pixels: TypeAlias = Plane | tuple[Plane, Plane, Plane]

# DLPack's numbers for CUDA, ROCm and managed memory, and for the default stream of each.
_DEFAULT_STREAMS = {2: 1, 10: 0, 13: 1}


def picture_of(
    pixels: Pixels, name: str, depth: int | None, stream: int = 0, mask: Plane | None = None
) -> _native.Picture:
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
