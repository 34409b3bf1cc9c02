"""Finds dates in git for undated journals that are outside the workspace's own git history."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository, find_repository
from trimtab.inputs.git.history import list_commits, read_commits


def first_committed(files: Iterable[str], workspace: str) -> dict[str, datetime]:
    """When each file was first committed, for files in another repository or behind a link.

    The other files get their dates from the `entry_commits` table.
    """
    home = find_repository(workspace)
    folders = defaultdict(list)
    for file in files:
        folders[os.path.dirname(file)].append(file)
    times: dict[str, datetime] = {}
    for folder, held in folders.items():
        repository = find_repository(folder)
        if repository and not (home and repository == _below(home, folder, workspace)):
            with suppress(InputError):
                seen = _first_seen(repository)
                times |= {f: seen[name] for f in held if (name := os.path.basename(f)) in seen}
    return times


def _below(home: Repository, folder: str, workspace: str) -> Repository:
    inside = os.path.join(folder, "").removeprefix(os.path.join(workspace, ""))
    return home._replace(prefix=home.prefix + inside.replace(os.sep, "/"))


def _first_seen(repository: Repository) -> dict[str, datetime]:
    seen: dict[str, datetime] = {}
    for commit in read_commits(repository, list_commits(repository), count_lines=False):
        for old, new in zip(commit.moved_from, commit.moved_to, strict=True):
            seen[new] = seen.get(old, commit.time)
        seen |= dict.fromkeys(commit.added, commit.time)
    return seen
