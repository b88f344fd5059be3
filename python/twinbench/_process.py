"""Runs a command in a process of its own, which a kernel may hang or crash with no harm to the interpreter."""

import json
import logging
import os
import selectors
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from twinbench._errors import Error, Failure
from twinbench._install import COMMAND, command_environment
from twinbench._options import Options, flags, option_text
from twinbench._progress import Progress

logger = logging.getLogger("twinbench")
logger.addHandler(logging.NullHandler())

_NEW_LINE = b"\r\033[K"  # starts each line of progress, and erases it ahead of a message
_FAILURES: dict[int, Failure] = {2: "usage", 3: "unavailable"}


@dataclass(frozen=True)
class Outcome:
    """What a command that ran to its end left."""

    passed: bool
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    page: str = ""


def _follow(errors: IO[bytes]) -> bytes:
    """Shows the progress that comes in until the stream ends, and returns the messages among it."""
    progress = Progress()
    messages = latest = b""
    with selectors.DefaultSelector() as selector:
        selector.register(errors, selectors.EVENT_READ)
        try:
            while True:
                if selector.select(0.25):
                    chunk = os.read(errors.fileno(), 1 << 16)
                    if not chunk:
                        return messages + latest * latest.endswith(b"\n")
                    *earlier, latest = (latest + chunk).split(_NEW_LINE)
                    messages += b"".join(piece for piece in earlier if piece.endswith(b"\n"))
                if b"\n" not in latest:
                    progress.show(latest.decode(errors="replace"))
        finally:
            progress.clear()


def _execute(words: Sequence[str], output: IO[bytes]) -> tuple[int, bytes]:
    environment = command_environment() | {"TWINBENCH_PROGRESS": "1"}
    with subprocess.Popen(
        [COMMAND, *words], stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, env=environment
    ) as process:
        try:
            assert process.stderr is not None
            messages = _follow(process.stderr)
            return process.wait(), messages
        except BaseException:
            process.terminate()  # It saves its finished rows.
            try:
                process.wait(2)
            except subprocess.TimeoutExpired:
                process.kill()
            raise


@dataclass(frozen=True)
class Workspace:
    """A temporary folder for one call's files. Its name is left out of all that the user sees."""

    folder: Path

    def _readable(self, raw: bytes) -> str:
        return raw.decode(errors="replace").replace(f"{self.folder}/", "")

    def call(self, command: str, subjects: Sequence[str | Path], options: Options) -> Outcome:
        """Raises `Error` for any exit code but those of success and of a wrong result."""
        with tempfile.TemporaryFile() as output:
            code, raw = _execute([command, *flags(options), "--", *map(str, subjects)], output)
            output.seek(0)
            text = self._readable(output.read()).strip("\n")
        messages = self._readable(raw).strip("\n")
        if code not in (0, 1):
            _, marked, cause = f"\n{messages}".rpartition("\ntwinbench: ")
            ending = f"\nThe command was ended by signal {-code}." if code < 0 else ""
            raise Error((cause if marked else f"{text}\n{messages}".strip()) + ending, _FAILURES.get(code, "device"))
        for line in messages.splitlines():
            logger.info("%s", line)
        if code == 1:
            logger.warning("%s", text)
        return Outcome(code == 0, text)

    def report(self, command: str, subjects: Sequence[str | Path], options: Options) -> Outcome:
        """The same, with the result file and the page. They go where `options` says, if it does."""
        files = {kind: options.get(kind) or self.folder / f"result.{kind}" for kind in ("json", "html")}
        outcome = self.call(command, subjects, {**options, **files})
        data, page = (self._readable(Path(option_text("", path)).read_bytes()) for path in files.values())
        return Outcome(outcome.passed, outcome.text, json.loads(data), page)


@contextmanager
def workspace() -> Iterator[Workspace]:
    """Removes the folder afterwards."""
    with tempfile.TemporaryDirectory(prefix="twinbench-") as folder:
        yield Workspace(Path(folder).absolute())
