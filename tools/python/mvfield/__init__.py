"""Block-matching motion estimation: vectors on a fixed grid, as arrays.

>>> field = mvfield.estimate(current, reference, preset="fast", block=8)
>>> field.vectors  # (rows, columns, 2): x and y, in pixels

The block at (x, y) of `current` is predicted from (x + dx, y + dy) of `reference`.
"""

from . import _native
from ._analysis import FrameStats, analyse, analyse_video
from ._estimator import Estimator, estimate, field_of
from ._field import Field, GlobalMotion
from ._files import MvfFile, convert, estimate_to_file, estimate_video
from ._keywords import DrawOptions, SearchOptions
from ._native import BackendError, Error, InvalidArgument
from ._options import Device, Option, devices, draw_options, options
from ._temporal import denoise, denoise_video, prefilter, prefilter_video

__version__ = _native.version()

__all__ = [
    "BackendError",
    "Device",
    "DrawOptions",
    "Error",
    "Estimator",
    "Field",
    "FrameStats",
    "GlobalMotion",
    "InvalidArgument",
    "MvfFile",
    "Option",
    "SearchOptions",
    "analyse",
    "analyse_video",
    "convert",
    "denoise",
    "denoise_video",
    "devices",
    "draw_options",
    "estimate",
    "estimate_to_file",
    "estimate_video",
    "field_of",
    "options",
    "prefilter",
    "prefilter_video",
]
