"""`run` on CUDA tensors. They pass by DLPack, and their own framework makes any copy or conversion, on the GPU."""

import ctypes
import functools
import importlib
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from twinbench import _native
from twinbench._errors import Error
from twinbench._install import nvidia_folder
from twinbench._options import Options, flag_name, is_switch, option_text, type_name

Tensor: TypeAlias = Any

_DLPACK_CUDA = 2
_MOST_BINS = 2**28
_TAKE_A_LIST = ("reduce", "scan", "sort", "argsort", "unique", "histogram", "segmented_reduce", "segmented_scan")
_SUM = ("reduce", "scan", "segmented_reduce", "segmented_scan")
_HAVE_INDICES = ("gather", "scatter", "segmented_reduce", "segmented_scan")
_TYPE_NAMES = {type_name(np.dtype(name)): name for name in ("int32", "uint32", "int64", "uint64", "float32", "float64")}


def is_on_cuda(value: object) -> bool:
    """Whether it is a tensor in a CUDA device's memory."""
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == _DLPACK_CUDA


@functools.cache
def _load_nvrtc() -> None:
    """Launch settings that the build did not compile need it, and the loader does not look in a wheel."""
    folder = nvidia_folder()
    for library in folder.glob("lib/libnvrtc.so.*") if folder else ():
        ctypes.CDLL(str(library))


def _framework(tensor: Tensor) -> Tensor:
    if hasattr(tensor, "__array_namespace__"):
        return tensor.__array_namespace__()
    roots = (kind.__module__.partition(".")[0] for kind in reversed(type(tensor).__mro__[:-1]))
    return importlib.import_module(next(roots))


def _dtype(tensor: Tensor) -> np.dtype[Any]:
    name = str(tensor.dtype).rpartition(".")[2]
    return np.dtype("float32" if name == "bfloat16" else name)


def _cast(tensor: Tensor, dtype: np.dtype[Any] | str) -> Tensor:
    wanted = getattr(_framework(tensor), np.dtype(dtype).name)
    if tensor.dtype == wanted:
        return tensor
    return tensor.astype(wanted) if hasattr(tensor, "astype") else tensor.to(wanted)


def _dense(tensor: Tensor) -> Tensor:
    if hasattr(tensor, "contiguous"):  # PyTorch
        return tensor.detach().contiguous()
    return tensor.copy(order="C") if hasattr(tensor, "flags") and not tensor.flags.c_contiguous else tensor


def _widened(dtype: np.dtype[Any]) -> np.dtype[Any]:
    type_name(dtype)
    return np.dtype(f"{'u' if dtype.kind == 'b' else dtype.kind}{max(dtype.itemsize, 4)}")


def _typed(algorithm: str, inputs: Sequence[Tensor], options: dict[str, str]) -> list[Tensor]:
    """The inputs in the types that `run` gives NumPy's arrays."""
    stands_apart = algorithm in (*_HAVE_INDICES, "sort", "select")
    data, others = (inputs[:1], inputs[1:]) if stands_apart else (inputs, ())
    dtype = _widened(np.result_type(*map(_dtype, data)))
    asked = options.pop("type", None)
    if asked == "f16" and algorithm == "matmul":
        dtype = np.dtype("float16")
    elif asked is not None:
        if asked not in _TYPE_NAMES or (asked[0] != "f" and not np.can_cast(dtype, _TYPE_NAMES[asked])):
            raise Error(f"type: {asked} is not sure to hold a CUDA tensor of {type_name(dtype)}; convert it yourself")
        dtype = np.dtype(_TYPE_NAMES[asked])
    elif dtype.kind != "f" and algorithm in _SUM and options.get("op", "sum") == "sum":
        dtype = np.dtype(f"{dtype.kind}8")
    elif dtype.kind != "f" and algorithm in ("stencil", "gemv", "matmul", "convolve", "bbox", "neighbors"):
        dtype = np.dtype("float64")
    if algorithm == "select":
        others = [_cast(_cast(flags != 0, "int32"), "uint32") for flags in others]
    if algorithm in _HAVE_INDICES and any(_dtype(each).kind not in "iu" for each in others):
        raise Error(f"the second input of {algorithm} must hold integers")
    return [*(_cast(each, dtype) for each in data), *(_cast(each, _widened(_dtype(each))) for each in others)]


