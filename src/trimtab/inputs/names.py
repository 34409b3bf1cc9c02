"""The names by which a record, a journal and a transcript can be seen to be one session.

A name begins with its rank. Rank 1 and 2 are proof; rank 3 also needs the times to be close.
"""

import os
import re
from collections.abc import Iterable

JUDGE_FOLDER = "trimtab-judge-"
"""Begins the name of a folder that the judge runs in. What is done there is no session."""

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
    """Its path, and the part of it that stays the same on another machine."""
    parts = path.replace("\\", "/").removesuffix(".zst").split("/")
    name = next((part for part in reversed(parts) if part not in _GENERIC), "")
    return [f"1path:{path}", f"{2 if _DISTINCTIVE.search(name) else 3}name:{name}"]


def of_journal(path: str) -> list[str]:
    return [f"1path:{path}", *of_written([path])]


def of_written(paths: Iterable[str]) -> list[str]:
    """Files that a session wrote, any of which may be its journal."""
    notes = (path.replace("\\", "/") for path in paths if path.lower().endswith(".md"))
    return [f"3tail:{'/'.join(path.split('/')[-2:])}" for path in notes]


def in_file_name(path: str) -> list[str]:
    """The id in a name such as `autonomous-session-d126.md`."""
    token = _LAST_TOKEN.search(os.path.basename(path))
    return by_id(token[1]) if token and not token[1].isalpha() else []
