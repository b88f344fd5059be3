import subprocess

import pytest

from twinbench._install import COMMAND


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TWINBENCH_TUNING", "none")


def pytest_configure(config):
    config.addinivalue_line("markers", "compiles_cuda: needs a build with CUDA, but no GPU")
    config.addinivalue_line("markers", "translates: needs the translator")


def pytest_collection_modifyitems(items):
    said = subprocess.run([COMMAND, "doctor"], capture_output=True, text=True)
    lacking = {
        "compiles_cuda": "built without the CUDA Toolkit" in said.stdout + said.stderr,
        "translates": not COMMAND.with_name("twinbench-translate").exists(),
    }
    for item in items:
        for marker in item.iter_markers():
            if lacking.get(marker.name):
                item.add_marker(pytest.mark.skip(f"this build lacks what '{marker.name}' needs"))
