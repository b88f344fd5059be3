"""A pair of kernels and their data, given in Python."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from numpy.typing import DTypeLike, NDArray

from twinbench._errors import Error
from twinbench._files import Source, host_array, source_file, write_array, write_new
from twinbench._options import is_switch, type_name

Table = dict[str, Any]
Extents = int | Sequence[int]


@dataclass(frozen=True)
class Output:
    """A buffer that the kernel must fill. It starts poisoned, so that an element which is never written is noticed."""

    shape: Extents
    dtype: DTypeLike


def _extents(extents: Extents) -> list[int]:
    return np.atleast_1d(extents).tolist()  # type: ignore[no-any-return]


def _is_value(argument: object) -> bool:
    return argument is None or isinstance(argument, int | float | np.number | np.bool_)


def _value(number: object) -> Table:
    if number is None:
        return {"null": True}
    if is_switch(number):
        return {"bool": bool(number)}
    if isinstance(number, np.floating):
        return {type_name(number.dtype): float(number)}
    if isinstance(number, float):
        return {"f32": number}
    if isinstance(number, np.integer):
        return {type_name(number.dtype): str(number)}  # TOML's own integers end at 2^63.
    assert isinstance(number, int)
    return {"i32" if -(2**31) <= number < 2**31 else "u32" if 0 <= number < 2**32 else "i64": str(number)}


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One launch of a CUDA kernel, of a GLSL shader or of both. `port`, `translate` and `explain` take it.

    >>> Pair(cuda=source, block=256, grid=4, args={"n": 1000, "x": x, "y": Output(1000, "float32")},
    ...      expect=lambda x: {"y": 2 * x})
    """

    args: Mapping[str, object]
    """The kernel's parameters, in order. Each is an array, an `Output`, a number, or `None` for a null pointer. A
    Python `int` or `float` has 32 bits, and a NumPy scalar keeps its type."""
    block: Extents
    """Threads along 1 to 3 axes."""
    grid: Extents
    """Workgroups along 1 to 3 axes."""
    cuda: Source | None = None
    """The kernel's text, or its file."""
    glsl: Source | None = None
    """The shader's text, or its file."""
    expect: Callable[..., object] | Mapping[str, object] | None = None
    """The right outputs, by name; or a function that returns them, and takes those of `args` that it names. With one
    `Output`, the function may return that array alone. With no answers, the sides are compared with each other."""
    outputs: Sequence[str] = ()
    """Arrays that the kernels change, and that `expect` has no answer for."""
    check: str | Mapping[str, object] = "exact"
    """The rule for all outputs, such as `{"ulp": 2}` or `{"rel": 1e-5, "abs": 1e-6}`."""
    kernel: str | None = None
    """The CUDA kernel's name, if there are several or it is a template."""
    step: Mapping[str, object] = field(default_factory=dict)
    """Further keys of a pair file's step, such as `shared` or `defines`."""
    name: str = "pair"
    """For results."""

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Writes the pair file with its sources and arrays, and returns its path. It replaces no other contents."""
        folder = Path(folder).absolute()
        arguments = {
            name: each if _is_value(each) or isinstance(each, Output) else host_array(each, name)
            for name, each in self.args.items()
        }
        answers = self._answers(arguments)
        for name in [*answers, *self.outputs]:
            if name not in arguments or _is_value(arguments[name]):
                raise Error(f"'{name}' is named as an output, but is not an array in args")
        buffers = {}
        for name, each in arguments.items():
            if not name.isidentifier():
                raise Error(f"'{name}' is not a name for an argument")
            if isinstance(each, Output | np.ndarray):
                buffers[name] = self._buffer(folder, name, each, answers.get(name))
        step = {
            **self.step,
            **self._sides(folder),
            "block": _extents(self.block),
            "grid": _extents(self.grid),
            "args": [_value(each) if _is_value(each) else name for name, each in arguments.items()],
        }
        text = tomli_w.dumps({"name": self.name, "buffers": buffers, "steps": [step]})
        return write_new(folder / "pair.toml", text.encode())

    def _sides(self, folder: Path) -> Table:
        sides: Table = {}
        for side, source, name in (("cuda", self.cuda, "kernel.cu"), ("glsl", self.glsl, "kernel.comp")):
            if source is not None:
                path = source_file(source, folder / name)
                further: Any = self.step.get(side, {})
                sides[side] = {"file": name if path == folder / name else str(path), **further}
        if self.kernel and "cuda" in sides:
            sides["cuda"]["kernel"] = self.kernel
        return sides

    def _answers(self, arguments: Mapping[str, object]) -> dict[str, NDArray[Any]]:
        answers: object = self.expect or {}
        if callable(answers):
            wanted = inspect.signature(answers).parameters
            takes_all = any(each.kind == each.VAR_KEYWORD for each in wanted.values())
            given = {  # Copies, since the function may work in place.
                name: each.copy() if isinstance(each, np.ndarray) else each
                for name, each in arguments.items()
                if (takes_all or name in wanted) and not isinstance(each, Output)
            }
            answers = answers(**given)
        if not isinstance(answers, Mapping):
            empty = [name for name, each in arguments.items() if isinstance(each, Output)]
            if len(empty) != 1 or answers is None:
                raise Error("expect must give a dict of arrays by name, unless args has exactly one Output")
            answers = {empty[0]: answers}
        return {name: host_array(answer, f"the answer for {name}") for name, answer in answers.items()}

    def _buffer(self, folder: Path, name: str, given: Output | NDArray[Any], answer: NDArray[Any] | None) -> Table:
        dtype = np.dtype(given.dtype)
        shape = _extents(given.shape)
        if answer is not None and dtype.names is None and list(answer.shape) != shape:
            if answer.size != 1 or np.prod(shape) != 1:
                raise Error(f"the answer for {name} has the shape {answer.shape}, and the buffer has {tuple(shape)}")
            answer = answer.reshape(shape)
        judged = answer is not None or isinstance(given, Output) or name in self.outputs
        contents = None if isinstance(given, Output) else given

        def part(stem: str, element: np.dtype[Any], pick: Callable[[NDArray[Any]], NDArray[Any]]) -> Table:
            table: Table = {"type": type_name(element)}
            for key, ending, array in (("file", "npy", contents), ("expect", "expected.npy", answer)):
                if array is not None:
                    table[key] = write_array(folder / f"{stem}.{ending}", pick(array)).name
            return table | ({"check": self.check} if judged else {})

        if dtype.fields is None:
            return {"shape": shape} | part(name, dtype, np.asarray)
        fields = {}
        for member, (inner, offset, *_) in dtype.fields.items():
            if not member.isidentifier():
                raise Error(f"'{member}' is not a name for a field")
            count = {"count": int(np.prod(inner.shape))} if inner.shape else {}
            fields[member] = part(f"{name}.{member}", inner.base, itemgetter(member)) | count | {"offset": offset}
        return {"shape": shape, "stride": dtype.itemsize, "fields": fields}
