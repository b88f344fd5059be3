"""A line on standard error that says what a long call is doing."""

import sys
import time


class Progress:
    """Rewrites one line in a terminal or a notebook. In a log, it adds a line every few seconds."""

    def __init__(self) -> None:
        self._rewrites = "ipykernel" in sys.modules or sys.stderr.isatty()
        self._pause = 0.25 if self._rewrites else 5.0
        self._due = time.monotonic() + max(self._pause, 2.0)
        self._shown = ""

    def show(self, text: str) -> None:
        """Does nothing until the call has taken a while."""
        if not text or text == self._shown or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._pause
        line = f"\r{text[:79]:{len(self._shown[:79])}}" if self._rewrites else f"{text}\n"
        print(line, end="", file=sys.stderr, flush=True)
        self._shown = text

    def clear(self) -> None:
        """Erases the line."""
        if self._rewrites and self._shown:
            print(f"\r{'':{len(self._shown[:79])}}\r", end="", file=sys.stderr, flush=True)
