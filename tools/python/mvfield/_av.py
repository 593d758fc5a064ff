"""Decodes with PyAV, and hands its planes over as they lie."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from . import _native

_PLANAR = re.compile(r"(gray|yuv[ja]?(420|422|444|411)p)(\d+le)?")


def survey(path: str) -> tuple[int, list[int] | None]:
    """Reads the packets, and decodes none."""
    with _opened(path) as stream:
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
        if frame.is_corrupt:
            raise _native.Error(f"{path} is damaged at frame {number}; stop before it")
        if time is not None and frame.pts != time:
            raise _native.Error(f"{path} has packets that are not frames; pass seek=False")
        yield _picture(frame, chroma)


def _frames_from(path: str, first: int, time: int | None) -> Iterator[av.VideoFrame]:
    """Seeks if that leads exactly to the frame at `time`, and otherwise counts from the start."""
    if time is not None:
        with _opened(path) as stream:
            frames = _frames_after_seek(stream, time)
            if frames is not None:
                yield from frames
                return
    with _opened(path) as stream:
        yield from itertools.islice(stream.container.decode(stream), first, None)


def _frames_after_seek(stream: av.VideoStream, time: int) -> Iterator[av.VideoFrame] | None:
    try:
        stream.container.seek(time, stream=stream)
        frames = stream.container.decode(stream)
        key = next(frames, None)
        if key is None or not key.key_frame:
            return None
        for frame in itertools.chain([key], frames):
            if frame.pts is None or frame.pts >= time:
                return itertools.chain([frame], frames) if frame.pts == time else None
    except av.FFmpegError:
        pass  # If the file is at fault, the count from the start meets that too.
    return None


@contextmanager
def _opened(path: str) -> Iterator[av.VideoStream]:
    try:
        # A path is a local file, whatever it looks like and whatever a playlist in it names.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            cover = av.stream.Disposition.attached_pic
            streams = sorted(container.streams.video, key=lambda s: bool(s.disposition & cover))
            if not streams:
                raise _native.Error(f"{path} has no video; check the file")
            # The same pixels on every processor, and an exact crop, as in me-cli.
            streams[0].codec_context.options = {"flags": "+bitexact+unaligned"}
            yield streams[0]
    except av.FFmpegError as error:
        # With PyAV's error as its cause, this one could not be sent back from a Dask worker.
        reason = error.strerror
    else:
        return
    raise _native.Error(f"cannot read {path} ({reason}); check the file")


def _picture(frame: av.VideoFrame, chroma: bool) -> _native.Picture:
    if not _PLANAR.fullmatch(frame.format.name):
        frame = _as_planar(frame)
    depth = frame.format.components[0].bits
    planes = [_array(plane, depth) for plane in frame.planes[: 3 if chroma else 1]]
    return _native.Picture(planes, None, depth, "a frame")


def _as_planar(frame: av.VideoFrame) -> av.VideoFrame:
    depth = frame.format.components[0].bits
    if frame.format.is_rgb or frame.format.has_palette:
        name = "yuv444p16le" if depth > 8 else "yuv444p"
        return frame.reformat(format=name, dst_colorspace="ITU601", dst_color_range="JPEG")
    return frame.reformat(format=f"yuv444p{depth}le" if depth > 8 else "yuv444p")


def _array(plane: Any, depth: int) -> NDArray[Any]:  # noqa: ANN401
    samples = np.frombuffer(plane, np.uint16 if depth > 8 else np.uint8)
    rows = samples.reshape(plane.height, -1)[:, : plane.width]
    return rows[::-1] if plane.line_size < 0 else rows
