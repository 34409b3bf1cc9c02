"""Separates an agent's bookkeeping (its journal and state files) from its real output.

A file's *role* is journal, state or output. Its *material* is source, prose or data.
"""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal

from trimtab.core.evidence import Commit
from trimtab.settings.grading import GradingSettings

Role = Literal["journal", "state", "output"]
Material = Literal["source", "prose", "data"]
_DEFAULTS = GradingSettings()

_PROSE = (".md", ".mdx", ".markdown", ".txt", ".rst", ".org", ".adoc")
_DATA = (
    ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".svg", ".db", ".sqlite",
)  # fmt: skip
_BUILT = re.compile(
    r"(?:\.lock(?:b|file)?|[.-]lock\.(?:json|ya?ml|hcl|toml)|shrinkwrap\.json|\.sum|\.resolved"
    r"|\.snap|\.map|\.log|(?:\.min|\.bundle|\.pb|\.pb\.gw|_pb2\w*|[._]generated|\.gen|\.g)\.\w+)$",
    re.IGNORECASE,
)
_GENERATED_FOLDER = re.compile(r"(?i)(?:^|/)_*generated_*/")
_MEDIA = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".wav", ".mp3", ".ogg", ".mp4")
_NOT_ITS_OWN = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|(?:third|3rd)[-_]?party|node_modules|bower_components|site-packages"
    r"|\.?venv|\.yarn|dist|__pycache__|(?-i:Pods))/|^(?:deps|extern(?:al)?)/",
    re.IGNORECASE,
)
# `src/state/store.ts` and `roles/web/tasks/main.yml` are work, whatever their folders are called.
_NOTE_SUFFIXES = frozenset({"", ".md", ".txt", ".json", ".jsonl", ".log", ".csv", ".lock"})
_JOURNAL = (
    r"journals?|work ?logs?|diary|session[ -](?:\d+ )?(?:logs?|notes?|summary|reports?|wrap-?up)"
)
_STATE = r"state|status|tasks?|queue|handoff|heartbeat|memory|progress|metadata|bookkeeping"
_UPKEEP = (
    r"update[sd]?|add(?:ed|s)?|write|append|record|log|sync|save|refresh|bump|finali[sz]e"
    r"|complete|create"
)
_ENDING = r"(?: (?:entry|entries|files?|notes?|logs?|update))?(?:$| (?:for|with|and|after) | ?\W )"


def _subject_pattern(nouns: str, scopes: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:chore|docs|wip)\((?:{nouns}|{scopes})\)"
        rf"|\[?(?:{nouns})(?:\([^)]*\))?[\]:]"
        rf"|(?:(?:chore|docs|wip)(?:\([^)]*\))?: |\[\w+\] )?(?:(?:{_UPKEEP}) )?"
        rf"(?:(?:the|my|today's|daily|work|task|agent|session|cycle|[\d-]+) ){{0,3}}"
        rf"(?:{nouns}){_ENDING}",
        re.IGNORECASE,
    )


_JOURNAL_SUBJECT = _subject_pattern(_JOURNAL, "sessions?|logs?")
_STATE_SUBJECT = _subject_pattern(_STATE, "todo|tracking")
# "Add the triage session log" writes one; "Add search to the session log" builds something.
_WRITES_A_JOURNAL = re.compile(
    rf"(?:\w+(?:\([^)]*\))?: )?(?:{_UPKEEP}) (?:(?!(?:to|in|of|for|on|from|with) )\S+ ){{0,5}}"
    r"(?:session log|journal entry)$",
    re.IGNORECASE,
)
_TIDIES_A_NOTE = re.compile(
    r"chore(?:\([^)]*\))?: (?:\S+ ){1,3}"
    r"(?!readme|changelog|contributing|\S*docs?/)\S+\.md(?: file)?(?: \W|$)",
    re.IGNORECASE,
)
_TOKEN_COMMIT = re.compile(
    r"(?:(?:chore|ci)(?:\([^)]*\))?: )?(?:empty commit|keep-?alive$"
    r"|(?:re-?trigger|trigger|re-?run|kick) (?:the )?(?:ci|checks|build|pipeline)(?: again)?$"
    r"|(?:bump|update|refresh) (?:the )?(?:last[ -]\w+ )?timestamps?$)",
    re.IGNORECASE,
)
_SESSION_NOTE = re.compile(
    r"(?<![a-z])session[-_](?:\d+[-_])?(?:log|notes?|report|summary)[-_\d]*\.(?:md|txt)$"
    r"|(?:^|/)(?:memory|logs)/\d{4}-\d\d-\d\d\.md$"
    r"|\d{4}-?\d\d-?\d\dt\d\d[-:]?\d\d[^/]*\.(?:md|txt)$"  # Stamped to the minute by a runner.
)
_OWN_NOTE = re.compile(
    r"(?:(?:^|/)(?:state|status|queue|heartbeat|handoff|scratchpad|blockers|next|now)"
    r"|(?:^|[/_-])progress)\.(?:md|txt|jsonl?|ya?ml)$"
)
_DOCS = re.compile(r"/(?:docs?|documentation)/")
_RUNNING_NOTE = re.compile(
    r"\d{3}|\d\d-\d\d|(?:session|task|cycle|run|day)[-_]?\d"
    r"|(?:^|/)(?:current|latest|active|next|queue|backlog|todo|done|log|notes)[./]"
    r"|(?:^|/)(?:current|latest|active|next|last)[-_](?:state|status|tasks?|session|steps|run)\."
)


