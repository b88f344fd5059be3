import json
from pathlib import Path

import pandas as pd
import pytest

import twinbench


def test_a_study_has_the_result_files_rows():
    study = twinbench.compare("add", "scan", size=["2^10", 3000], route="vulkan", max_time=0.01, json="kept.json")
    assert study
    assert study.rows == json.loads(Path("kept.json").read_text())["results"]
    frame = pd.DataFrame(study)
    assert list(frame["algorithm"]) == ["add", "add", "scan", "scan"]
    assert (frame["median_us"] > 0).all()
    assert "<table" in study._repr_html_()
    assert "<svg" in study._repr_html_()


def test_a_tuple_is_a_shape():
    study = twinbench.check("transpose", size=(3, 5), variant="tuned", type="f32", route="vulkan")
    assert {(tuple(row["shape"]), row["status"]) for row in study} == {((3, 5), "pass")}


def test_a_saved_lesson_has_its_tables():
    lesson = twinbench.lesson("banks", saved=True)
    turns = pd.DataFrame(lesson).set_index("stride, words")["predicted turns"]
    assert (turns[32], turns[33]) == (32, 1)
    assert "<svg" in lesson._repr_html_()


@pytest.mark.compiles_cuda
def test_explain_names_a_planted_cause():
    why = twinbench.explain(twinbench.EXAMPLES / "gaps" / "banks.toml", size={"n": 4096}, device="sim")
    assert (why.causes[0]["name"], why.causes[0]["route"]) == ("bank conflicts", "vulkan")
    assert why.counts
