"""PyAV's frames as pictures, by the rules of me-cli. Plain planes are handed over as they lie."""

import re
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._pictures import Facts, with_facts

_PLANAR = re.compile(r"(gray|yuv[ja]?4\d\dp)(\d+le)?")
_WITHOUT_LUMA = re.compile(r"mono|xyz|f16|f32")
# By the chroma samples across and down in 4x4 pixels.
_LAYOUTS = {(2, 2): 420, (2, 4): 422, (4, 4): 444, (1, 4): 411, (4, 2): 440, (1, 1): 410}


def picture_of(frame: av.VideoFrame, chroma: bool, name: str) -> _native.Picture:
    bt601, full_range = 5, 2
    layout = frame.format
    if layout.is_rgb or layout.has_palette or _WITHOUT_LUMA.search(layout.name):
        return with_facts(_from_rgb(frame, chroma, name), Facts(frame.time, 1, bt601, True))
    full = frame.color_range == full_range or layout.name.startswith("yuvj")
    return with_facts(_from_yuv(frame, chroma, name), Facts(frame.time, 1, frame.colorspace, full))


def _from_yuv(frame: av.VideoFrame, chroma: bool, name: str) -> _native.Picture:
    if not _PLANAR.fullmatch(frame.format.name):
        frame = _as_planar(frame)
    depth = frame.format.components[0].bits
    planes = [_array(plane, depth) for plane in frame.planes[: 3 if chroma else 1]]
    across, down = _sampling(frame.format)
    if _LAYOUTS[across, down] in (440, 410):  # The library has neither, so they fill 4:4:4.
        planes[1:] = [
            plane.repeat(4 // down, 0).repeat(4 // across, 1)[: frame.height, : frame.width]
            for plane in planes[1:]
        ]
    return _native.Picture(planes, None, depth, name)


def _from_rgb(frame: av.VideoFrame, chroma: bool, name: str) -> _native.Picture:
    """Luma follows the library's rule, as in every other front end. FFmpeg gives the chroma."""
    depth = 16 if frame.format.components[0].bits > 8 else 8
    frame = frame.reformat(format="rgb48le" if depth > 8 else "rgb24")
    rgb = _array(frame.planes[0], depth, 3).reshape(frame.height, frame.width, 3)
    planes = [np.empty(rgb.shape[:2], rgb.dtype)]
    _native.rgb_to_luma(rgb, planes[0])
    if chroma:
        layout = "yuv444p16le" if depth > 8 else "yuv444p"
        yuv = frame.reformat(format=layout, dst_colorspace="ITU601", dst_color_range="JPEG")
        planes += [_array(plane, depth) for plane in yuv.planes[1:]]
    return _native.Picture(planes, None, depth, name)


def _sampling(layout: av.VideoFormat) -> tuple[int, int]:
    return layout.chroma_width(4), layout.chroma_height(4)


def _as_planar(frame: av.VideoFrame) -> av.VideoFrame:
    layout = frame.format
    depth = layout.components[0].bits
    # With the same depth and subsampling, the samples are only moved.
    name = f"yuv{_LAYOUTS[_sampling(layout)]}p" if len(layout.components) >= 3 else "gray"
    return frame.reformat(format=f"{name}{depth}le" if depth > 8 else name)


def _array(plane: Any, depth: int, colours: int = 1) -> NDArray[Any]:  # noqa: ANN401
    samples = np.frombuffer(plane, np.uint16 if depth > 8 else np.uint8)
    rows = samples.reshape(plane.height, -1)[:, : plane.width * colours]
    return rows[::-1] if plane.line_size < 0 else rows