@lru_cache(maxsize=4096)
def material_of(path: str) -> Material:
    """Whether a file is prose, data or source. Unknown types are source: no list has them all."""
    name = path.rpartition("/")[2].lower()
    if name.endswith(_PROSE):
        return "prose"
    is_marker = name.rfind(".") == 0 and not name.endswith(("rc", "ignore"))  # Such as `.session`.
    return "data" if name.endswith(_DATA) or is_marker or _BUILT.search(name) else "source"


@lru_cache(maxsize=4096)
def is_named_as_generated(path: str) -> bool:
    """Whether the path looks like a lock file, a build's output or vendored code."""
    # Pictures and sounds are generated on purpose, as the work itself.
    is_generated = _GENERATED_FOLDER.search(path) and not path.lower().endswith(_MEDIA)
    return bool(is_generated or _BUILT.search(path) or _NOT_ITS_OWN.search(path))


def path_role(path: str, settings: GradingSettings) -> Role:
    return _path_role(path, settings.journal_paths, settings.state_paths)


def is_named_as_work(path: str, settings: GradingSettings) -> bool:
    return _is_among(f"/{path.lower()}", settings.work_paths)


@lru_cache(maxsize=4096)
def _path_role(path: str, journal_paths: tuple[str, ...], places: tuple[str, ...]) -> Role:
    lowered = "/" + path.replace("\\", "/").lower()
    if is_own_note(lowered):
        return "state"
    if PurePosixPath(lowered).suffix not in _NOTE_SUFFIXES:
        return "output"
    if _is_among(lowered, journal_paths) or is_session_note(lowered):
        return "journal"
    if _is_documentation(lowered):
        # `docs/sessions/` is a chapter of the manual, unless the settings name it in full.
        outside = _DOCS.split(lowered, maxsplit=1)[0] + "/docs/"
        places = tuple(
            place
            for place in places
            if not place.endswith("/") or _DOCS.search(f"/{place}") or _is_among(outside, (place,))
        )
    return "state" if _is_among(lowered, places) else "output"


def _is_documentation(path: str) -> bool:
    """Whether it is a page under `docs/` whose name has no date, number or word like "backlog"."""
    *outside, inside = _DOCS.split(path, maxsplit=1)
    return bool(outside) and inside.endswith((".md", ".txt")) and not _RUNNING_NOTE.search(inside)


def is_session_note(path: str) -> bool:
    """Whether the file is named like a journal, such as `session-log.md`, in any folder."""
    return _SESSION_NOTE.search(path[-200:].lower()) is not None


def is_own_note(path: str) -> bool:
    """Whether the file is named like an agent's state file, such as `status.md`, in any folder."""
    return _OWN_NOTE.search(path[-200:].lower()) is not None


def commit_role(commit: Commit, settings: GradingSettings) -> Role:
    """The commit's role, from its files if they are known, or else from its subject."""
    if roles := {path_role(path, settings) for path in commit.paths}:
        return "output" if "output" in roles else "state" if "state" in roles else "journal"
    subject = commit.subject.strip()[:200]
    if _JOURNAL_SUBJECT.match(subject) or _WRITES_A_JOURNAL.match(subject):
        return "journal"
    chores = (_STATE_SUBJECT, _TIDIES_A_NOTE, _TOKEN_COMMIT)
    return "state" if any(chore.match(subject) for chore in chores) else "output"


def is_upkeep(subject: str) -> bool:
    return commit_role(Commit(subject), _DEFAULTS) != "output"


def is_upkeep_file(path: str) -> bool:
    return path_role(path, _DEFAULTS) != "output"


def _is_among(path: str, places: tuple[str, ...]) -> bool:
    return any(
        f"/{place}" in path if place.endswith("/") else path.endswith(f"/{place}")
        for place in map(str.lower, places)
    )
