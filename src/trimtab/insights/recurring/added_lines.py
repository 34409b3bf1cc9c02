"""Reads the lines that recent commits added to notes, logs and queues, and to new files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson
import pandas as pd

from trimtab.core.limits import MAX_COMPARED_FILE_BYTES
from trimtab.core.redaction import redact
from trimtab.core.repository import Repository
from trimtab.core.text import printable
from trimtab.inputs.bookkeeping import is_named_as_generated, material_of
from trimtab.inputs.git.content import blob_sizes, read_blobs
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

MAX_FILES = 30
"""The most files that are read from one commit. Those with the fewest changed lines come first."""
MAX_LINES = 200
"""The most added lines kept for one file. The middle is cut, since notes end with next steps."""
MAX_LINE_CHARS = 400
MAX_JSON_BYTES = 256 * 1024
"""Larger JSON files are skipped: they are data, which is slow to compare and says little."""

_WRAP = re.compile(rb"\r?\n(?<=[^\n]{50}[^\n.:|]\n) *(?=[a-z(`])(?![\w -]{1,30}: )")
_EDITS = """
    SELECT id, path, old, new
    FROM (SELECT id, unnest(paths) AS path, unnest(old_blobs) AS old, unnest(new_blobs) AS new,
                 unnest(lines) AS lines FROM commits SEMI JOIN unread USING (id))
    WHERE new <> '' AND lines > 0 ORDER BY id, lines, path"""


class AddedLine(NamedTuple):
    path: str
    text: str
    heading: str = ""
    """The heading that the line is under."""


class _Edit(NamedTuple):
    path: str
    old: str
    new: str


def read_added_lines(
    warehouse: Warehouse, repository: Repository, commits: str, version: str
) -> dict[str, list[AddedLine]]:
    """The lines added by each commit in the table `commits`. Each is read from git only once."""

    def read(stale: pd.DataFrame) -> Iterator[Row]:
        warehouse.as_view("unread", id=stale["id"])
        edits: dict[str, list[_Edit]] = defaultdict(list)
        for commit, *edit in warehouse.connection.execute(_EDITS).fetchall():
            if len(edits[commit]) < MAX_FILES and _is_read(_Edit(*edit)):
                edits[commit].append(_Edit(*edit))
        blobs = [{b for it in edits[id] for b in (it.old, it.new) if b} for id in stale["id"]]
        sizes = blob_sizes(repository, set().union(*blobs))
        limits = {
            b: _limit(it.path) for id in stale["id"] for it in edits[id] for b in (it.old, it.new)
        }
        small = {blob: size for blob, size in sizes.items() if size <= limits[blob]}
        groups = [{blob: small[blob] for blob in own & small.keys()} for own in blobs]
        for commit, texts in zip(stale["id"], read_blobs(repository, groups), strict=True):
            added = orjson.dumps({edit.path: _added_text(edit, texts) for edit in edits[commit]})
            yield {"id": commit, "texts": added.decode(), "fingerprint": fingerprint}

    fingerprint = int(version, 16)
    wanted = f"SELECT id, ?::UBIGINT AS fingerprint FROM {commits}"
    update_rows(warehouse, "added_lines", wanted, fingerprint, build=read)
    stored = warehouse.pairs("SELECT id, texts FROM added_lines")
    return {commit: list(_lines(orjson.loads(texts))) for commit, texts in stored.items()}


def _limit(path: str) -> int:
    return MAX_JSON_BYTES if path.endswith(".json") else MAX_COMPARED_FILE_BYTES


def _is_read(edit: _Edit) -> bool:
    if edit.path.endswith(".log"):
        return True
    is_note = material_of(edit.path) != "source" or edit.path.endswith((".yaml", ".yml"))
    return (is_note or not edit.old) and not is_named_as_generated(edit.path)


def _added_text(edit: _Edit, texts: Mapping[str, bytes]) -> str:
    """The lines that the file gained, each below its heading."""
    if edit.new not in texts or (edit.old and edit.old not in texts):
        return ""
    before, after = (_unwrapped(edit.path, texts.get(blob, b"")) for blob in (edit.old, edit.new))
    gained = Counter(after) - Counter(before)
    added: list[bytes] = []
    heading: list[bytes] = []
    for line in after:
        if line.startswith(b"#"):
            heading = [line]
        elif line and gained.get(line):
            gained[line] -= 1
            added += [*heading, line[: 4 * MAX_LINE_CHARS]]
            heading = []
    # Redact all the lines together, since a private key spans several.
    lines = redact(printable(b"\n".join(added).decode(errors="replace"))).split("\n")
    if len(lines) > MAX_LINES:
        lines[MAX_LINES // 2 : -MAX_LINES // 2] = ["#"]
    return "\n".join(line.strip()[:MAX_LINE_CHARS] for line in lines)


def _unwrapped(path: str, text: bytes) -> list[bytes]:
    """The file's lines, with wrapped sentences rejoined and whitespace normalised."""
    lines = (_WRAP.sub(b" ", text) if material_of(path) == "prose" else text).splitlines()
    return [b" ".join(line.split()) for line in lines]


def _lines(texts: Mapping[str, str]) -> Iterator[AddedLine]:
    for path, text in texts.items():
        heading = ""
        for line in text.splitlines():
            if line.startswith("#"):
                heading = line.lstrip("# ")
            else:
                yield AddedLine(path, line, heading)