def _extremes(tensor: Tensor) -> tuple[int, int]:
    signed = (
        _cast(tensor, "int64") if _dtype(tensor).kind == "u" else tensor
    )  # PyTorch does little with unsigned types.
    return (int(signed.min()), int(signed.max())) if math.prod(tensor.shape) else (0, -1)


def _implied_options(algorithm: str, inputs: Sequence[Tensor], options: dict[str, str]) -> dict[str, object]:
    """What the inputs settle, unless `options` does. Only single numbers come back to the host."""
    first, last = inputs[0], inputs[-1]
    implied: dict[str, object] = {}
    if algorithm == "histogram" and "bins" not in options:
        least, most = _extremes(first)
        if least < 0 or most >= _MOST_BINS:
            raise Error(f"the values run from {least} to {most}; give bins to leave out those that have none")
        implied["bins"] = max(256, most + 1)
    if algorithm == "neighbors" and "radius" not in options:
        raise Error("neighbors needs a radius")
    if len(inputs) != 2:
        return implied
    if algorithm in _HAVE_INDICES:
        implied["index-type"] = type_name(_dtype(last))
    if algorithm == "sort":
        implied["values"] = type_name(_dtype(last))
    elif algorithm == "convolve":
        implied["filter"] = tuple(last.shape)
    elif algorithm == "gather":
        implied["length"] = math.prod(last.shape)
    elif algorithm == "scatter" and "length" not in options:
        implied["length"] = max(0, _extremes(last)[1] + 1)
    elif algorithm.startswith("segmented"):
        offsets = _cast(last, "int64")
        ends = (int(offsets[0]), int(offsets[-1])) if offsets.ndim == 1 and len(offsets) else None
        if ends != (0, len(first)) or bool((offsets[1:] < offsets[:-1]).any()):
            raise Error(f"the offsets must rise from 0 to {len(first)}, the number of values")
        implied["rows"] = len(offsets) - 1
    return implied


def _launch(algorithm: str, inputs: Sequence[Tensor], options: dict[str, str], capacity: int = 0) -> list[Tensor]:
    gpu = inputs[0].__dlpack_device__()[1]
    shape = [*inputs[0].shape, *(inputs[-1].shape[-1:] if algorithm == "matmul" else ())]
    options = dict(options)
    variant = options.pop("variant", "tuned")
    dense = [_dense(each) for each in inputs]
    # Each export makes the library's stream wait for the work that is on the caller's.
    capsules = [each.__dlpack__(stream=_native.stream_on(gpu)) for each in dense]
    outputs = _native.run_on_tensors(gpu, algorithm, variant, shape, options, capacity, capsules)
    return [_framework(inputs[0]).from_dlpack(each) for each in outputs]


def run_on_tensors(algorithm: str, inputs: Sequence[Tensor], keywords: Options, known: Sequence[str]) -> Tensor:
    """`known` are the algorithm's own options."""
    if not hasattr(_native, "run_on_tensors"):
        raise Error("twinbench was built without the CUDA Toolkit", "unavailable")
    if not all(map(is_on_cuda, inputs)) or len({each.__dlpack_device__() for each in inputs}) != 1:
        raise Error("the inputs must all be on the same GPU, or all on the host")
    options = {
        flag_name(keyword): "true" if is_switch(value) else option_text(keyword, value)
        for keyword, value in keywords.items()
        if value is not None and not (is_switch(value) and not value)
    }
    for option in options:
        if option not in (*known, "type", "variant") or option in ("count", "in-place"):
            raise Error(f"{algorithm} of CUDA tensors has no option {option}")
    _load_nvrtc()
    inputs = _typed(algorithm, inputs, options)
    if algorithm in _TAKE_A_LIST:
        alike = len(inputs) if algorithm == "sort" else 1
        inputs[:alike] = [each.reshape(-1) for each in inputs[:alike]]
    options |= {name: option_text(name, value) for name, value in _implied_options(algorithm, inputs, options).items()}
    result, *more = _launch(algorithm, inputs, options)
    if algorithm in ("unique", "select"):
        return result[: more[0].item()]
    if algorithm in ("gather", "scatter") and more[0].item():
        raise Error(f"{algorithm}: an index is negative or out of range")
    if algorithm == "neighbors":
        return tuple(_launch(algorithm, inputs, options, result[-1].item()))
    return (result, more[0]) if algorithm == "sort" and more else result
