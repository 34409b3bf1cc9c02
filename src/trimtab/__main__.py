"""The entry point.

Every agent waits for `trimtab next`, and importing Click would be a third of that wait. So its
usual forms are answered here. Anything else, mistakes included, goes to the full command line.
"""

import atexit
import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trimtab.cli.launcher import Launcher

_FLAGS = ("--hook", "--json", "--should-run")
_OPTIONS = {
    "-w": "TRIMTAB_WORKSPACE",
    "--workspace": "TRIMTAB_WORKSPACE",
    "--state-dir": "TRIMTAB_STATE_DIR",
    "--claim": "TRIMTAB_CLAIM",
}


def main() -> None:
    if sys.argv[1:2] == ["next"] and (status := _next_quickly(sys.argv[2:])) is not None:
        sys.exit(status)
    _run_command_line()


def load_launcher() -> "Launcher":
    from trimtab.orchestration import launch

    return launch


def _run_command_line() -> None:
    """Python takes half a second to unload Dagster. Once all else is tidied, that is skipped."""
    status: object = None

    @atexit.register  # The first to be registered is the last to run.
    def leave() -> None:
        if isinstance(status, int) and "dagster" in sys.modules:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    from trimtab import cli

    try:
        cli.main(prog_name="trimtab", obj=load_launcher)
    except SystemExit as end:
        status = end.code
        raise


def _next_quickly(arguments: list[str]) -> int | None:
    values = {name: os.environ.get(name) or None for name in _OPTIONS.values()}
    flags = set()
    words = iter(arguments)
    for word in words:
        if word in _FLAGS:
            flags.add(word)
        elif word in _OPTIONS and (value := next(words, None)):
            values[_OPTIONS[word]] = value
        else:
            return None
    workspace, state_dir = Path(values["TRIMTAB_WORKSPACE"] or "."), values["TRIMTAB_STATE_DIR"]
    if not os.path.isdir(workspace) or (state_dir and not os.path.isdir(state_dir)):
        return None

    from trimtab.state import StateDir
    from trimtab.steering.selector.answer import print_answer

    return print_answer(
        StateDir.of(workspace, Path(state_dir) if state_dir else None),
        datetime.now(UTC),
        claim=values["TRIMTAB_CLAIM"],
        should_run="--should-run" in flags,
        hook="--hook" in flags,
        as_json="--json" in flags,
    )


if __name__ == "__main__":
    main()
