"""Keyword arguments as the command's flags."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from twinbench._errors import Error

Options = Mapping[str, object]


def type_name(dtype: np.dtype[Any]) -> str:
    """twinbench's name for a NumPy type, such as "f32". A bool is one byte."""
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise Error(f"the type {dtype} is not supported: use bools, or integers or floats of up to 64 bits")
    return f"{'u' if dtype.kind == 'b' else dtype.kind}{8 * dtype.itemsize}"


def flag_name(keyword: str) -> str:
    """The flag without its dashes: "max-time" for `max_time`."""
    return keyword.replace("_", "-")


def option_text(keyword: str, value: object) -> str:
    """One value, as it would be typed. A tuple is a shape where the option takes one, and otherwise a list."""
    if isinstance(value, tuple | list | range | np.ndarray):
        is_shape = keyword in ("size", "shape", "filter") and isinstance(value, tuple)
        return ("x" if is_shape else ",").join(option_text(keyword, item) for item in value)
    if isinstance(value, np.dtype | type):
        return type_name(np.dtype(value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def is_switch(value: object) -> bool:
    """Whether the value turns a flag on or off."""
    return isinstance(value, bool | np.bool_)


def flags(options: Options) -> Iterator[str]:
    """A flag for each option. A list repeats its flag, and a dict gives NAME=VALUE items."""
    for keyword, value in options.items():
        flag = "--" + flag_name(keyword)
        if is_switch(value):
            yield from [flag] if value else []
        elif isinstance(value, Mapping):
            yield from (f"{flag}={name}={option_text('', item)}" for name, item in value.items())
        elif isinstance(value, list):
            yield from (f"{flag}={option_text(keyword, item)}" for item in value)
        elif value is not None:
            yield f"{flag}={option_text(keyword, value)}"
