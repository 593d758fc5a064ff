"""Checks of the arguments that are in no option table."""

import operator
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

_MOST_REFERENCES = 16
_INT_MAX = 2**31 - 1


class TorchStream(Protocol):
    @property
    def cuda_stream(self) -> int: ...


class CupyStream(Protocol):
    @property
    def ptr(self) -> int: ...


Stream: TypeAlias = int | TorchStream | CupyStream


def checked_integer(name: str, value: Any, low: int, high: int = _INT_MAX) -> int:  # noqa: ANN401
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; expected an integer") from None
    if not low <= number <= high:
        raise _native.InvalidArgument(f"{name} is {number}; expected {low} to {high}")
    return number


def checked_offsets(refs: Sequence[int]) -> tuple[int, ...]:
    if not hasattr(refs, "__iter__") or isinstance(refs, str):
        raise TypeError(f"refs is {refs!r}; expected a sequence of offsets, such as (-1,)")
    offsets = tuple(checked_integer("an offset in refs", ref, -_INT_MAX) for ref in refs)
    if (
        not 1 <= len(offsets) <= _MOST_REFERENCES
        or 0 in offsets
        or len(set(offsets)) < len(offsets)
    ):
        raise _native.InvalidArgument(
            f"refs is {offsets}; expected 1 to {_MOST_REFERENCES} distinct offsets other than 0"
        )
    return offsets


def checked_size(size: Sequence[int]) -> tuple[int, int]:
    if not hasattr(size, "__len__") or isinstance(size, str) or len(size) != 2:
        raise TypeError(f"size is {size!r}; expected (width, height)")
    width, height = (checked_integer("a side in size", n, 1, _native.max_side()) for n in size)
    return width, height


def handle_of(stream: Stream | None) -> int:
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if handle is not None and not hasattr(handle, "__index__"):
        raise TypeError(f"stream is {stream!r}; expected a handle, or a stream of PyTorch or CuPy")
    return checked_integer("stream", handle or 0, 0, 2**64 - 1)


def vector_array(vectors: ArrayLike, name: str) -> NDArray[np.float32]:
    array = np.ascontiguousarray(vectors, np.float32)
    if array.ndim != 3 or array.shape[2] != 2:
        raise _native.InvalidArgument(
            f"the {name} have the shape {array.shape}; expected (rows, columns, 2)"
        )
    return array
