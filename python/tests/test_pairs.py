from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import twinbench
from twinbench import Output, Pair

pytestmark = pytest.mark.compiles_cuda

SAXPY = """
__global__ void saxpy(unsigned n, float a, const float* x, float* y) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}"""
RACE = """__global__ void flip(const int* x, int* y) {
  __shared__ int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  y[threadIdx.x] = tile[63 - threadIdx.x];  // </pre><script>
}"""
X, Y = np.random.default_rng(1).random((2, 1000), dtype=np.float32)
PAIR = Pair(
    cuda=SAXPY,
    block=256,
    grid=4,
    args={"n": 1000, "a": 2.0, "x": X, "y": Y},
    expect=lambda a, x, y: {"y": a * x + y},
    check={"ulp": 1},
)
RACING = Pair(
    cuda=RACE,
    block=64,
    grid=1,
    args={"x": np.arange(64, dtype=np.int32), "y": Output(64, np.int32)},
    expect=lambda x: x[::-1],
)


def test_a_right_kernel_is_correct():
    report = twinbench.port(PAIR)
    assert (report.verdict, report.findings, bool(report)) == ("correct", [], True)
    report.assert_passed()


def test_none_is_a_null_pointer():
    kernel = "__global__ void shift(const int* bias, int* y) { y[threadIdx.x] = bias ? *bias : 7; }"
    pair = Pair(cuda=kernel, block=4, grid=1, args={"bias": None, "y": Output(4, np.int32)}, expect={"y": [7] * 4})
    assert twinbench.port(pair).verdict == "correct"


def test_the_answer_decides():
    report = twinbench.port(replace(PAIR, expect=lambda x, y: {"y": 3 * x + y}))
    assert (report.verdict, bool(report)) == ("wrong", False)


def test_a_race_is_a_verdict_with_a_diagnosis(caplog):
    report = twinbench.port(RACING)
    assert report.verdict == "wrong"
    (finding,) = (each for each in report.findings if each["kind"] == "race")
    assert (finding["file"], {finding["line"], finding["other_line"]}) == ("kernel.cu", {3, 4})
    assert "race at kernel.cu" in caplog.text
    assert "<script" not in report._repr_html_()
    with pytest.raises(AssertionError, match=r"race at kernel\.cu"):
        report.assert_passed()


def test_arrays_keep_their_meaning_in_any_layout():
    def in_place(a, x, y):
        y += a * x
        return {"y": y}

    x, y = np.asfortranarray(X.reshape(10, 100)).astype(">f4"), np.repeat(Y, 2)[::2].reshape(10, 100)
    assert twinbench.port(replace(PAIR, args={**PAIR.args, "x": x, "y": y}, expect=in_place))
    assert (y.ravel() == Y).all()


def test_structs_and_wide_values():
    bodies = np.zeros(32, np.dtype([("id", "u1"), ("at", "f8", 3)], align=True))
    bodies["at"] = np.arange(96).reshape(32, 3)
    moved = bodies.copy()
    moved["id"], moved["at"][:, 2] = 255, bodies["at"][:, 2] + 0.1
    kernel = """struct Body { unsigned char id; double at[3]; };
    __global__ void move(Body* b, double step, unsigned long long id, bool on) {
      if (on) b[threadIdx.x].at[2] += step, b[threadIdx.x].id = id >> 56;
    }"""
    args = {"b": bodies, "step": np.float64(0.1), "id": np.uint64(2**64 - 1), "on": True}
    twinbench.port(Pair(cuda=kernel, block=32, grid=1, args=args, expect={"b": moved})).assert_passed()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cuda": SAXPY.replace("x[i]", "z[i]")}, r"kernel\.cu.*4.*z"),
        ({"expect": lambda x: {"z": x}}, "'z' is named as an output"),
        ({"expect": lambda x: x}, "dict of arrays"),
        ({"expect": lambda x: {"y": x[:5]}}, "shape"),
        ({"args": {**PAIR.args, "a": 2}}, r"parameter 2 \(a\)"),
        ({"args": {**PAIR.args, "../w": X}}, "not a name"),
    ],
)
def test_a_bad_pair_is_an_error_with_its_cause(changes, cause):
    with pytest.raises(twinbench.Error, match=cause):
        twinbench.port(replace(PAIR, **changes))


def test_a_written_pair_is_a_pair_file_and_replaces_nothing():
    assert twinbench.port(PAIR.write("kept")).verdict == "correct"
    with pytest.raises(twinbench.Error, match="will not be replaced"):
        replace(PAIR, cuda=SAXPY + "\n").write("kept")
    assert Path("kept/kernel.cu").read_text() == SAXPY


@pytest.mark.translates
def test_a_translation_joins_the_pair():
    shader = twinbench.translate(SAXPY).shader
    assert twinbench.port(replace(PAIR, glsl=shader, expect=None, outputs=["y"])).verdict == "agree"


@pytest.mark.translates
def test_a_translated_pair_is_checked_and_can_be_kept():
    twin = twinbench.translate(PAIR, output="twin")
    assert twin.report.verdict == "correct"
    assert "gl_" in twin.shader
    assert twinbench.port("twin/pair.toml").verdict == "correct"
    assert not twinbench.translate(RACING)
