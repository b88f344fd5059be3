"""The public functions."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from twinbench import _native
from twinbench._errors import Error
from twinbench._files import Source, host_array, source_file, write_array
from twinbench._options import flag_name, option_text
from twinbench._pair import Pair
from twinbench._process import workspace
from twinbench._results import Explanation, Lesson, Report, Study, Translation
from twinbench._tensors import Tensor, is_on_cuda, run_on_tensors


@dataclass(frozen=True)
class Algorithm:
    """A built-in algorithm, as it declares itself."""

    name: str
    summary: str
    types: list[str]
    variants: dict[str, str]
    """The idea of each, from the plainest to "tuned"."""
    options: dict[str, str]
    """The help for each keyword argument of its own."""


def algorithms() -> dict[str, Algorithm]:
    """The built-in algorithms, by name."""
    found: dict[str, Algorithm] = {}
    for each in _native.declarations():
        options = {name.replace("-", "_"): text for name, text in each.pop("options").items() if text}
        found[each["name"]] = Algorithm(**each, options=options)
    return found


def run(algorithm: str, *inputs: object, **options: object) -> Tensor:
    """Puts arrays through a built-in algorithm: `run("scan", x, op="max")`.

    An input is anything that NumPy takes for an array, or the path of a file. Every available route runs, and is
    checked against the CPU. The result is a NumPy array; a sort of keys and values, and `neighbors`, give two.

    CUDA tensors, as of PyTorch or CuPy, stay on their GPU and give a tensor of the same kind. Only CUDA then runs,
    after the work on the caller's current stream, and nothing is checked.
    """
    if any(map(is_on_cuda, inputs)):
        known = algorithms().get(algorithm)
        if known is None:
            raise Error(f"unknown algorithm '{algorithm}'; choose from {', '.join(algorithms())}")
        return run_on_tensors(algorithm, inputs, options, [flag_name(name) for name in known.options])
    results = ["output"]
    results += ["output_values"] if algorithm == "sort" and len(inputs) == 2 else []
    results += ["output_indices"] if algorithm == "neighbors" else []
    if options.keys() & {"output", "output_values", "output_indices"}:
        raise Error("run returns its results; save them with numpy.save")
    with workspace() as space:
        files = [
            Path(each).absolute()
            if isinstance(each, str | os.PathLike)
            else write_array(space.folder / f"input{number}.npy", host_array(each, f"input {number}"))
            for number, each in enumerate(inputs, 1)
        ]
        outputs = {name: space.folder / f"{name}.npy" for name in results}
        outcome = space.call("run", [algorithm, *files], options | outputs)
        if not outcome.passed:
            raise Error(outcome.text, "device")
        arrays: list[Any] = [np.load(path) for path in outputs.values()]
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def compare(*algorithms: str, **options: object) -> Study:
    """Checks, then times, each route: `compare("sort", size="2^20")`. With no algorithm, it takes the core ones."""
    with workspace() as space:
        return Study(space.report("compare", algorithms, options))


def check(*algorithms: str, **options: object) -> Study:
    """Checks every variant and type at edge sizes and on special values. With no algorithm, it takes all."""
    with workspace() as space:
        return Study(space.report("check", algorithms, options))


def _pair_file(pair: Pair | Source, folder: Path) -> str | Path:
    return pair.write(folder) if isinstance(pair, Pair) else os.fspath(pair)


def port(pair: Pair | Source, **options: object) -> Report:
    """Checks and times your own kernels, from a `Pair` or a pair file. A wrong kernel is a verdict, not an error."""
    with workspace() as space:
        return Report(space.report("port", [_pair_file(pair, space.folder)], options))


def translate(source: Pair | Source, **options: object) -> Translation:
    """Writes the GLSL twin of a CUDA kernel.

    The text of a kernel, or a .cu file, gives its shader. A `Pair` or a pair file is also checked with its new
    shaders, and so is a kernel if `output` names a folder. The files are kept only in `output`.
    """
    with workspace() as space:
        is_pair = isinstance(source, Pair) or os.fspath(source).endswith(".toml")
        kept = options.get("output")
        output = Path(option_text("", kept)) if kept else space.folder / ("twin" if is_pair else "kernel.comp")
        to_folder = is_pair or output.is_dir() or not output.suffix
        folder = output / "source" if kept and to_folder else space.folder
        file = source.write(folder) if isinstance(source, Pair) else source_file(source, folder / "kernel.cu")
        if not to_folder:
            space.call("translate", [file], options | {"output": output})
            return Translation({output.name: output.read_text()})
        report = Report(space.report("translate", [file], options | {"output": output}))
        return Translation({path.name: path.read_text() for path in sorted(output.glob("*.comp"))}, report)


def explain(subject: Pair | Source, **options: object) -> Explanation:
    """Says where the time goes, and why the sides differ, for a `Pair`, a pair file or a built-in algorithm's name."""
    with workspace() as space:
        return Explanation(space.report("explain", [_pair_file(subject, space.folder)], options))


def lesson(name: str, **options: object) -> Lesson:
    """Runs one of the course's experiments. With `saved=True`, it shows what an H100 measured, and needs no GPU."""
    with workspace() as space:
        return Lesson(space.report("lesson", [name], options))
