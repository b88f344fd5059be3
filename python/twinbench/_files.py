"""Arrays and sources as the files that the command reads."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinbench._errors import Error
from twinbench._options import type_name

Source = str | os.PathLike[str]


def host_array(value: object, name: str) -> NDArray[Any]:
    """Anything that NumPy takes for an array, except one whose mask would be lost."""
    if np.ma.is_masked(value):
        raise Error(f"{name} has masked elements: fill them, or leave them out")
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise Error(f"{name} is not an array: {error}") from error


def write_new(path: Path, contents: bytes | memoryview) -> Path:
    """Refuses to replace other contents."""
    if path.exists() and path.read_bytes() != contents:
        raise Error(f"{path} exists, and will not be replaced")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return path


def write_array(path: Path, array: NDArray[Any]) -> Path:
    """A .npy file, which keeps any order of axes and bytes."""
    type_name(array.dtype)
    stream = io.BytesIO()
    np.save(stream, array)
    return write_new(path, stream.getbuffer())


def source_file(source: Source, path: Path) -> Path:
    """The file that `source` names; or, if it is the text of a kernel, `path` with that text in it."""
    if isinstance(source, str) and ("\n" in source or "{" in source):
        return write_new(path, source.encode())
    return Path(source).absolute()
