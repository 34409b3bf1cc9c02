"""Which sessions the judge is shown, in which order."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd

from trimtab.core.errors import InputError
from trimtab.core.text_files import read_text
from trimtab.grading.judge.digest import EARLIER_TITLES, Context, Digest, make_digest
from trimtab.grading.judge.verdicts import read_verdicts
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.journals.as_written import as_written
from trimtab.inputs.journals.markdown import read_blocks
from trimtab.inputs.workspace import Workspace
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

_READ_AT_ONCE = 64
_ASKED_FOR = "SELECT id FROM to_judge ORDER BY position"
_QUEUE = f"""
    WITH placed AS (
        SELECT *, list_position(?::VARCHAR[], id) AS place, list(title) OVER (
            ORDER BY time, id ROWS BETWEEN {EARLIER_TITLES} PRECEDING AND 1 PRECEDING) AS earlier
        FROM judge_keys JOIN sessions USING (id))
    SELECT id, content_key, earlier FROM placed
    WHERE content_key IS NOT NULL AND (place IS NOT NULL OR NOT is_bare)
    ORDER BY place NULLS LAST, time DESC, id"""


def judge_first(warehouse: Warehouse, workspace: Workspace, ids: Sequence[str]) -> None:
    """Put these sessions first in the judge's queue, and request a run if one is needed."""
    asked_before = warehouse.column(_ASKED_FOR)
    warehouse.store("to_judge", ({"id": id} for id in ids))
    if not (ids and workspace.settings.judge.may_send):
        return
    keys = warehouse.pairs(
        "SELECT id, content_key FROM judge_keys WHERE list_contains(?::VARCHAR[], id)", list(ids)
    )
    verdicts = read_verdicts(workspace.state, workspace.settings.judge)
    final = {key for key, verdict in verdicts.items() if verdict.is_final}
    to_come = {id for id in ids if keys.get(id) and keys[id] not in final}
    # The judge schedules its own retries, but under --as-of their time never comes.
    if to_come.difference(asked_before) or (to_come and workspace.request.as_of):
        warehouse.build.due = workspace.now


def waiting_digests(
    warehouse: Warehouse, workspace: Workspace, scored: Container[str]
) -> Iterator[Digest]:
    """A digest (what the judge reads) of each unscored session: requested ones, then the newest.

    Digests are built lazily, since few are sent.
    """
    queue = warehouse.rows(_QUEUE, warehouse.column(_ASKED_FOR))
    waiting = (item for item in queue if item["content_key"] not in scored)
    purpose = _purpose(workspace.root)
    query = f"""
        SELECT i.*, category, file FROM ({WITH_INPUTS}) AS i JOIN classifications USING (id)
        LEFT JOIN journal_sections ON key = journal_key"""
    while items := list(islice(waiting, _READ_AT_ONCE)):
        ids = pd.DataFrame({"id": [item["id"] for item in items]})
        rows = {row["id"]: row for batch in warehouse.stream(query, stale=ids) for row in batch}
        for item in items:
            yield _digest(rows[item["id"]] | item, purpose, workspace)


def _digest(row: Row, purpose: str, workspace: Workspace) -> Digest:
    session = session_inputs(row, workspace.settings)
    journal, file = session.journal, row["file"]
    is_one_entry = file and not (row["pages"] or session.journal_files)
    written = as_written(journal, _text_of(file)) if journal and is_one_entry else ""
    context = Context(written, purpose, tuple(row["earlier"] or ()))
    return make_digest(session, row["content_key"], row["category"], context)


def _purpose(workspace: Path) -> str:
    """The README's opening prose. A link that leads out of the workspace is not followed."""
    readme = os.path.realpath(workspace / "README.md")
    text = _text_of(readme) if Path(readme).is_relative_to(workspace) else ""
    prose = (block.text for block in read_blocks(text) if block.kind != "fence")
    return "\n".join(line for line in prose if not line.startswith(("<", "!", "[")))


def _text_of(file: str) -> str:
    with suppress(InputError, OSError):
        return read_text(Path(file))
    return ""
