"""The entry point.

Every agent waits for `trimtab next`, and importing Click would be a third of that wait. So its
usual forms are answered here. Anything else, mistakes included, goes to the full command line.
"""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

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
    from trimtab import cli

    cli.main(prog_name="trimtab")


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

    from trimtab.selector.answer import print_answer
    from trimtab.state import StateDir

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
