from collections.abc import Mapping, Sequence
from typing import Any

version: str

def declarations() -> list[dict[str, Any]]: ...

# These two are missing from a build without CUDA.
def stream_on(gpu: int, /) -> int: ...
def run_on_tensors(
    gpu: int,
    algorithm: str,
    variant: str,
    shape: Sequence[int],
    options: Mapping[str, str],
    capacity: int,
    capsules: Sequence[object],
    /,
) -> list[object]: ...
