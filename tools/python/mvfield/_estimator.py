"""Searches of pairs, batches and sequences."""

import itertools
import warnings
import weakref
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Stream, checked_integer, checked_offsets, handle_of
from ._field import Field
from ._keywords import SearchOptions
from ._options import parsed, python_spelling
from ._pictures import Pixels, Plane, picture_of

_ARRAYS = (list, np.ndarray)


@dataclass(slots=True, weakref_slot=True)
class Frame:
    """A numbered picture, which is prepared once however many pairs it is in."""

    number: int
    picture: _native.Picture
    prepared: _native.Prepared | None = None
    searcher: _native.Searcher | None = None

    def prepared_by(self, searcher: _native.Searcher) -> _native.Prepared:
        if self.prepared is None or self.searcher is not searcher:
            self.prepared, self.searcher = searcher.prepare(self.picture), searcher
        return self.prepared


class Job(NamedTuple):
    frame: Frame
    references: list[Frame]
    hints: NDArray[np.float32] | None = None


class Estimator:
    """Searches with one set of options, and reuses its memory. Any thread may call it at any time.

    A picture is an array of shape (height, width), or a tuple (Y, Cb, Cr) of such arrays.
    options() lists the keywords. Besides those:

    depth: the bits in a uint16 sample, 9 to 16. Such arrays need it.
    stream: a CUDA or HIP stream to run on: PyTorch's, CuPy's, or a handle.
    fields_on_device: skips the download of fields, so that only Field.device_vectors can be read.
    expected_pairs: lets the back end "auto" weigh a GPU's start-up time. 0 is an endless stream.
    """

    def __init__(
        self,
        *,
        depth: int | None = None,
        stream: Stream | None = None,
        fields_on_device: bool = False,
        expected_pairs: int = 0,
        **options: Unpack[SearchOptions],
    ) -> None:
        self._options = parsed(options)
        self._depth = None if depth is None else checked_integer("depth", depth, 8, 16)
        self._stream = handle_of(stream)
        self._stream_owner = stream  # CuPy destroys a stream with its object.
        pairs = checked_integer("expected_pairs", expected_pairs, 0, 2**63 - 1)
        self._execution = (self._stream, bool(fields_on_device), pairs)
        self._warned = False
        self._latest: tuple[tuple[int, ...], _native.Searcher] | None = None

    def estimate(
        self,
        current: Pixels,
        reference: Pixels,
        *,
        hints: ArrayLike | None = None,
        mask: Plane | None = None,
    ) -> Field:
        """Finds each block of `current` in `reference`.

        hints: vectors to try, shaped as Field.vectors, such as those of the previous pair.
        mask: where it is not 0, a pixel of `current` counts for nothing.
        """
        job = Job(
            self._frame(1, current, "current", mask),
            [self._frame(0, reference, "reference")],
            None if hints is None else _hint_array(hints),
        )
        return self._search(self._searcher(job.frame.picture), [job])[0][0]

    def estimate_batch(
        self, currents: Sequence[Pixels] | Plane, references: Sequence[Pixels] | Plane
    ) -> list[Field]:
        """A field for each pair, from lists of pictures or from arrays (count, height, width).

        Both pictures of a pair are numbered by its index.
        """
        frames, others = _unstacked(currents, "currents"), _unstacked(references, "references")
        if len(frames) != len(others):
            raise _native.InvalidArgument(
                f"there are {len(others)} references; expected {len(frames)}, one for each frame"
            )
        jobs = (
            Job(self._frame(n, frame, "a current frame"), [self._frame(n, other, "a reference")])
            for n, (frame, other) in enumerate(zip(frames, others, strict=True))
        )
        return [fields[0] for _, fields in self._run(jobs)]

    def estimate_sequence(
        self, frames: Iterable[Pixels], refs: Sequence[int] = (-1,)
    ) -> Iterator[Field]:
        """A field from each frame to those at the offsets `refs`, where they exist.

        It reads a batch ahead, so each frame needs an array of its own.
        """
        numbered = (self._frame(n, pixels, f"frame {n}") for n, pixels in enumerate(frames))
        jobs = sequence_jobs(_unshared(numbered), itertools.count(), checked_offsets(refs))
        return (field for _, fields in self._run(jobs) for field in fields)

    def _frame(self, number: int, pixels: Pixels, name: str, mask: Plane | None = None) -> Frame:
        return Frame(number, picture_of(pixels, name, self._depth, self._stream, mask))

    def _searcher(self, picture: _native.Picture) -> _native.Searcher:
        latest, kind = self._latest, picture.kind
        if latest is None or latest[0] != kind:
            with python_spelling():
                latest = kind, _native.Searcher(picture, self._options, *self._execution)
            self._latest = latest
        return latest[1]

    def _run(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, list[Field]]]:
        for _, alike in itertools.groupby(jobs, lambda job: job.frame.picture.kind):
            first = next(alike)
            searcher = self._searcher(first.frame.picture)
            for batch in _batches(itertools.chain([first], alike), searcher.batch_size):
                yield from zip(batch, self._search(searcher, batch), strict=True)

    def _search(self, searcher: _native.Searcher, jobs: list[Job]) -> list[list[Field]]:
        fields = _fields_of(searcher, jobs)
        if not self._warned and searcher.warning:
            self._warned = True
            warnings.warn(searcher.warning, RuntimeWarning, stacklevel=1)
        return fields


