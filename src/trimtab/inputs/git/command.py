"""Runs git so that it only reads.

Callers use plumbing commands, which ignore the settings that name pagers, diff programs and
signature checkers. The options here close the remaining ways to run, write or fetch anything.
"""

import os
import subprocess
from collections.abc import Collection, Iterable

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_GIT_SECONDS
from trimtab.core.repository import Repository
from trimtab.core.text import one_line

_GIT = (
    "git", "--no-pager", "--literal-pathspecs", "--no-replace-objects",
    "-c", "core.fsmonitor=false", "-c", "protocol.allow=never",
)  # fmt: skip
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
DIFF_TREE = ("diff-tree", "--stdin", "-r", "--root", "--no-ext-diff", "--no-textconv", "--no-color")


def git(repository: Repository, *arguments: str, commits: Iterable[str] = ()) -> str:
    """Run git with `commits` on standard input. Raises InputError with git's error message."""
    given = "".join(f"{commit}\n" for commit in commits).encode()
    return git_bytes(repository, *arguments, given=given).decode(errors="replace")


def git_bytes(repository: Repository, *arguments: str, given: bytes) -> bytes:
    # Inside a hook, variables such as GIT_DIR would point at some other repository.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=repository.root,
            env=inherited | _ENVIRONMENT,
            input=given,
            capture_output=True,
            timeout=MAX_GIT_SECONDS,
            check=False,
        )
    except OSError as error:
        raise InputError("unreadable", f"git could not be started: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise InputError("unreadable", f"git took over {MAX_GIT_SECONDS} seconds") from error
    if done.returncode:
        raise InputError("unreadable", one_line(done.stderr.decode(errors="replace"), 300))
    return done.stdout


def with_content(repository: Repository, commits: Collection[str], *paths: str) -> list[str]:
    """The commits that git can diff in these paths without content that a partial clone lacks."""
    listing = ("rev-list", "--stdin", "--no-walk", "--objects", "--quiet", "--missing=print")
    both_sides = [name for commit in commits for name in (commit, f"{commit}^@")]
    missing = set(git(repository, *listing, commits=both_sides).replace("?", "").split())
    if not missing:
        return list(commits)
    options = ("--always", "--raw", "--format=%x00%H")
    changes = git(repository, *DIFF_TREE, *options, "--", *paths, commits=commits).split("\0")
    return [words[0] for words in map(str.split, changes[1:]) if missing.isdisjoint(words)]
