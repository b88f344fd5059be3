"""The command that a wheel installs."""

import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("twinbench")


def output_of(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def test_the_default_output_fits_a_screen_and_its_next_step_works():
    lines = output_of(COMMAND, "--max-time", "0.001").splitlines()
    assert len(lines) <= 20
    assert "results are right" in lines[0]
    assert output_of(COMMAND, *lines[-1].partition("twinbench ")[2].split())


def test_examples_are_copied_and_replace_nothing():
    mine = Path("course/examples/course/add/kernel.cu")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    output_of(COMMAND, "examples", "course")
    assert mine.read_text() == "mine"
    assert mine.with_name("pair.toml").exists()
    assert "| sort u32 2^28 |" in output_of(COMMAND, "report", "course/results/h100.json")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["tr"], ["translate"]),
        (["run", "seg"], ["segmented_reduce", "segmented_scan"]),
        (["port", "--sw"], ["--sweep"]),
        (["port", "--route", ""], ["cuda", "vulkan"]),
        (["--type", "u32,f6"], ["u32,f64"]),
        (["lesson", "ban"], ["banks"]),
        (["compare", "--json", ""], []),
    ],
)
def test_bash_completes(typed, offered):
    script = 'source <("$0" completion bash); COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _twinbench; echo "${COMPREPLY[@]}"'
    assert output_of("bash", "-c", script, COMMAND, *typed).split() == offered


def test_zsh_completes():
    script = """source <("$0" completion zsh)
    compadd() { print -l -- "${matches[@]}"; }; compset() { :; }
    words=(twinbench port --sw) CURRENT=3; eval "$_comps[twinbench]" || true"""
    assert "--sweep" in output_of("zsh", "-fc", f"ZDOTDIR=$PWD; {script}", COMMAND).split()
