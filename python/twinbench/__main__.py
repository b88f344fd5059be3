"""The `twinbench` command of a wheel."""

import os
import sys

from twinbench._install import COMMAND, command_environment


def main() -> None:
    """Replaces this process with the command."""
    os.execve(COMMAND, [str(COMMAND), *sys.argv[1:]], command_environment())


if __name__ == "__main__":
    main()
