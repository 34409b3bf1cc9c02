"""Reads the text that a session appended to a shared journal file, such as `2026-01-05.md`.

Such a session has no journal entry of its own, so the lines that its commits added are used as its
*account*: its own description of what it did. A *page* is one journal file.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import orjson
import pandas as pd

from trimtab.core.errors import InputError
from trimtab.core.limits import MIB
from trimtab.core.repository import Repository
from trimtab.core.versions import digest
from trimtab.inputs.git.clues import Clues
from trimtab.inputs.git.content import blob_sizes, read_blobs
from trimtab.inputs.git.grouping import Found
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.parse import parse_account
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row, from_json
from trimtab.storage.warehouse import Warehouse

MAX_PAGE_BYTES = MIB
MAX_PAGES = 3

_DAYS_PAGE = re.compile(r"(?:^|/)20\d\d-\d\d-\d\d(?:-[^\W\d][\w-]{0,30})?\.md$")
_VERSIONS = """
    SELECT (id, path), (old_blob, new_blob)
    FROM (SELECT id, unnest(paths) AS path, unnest(old_blobs) AS old_blob,
                 unnest(new_blobs) AS new_blob FROM commits SEMI JOIN adding USING (id))
    SEMI JOIN adding USING (id, path) WHERE new_blob <> ''"""

Versions = dict[str, tuple[str, str]]
"""For each page's path, the ids of its git blobs before and after the session."""


def with_appended_text(
    warehouse: Warehouse, workspace: Workspace, found: Sequence[Found], sessions: Sequence[Clues]
) -> list[Found]:
    entries = Counter(it.entry_path for it in sessions if it.entry_path)
    journals = {path for path in entries if path.endswith((".md", ".txt"))}
    unlisted = {place: it for place, it in enumerate(found) if it.time}
    pages = _versions(warehouse, unlisted, journals)
    # The session that began such a page must not be credited with what the others added.
    shared = {page for own in pages.values() for page in own if entries[page] == 1}
    began = {it.id for it in sessions if it.entry_path in shared}
    pages |= _versions(warehouse, {n: it for n, it in enumerate(found) if it.id in began}, shared)
    keys = {place: digest(repr(versions)) for place, versions in pages.items()}
    if repository := workspace.inventory.repository:
        with suppress(InputError):  # The `commits` asset reports a git that does not work.
            _catch_up(warehouse, workspace, repository, {keys[n]: pages[n] for n in pages})
    stored = warehouse.pairs("SELECT key, entry FROM appended_text WHERE entry IS NOT NULL")
    told = list(found)
    for place, key in keys.items():
        if account := from_json(Entry, stored.get(key)):
            own = tuple(page for page in pages[place] if page in journals)
            work = replace(found[place].work, account=account, journal_files=own)
            told[place] = found[place]._replace(work=work)
    return told


def _versions(
    warehouse: Warehouse, found: Mapping[int, Found], journals: Collection[str]
) -> dict[int, Versions]:
    edits = [
        (place, commit.id, path)
        for place, session in found.items()
        for commit in session.work.commits
        for path in commit.paths
        if path in journals or _DAYS_PAGE.search(path)
    ]
    warehouse.as_view("adding", id=[it[1] for it in edits], path=[it[2] for it in edits])
    blobs = warehouse.pairs(_VERSIONS)
    pages: dict[int, Versions] = {}
    for place, commit_id, path in edits:
        old, new = blobs.get((commit_id, path), ("", ""))
        # A new file that is not a journal, such as a dated blog post, is output, not an account.
        if old or (new and path in journals):
            own = pages.setdefault(place, {})
            own[path] = own.get(path, (old,))[0], new
    return {place: own for place, own in pages.items() if len(own) <= MAX_PAGES}


def _catch_up(
    warehouse: Warehouse, workspace: Workspace, repository: Repository, wanted: dict[str, Versions]
) -> None:
    version = int(workspace.readers_version, 16)

    def read(stale: pd.DataFrame) -> Iterator[Row]:
        blobs = {key: set(chain(*wanted[key].values())) - {""} for key in stale["key"]}
        sizes = blob_sizes(repository, set().union(*blobs.values()))
        small = {blob: size for blob, size in sizes.items() if size <= MAX_PAGE_BYTES}
        groups = [{blob: small[blob] for blob in own & small.keys()} for own in blobs.values()]
        for key, texts in zip(blobs, read_blobs(repository, groups), strict=True):
            entry = _account(wanted[key], texts) if blobs[key] <= texts.keys() else None
            stored = entry and orjson.dumps(entry).decode()
            yield {"key": key, "entry": stored, "fingerprint": version}

    warehouse.as_view("appending", key=wanted)
    query = "SELECT key, ?::UBIGINT AS fingerprint FROM appending"
    update_rows(warehouse, "appended_text", query, version, key="key", build=read)


def _account(versions: Versions, texts: dict[str, bytes]) -> Entry | None:
    added: list[bytes] = []
    for old, new in versions.values():
        before = {line for line in texts.get(old, b"").splitlines() if line.strip()}
        added += (line for line in texts[new].splitlines() if line not in before)
    entry = parse_account("", b"\n".join(added).decode(errors="replace"))
    return entry if entry.sections else None
