"""`session_health`: transcript files gathered into sessions, and scored."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from trimtab.inputs.hooked_sessions import recent_ends
from trimtab.pipeline.derived import refresh
from trimtab.pipeline.health_rows import health_rows
from trimtab.pipeline.queries import named_transcripts
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

NAME = "session_health"


def score_health(warehouse: Warehouse, run: Run) -> Facts:
    settle = timedelta(minutes=run.settings.health.settle_minutes)
    ends = recent_ends(run.state, run.now)
    warehouse.as_view("ends", name=ends, until=map(str, ends.values()))
    # Time or an end hook alone changes these, and `--as-of` can turn them back.
    warehouse.execute(
        f"""DELETE FROM {NAME} WHERE family IN (
            SELECT family FROM {NAME}
            LEFT JOIN ends AS by_id ON by_id.name = session_id
            LEFT JOIN ends AS by_path ON by_path.name = file
            WHERE settled <> (finished OR ended <= greatest(
                ?, by_id.until::TIMESTAMPTZ, by_path.until::TIMESTAMPTZ)))""",
        run.now - settle,
    )
    # Signals from folders that this run was not asked to read are kept, but take no part.
    sources = run.inventory.sources
    warehouse.execute(
        "CREATE OR REPLACE TEMP TABLE parts AS SELECT key, links, modified, source, fingerprint "
        "FROM transcripts WHERE is_under(file, ?) OR file IN (SELECT unnest(?::VARCHAR[]))",
        sources.transcripts + sources.discovered,
        named_transcripts(warehouse, run),
    )
    related = _families(
        warehouse.column(
            "SELECT list(key) FROM (SELECT key, unnest(links) AS link FROM parts) "
            "GROUP BY link HAVING count(*) > 1"
        )
    )
    warehouse.as_view("related", key=related, family=related.values())
    built = refresh(
        warehouse,
        NAME,
        key="family",
        wanted="""
            SELECT coalesce(family, key) AS family, list(key) AS members,
                   digest(sum(source)) AS source,
                   bit_xor(digest(key, modified, source, fingerprint, ?::VARCHAR)) AS fingerprint
            FROM parts LEFT JOIN related USING (key) GROUP BY 1""",
        parameters=[run.versions[NAME]],
        inputs="""
            SELECT family, s.source, s.fingerprint, list(part) AS parts, min(file) AS file,
                   max(modified) AS modified, min(unreadable) AS unreadable
            FROM (SELECT * EXCLUDE (members), unnest(members) AS key FROM stale) AS s
            JOIN transcripts USING (key) GROUP BY ALL""",
        build=partial(health_rows, run.settings, run.now, ends),
    )
    if last_active := warehouse.value(f"SELECT min(ended) FROM {NAME} WHERE NOT settled"):
        run.refresh_by(last_active + settle)
    return {
        "scored_now": built,
        "mean_health_score": warehouse.value(f"SELECT round(avg(health_score), 1) FROM {NAME}"),
    }


def _families(groups: Iterable[list[str]]) -> dict[str, str]:
    """Each key's smallest relative, through any chain of groups."""
    parent: dict[str, str] = {}

    def root(key: str) -> str:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    for group in groups:
        roots = {root(key) for key in group}
        parent.update(dict.fromkeys(roots, min(roots)))
    return {key: root(key) for key in list(parent)}


STAGE = Stage(
    name=NAME,
    description=("Each session's outcome, tool health and context pressure, scored from A to F."),
    group="inputs",
    work=score_health,
    deps=("transcripts",),
    tables={
        NAME: Table(
            {
                "key": TEXT,
                "family": TEXT,
                "session_id": TEXT,
                "file": TEXT,
                "harness": TEXT,
                "cwd": TEXT,
                "worktree_of": TEXT,
                "started": TIME,
                "ended": TIME,
                "finished": "BOOLEAN",
                "settled": "BOOLEAN",
                "interactive": "BOOLEAN",
                "outcome": TEXT,
                "health_score": "BIGINT",
                "health_grade": TEXT,
                "unreadable": TEXT,
                "names": "VARCHAR[]",
                "journal_names": "VARCHAR[]",
                "health": TEXT,
                "transcript": TEXT,
                "source": HASH,
                "fingerprint": HASH,
            }
        )
    },
    settings=("health", "cost"),
    preview="""
        SELECT harness, count(*) AS sessions, avg(health_score) AS mean_score
        FROM session_health GROUP BY 1 ORDER BY 2 DESC""",
)
