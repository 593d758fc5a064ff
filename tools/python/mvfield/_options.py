"""Keyword arguments as the words of the library's option tables."""

import keyword
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _native

Value: TypeAlias = bool | int | float | str | tuple[float, float] | None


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


def options() -> list[Option]:
    """The keyword arguments of a search."""
    return [Option(_keyword(name), *rest) for name, *rest in _native.options()]


def draw_options() -> list[Option]:
    """The keyword arguments of Field.draw()."""
    return [Option(_keyword(name), *rest) for name, *rest in _native.draw_options()]


def devices() -> list[Device]:
    """Every device of every back end. A back end without one has an entry that says why."""
    return [Device(*row) for row in _native.devices()]


def words(given: Mapping[str, Value]) -> dict[str, str]:
    return {
        name.rstrip("_").replace("_", "-"): _text(name, value)
        for name, value in given.items()
        if value is not None
    }


def _keyword(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name.replace("-", "_")


def _text(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, tuple | list):
        return ("x" if name == "block" else ":").join(map(str, value))
    return str(value)
