"""The interpreter stays alive and responsive, whatever a kernel does. Bad kernels run only on the simulator."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import twinbench
from twinbench import Output, Pair

pytestmark = pytest.mark.compiles_cuda


def pair_of(body):
    kernel = f"__global__ void k(volatile int* x, int* y) {{ {body} }}"
    args = {"x": np.zeros(1, np.int32), "y": Output(1, np.int32)}
    return Pair(cuda=kernel, block=1, grid=1, args=args, expect=lambda: [0])


ENDLESS = pair_of("while (x[0] == 0) {} y[0] = 0;")


def children():
    return [word for task in Path("/proc/self/task").iterdir() for word in (task / "children").read_text().split()]


def test_a_hang_is_an_error():
    with pytest.raises(twinbench.Error) as raised:
        twinbench.port(ENDLESS, device="sim", timeout=0.5)
    assert raised.value.failure == "device"


def test_a_stray_write_is_a_verdict():
    report = twinbench.port(pair_of("y[0] = 0; y[1 << 28] = 1;"), device="sim")
    assert report.verdict == "wrong"
    assert report.findings


def test_other_threads_run_and_ctrl_c_ends_the_command():
    def interrupt():
        while not children():
            time.sleep(0.01)
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        twinbench.port(ENDLESS, device="sim", timeout=600)
    thread.join()
    signal.signal(signal.SIGINT, earlier)
    assert children() == []


def test_a_long_call_shows_progress(monkeypatch, capsys):
    clock = iter(range(0, 10**9, 10))
    monkeypatch.setattr("twinbench._progress.time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    twinbench.compare("scan", size=4096, route="vulkan")
    assert "scan u32" in capsys.readouterr().err
