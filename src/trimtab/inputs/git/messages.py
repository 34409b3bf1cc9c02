"""Reads whole commit messages, of which the warehouse keeps only the first line."""

import re
from collections.abc import Collection

from trimtab.core.redaction import excerpt
from trimtab.core.repository import Repository
from trimtab.inputs.git.command import git

MAX_MESSAGE_CHARS = 2000
_TRAILER = re.compile(r"(?im)^[\w-]{1,30}-by: .*\n?")
_LISTING = ("rev-list", "--stdin", "--no-walk", "--ignore-missing", "--encoding=UTF-8")


def read_messages(repository: Repository | None, ids: Collection[str]) -> dict[str, str]:
    """Each commit's message by id, redacted, and without the trailers that name people."""
    if not (repository and ids):
        return {}
    words = git(repository, *_LISTING, "--format=%x00%H%x00%B%x00", commits=ids).split("\0")
    texts = (excerpt(_TRAILER.sub("", it).strip(), MAX_MESSAGE_CHARS) for it in words[2::3])
    return dict(zip(words[1::3], texts, strict=False))
