from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import twinbench

GRID = np.random.default_rng(1).integers(-99, 99, (12, 10)).astype(np.int32)


def run(*inputs, **options):
    return twinbench.run(*inputs, route="vulkan", **options)


@pytest.mark.parametrize(
    "array",
    [
        GRID,
        np.asfortranarray(GRID),
        GRID[::-2, 1::3],
        GRID.astype(">f8"),
        GRID.astype(">i2").T,
        np.broadcast_to(GRID[0], (3, 10)),
        GRID > 0,
        GRID.tolist(),
    ],
    ids=["plain", "fortran", "strided", "big-endian", "all three", "broadcast", "bool", "list"],
)
def test_any_layout_or_byte_order(array):
    assert_array_equal(run("scan", array), np.cumsum(array))
    assert_array_equal(run("transpose", array), np.transpose(array))


def test_options_are_named_like_the_flags():
    x = np.array([3, 1, 7, 0], np.uint32)
    assert_array_equal(twinbench.run("scan", x, op="max"), np.array([3, 3, 7, 7], np.uint32), strict=True)
    assert_array_equal(run("scan", x, exclusive=True, type=np.float32), np.float32([0, 3, 4, 11]), strict=True)
    assert_array_equal(run("sort", x, end_bit=1, descending=False), [0, 3, 1, 7])
    assert_array_equal(run("stencil", [0.0, 1.0, 0.0], weights=(-2, 1), boundary="zero"), [1, -2, 1])


def test_results_of_other_forms():
    assert run("reduce", np.full(3, 2**31 - 1, np.int32)) == 3 * (2**31 - 1)
    keys, values = run("sort", [2, 1, 2], [0.5, 1.5, 2.5])
    assert (keys.tolist(), values.tolist()) == ([1, 2, 2], [1.5, 0.5, 2.5])
    offsets, indices = run("neighbors", [[0.0, 0, 0], [1, 0, 0], [5, 0, 0]], radius=1)
    assert (offsets.tolist(), indices.tolist()) == ([0, 1, 2, 2], [1, 0])
    assert run("sort", np.zeros(0)).shape == (0,)


def test_a_file_is_an_input():
    Path("-x.csv").write_text("a,b\n1,5\n2,4\n")
    assert_array_equal(run("sort", "-x.csv", column="b"), [4, 5])


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        (["sran", [1]], {}, "unknown algorithm 'sran'"),
        (["scan", [1]], {"opp": "max"}, "no option --opp"),
        (["scan", [1]], {"bins": 3}, "applies only to histogram"),
        (["add", [1, 2], [1]], {}, "input 2 of add"),
        (["scan", [1j]], {}, "complex128 is not supported"),
        (["scan", [[1], [1, 2]]], {}, "input 1 is not an array"),
        (["scan", np.ma.array([1, 2], mask=[0, 1])], {}, "masked"),
        (["scan", [1]], {"output": "x.npy"}, "returns its results"),
    ],
)
def test_bad_usage_is_an_error_with_its_cause(inputs, options, cause):
    with pytest.raises(twinbench.Error, match=cause) as raised:
        run(*inputs, **options)
    assert raised.value.failure == "usage"


def test_a_missing_route_is_unavailable(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(twinbench.Error, match="CUDA") as raised:
        twinbench.run("scan", [1], route="cuda")
    assert raised.value.failure == "unavailable"


def test_the_algorithms_declare_their_options():
    sort = twinbench.algorithms()["sort"]
    assert {"descending", "begin_bit"} <= sort.options.keys()
    assert list(sort.variants)[-1] == "tuned"
    assert "f64" in sort.types
