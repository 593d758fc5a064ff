"""Keyword arguments as the words of the library's option tables."""

import difflib
import keyword
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypedDict

import numpy as np

from . import _native


class Option(NamedTuple):
    name: str
    values: str
    default: str
    help: str


class Device(NamedTuple):
    backend: str
    device: int
    available: bool
    name: str
    problem: str


class Machine(TypedDict, total=False):
    """Where to work, as for a search."""

    backend: str
    device: int
    simd: str
    threads: int


def options() -> list[Option]:
    """The keyword arguments of a search."""
    return [Option(_keyword(name), *rest) for name, *rest in _native.options()]


def draw_options() -> list[Option]:
    """The keyword arguments of Field.draw()."""
    return [Option(_keyword(name), *rest) for name, *rest in _native.draw_options()]


def devices() -> list[Device]:
    """Every device of every back end. A back end without one has an entry that says why."""
    return [Device(*row) for row in _native.devices()]


def parsed(given: Mapping[str, object]) -> _native.Options:
    words = _words(given, _SEARCH_NAMES, "options")
    with python_spelling():
        return _native.Options(words)


def machine_of(given: Machine, job: str) -> _native.Options:
    for name in given.keys() - Machine.__annotations__.keys():
        raise _native.InvalidArgument(f"{job} has no option '{name}'; drop it")
    return parsed(given)


def style_words(given: Mapping[str, object]) -> dict[str, str]:
    return _words(given, _DRAW_NAMES, "draw_options")


@contextmanager
def python_spelling() -> Iterator[None]:
    """The library's errors name options as me-cli does."""
    try:
        yield
    except _native.Error as error:
        error.args = (_respelled(str(error)),)
        raise


def warn(note: str) -> None:
    """What me-cli puts in its summary is a warning here."""
    warnings.warn(_respelled(note), stacklevel=1)


def _respelled(words: str) -> str:
    words = re.sub(r"--(damage|decoder) (stop|conceal|auto|cpu)", r"\1='\2'", words)
    return _SPELLINGS.sub(lambda name: _keyword(name[0].lstrip("-")), words)


def _words(given: Mapping[str, object], names: Mapping[str, str], lister: str) -> dict[str, str]:
    for name in given.keys() - names.keys():
        close = difflib.get_close_matches(name, names, 1)
        cure = f"did you mean '{close[0]}'?" if close else f"see mvfield.{lister}()"
        raise _native.InvalidArgument(f"there is no option '{name}'; {cure}")
    return {names[name]: _text(name, value) for name, value in given.items() if value is not None}


def _keyword(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name.replace("-", "_")


def _text(name: str, value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, tuple | list):
        return ("x" if name == "block" else ":").join(map(str, value))
    return str(value)


_SEARCH_NAMES = {_keyword(name): name for name, *_ in _native.options()}
_DRAW_NAMES = {_keyword(name): name for name, *_ in _native.draw_options()}
_RESPELLED = [name for key, name in (_SEARCH_NAMES | _DRAW_NAMES).items() if key != name]
_SPELLINGS = re.compile(
    rf"(?<!\S)(--size|--pix-fmt|--chroma|--damage|{'|'.join(_RESPELLED)})(?![^\s,;])"
)
