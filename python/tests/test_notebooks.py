import nbformat
import pytest
from nbclient import NotebookClient

import twinbench

pytestmark = pytest.mark.compiles_cuda


def shown_by(name):
    notebook = nbformat.read(twinbench.EXAMPLES / "notebooks" / name, as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    return [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]


def test_the_first_unit():
    *lessons, ladder, exercise, answer = shown_by("threads.ipynb")
    assert ["<table" in each["text/html"] for each in lessons] == [True, True]
    assert "grid-stride" in ladder["text/html"]
    assert "verdict: wrong" in exercise["text/html"]
    assert answer["text/plain"] == "'correct'"


@pytest.mark.translates
def test_the_port():
    racing, mended, twin, counts, _ = shown_by("porting.ipynb")
    assert "race at kernel.cu" in racing["text/html"]
    assert mended["text/plain"] == "'correct'"
    assert "barrier()" in twin["text/html"]
    assert "shared_load" in counts["text/html"]
