"""Which files a review may read, and their text."""

import os
import re
from contextlib import suppress
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_TEXT_FILE_BYTES
from trimtab.core.reach import root_of
from trimtab.core.redaction import redact
from trimtab.core.repository import Repository, find_repository
from trimtab.core.text import printable
from trimtab.core.text_files import open_input, read_text
from trimtab.inputs.git.command import git
from trimtab.inputs.inventory import NEVER_ENTERED
from trimtab.inputs.names import relative_to
from trimtab.inputs.workspace import Workspace

END_CHARS = 48_000
"""How many characters are kept from each end of a long file."""
_HOLDS_SECRETS = re.compile(
    r"(?i)\.env(\..*)?|.*\.(env|pem|key|p12|pfx|tfvars)|id_(rsa|dsa|ecdsa|ed25519)|trimtab\.toml"
    r"|\.(netrc|npmrc|pypirc|htpasswd)|\.?(secrets?|credentials?)(\.\w+)?"
)


class ReviewableFiles:
    """The files that a review may read. Creating it raises InputError if git fails.

    Paths inside the workspace are relative to it.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._root, self._state = str(workspace.root), str(workspace.state.root)
        repository, inventory = find_repository(self._root), workspace.inventory
        self.tracked = _listed(repository, "--cached")
        ignored = "--ignored", "--exclude-standard"
        self._ignored = {
            path.rstrip("/")
            for which in (["--cached"], ["--others", "--directory"])
            for path in _listed(repository, *which, *ignored)
        }
        tasks = [it for it in inventory.others.stamps if root_of(it, inventory.sources.tasks)]
        named = (*inventory.journals.stamps, *inventory.records.stamps, *tasks)
        self._known = {*self.tracked, *(relative_to(self._root, file) for file in named)}

    def allows(self, path: str) -> bool:
        """Whether the file may be read: it is tracked by git or is an input, and is not private."""
        return path in self._known and not self.is_private(path)

    def is_private(self, path: str) -> bool:
        """Whether git ignores the file, its name suggests secrets, or its path has a symlink.

        Trimtab's own state, and anything in a folder of `NEVER_ENTERED`, is private too.
        """
        file, parts = os.path.join(self._root, path), path.split("/")
        if root_of(file, [self._state]) or _HOLDS_SECRETS.fullmatch(parts[-1]):
            return True
        if os.path.isabs(path):  # Only the user can have named an input outside the workspace.
            return False
        places = ("/".join(parts[:depth]) for depth in range(len(parts) + 1))
        is_ignored = not self._ignored.isdisjoint(places) or not NEVER_ENTERED.isdisjoint(parts)
        return is_ignored or os.path.realpath(file) != file

    def text_of(self, path: str) -> str:
        """The file's redacted text, with line numbers kept. Empty if not allowed or unreadable."""
        try:
            text = _read(Path(self._root, path)) if self.allows(path) else ""
        except (InputError, OSError):
            return ""
        if len(text) > 2 * END_CHARS:
            # Whole words only, since a credential that is cut in two is not recognised.
            head = text[:END_CHARS].rpartition(" ")[0]
            tail = text[-END_CHARS:].partition("\n")[2]
            text = head + "\n" * text.count("\n", len(head), len(text) - len(tail)) + tail
        return redact(printable(text))


def _listed(repository: Repository | None, *options: str) -> list[str]:
    if not repository:
        return []
    here = [repository.prefix] if repository.prefix else []
    paths = git(repository, "ls-files", "-z", *options, "--", *here).split("\0")[:-1]
    # A folder above the workspace may be ignored, and so the whole workspace.
    return [path[len(repository.prefix) :] for path in paths]


def _read(file: Path) -> str:
    """The file's text. Plain UTF-8 is tried first, as `read_text` checks each line's encoding."""
    with open_input(file, MAX_TEXT_FILE_BYTES) as opened:
        data = opened.read()
    with suppress(UnicodeError):
        if b"\0" not in data[:1024]:
            return data.decode().replace("\r\n", "\n")
    return read_text(file)
