"""Gathers transcript files into sessions, and scores their health.

A *part* is what one file holds of one session, and a *family* is a group of linked parts that are
scored together. A session is *settled* once it has finished or has been quiet for long enough.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

import pandas as pd

from trimtab.core.worker_pool import WorkerPool
from trimtab.inputs.hooked_sessions import recent_ends
from trimtab.inputs.joining.health_rows import health_rows
from trimtab.inputs.loading.transcripts import named_transcripts
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import in_workers, update_rows
from trimtab.storage.warehouse import Warehouse

_WANTED = """
    SELECT coalesce(family, key) AS family, list(key) AS members, digest(sum(source)) AS source,
           bit_xor(digest(key, modified, source, fingerprint, ?::VARCHAR)) AS fingerprint
    FROM parts LEFT JOIN related USING (key) GROUP BY 1"""
_INPUTS = """
    SELECT family, s.source, s.fingerprint, list(part) AS parts, min(file) AS file,
           max(modified) AS modified, min(unreadable) AS unreadable
    FROM (SELECT * EXCLUDE (members), unnest(members) AS key FROM stale) AS s
    JOIN transcripts USING (key) GROUP BY ALL"""


def score_health(
    warehouse: Warehouse,
    workspace: Workspace,
    workers: WorkerPool,
    is_judges_prompt: Callable[[str], bool],
) -> int:
    """Returns how many groups of files were scored."""
    settle = timedelta(minutes=workspace.settings.health.settle_minutes)
    ends = recent_ends(workspace.state, workspace.now)
    warehouse.as_view("ends", name=ends, until=map(str, ends.values()))
    # Delete the families whose `settled` flag is out of date, so that they are scored again. Time,
    # an end hook or `--as-of` can change the flag although no file has changed.
    warehouse.execute(
        """DELETE FROM session_health WHERE family IN (
            SELECT family FROM session_health
            LEFT JOIN ends AS by_id ON by_id.name = session_id
            LEFT JOIN ends AS by_path ON by_path.name = file
            WHERE settled <> (finished OR ended <= greatest(
                ?, by_id.until::TIMESTAMPTZ, by_path.until::TIMESTAMPTZ)))""",
        workspace.now - settle,
    )
    # Transcripts from folders that this run was not asked to read stay stored, but are not used.
    sources = workspace.inventory.sources
    warehouse.execute(
        "CREATE OR REPLACE TEMP TABLE parts AS SELECT key, links, modified, source, fingerprint "
        "FROM transcripts WHERE is_under(file, ?) OR file IN (SELECT unnest(?::VARCHAR[]))",
        sources.transcripts + sources.discovered,
        named_transcripts(warehouse, workspace),
    )
    _show_families(warehouse)
    score = partial(health_rows, workspace.settings, workspace.now, ends, is_judges_prompt)
    built = update_rows(
        warehouse,
        "session_health",
        _WANTED,
        workspace.version,
        key="family",
        build=in_workers(warehouse, workers, _INPUTS, score, key="family"),
    )
    if last_active := warehouse.value("SELECT min(ended) FROM session_health WHERE NOT settled"):
        warehouse.build.refresh_by(last_active + settle)
    return built


def _show_families(warehouse: Warehouse) -> None:
    """Creates the view `related`, which names each linked part's family by its smallest key."""
    links = warehouse.connection.sql("""
        FROM (SELECT key, unnest(links) AS link FROM parts)
        QUALIFY count(*) OVER (PARTITION BY link) > 1""").df()
    if len(links):
        from scipy.sparse import coo_array  # Slow to import, and most fleets have no families.
        from scipy.sparse.csgraph import connected_components

        parts, names = pd.factorize(links["key"])[0], pd.factorize(links["link"])[0] + len(links)
        graph = coo_array(([1] * len(links), (parts, names)), shape=(2 * len(links),) * 2)
        family_of = connected_components(graph, directed=False)[1]
        links["link"] = links.groupby(family_of[parts])["key"].transform("min")
    families = links.drop_duplicates("key")
    warehouse.as_view("related", key=families["key"], family=families["link"])
