"""The package's one exception."""

from typing import Literal

Failure = Literal["usage", "unavailable", "device"]


class Error(Exception):
    """Bad usage, a route that is unavailable, or a device fault. A wrong kernel is a verdict instead."""

    def __init__(self, message: str, failure: Failure = "usage") -> None:
        super().__init__(message)
        self.failure = failure
        """Which of the three it is. A kernel that hangs counts as a `device` fault."""
