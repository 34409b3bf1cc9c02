"""Reads the signatures and trailers that agents leave on commits. Their absence proves nothing."""

import re
from typing import NamedTuple

from trimtab.inputs.harnesses import HARNESSES

_SIGNATURES = {
    harness.name: harness.commit_mark for harness in HARNESSES if harness.commit_mark
} | {
    # Agents whose transcripts Trimtab does not read.
    "copilot": r"<198982749\+copilot@|copilot-swe-agent\[bot\]",
    "cursor": r"<cursoragent@cursor\.com>|^cursor agent <",
    "devin": r"devin-ai-integration\[bot\]",
    "jules": r"google-labs-jules\[bot\]",
    "openhands": r"<openhands@all-hands\.dev>",
    "amp": r"<amp@ampcode\.com>",
    "junie": r"<junie@jetbrains\.com>",
    "droid": r"factory-droid\[bot\]",
    "qwen-code": r"<qwen-coder@alibabacloud\.com>",
    "warp": r"<agent@warp\.dev>",
    "crush": r"<crush@charm\.land>",
    "aider": r"@aider\.chat>|\(aider\) <",
}
_AGENTS = {harness: re.compile(mark, re.I) for harness, mark in _SIGNATURES.items()}
# These never work beside a person. They become co-authors when a pull request is squashed.
_HOSTED_ONLY = frozenset({"copilot", "jules"})
# Git's own trailer parser is not used, as a squash merge leaves trailers in mid-message.
_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by: *(.{1,300})", re.I | re.M)
_SESSION = re.compile(
    r"^[ \t]*(?:(?:\w+-)+session(?:-id)?|session-id|agent-logs-url|amp-thread-id)"
    r": *(\S{1,300})\s*$",
    re.I | re.M,
)
_MODEL = re.compile(r"(claude [a-z]+ [\d.]+)|aider \(([^)]+)\)", re.I)


class Marks(NamedTuple):
    harness: str | None
    model: str | None
    by_agent: bool
    """Whether the agent made the commit by itself, and did not only help a person."""
    session_ids: tuple[str, ...]


def read_marks(author: str, message: str) -> Marks:
    """The agent's marks on a commit. `author` has the form `Name <address>`."""
    co_authors = _CO_AUTHOR.findall(message)
    as_author = harness_of(author)
    harness = as_author or next(filter(None, map(harness_of, co_authors)), None)
    models = filter(None, map(_MODEL.match, co_authors))
    model = next((m[2] or re.sub(r"[ .]", "-", m[1].lower()) for m in models), None)
    ids = (value.rstrip("/").rpartition("/")[2] for value in _SESSION.findall(message))
    by_agent = as_author is not None or harness in _HOSTED_ONLY
    return Marks(harness, model, by_agent, tuple(dict.fromkeys(filter(None, ids))))


def harness_of(signature: str) -> str | None:
    return next((harness for harness, mark in _AGENTS.items() if mark.search(signature)), None)
