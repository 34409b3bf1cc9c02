"""Times for journals that give none: when git first saw the file, else when it was written."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

_TIMEOUT_SECONDS = 120
_MAX_PATHSPECS = 200
# A workspace's own config must not choose programs to run, or hosts to fetch from.
_GIT_LOG = (
    "git", "--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=false",
    "-c", "protocol.allow=never", "-c", "log.follow=false", "log", "--no-show-signature",
    "--no-ext-diff", "--no-textconv", "--no-color", "--root", "--reverse", "--topo-order",
    "--find-renames=100%", "--diff-filter=AR", "--name-status", "-z", "--format=%x01%at",
)  # fmt: skip
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}


def fallback_times(files: Sequence[Path]) -> dict[Path, tuple[datetime, str]]:
    """Each file's time and its source, `git` or `mtime`. A file that has gone is left out."""

    @cache
    def repository_of(folder: Path) -> Path | None:
        if os.path.exists(folder / ".git"):
            return folder
        return None if folder == folder.parent else repository_of(folder.parent)

    names: defaultdict[Path, dict[Path, str]] = defaultdict(dict)
    for file in files:
        real = Path(os.path.realpath(file))
        if root := repository_of(real.parent):
            names[root][file] = real.relative_to(root).as_posix()
    times: dict[Path, tuple[datetime, str]] = {}
    for root, wanted in names.items():
        seen = _first_seen(root, {name.partition("/")[0] for name in wanted.values()})
        times.update((file, (seen[name], "git")) for file, name in wanted.items() if name in seen)
    for file in files:
        if file not in times:
            with suppress(OSError):
                times[file] = datetime.fromtimestamp(file.stat().st_mtime, UTC), "mtime"
    return times


def _first_seen(root: Path, folders: set[str]) -> dict[str, datetime]:
    """By the author's date, which a clone or a rebase keeps. A moved file keeps its date."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        log = subprocess.run(
            [*_GIT_LOG, "--", *(sorted(folders) if len(folders) <= _MAX_PATHSPECS else ())],
            cwd=root,
            env=inherited | _ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return {}
    seen: dict[str, datetime] = {}
    moment = None
    words = iter(os.fsdecode(log).split("\0"))
    for word in words:
        status = word.strip()
        if status.startswith("\x01"):
            with suppress(ValueError, OverflowError, OSError):
                moment = datetime.fromtimestamp(int(status[1:]), UTC)
        elif status and moment:
            origin = next(words, "") if status.startswith("R") else ""
            seen.setdefault(next(words, ""), seen.get(origin, moment))
    return seen
