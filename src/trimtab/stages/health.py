"""`session_health`: transcript files gathered into sessions, and scored."""

import os
from collections.abc import Iterable, Iterator
from datetime import timedelta

import orjson

from trimtab.health.score import assess
from trimtab.stages import names
from trimtab.stages.parsers import as_input_error
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run
from trimtab.stages.transcripts import named_by_records
from trimtab.transcripts.combine import combine
from trimtab.transcripts.part import Part
from trimtab.transcripts.transcript import Transcript
from trimtab.warehouse.store import Row, Warehouse, from_json

STAGE = "session_health"


def score_health(warehouse: Warehouse, run: Run) -> Facts:
    settle = timedelta(minutes=run.settings.health.settle_minutes)
    # Time alone changes these, and `--as-of` can turn it back.
    warehouse.execute(
        f"DELETE FROM {STAGE} WHERE family IN "
        f"(SELECT family FROM {STAGE} WHERE settled <> (finished OR ended <= ?))",
        run.now - settle,
    )
    # Signals from folders that this run was not asked to read are kept, but take no part.
    sources = run.survey.sources
    warehouse.execute(
        "CREATE OR REPLACE TEMP TABLE parts AS SELECT key, links, source, fingerprint "
        "FROM transcripts WHERE is_under(file, ?) OR file IN (SELECT unnest(?::VARCHAR[]))",
        sources.transcripts + sources.discovered,
        named_by_records(warehouse, run),
    )
    related = _families(
        warehouse.column(
            "SELECT list(key) FROM (SELECT key, unnest(links) AS link FROM parts) "
            "GROUP BY link HAVING count(*) > 1"
        )
    )
    warehouse.lend("related", key=related, family=related.values())
    built = warehouse.refresh(
        STAGE,
        key="family",
        wanted="""
            SELECT coalesce(family, key) AS family, list(key) AS members,
                   bit_xor(hash(key, source)) AS source,
                   bit_xor(hash(key, source, fingerprint, ?::VARCHAR)) AS fingerprint
            FROM parts LEFT JOIN related USING (key) GROUP BY 1""",
        parameters=[stage_version(STAGE, run)],
        inputs="""
            SELECT family, s.source, s.fingerprint, list(part) AS parts, min(file) AS file,
                   max(modified) AS modified, min(unreadable) AS unreadable
            FROM (SELECT * EXCLUDE (members), unnest(members) AS key FROM stale) AS s
            JOIN transcripts USING (key) GROUP BY ALL""",
        build=lambda row: _sessions_of(row, run, settle),
    )
    if last_active := warehouse.value(f"SELECT min(ended) FROM {STAGE} WHERE NOT settled"):
        run.refresh_by(last_active + settle)
    return {
        "scored_now": built,
        "mean_health_score": warehouse.value(f"SELECT round(avg(health_score), 1) FROM {STAGE}"),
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


def _sessions_of(family: Row, run: Run, settle: timedelta) -> list[Row]:
    if family["unreadable"]:
        return [_unreadable(family, family["unreadable"])]
    try:
        return list(_scored(family, run, settle))
    except Exception as error:  # One odd file must not stop the rest.
        return [_unreadable(family, as_input_error(error).detail)]


def _scored(family: Row, run: Run, settle: timedelta) -> Iterator[Row]:
    parts = [part for text in family["parts"] if (part := from_json(Part, text))]
    for transcript in combine(parts):
        # A log with no zone, written east of UTC, seems to end in the future.
        ended = min(transcript.end, family["modified"])
        settled = transcript.finished or ended <= run.now - settle
        health = assess(transcript, run.settings.health, settled=settled)
        yield {
            **_identity(transcript),
            "key": f"{family['family']}#{transcript.id}",
            "source": family["source"],
            "ended": ended,
            "settled": settled,
            "outcome": health.outcome,
            "health_score": health.health_score,
            "health_grade": health.health_grade,
            "health": orjson.dumps(health).decode(),
            "transcript": orjson.dumps(transcript).decode(),
        }


def _identity(transcript: Transcript) -> Row:
    by_path = [name for path in transcript.paths for name in names.of_transcript(path)]
    return {
        "session_id": transcript.id,
        "file": transcript.path,
        "harness": transcript.harness,
        "cwd": transcript.cwd,
        "started": transcript.start,
        "finished": transcript.finished,
        "interactive": transcript.interactive,
        "names": sorted({*names.by_id(transcript.id), *by_path}),
        "journal_names": names.by_id(transcript.id) + names.of_written(transcript.evidence.files),
    }


def _unreadable(family: Row, cause: str) -> Row:
    """A session all the same, so that it is counted, and its record is not graded as dead."""
    file = family["file"]
    return {
        "key": file,
        "session_id": os.path.join(*file.split(os.sep)[-2:]),
        "file": file,
        "started": family["modified"],
        "ended": family["modified"],
        "finished": True,
        "settled": True,
        "interactive": False,
        "unreadable": cause,
        "names": names.of_transcript(file),
        "journal_names": [],
        "source": family["source"],
    }
