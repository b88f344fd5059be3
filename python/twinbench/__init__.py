"""CUDA kernels and their GLSL twins, checked and timed side by side on one GPU.

Each function is the command of the same name, and its keyword arguments are that command's flags: `max_time=0.5` is
`--max-time 0.5`, and `exclusive=True` is `--exclusive`. `algorithms()` lists each algorithm's own options.
"""

from twinbench._calls import Algorithm, algorithms, check, compare, explain, lesson, port, run, translate
from twinbench._errors import Error
from twinbench._install import PREFIX as _PREFIX
from twinbench._native import version as __version__
from twinbench._pair import Output, Pair
from twinbench._results import Explanation, Lesson, Report, Result, Study, Translation

EXAMPLES = _PREFIX / "share" / "doc" / "twinbench" / "examples"
"""The installed examples and exercises. `twinbench examples` copies them to a folder of your own."""

__all__ = [
    "EXAMPLES",
    "Algorithm",
    "Error",
    "Explanation",
    "Lesson",
    "Output",
    "Pair",
    "Report",
    "Result",
    "Study",
    "Translation",
    "__version__",
    "algorithms",
    "check",
    "compare",
    "explain",
    "lesson",
    "port",
    "run",
    "translate",
]
