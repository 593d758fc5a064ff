"""Searches of pairs, batches and sequences."""

import itertools
import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._field import Field
from ._options import Value, words
from ._pictures import Pixels, Plane, picture_of


@dataclass(slots=True)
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

    depth: the bits in a uint16 sample, 9 to 16.
    stream: the handle of a CUDA or HIP stream to run on.
    fields_on_device: skips the download of fields, so that only Field.device_vectors can be read.
    expected_pairs: lets the back end "auto" weigh a GPU's start-up time. 0 is an endless stream.
    """

    def __init__(
        self,
        *,
        depth: int | None = None,
        stream: int = 0,
        fields_on_device: bool = False,
        expected_pairs: int = 0,
        **options: Value,
    ) -> None:
        self._options = _native.Options(words(options))
        self._depth = depth
        self._stream = stream
        self._execution = (stream, fields_on_device, expected_pairs)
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
        return _search(self._searcher(job.frame.picture), [job])[0][0]

    def estimate_batch(
        self, currents: Sequence[Pixels] | Plane, references: Sequence[Pixels] | Plane
    ) -> list[Field]:
        """A field for each pair, from lists of pictures or from arrays (count, height, width)."""
        frames, others = _unstacked(currents, "currents"), _unstacked(references, "references")
        if len(frames) != len(others):
            raise _native.InvalidArgument(
                f"there are {len(others)} references; expected {len(frames)}, one for each frame"
            )
        jobs = (
            Job(self._frame(1, frame, "a current frame"), [self._frame(0, other, "a reference")])
            for frame, other in zip(frames, others, strict=True)
        )
        return [fields[0] for _, fields in self._run(jobs)]

    def estimate_sequence(
        self, frames: Iterable[Pixels], refs: Sequence[int] = (-1,)
    ) -> Iterator[Field]:
        """A field from each frame to those at the offsets `refs`, where they exist.

        It reads a batch ahead, so each frame needs an array of its own.
        """
        numbered = (self._frame(n, pixels, f"frame {n}") for n, pixels in enumerate(frames))
        jobs = sequence_jobs(numbered, itertools.count(), checked_offsets(refs))
        return (field for _, fields in self._run(jobs) for field in fields)

    def _frame(self, number: int, pixels: Pixels, name: str, mask: Plane | None = None) -> Frame:
        return Frame(number, picture_of(pixels, name, self._depth, self._stream, mask))

    def _searcher(self, picture: _native.Picture) -> _native.Searcher:
        latest, kind = self._latest, picture.kind
        if latest is None or latest[0] != kind:
            latest = kind, _native.Searcher(picture, self._options, *self._execution)
            self._latest = latest
        return latest[1]

    def _run(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, list[Field]]]:
        for _, alike in itertools.groupby(jobs, lambda job: job.frame.picture.kind):
            first = next(alike)
            searcher = self._searcher(first.frame.picture)
            for batch in _batches(itertools.chain([first], alike), searcher.batch_size):
                yield from zip(batch, _search(searcher, batch), strict=True)


def estimate(
    current: Pixels,
    reference: Pixels,
    *,
    hints: ArrayLike | None = None,
    mask: Plane | None = None,
    **options: Value,
) -> Field:
    """Finds each block of `current` in `reference`. See Estimator for the arguments."""
    return _shared_estimator(
        **{name: _hashable(value) for name, value in options.items()}
    ).estimate(current, reference, hints=hints, mask=mask)


def _hashable(value: object) -> Hashable:
    return tuple(value) if isinstance(value, list) else value


@lru_cache(maxsize=4, typed=True)
def _shared_estimator(expected_pairs: int = 1, **options: Any) -> Estimator:  # noqa: ANN401
    """Fresh memory can cost more than the search, so a loop over estimate() reuses it."""
    return Estimator(expected_pairs=expected_pairs, **options)


def checked_offsets(refs: Sequence[int]) -> Sequence[int]:
    if len(refs) == 0 or 0 in refs or len(set(refs)) != len(refs):
        raise _native.InvalidArgument(f"refs is {refs}; expected distinct offsets, such as (-1, 1)")
    return refs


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


def _search(searcher: _native.Searcher, jobs: list[Job]) -> list[list[Field]]:
    requests = []
    for frame, references, hints in jobs:
        for reference in references:
            if reference.picture.kind != frame.picture.kind:
                raise _native.InvalidArgument(
                    f"a reference is {reference.picture}; expected {frame.picture}, as its frame is"
                )
            requests.append((frame.prepared_by(searcher), reference.prepared_by(searcher), hints))
    results = iter(searcher.search(requests))
    if searcher.warning:
        warnings.warn(searcher.warning, RuntimeWarning, stacklevel=1)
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
