"""What the calls return."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

from twinbench._process import Outcome

Row = dict[str, Any]


def _framed(page: str) -> str:
    """The page, kept apart from a notebook's own styles, and as tall as its contents."""
    # Without this base, a link within the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    source = page.replace("&", "&amp;").replace('"', "&quot;")
    fit = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"
    style = "width: 100%; height: 30em; border: 0"
    return f'<iframe sandbox="allow-same-origin" style="{style}" onload="{fit}" srcdoc="{source}"></iframe>'


def _verbatim(text: str) -> str:
    """Jupyter gives a bare `pre` the font of prose, which breaks the columns."""
    return f'<pre style="font-family: monospace">{html.escape(text)}</pre>'


class Result(Sequence[Row]):
    """A sequence of rows, which `pandas.DataFrame` takes. It is true if it passed.

    It prints as the command's output, and a notebook shows its tables and charts.
    """

    def __init__(self, outcome: Outcome, rows: list[Row]) -> None:
        self.rows = rows
        """The rows, as dicts."""
        self.passed = outcome.passed
        """Whether every kernel was right."""
        self.text = outcome.text
        """What the command prints."""
        self.data = outcome.data
        """All that `--json` writes."""
        self.html = outcome.page
        """The page that `--html` writes."""

    def assert_passed(self) -> None:
        """Raises `AssertionError`, with the diagnosis, unless it passed."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError("\n" + self.text)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.rows)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return _framed(self.html)


class Study(Result):
    """From `compare` and `check`: a row for each case, route and variant."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome, outcome.data["results"])
        self.ratios: list[Row] = outcome.data.get("ratios", [])
        """One route's time over another's, with its interval."""
        self.machine: Row = outcome.data["machine"]
        """The hardware, the build and the settings."""


class Report(Study):
    """From `port`: a row for each side and size."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        notes = {note for row in self.rows for note in row.get("notes", ())}
        verdicts = ("wrong", "differ", "agree", "correct")
        self.verdict: str = next((each for each in verdicts if f"verdict: {each}" in notes), "none")
        """The worst over all sizes: "correct", "agree", "differ" or "wrong"."""
        self.findings: list[Row] = outcome.data.get("findings", [])
        """The simulator's races and other faults: `kind`, `route`, `file`, `line` and `message`."""

    def _repr_html_(self) -> str:
        return _verbatim(self.text) + _framed(self.html)


class Explanation(Result):
    """From `explain`: a row for each cause of the gap, largest first."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome, outcome.data["causes"])
        self.causes = self.rows
        """Each has a `name`, a `file`, a `line`, its share `us`, and `advice`."""
        self.summary: str = " ".join(outcome.data["summary"])
        """The conclusion, in a few sentences."""
        self.counts: list[Row] = outcome.data["counts"]
        """Requests and transactions, by source line."""


class Lesson(Result):
    """From `lesson`: the rows of all its tables, each with the `table` that it belongs to."""

    def __init__(self, outcome: Outcome) -> None:
        self.tables: dict[str, list[Row]] = {
            table["title"]: [dict(zip(table["headings"], row, strict=False)) for row in table["rows"]]
            for lesson in outcome.data["lessons"]
            for table in lesson["tables"]
        }
        """The rows of each table, by its title."""
        super().__init__(outcome, [{"table": title, **row} for title, rows in self.tables.items() for row in rows])


@dataclass(frozen=True, repr=False)
class Translation:
    """From `translate`. It is false only if it was checked and failed."""

    shaders: dict[str, str]
    """The GLSL, by file name."""
    report: Report | None = None
    """The check, if a pair was translated."""

    @property
    def shader(self) -> str:
        """The GLSL of the only kernel."""
        (only,) = self.shaders.values()
        return only

    def __bool__(self) -> bool:
        return self.report is None or self.report.passed

    def __repr__(self) -> str:
        return "\n".join([*self.shaders.values(), *([] if self.report is None else [self.report.text])])

    def _repr_html_(self) -> str:
        shaders = "".join(map(_verbatim, self.shaders.values()))
        return shaders + ("" if self.report is None else self.report._repr_html_())