class _EstimatorOptions(SearchOptions, total=False):
    depth: int | None
    stream: Stream | None
    fields_on_device: bool
    expected_pairs: int


def estimate(
    current: Pixels,
    reference: Pixels,
    *,
    hints: ArrayLike | None = None,
    mask: Plane | None = None,
    **options: Unpack[_EstimatorOptions],
) -> Field:
    """Finds each block of `current` in `reference`. See Estimator for the arguments."""
    return _shared_estimator(
        **{name: _hashable(value) for name, value in options.items()}
    ).estimate(current, reference, hints=hints, mask=mask)


def _hashable(value: object) -> Hashable:
    return tuple(np.ravel(value).tolist()) if isinstance(value, _ARRAYS) else value


@lru_cache(maxsize=4, typed=True)
def _shared_estimator(expected_pairs: int = 1, **options: Any) -> Estimator:  # noqa: ANN401
    """Fresh memory can cost more than the search, so a loop over estimate() reuses it."""
    return Estimator(expected_pairs=expected_pairs, **options)


def _unshared(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Refuses a frame that has overwritten one which the window or a batch still holds."""
    held: weakref.WeakValueDictionary[int, Frame] = weakref.WeakValueDictionary()
    for frame in frames:
        earlier = held.setdefault(frame.picture.address, frame)
        if earlier is not frame:
            raise _native.InvalidArgument(
                f"frame {frame.number} is in the memory of frame {earlier.number}, which is still "
                "in use; expected an array for each frame, so copy it"
            )
        yield frame


def sequence_jobs(
    frames: Iterator[Frame], numbers: Iterable[int], refs: Sequence[int]
) -> Iterator[Job]:
    """A job for each of the consecutive `numbers` that `frames` reaches."""
    window: dict[int, Frame] = {}
    newest = -1
    for number in numbers:
        while newest < number + max(0, *refs) and (frame := next(frames, None)):
            window[newest := frame.number] = frame
        if number not in window:
            return
        present = (window[number + offset] for offset in refs if number + offset in window)
        shape = window[number].picture.shape
        yield Job(window[number], [other for other in present if other.picture.shape == shape])
        window.pop(number + min(0, *refs), None)


def _batches(jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
    """Frames that came before a failure are still searched."""
    batch: list[Job] = []
    try:
        for job in jobs:
            batch.append(job)
            if len(batch) >= size:
                yield batch
                batch = []
    except Exception:
        yield batch
        raise
    yield batch


def _fields_of(searcher: _native.Searcher, jobs: list[Job]) -> list[list[Field]]:
    requests = []
    for frame, references, hints in jobs:
        for reference in references:
            if reference.picture.kind != frame.picture.kind:
                raise _native.InvalidArgument(
                    f"a reference is {reference.picture}; expected {frame.picture}, as its frame is"
                )
            requests.append((frame.prepared_by(searcher), reference.prepared_by(searcher), hints))
    results = iter(searcher.search(requests))
    return [
        [
            Field(next(results), (frame.picture, other.picture), frame.number, other.number)
            for other in references
        ]
        for frame, references, _ in jobs
    ]


def _hint_array(hints: ArrayLike) -> NDArray[np.float32]:
    array = np.ascontiguousarray(hints, np.float32)
    if array.ndim != 3 or array.shape[2] != 2:
        raise _native.InvalidArgument(
            f"the hints have the shape {array.shape}; expected (rows, columns, 2)"
        )
    return array


def _unstacked(pictures: Any, name: str) -> list[Pixels]:  # noqa: ANN401
    if getattr(pictures, "ndim", 3) != 3:
        raise _native.InvalidArgument(
            f"{name} has the shape {tuple(pictures.shape)}; expected (count, height, width)"
        )
    return list(pictures)
