"""Builds the names that match up the record, journal entry and transcript of one session.

A name starts with its rank, as in `1path:/logs/a.jsonl` or `3id:42`. Sharing a name of rank 1 or 2
proves a match. Rank 3 also needs the times to be close.
"""

import os
import re
from collections.abc import Iterable

JUDGE_FOLDER = "trimtab-judge-"
"""The name prefix of the folders that the judge runs in. Runs there are not counted as sessions."""

_GENERIC = frozenset({"conversation.jsonl", "events.jsonl", "trajectory.json", "agent", ""})
_DISTINCTIVE = re.compile(r"(?=[a-f]{0,7}\d)(?=\d{0,7}[a-f])[0-9a-f]{8}")  # A hash, not a date.
_LAST_TOKEN = re.compile(r"[-_]([0-9a-z]{4,40})\.\w+$")


def relative_to(workspace: str, file: str) -> str:
    """How a file is shown and keyed: relative inside the workspace, absolute outside it."""
    return file.removeprefix(os.path.join(workspace, "")).replace(os.sep, "/")


def by_id(session_id: str | None) -> list[str]:
    if not session_id:
        return []
    return [f"{2 if _DISTINCTIVE.search(session_id) else 3}id:{session_id}"]


def of_transcript(path: str) -> list[str]:
    """A transcript's names: its path, and the part of it that is the same on another machine."""
    parts = path.replace("\\", "/").removesuffix(".zst").split("/")
    name = next((part for part in reversed(parts) if part not in _GENERIC), "")
    return [f"1path:{path}", f"{2 if _DISTINCTIVE.search(name) else 3}name:{name}"]


def of_journal(path: str) -> list[str]:
    return [f"1path:{path}", *of_written([path])]


def of_written(paths: Iterable[str]) -> list[str]:
    """Names for the Markdown files that a session wrote, since any of them may be its journal."""
    notes = (path.replace("\\", "/") for path in paths if path.lower().endswith(".md"))
    return [f"3tail:{'/'.join(path.split('/')[-2:])}" for path in notes]


def in_file_name(path: str) -> list[str]:
    """The name for the id in a file name, such as `d126` in `autonomous-session-d126.md`."""
    token = _LAST_TOKEN.search(os.path.basename(path))
    return by_id(token[1]) if token and not token[1].isalpha() else []
