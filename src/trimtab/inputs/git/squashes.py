"""Reads which commits a squash or a cherry-pick replaces, from its message."""

import re
from typing import NamedTuple

MAX_SQUASHED = 100

_REQUEST_IN_TITLE = re.compile(
    r" \((?:[#!]|pull request #)(\d{1,9})\)$"  # GitHub, Gitea, Bitbucket Cloud
    r"|^(?:Merged PR |Pull request #)(\d{1,9}): "  # Azure DevOps, Bitbucket Server
)
_REQUEST_IN_BODY = re.compile(
    r"^(?:See merge request \S{0,300}!|Reviewed-on: \S{1,300}/pulls/)(\d{1,9})\s*?$",
    re.M,
)  # GitLab, Gitea
_BY_GIT = re.compile(r"^Squashed commit of the following:", re.M)
_LISTED = re.compile(r"^(?:\* | {4})(\S.*)", re.M)
_DESCRIBED = re.compile(r"(?:^- |\A\n*|(?<=\n\n))(?![*-] |[\w-]{1,20}-by: )(\w.*)", re.M)
_SQUASHED_ID = re.compile(r"^commit ([0-9a-f]{40,64})\b", re.M)
_PICKED_ID = re.compile(r"^\(cherry picked from commit ([0-9a-f]{40,64})\)", re.M)


class Squash(NamedTuple):
    pull_request: int | None
    subjects: list[str]
    """Its title, then each line that may be a commit's subject. Empty if it is no squash."""
    ids: list[str]


def read_squash(message: str) -> Squash:
    title, _, body = message.strip().partition("\n")
    title = title.rstrip()
    request = _REQUEST_IN_TITLE.search(title) or _REQUEST_IN_BODY.search(body)
    if not (request or _BY_GIT.search(message)):
        return Squash(None, [], _PICKED_ID.findall(body)[:MAX_SQUASHED])
    subjects = [_REQUEST_IN_TITLE.sub("", title), *_LISTED.findall(body), *_DESCRIBED.findall(body)]
    return Squash(
        int(next(filter(None, request.groups()))) if request else None,
        list(dict.fromkeys(subjects))[:MAX_SQUASHED],
        [*_SQUASHED_ID.findall(body), *_PICKED_ID.findall(body)][:MAX_SQUASHED],
    )
