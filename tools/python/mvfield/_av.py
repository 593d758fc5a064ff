"""Decodes with PyAV, and refuses the damage that me-cli refuses."""

import itertools
import pathlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import av

from . import _native
from ._av_log import Log, listening
from ._av_pixels import picture_of

_HARMLESS = ("unable to decode APP fields", "warning:")  # JPEG's metadata, and H.261's start.


class _DamageError(Exception):
    """Why the next frame cannot be trusted."""


class _Source(NamedTuple):
    stream: av.VideoStream
    opening_log: Log  # Opening reads ahead, to the end of a short file.


def survey(path: str) -> tuple[int, list[int] | None]:
    """Reads the packets, and decodes none. Damage is left for pictures() to find."""
    with _opened(path) as (stream, _):
        packets = stream.container.demux(stream)
        times = [packet.pts for packet in packets if packet.size and not packet.is_discard]
    trusted = (
        times and None not in times and len(set(times)) == len(times) and times[0] == min(times)
    )
    return len(times), sorted(times) if trusted else None


def pictures(
    path: str, first: int, chroma: bool, times: Sequence[int] | None
) -> Iterator[_native.Picture]:
    expected = itertools.chain(times or (), itertools.repeat(None))
    frames = _frames_from(path, first, times[0] if times and first > 0 else None)
    for number, frame, time in zip(itertools.count(first), frames, expected):
        if time is not None and frame.pts != time:
            raise _native.Error(f"{path} has packets that are not frames; pass seek=False")
        yield picture_of(frame, chroma, f"frame {number} of {path}")


def _frames_from(path: str, first: int, time: int | None) -> Iterator[av.VideoFrame]:
    """Seeks if that leads exactly to the frame at `time`, and otherwise counts from the start."""
    if time is not None:
        with _opened(path) as source:
            frames = _frames_after_seek(source, time)
            if frames is not None:
                yield from _reporting_damage(frames, path, first)
                return
    with _opened(path) as source:
        yield from itertools.islice(_reporting_damage(_frames(source), path, 0), first, None)


def _frames_after_seek(source: _Source, time: int) -> Iterator[av.VideoFrame] | None:
    try:
        source.stream.container.seek(time, stream=source.stream)
        frames = _frames(source)
        key = next(frames, None)
        if key is None or not key.key_frame:
            return None
        for frame in itertools.chain([key], frames):
            if frame.pts is None or frame.pts >= time:
                return itertools.chain([frame], frames) if frame.pts == time else None
    except (av.FFmpegError, _DamageError):
        pass  # If the file is at fault, the count from the start meets that too.
    return None


def _reporting_damage(
    frames: Iterator[av.VideoFrame], path: str, number: int
) -> Iterator[av.VideoFrame]:
    try:
        for frame in frames:
            yield frame
            number += 1
    except _DamageError as error:
        raise _native.Error(
            f"{path} is damaged or truncated at frame {number} ({error}); stop before it"
        ) from None


def _frames(source: _Source) -> Iterator[av.VideoFrame]:
    for frame in _decoded(source):
        if frame.is_corrupt:
            raise _DamageError("part of the picture is missing")
        yield frame


def _decoded(source: _Source) -> Iterator[av.VideoFrame]:
    """The frames inside the decoder come out before a fault is raised."""
    fault = None
    try:
        for packet in _packets(source):
            yield from _decode_strictly(source.stream, packet)
    except av.FFmpegError as error:
        fault = error.strerror
    except _DamageError as error:
        fault = str(error)
    yield from source.stream.decode(None)
    if fault:
        raise _DamageError(fault)


def _decode_strictly(stream: av.VideoStream, packet: av.Packet) -> list[av.VideoFrame]:
    """Some decoders return a damaged frame as if it were sound, and tell only the log."""
    codec = stream.codec_context.codec
    # These flag their damage or raise it, and also log errors on sound streams.
    if codec.reorder or codec.name.startswith("lib"):
        return list(stream.decode(packet))
    with listening() as log:
        frames = list(stream.decode(packet))
    for level, _, line in log:
        if level <= av.logging.ERROR and not line.startswith(_HARMLESS):
            raise _DamageError(line.strip())
    return frames


def _packets(source: _Source) -> Iterator[av.Packet]:
    """Some demuxers meet a truncated file with a line in the log and an ordinary end."""
    packets = source.stream.container.demux(source.stream)
    heard, ending = source.opening_log, None
    while True:
        with listening() as log:
            packet = next(packets)
        for _, _, line in heard + log:
            if line.startswith("Failed to open segment"):
                raise _DamageError("a segment cannot be opened")
            if line.startswith("File ended prematurely"):
                ending = line
        heard = []
        if packet.is_corrupt:
            raise _DamageError("a packet is incomplete")
        if not packet.buffer_ptr:  # PyAV's mark for the end. A file's empty packet has a buffer.
            break
        yield packet
    errors = (line for level, _, line in log if level <= av.logging.ERROR)
    if ending := ending or next(errors, None):
        raise _DamageError(ending.strip())


@contextmanager
def _opened(path: str) -> Iterator[_Source]:
    try:
        with listening() as log:
            container = av.open(f"file:{path}", options=_opening_options(path))
        with container:
            yield _Source(_video_stream(container.streams.video, path), log)
    except av.FFmpegError as error:
        # With PyAV's error as its cause, this one could not be sent back from a Dask worker.
        reason = error.strerror
    else:
        return
    raise _native.Error(f"cannot read {path} ({reason}); check the file")


def _opening_options(path: str) -> dict[str, str]:
    # A path is a local file, whatever it looks like and whatever a playlist in it names.
    options = {"protocol_whitelist": "file"}
    numbers = [] if pathlib.Path(path).exists() else _native.numbers_matching(path)
    if not numbers:
        return options | {"pattern_type": "none"}
    # FFmpeg looks for the first image only among 0 to 4, and takes a missing one for the end.
    for number, following in itertools.pairwise(numbers):
        if following != number + 1:
            raise _native.Error(
                f"the images {path} jump from {number} to {following}; restore or renumber them"
            )
    return options | {"start_number": str(numbers[0])}


def _video_stream(streams: Sequence[av.VideoStream], path: str) -> av.VideoStream:
    if not streams:
        raise _native.Error(f"{path} has no video; check the file")
    stream = min(streams, key=lambda s: bool(s.disposition & av.stream.Disposition.attached_pic))
    # The same pixels on every processor, and an exact crop, as in me-cli.
    stream.codec_context.options = {"flags": "+bitexact+unaligned", "err_detect": "crccheck"}
    if stream.codec_context.name == "h264":
        stream.codec_context.thread_count = 1  # With threads for slices, it overlooks damage.
    return stream
