"""Pictures in RGB, for people and for other libraries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._pictures import facts_of

# The shares of red and blue in luma, by H.273's number for the matrix.
_BT601, _BT709, _BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_SHARES = {1: _BT709, 5: _BT601, 6: _BT601, 9: _BT2020, 10: _BT2020}


def rgb_of(picture: _native.Picture) -> NDArray[Any]:
    """(height, width, 3) in full range, at the picture's depth."""
    facts = facts_of(picture)
    if facts.rgb is not None:
        return facts.rgb
    stored = picture.fetched().planes()
    if len(stored) == 1:
        raise _native.InvalidArgument(
            "the frames have no colour; give RGB or (Y, Cb, Cr), or colour=True for a video"
        )
    height, width = picture.shape
    unit, peak = 2 ** (picture.depth - 8), 2**picture.depth - 1
    black, *spans = (0, peak, peak) if facts.full_range else (16 * unit, 219 * unit, 224 * unit)
    luma = (stored[0] - np.float32(black)) / spans[0]
    cb, cr = (_enlarged((p - np.float32(128 * unit)) / spans[1], height, width) for p in stored[1:])
    red, blue = _SHARES.get(facts.matrix, _BT709 if height > 576 or width > 1024 else _BT601)
    more_red, more_blue = 2 * (1 - red) * cr, 2 * (1 - blue) * cb
    more_green = -(red * more_red + blue * more_blue) / (1 - red - blue)
    rgb = np.dstack([luma + more_red, luma + more_green, luma + more_blue])
    return np.asarray(np.rint(rgb.clip(0, 1) * peak), stored[0].dtype)


def _enlarged(plane: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    for axis, side in enumerate((height, width)):
        factor = next(n for n in (1, 2, 4) if plane.shape[axis] * n >= side)
        plane = plane.repeat(factor, axis)
    return plane[:height, :width]
