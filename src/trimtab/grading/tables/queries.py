"""Queries on sessions and their grades that several assets share."""

from trimtab.core.session import Session
from trimtab.settings import Settings
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

WITH_INPUTS = """
    SELECT stale.*, s.* EXCLUDE (id, source, fingerprint),
           record, coalesce(entry, account) AS entry, other_pages, transcript, health, unreadable
    FROM stale JOIN sessions AS s USING (id)
    LEFT JOIN (
        SELECT id, list(entry ORDER BY key) AS other_pages
        FROM (SELECT id, unnest(pages) AS key FROM sessions SEMI JOIN stale USING (id))
        JOIN journal_sections USING (key) GROUP BY id
    ) USING (id)
    LEFT JOIN session_records AS r ON r.key = s.record_key
    LEFT JOIN journal_sections AS j ON j.key = s.journal_key
    LEFT JOIN session_health AS h ON h.key = s.transcript_key"""
"""Selects the sessions listed in `stale`, with every column that `rows.session_inputs` needs."""


def steering_sessions(warehouse: Warehouse, settings: Settings) -> list[Session]:
    """The newest sessions that count towards the advice, oldest first."""
    if "sessions" not in warehouse.cache:
        newest = "grades WHERE not_steering IS NULL ORDER BY time DESC, id DESC LIMIT ?"
        found = select_sessions(warehouse.connection, newest, settings.steering.history)
        warehouse.cache["sessions"] = found[::-1]
    return list(warehouse.cache["sessions"])
