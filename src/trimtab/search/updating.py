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
from trimtab.search.elsewhere import NO_SESSION, other_commits
from trimtab.search.index import SearchIndex, open_index
from trimtab.search.passages import passages_of
from trimtab.storage.files import replacing
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse


def update_index(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Returns how many sessions were indexed."""
    path, version = workspace.state.search_index, workspace.version
    if warehouse.made_from == version:
        # One that is missing or damaged is written again.
        with suppress(TrimtabError), open_index(path) as index:
            if index.version() == version:
                return _catch_up(index, warehouse, workspace, workers)
    # A new file holds no trace of what an earlier release failed to redact.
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
    for session_id, _ in indexed - wanted:  # `NO_SESSION` is among them, and is written anew.
        index.remove(session_id)
    index.add(NO_SESSION, "", other_commits(warehouse))
    if stale := sorted(wanted - indexed):
        keys = pd.DataFrame(stale, columns=["id", "fingerprint"])
        shards = warehouse.stream(WITH_INPUTS, workers.shard_size(len(stale)), stale=keys)
        read = partial(passages_of, workspace.settings, workspace.inventory.repository)
        batches = workers.map(read, ([shard] for shard in shards))  # One call of git for each.
        for count, session in enumerate(chain.from_iterable(batches), 1):
            index.add(*session)
            if count % BATCH_ROWS == 0:  # A search waits while a transaction is being written.
                index.database.commit()
    index.database.commit()
    return len(stale)
