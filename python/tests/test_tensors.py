"""These need an NVIDIA GPU, with PyTorch and CuPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import twinbench

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")

RANDOM = np.random.default_rng(1)
KEYS = RANDOM.integers(0, 500, 7001).astype(np.int32)
FLOATS = RANDOM.random((70, 90), dtype=np.float32)
POINTS = RANDOM.random((500, 3), dtype=np.float32)
OFFSETS = np.array([0, 5, 5, 6000, 7001])
CASES = [
    ("add", [KEYS, KEYS.astype(np.float32)], {}),
    ("reduce", [KEYS << 22], {}),
    ("scan", [KEYS.astype(np.int16)], {"op": "max", "exclusive": False}),
    ("transpose", [FLOATS], {}),
    ("stencil", [FLOATS], {"weights": (0.5, 0.125), "steps": 2}),
    ("unique", [KEYS], {}),
    ("sort", [KEYS, np.arange(7001)], {"descending": True}),
    ("sort", [KEYS[:0]], {}),
    ("argsort", [FLOATS], {}),
    ("select", [KEYS, KEYS % 3 == 0], {}),
    ("segmented_reduce", [KEYS, OFFSETS], {}),
    ("segmented_scan", [KEYS, OFFSETS], {"op": "min"}),
    ("histogram", [KEYS], {}),
    ("gemv", [FLOATS, FLOATS[0]], {}),
    ("matmul", [FLOATS, FLOATS.T], {}),
    ("matmul", [FLOATS.astype(np.float16), FLOATS.T.astype(np.float16)], {"type": "f16"}),
    ("gather", [FLOATS.ravel(), KEYS], {}),
    ("scatter", [KEYS, KEYS.astype(np.int64)], {}),
    ("convolve", [FLOATS, FLOATS[:3, :5]], {"boundary": "zero"}),
    ("bbox", [POINTS], {}),
]


def on_gpu(framework, array):
    return torch.tensor(array, device="cuda") if framework == "torch" else pytest.importorskip("cupy").asarray(array)


def on_host(tensor):
    return tensor.cpu().numpy() if isinstance(tensor, torch.Tensor) else tensor.get()


def each_of(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("framework", ["torch", "cupy"])
@pytest.mark.parametrize(("algorithm", "inputs", "options"), CASES, ids=[case[0] for case in CASES])
def test_tensors_give_what_arrays_give(framework, algorithm, inputs, options):
    tensors = [on_gpu(framework, each) for each in inputs]
    results = each_of(twinbench.run(algorithm, *tensors, **options))
    for result, right in zip(results, each_of(twinbench.run(algorithm, *inputs, route="cpu", **options)), strict=True):
        assert type(result) is type(tensors[0])
        assert_allclose(on_host(result), right, rtol=1e-5 if right.dtype.kind == "f" else 0, strict=True)


def test_neighbors_counts_first():
    offsets, indices = map(on_host, twinbench.run("neighbors", on_gpu("torch", POINTS), radius=0.1))
    right_offsets, right_indices = twinbench.run("neighbors", POINTS, radius=0.1, route="cpu")
    assert_array_equal(offsets, right_offsets)
    assert_array_equal(np.sort(indices), np.sort(right_indices))


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_views_are_taken_rightly(framework):
    for view in (lambda x: x.T, lambda x: x[1::2, 3::5], lambda x: x.reshape(-1)[1:], lambda x: x.reshape(-1)[::3]):
        result = twinbench.run("scan", view(on_gpu(framework, FLOATS)), op="max")
        assert_array_equal(on_host(result), np.maximum.accumulate(view(FLOATS).ravel()))


def test_it_waits_for_the_callers_stream():
    x = torch.zeros(1000, dtype=torch.int64, device="cuda")
    twinbench.run("reduce", x)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        x += 1
        assert twinbench.run("reduce", x).item() == 1000


def test_nothing_passes_through_the_host():
    x = torch.rand(2**22, device="cuda", requires_grad=True)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = twinbench.run("sort", x)
        x[0].item()
    assert sum("HtoD" in event.name or "DtoH" in event.name for event in profile.events()) == 1
    assert torch.equal(result, x.sort().values)


@pytest.mark.parametrize(
    ("algorithm", "inputs", "cause"),
    [
        ("gather", [KEYS[:9], KEYS], "out of range"),
        ("segmented_reduce", [KEYS, OFFSETS[::-1].copy()], "offsets must rise"),
        ("add", [KEYS, KEYS[:9]], "input 2 of add"),
        ("matmul", [FLOATS, FLOATS], "input 2 of matmul"),
        ("histogram", [-KEYS], "give bins"),
    ],
)
def test_bad_tensors_are_refused(algorithm, inputs, cause):
    with pytest.raises(twinbench.Error, match=cause):
        twinbench.run(algorithm, *(on_gpu("torch", each) for each in inputs))
