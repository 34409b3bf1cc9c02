"""Brings the search index up to date with the sessions."""

from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd

from trimtab.core.errors import TrimtabError
from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.inputs.workspace import Workspace
from trimtab.search.elsewhere import NO_SESSION
from trimtab.search.index import Passage, SearchIndex, open_index
from trimtab.search.passages import HASH_CHARS, passages_of
from trimtab.storage.files import replacing
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

MOST_OTHER_COMMITS = 1000


def update_index(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Update or rebuild the index, and return how many sessions were indexed."""
    path, version = workspace.state.search_index, workspace.version
    if warehouse.made_from == version:
        # If the index is missing or damaged, fall through and rebuild it.
        with suppress(TrimtabError), open_index(path) as index:
            if index.version() == version:
                return _catch_up(index, warehouse, workspace, workers)
    # Rebuild in a new file, so that nothing remains of secrets an earlier release did not redact.
    with replacing(path) as new:
        new.write_bytes(b"")
        with open_index(new) as index:
            index.start(version)
            added = _catch_up(index, warehouse, workspace, workers)
        Path(f"{path}-journal").unlink(missing_ok=True)  # SQLite would apply it to the new file.
    warehouse.made_from = version
    return added


def _catch_up(
    index: SearchIndex, warehouse: Warehouse, workspace: Workspace, workers: WorkerPool
) -> int:
    wanted = warehouse.pairs("SELECT id, fingerprint::VARCHAR FROM sessions").items()
    indexed = index.fingerprints().items()
    # This always includes `NO_SESSION`, which is added again below.
    for session_id, _ in indexed - wanted:
        index.remove(session_id)
    index.add(NO_SESSION, "", _other_commits(warehouse))
    if stale := sorted(wanted - indexed):
        keys = pd.DataFrame(stale, columns=["id", "fingerprint"])
        shards = warehouse.stream(WITH_INPUTS, workers.shard_size(len(stale)), stale=keys)
        read = partial(passages_of, workspace.settings, workspace.inventory.repository)
        batches = workers.map(read, ([shard] for shard in shards))  # One git call per shard.
        for count, session in enumerate(chain.from_iterable(batches), 1):
            index.add(*session)
            if count % BATCH_ROWS == 0:  # Commit often, as a write in progress blocks searches.
                index.database.commit()
    index.database.commit()
    return len(stale)


def _other_commits(warehouse: Warehouse) -> list[Passage]:
    """The commits that are in no session, as passages, newest first."""
    rows = warehouse.rows(
        """SELECT id, time, subject FROM commits JOIN commits_left_out USING (id)
           WHERE reason NOT IN ('merge', 'empty', 'duplicate') ORDER BY time DESC, id LIMIT ?""",
        MOST_OTHER_COMMITS,
    )
    return [
        Passage("commit", f"{it['id'][:HASH_CHARS]}, {it['time']:%Y-%m-%d}", it["subject"])
        for it in rows
    ]
