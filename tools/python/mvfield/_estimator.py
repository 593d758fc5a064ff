"""Searches of pairs, batches and sequences."""

import collections
import itertools
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Stream, checked_integer, checked_offsets, handle_of, vector_array
from ._field import Field, scored
from ._keywords import SearchOptions
from ._options import parsed, python_spelling, warn
from ._pictures import Pixels, Plane, is_rgb, picture_of

_ARRAYS = (list, np.ndarray)
ENDLESS = 2**62
NO_PAIR = "no pair was searched, since no frame has a reference; check refs and frames"


class Searched(NamedTuple):
    """A frame of a sequence, and a field for each reference that it has."""

    number: int
    picture: _native.Picture
    fields: list[Field]
    misfits: int  # References of another size.


class Estimator:
    """Searches with one set of options, and reuses its memory. Any thread may call it at any time.

    A picture is an array of shape (height, width), a tuple (Y, Cb, Cr) of such arrays, an RGB
    array of shape (height, width, 3), or a frame of PyAV's.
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
        self._keywords = options
        self._depth = None if depth is None else checked_integer("depth", depth, 8, 16)
        self._stream = handle_of(stream)
        self._stream_owner = stream  # CuPy destroys a stream with its object.
        pairs = checked_integer("expected_pairs", expected_pairs, 0, 2**63 - 1)
        self._execution = (self._stream, bool(fields_on_device), pairs)
        self._warned = False
        self._latest: tuple[tuple[int, ...], _native.Estimator] | None = None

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
        frame, other = (
            self._picture(current, "current", mask),
            self._picture(reference, "reference"),
        )
        _check_alike(frame, other)
        request = frame, other, None if hints is None else vector_array(hints, "hints")
        return self._field(self._engine(frame).search([request])[0], (frame, other), 1, 0)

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
        pairs = (
            (self._picture(frame, "a current frame"), self._picture(other, "a reference"))
            for frame, other in zip(frames, others, strict=True)
        )
        fields: list[Field] = []
        for _, alike in itertools.groupby(pairs, lambda pair: _check_alike(*pair)):
            for first in alike:
                engine = self._engine(first[0])
                batch = [first, *itertools.islice(alike, engine.batch_size - 1)]  # noqa: B031
                results = engine.search([(*pair, None) for pair in batch])
                for pair, result in zip(batch, results, strict=True):
                    fields.append(self._field(result, pair, len(fields), len(fields)))
        return fields

    def estimate_sequence(
        self, frames: Iterable[Pixels], refs: Sequence[int] = (-1,)
    ) -> Iterator[Field]:
        """A field from each frame to those at the offsets `refs`, where they exist.

        It reads a batch ahead, so each frame needs an array of its own.
        """
        pictures = (self._picture(pixels, f"frame {n}") for n, pixels in enumerate(frames))
        searched = self._run(enumerate(pictures), checked_offsets(refs), range(ENDLESS), warn)
        return (field for frame in searched for field in frame.fields)

    def __reduce__(self) -> tuple[object, ...]:
        """The stream is left behind, since it means nothing to another process."""
        _, on_device, pairs = self._execution
        own = {"depth": self._depth, "fields_on_device": on_device, "expected_pairs": pairs}
        return partial(Estimator, **own, **self._keywords), ()

    def _picture(self, pixels: Pixels, name: str, mask: Plane | None = None) -> _native.Picture:
        return picture_of(pixels, name, self._depth, self._stream, mask)

    def _engine(self, picture: _native.Picture) -> _native.Estimator:
        latest, kind = self._latest, picture.kind
        if latest is None or latest[0] != kind:
            with python_spelling():
                latest = kind, _native.Estimator(picture, self._options, *self._execution)
            self._latest = latest
        return latest[1]

    def _field(
        self,
        result: _native.Result,
        pictures: tuple[_native.Picture, _native.Picture],
        frame: int,
        ref: int,
    ) -> Field:
        if not self._warned and result.warning:
            self._warned = True
            warnings.warn(result.warning, RuntimeWarning, stacklevel=1)
        return Field(result, pictures, frame, ref, self._keywords)

    def _run(
        self,
        pictures: Iterator[tuple[int, _native.Picture]],
        refs: Sequence[int],
        wanted: range,
        note: Callable[[str], None],
    ) -> Iterator[Searched]:
        frames = pairs = misfits = 0
        for frame in self._search(pictures, refs, wanted):
            frames, pairs, misfits = frames + 1, pairs + len(frame.fields), misfits + frame.misfits
            yield frame
        if pairs or not frames:
            return
        # One part of a job may well hold only a change of size. For a whole job, that is a mistake.
        if misfits and wanted == range(ENDLESS):
            raise _native.Error(
                "no pair can be searched: each reference has another size; scale the frames to one"
            )
        note(NO_PAIR)

    def _search(
        self, pictures: Iterator[tuple[int, _native.Picture]], refs: Sequence[int], wanted: range
    ) -> Iterator[Searched]:
        """Searches the `wanted` frames. Those before a failure come before it is raised."""
        first = next(pictures, None)
        if first is None:
            return
        sequence = _native.Sequence(self._engine(first[1]), refs)
        held = Held()
        pictures = itertools.chain([first], pictures)
        while True:
            try:
                numbered = next(pictures, None)
                if numbered is None:
                    break
                held.add(*numbered)
                sequence.push(*numbered, numbered[0] in wanted)
            except Exception:
                sequence.flush()
                yield from self._finished(sequence, held, refs)
                raise
            yield from self._finished(sequence, held, refs)
        sequence.finish()
        yield from self._finished(sequence, held, refs)

    def _finished(
        self, sequence: _native.Sequence, held: "Held", refs: Sequence[int]
    ) -> Iterator[Searched]:
        for number, results, misfits in iter(sequence.take, None):
            picture = held.pictures[number]
            for misfit in misfits:
                if held.pictures[misfit].shape == picture.shape:
                    _check_alike(picture, held.pictures[misfit])
            fields = [
                self._field(result, (picture, held.pictures[ref]), number, ref)
                for ref, result in results
            ]
            held.drop_through(number + min(0, *refs))
            yield Searched(number, picture, fields, len(misfits))


class Held:
    """The pictures that a sequence still uses, by their rising numbers."""

    def __init__(self) -> None:
        self.pictures: collections.OrderedDict[int, _native.Picture] = collections.OrderedDict()
        self._numbers: dict[int, int] = {}  # By address.

    def add(self, number: int, picture: _native.Picture) -> None:
        earlier = self._numbers.setdefault(picture.address, number)
        if earlier != number:
            raise _native.InvalidArgument(
                f"frame {number} is in the memory of frame {earlier}, which is still in use; "
                "expected an array for each frame, so copy it"
            )
        other = next(iter(self.pictures.values()), picture)
        if other.kind[-2:] != picture.kind[-2:]:
            raise _native.InvalidArgument(
                f"frame {number} is {picture}, after {other}; expected all frames on one device"
            )
        self.pictures[number] = picture

    def drop_through(self, number: int) -> None:
        while next(iter(self.pictures), ENDLESS) <= number:
            del self._numbers[self.pictures.popitem(last=False)[1].address]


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


def field_of(
    current: Pixels,
    reference: Pixels,
    vectors: ArrayLike,
    *,
    depth: int | None = None,
    **options: Unpack[SearchOptions],
) -> Field:
    """A field of your own vectors, one for each block of the grid that the options give."""
    frame, other = picture_of(current, "current", depth), picture_of(reference, "reference", depth)
    _check_alike(frame, other)
    return scored(vectors, (frame, other), 1, 0, options)


def _hashable(value: object) -> Hashable:
    return tuple(np.ravel(value).tolist()) if isinstance(value, _ARRAYS) else value


@lru_cache(maxsize=4, typed=True)
def _shared_estimator(expected_pairs: int = 1, **options: Any) -> Estimator:  # noqa: ANN401
    """Fresh memory can cost more than the search, so a loop over estimate() reuses it."""
    return Estimator(expected_pairs=expected_pairs, **options)


def _check_alike(frame: _native.Picture, reference: _native.Picture) -> tuple[int, ...]:
    """Returns the kind that they share."""
    kind = frame.kind
    if reference.kind != kind:
        raise _native.InvalidArgument(
            f"a reference is {reference}; expected {frame}, as its frame is"
        )
    return kind


def _unstacked(pictures: Any, name: str) -> list[Pixels]:  # noqa: ANN401
    if getattr(pictures, "ndim", 3) != 3 and not (pictures.ndim == 4 and is_rgb(pictures[0])):
        raise _native.InvalidArgument(
            f"{name} has the shape {tuple(pictures.shape)}; expected (count, height, width)"
        )
    return list(pictures)
