"""Decodes with PyAV, for a package that was built without FFmpeg's libraries.

The library judges what is damage, by the same code as in me-cli.
"""

import collections
import itertools
import pathlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import av

from . import _native
from ._av_log import Log, listening
from ._av_pixels import picture_of
from ._pictures import facts_of, with_facts


class _Source(NamedTuple):
    path: str
    stream: av.VideoStream
    opening_log: Log  # Opening reads ahead, to the end of a short file.


def survey(path: str) -> tuple[int, list[int] | None]:
    """Reads the packets, and decodes none. Damage is left for pictures() to find."""
    with _opened(path) as (_, stream, _):
        packets = [
            (p.pts, p.is_keyframe)
            for p in stream.container.demux(stream)
            if p.size and not p.is_discard
        ]
    times = [time for time, _ in packets if time is not None]
    # Times that start again, as in joined recordings, do not give the order of the frames.
    keys = [time for time, key in packets if key and time is not None]
    trusted = len(set(times)) == len(packets) and keys and keys[0] == times[0] == min(times)
    return len(packets), sorted(times) if trusted and keys == sorted(keys) else None


def pictures(
    path: str,
    first: int,
    chroma: bool,
    times: Sequence[int] | None,
    damage: str,
    note: Callable[[str], None],
) -> Iterator[_native.Picture]:
    expected = itertools.chain(times or (), itertools.repeat(None))
    frames = _frames_from(path, first, times[0] if times and first > 0 else None, damage, note)
    for number, frame, time in zip(itertools.count(first), frames, expected):
        if number == first:
            origin, period, aspect = _display_of(path)
        if time is not None and frame.pts != time:
            raise _native.Error(f"{path} has packets that are not frames; pass seek=False")
        picture = picture_of(frame, chroma, f"frame {number} of {path}")
        seconds = number * period if frame.time is None else frame.time - origin
        yield with_facts(picture, facts_of(picture)._replace(time=seconds, pixel_aspect=aspect))


def _display_of(path: str) -> tuple[float, float, float]:
    """The first frame's time, the time from frame to frame, and a pixel's aspect."""
    with _opened(path) as source:
        stream = source.stream
        origin = (stream.start_time or 0) * (stream.time_base or 0)
        aspect = stream.sample_aspect_ratio or 1
        return float(origin), 1 / float(stream.guessed_rate or 25), float(aspect)


def _frames_from(
    path: str, first: int, time: int | None, damage: str, note: Callable[[str], None]
) -> Iterator[av.VideoFrame]:
    """Seeks if that leads exactly to the frame at `time`, and otherwise counts from the start."""
    if time is not None:
        with _opened(path) as source:
            frames = _frames_after_seek(source, time)
            try:
                for frame in frames or ():
                    yield frame
                    first += 1
            except _native.Damage:
                frames = None  # Only the count from the start can name the frame.
            if frames is not None:
                return
    with _opened(path) as source:
        decoder = _Decoder(source, damage)
        try:
            yield from itertools.islice(decoder.frames(), first, None)
        except _native.Damage as error:
            cause = str(error)
        else:
            return
        finally:
            for words in decoder.watch.notes():
                note(words)
    note(_native.excuse(cause, damage, decoder.count))


def _frames_after_seek(source: _Source, time: int) -> Iterator[av.VideoFrame] | None:
    try:
        source.stream.container.seek(time, stream=source.stream)
        frames = _Decoder(source, "error").frames()
        key = next(frames, None)
        if key is None or not key.key_frame:
            return None
        for frame in itertools.chain([key], frames):
            if frame.pts is None or frame.pts >= time:
                return itertools.chain([frame], frames) if frame.pts == time else None
    except (av.FFmpegError, _native.Error):
        pass  # If the file is at fault, the count from the start meets that too.
    return None


class _Decoder:
    """Does what the watch says with each packet, and shows it each frame."""

    def __init__(self, source: _Source, damage: str) -> None:
        self._stream = source.stream
        self._container = source.stream.container.format.name
        self._packets = source.stream.container.demux(source.stream)
        self._unsent: collections.deque[av.Packet] = collections.deque()
        codec = source.stream.codec_context.codec
        self.count = 0
        self.watch = _native.DamageWatch(
            source.path,
            self._container,
            codec.canonical_name,
            source.stream.id,
            codec.reorder,
            codec.name.startswith("lib"),
            self._demuxers(source.opening_log),
            damage,
        )

    def frames(self) -> Iterator[av.VideoFrame]:
        """Raises Damage where the video must end."""
        action = ""
        while action != "drain":
            while self.watch.wants_packet():
                self._read_packet()
            action, index, pts = self.watch.next_turn()
            packet = None if action == "drain" else self._unsent.popleft()
            if action == "skip":
                continue
            if packet is not None:
                packet.pts = pts
            for frame in self._decode(packet, index):
                delay = self._stream.codec_context.reorder_depth
                self.watch.add_frame(frame.pts, frame.is_corrupt, delay)
                self.count += 1
                yield frame
        self.watch.end_frames()

    def _demuxers(self, log: Log) -> list[tuple[int, str]]:
        return [(level, line.strip()) for level, source, line in log if source == self._container]

    def _read_packet(self) -> None:
        packet, error = None, ""
        with listening() as log:
            try:
                packet = next(self._packets)
            except av.FFmpegError as failure:
                error = _reason(failure)
        # PyAV's mark for the end has no buffer. A file's empty packet has one.
        if packet is None or not packet.buffer_ptr:
            self.watch.end_packets(error, self._demuxers(log))
            return
        facts = packet.pts, packet.dts, packet.is_keyframe, packet.is_corrupt, packet.size == 0
        self.watch.add_packet(facts, self._demuxers(log))
        self._unsent.append(packet)

    def _decode(self, packet: av.Packet | None, index: int) -> list[av.VideoFrame]:
        frames, error = [], None
        with listening() as log:
            try:
                frames = list(self._stream.decode(packet))
            except av.FFmpegError as failure:
                error = _reason(failure)
        for level, _, line in log if packet is not None else ():
            self.watch.hear_decoder(index, (level, line.strip()))
        if error is not None:
            self.watch.decoder_failed(error, index if packet is not None else sys.maxsize)
        return frames


def _reason(failure: av.FFmpegError) -> str:
    if isinstance(failure, MemoryError):
        raise MemoryError("FFmpeg is out of memory") from None
    return str(failure.strerror)


@contextmanager
def _opened(path: str) -> Iterator[_Source]:
    try:
        with listening() as log:
            container = av.open(f"file:{path}", options=_opening_options(path))
        with container:
            yield _Source(path, _video_stream(container.streams.video, path), log)
    except av.FFmpegError as error:
        # With PyAV's error as its cause, this one could not be sent back from a Dask worker.
        reason = _reason(error)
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
    if stream.codec_context.name in ("h264", "hevc"):
        stream.codec_context.thread_count = 1  # With threads for slices, damage goes unheard.
    return stream
