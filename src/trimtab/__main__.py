"""The entry point."""

import atexit
import os
import sys
from typing import TYPE_CHECKING

from trimtab import cli

if TYPE_CHECKING:
    from trimtab.cli.launcher import Launcher


def load_launcher() -> "Launcher":
    from trimtab.orchestration import launch

    return launch


def main() -> None:
    """Run the command line.

    Python takes half a second to unload Dagster, so if Dagster was imported, the process exits
    directly once the other `atexit` handlers have run.
    """
    status: object = None

    @atexit.register  # The first to be registered is the last to run.
    def leave() -> None:
        if isinstance(status, int) and "dagster" in sys.modules:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    try:
        cli.main(prog_name="trimtab", obj=load_launcher)
    except SystemExit as end:
        status = end.code
        raise


if __name__ == "__main__":
    main()
