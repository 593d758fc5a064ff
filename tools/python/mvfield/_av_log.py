"""FFmpeg's log, which is all that some demuxers and decoders say of damage."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import av.logging

Log: TypeAlias = list[tuple[int, str, str]]  # Each line's level, source and text.

_lock = threading.Lock()
_listeners = 0
_programs_settings: tuple[int | None, bool] = (None, True)


@contextmanager
def listening() -> Iterator[Log]:
    """This thread's log, down to the level at which a decoder says that it conceals.

    PyAV's settings belong to the whole process, so the last listener puts them back.
    """
    global _listeners, _programs_settings
    with _lock:
        if _listeners == 0:
            _programs_settings = av.logging.get_level(), av.logging.get_skip_repeated()
            _apply(av.logging.INFO, skip_repeated=False)
        _listeners += 1
    try:
        with av.logging.Capture() as log:
            yield log
    finally:
        with _lock:
            _listeners -= 1
            if _listeners == 0:
                _apply(*_programs_settings)


def _apply(level: int | None, skip_repeated: bool) -> None:
    av.logging.set_level(level)
    av.logging.set_skip_repeated(skip_repeated)
