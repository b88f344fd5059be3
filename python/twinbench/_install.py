"""Where the command and NVIDIA's wheels are."""

import importlib.util
import os
from pathlib import Path

PREFIX = Path(__file__).parent
COMMAND = PREFIX / "bin" / "twinbench"


def nvidia_folder() -> Path | None:
    """The folder that NVIDIA's wheels share. It is laid out like a CUDA Toolkit."""
    spec = importlib.util.find_spec("nvidia")
    folders = (Path(root) / "cu13" for root in (spec and spec.submodule_search_locations) or ())
    return next((folder for folder in folders if folder.is_dir()), None)


def command_environment() -> dict[str, str]:
    """This process's environment, with NVIDIA's wheels as a toolkit to look in after the user's own."""
    environment = dict(os.environ)
    free = [name for name in ("CUDA_PATH", "CUDA_HOME") if not environment.get(name)]
    if free and (folder := nvidia_folder()):
        environment[free[0]] = str(folder)
    return environment
