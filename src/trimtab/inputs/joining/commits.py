"""Attaches commits to the sessions in `joined`, and adds the sessions that only git shows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields

import orjson

from trimtab.core.evidence import Commit
from trimtab.core.text import quoted
from trimtab.core.versions import digest
from trimtab.core.worker_pool import WorkerPool
from trimtab.inputs.git.clues import DAY, Clues, Revision
from trimtab.inputs.git.grouping import Found, Reason, sessions_in_git
from trimtab.inputs.git.subjects import run_ids_in
from trimtab.inputs.joining.appended import with_appended_text
from trimtab.inputs.joining.branches import without_duplicates
from trimtab.inputs.joining.missing_commits import with_missing_commits
from trimtab.inputs.joining.net_changes import with_net_changes
from trimtab.inputs.records.evidence import record_evidence
from trimtab.inputs.records.record import Record
from trimtab.inputs.workspace import Workspace
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

_NO_RECORD = Record.model_construct()
_VISIBLE = "commits WHERE time <= getvariable('horizon')"
_INPUTS = f"""SELECT concat(
    (SELECT sum(digest(id, fingerprint, is_merged)) FROM {_VISIBLE}), ' ',
    (SELECT sum(digest(key, id, is_sure)) FROM entry_commits), ' ',
    (SELECT sum(digest(id, fingerprint)) FROM joined WHERE EXISTS (FROM commits)))"""
_CLUES = """
    SELECT
        s.id, epoch(s.time) AS time, s.time_source, record, r.has_start, r.duration_seconds,
        [r.session_id, s.transcript_id] AS names, h.harness, s.transcript_key,
        transcript->'evidence' AS evidence, (transcript->>'duration_seconds')::DOUBLE AS lasted,
        epoch(h.started) AS started, coalesce(entry, account) AS entry, journal_key,
        has_clock_time, e.id AS entry_commit, e.path
    FROM joined AS s
    LEFT JOIN session_records AS r ON r.key = s.record_key
    LEFT JOIN session_health AS h ON h.key = s.transcript_key
    LEFT JOIN journal_sections AS j ON j.key = s.journal_key
    LEFT JOIN entry_commits AS e ON e.key = coalesce(journal_key, record_key::VARCHAR) AND is_sure
    WHERE not_steering IS DISTINCT FROM 'other_project' AND EXISTS (FROM commits)
    ORDER BY s.time, s.id"""
_JOIN = """
    UPDATE joined AS s
    SET git = w.git, agent = w.job, author = w.author, headline = w.headline,
        source = digest(source, w.git), fingerprint = digest(fingerprint, w.git)
    FROM git_work AS w WHERE s.id = w.id AND began IS NULL;
    INSERT INTO joined BY NAME
    SELECT
        id, git, job AS agent, author, headline, to_timestamp(began) AS time, 'git' AS time_source,
        true AS settled, false AS has_stock_title,
        if(is_assisted AND NOT getvariable('include_interactive'), 'interactive', NULL)
            AS not_steering,
        digest(git) AS source,
        digest(git, began, not_steering, getvariable('version')) AS fingerprint
    FROM git_work ANTI JOIN joined USING (id) WHERE began IS NOT NULL"""


def join_commits(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> None:
    state = digest(workspace.version, warehouse.value(_INPUTS))
    if warehouse.made_from != state:
        found, left_out = _attribute(warehouse, workspace)
        found = with_net_changes(warehouse, workspace, workers, found)
        with warehouse.transaction():
            warehouse.execute("DELETE FROM git_work; DELETE FROM commits_left_out")
            warehouse.insert("git_work", list(_rows(found)))
            warehouse.as_view("reasons", id=left_out, reason=left_out.values())
            warehouse.execute("INSERT INTO commits_left_out FROM reasons")
            warehouse.made_from = state
    warehouse.execute(_JOIN)
    if not warehouse.count("joined") and (authors := busiest_authors(warehouse, _VISIBLE)):
        warehouse.build.warnings.append(f"No commit is plainly an agent's. {authors}")


def busiest_authors(warehouse: Warehouse, commits: str, *parameters: object) -> str | None:
    """Names who made most of these commits, and the setting that makes them count."""
    counts = warehouse.pairs(
        f"SELECT split_part(author, ' <', 1), count(*) FROM {commits} AND NOT is_merge "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3",
        *parameters,
    )
    listed = ", ".join(f"{quoted(name, 60)} ({count:,})" for name, count in counts.items())
    remedy = 'If one is an agent, set `git_authors = ["NAME"]` under `[inputs]` in trimtab.toml'
    return f"Most are by {listed}. {remedy}" if counts else None


def _attribute(warehouse: Warehouse, workspace: Workspace) -> tuple[list[Found], dict[str, Reason]]:
    names = (field.name for field in fields(Revision) if field.init)
    columns = ", ".join("epoch(time)" if name == "time" else name for name in names)
    query = f"SELECT {columns} FROM {_VISIBLE} ORDER BY time, depth, id"
    history = [Revision(*row) for row in warehouse.connection.execute(query).fetchall()]
    sessions = list(map(_clues, warehouse.rows(_CLUES)))
    distinct = without_duplicates(warehouse, history, sessions)
    found, left_out = sessions_in_git(distinct, sessions, workspace.settings.inputs)
    left_out |= {commit.id: "duplicate" for commit in set(history).difference(distinct)}
    found = with_missing_commits(workspace, found, sessions)
    return with_appended_text(warehouse, workspace, found, sessions), left_out


def _rows(sessions: Iterable[Found]) -> Iterator[Row]:
    seen = Counter[str]()
    for found in sessions:
        seen[found.id] += 1
        yield {
            "id": found.id + (f"~{seen[found.id]}" if seen[found.id] > 1 else ""),
            "git": orjson.dumps(found.work).decode(),
            **found.names._asdict(),
            "began": found.time,
            "is_assisted": found.is_assisted,
        }


def _clues(row: Row) -> Clues:
    clues = Clues(row["id"], row["time"], row["time"], names=list(filter(None, row["names"])))
    if row["entry"]:
        _add_journal(clues, row)
    if row["record"]:
        # The record was validated when it was stored. Doing so again would dominate this step's
        # time.
        record = orjson.loads(row["record"])
        evidence = record_evidence(_NO_RECORD.model_copy(update=record))
        clues.harness = record.get("harness")
        clues.receipts, clues.files = evidence.commits, [*clues.files, *evidence.files]
        if seconds := row["duration_seconds"]:
            # A record with no start was written when the session ended.
            has_ended = row["time_source"] == "record" and not row["has_start"]
            clues.opens -= seconds * has_ended
            clues.closes, clues.is_timed = clues.opens + seconds, True
    if row["evidence"]:
        _add_transcript(clues, row)
    return clues


def _add_journal(clues: Clues, row: Row) -> None:
    entry = orjson.loads(row["entry"])
    deeds = entry["deeds"]
    clues.harness = entry["harness"]
    clues.names = [*clues.names, *filter(None, [entry["session_id"]])]
    clues.reported = [Commit(d["subject"], id=d["name"]) for d in deeds if d["kind"] == "commit"]
    clues.files = [deed["name"] for deed in deeds if deed["kind"] == "file"]
    clues.text = " ".join(section["text"] for section in entry["sections"])
    clues.entry_commit, clues.entry_path = row["entry_commit"], row["path"]
    file_name = (row["journal_key"] or "").partition("#")[0]
    named = file_name, entry["title"], entry["session_id"], row["record"] and row["id"]
    clues.ids = {
        series: id for text in filter(None, named) for series, id in run_ids_in(text).items()
    }
    if row["time_source"] == entry["time_source"] and not row["has_clock_time"]:
        clues.closes += DAY


def _add_transcript(clues: Clues, row: Row) -> None:
    evidence = orjson.loads(row["evidence"])
    made = [
        Commit(commit["subject"], tuple(commit.get("paths", ())), commit.get("id") or "")
        for commit in evidence["commits"]
    ]
    clues.receipts, clues.files = [*clues.receipts, *made], [*clues.files, *evidence["files"]]
    clues.harness, clues.has_transcript, clues.is_timed = row["harness"], True, True
    clues.opens = min(clues.opens, row["started"])
    clues.closes = max(clues.closes, row["started"] + (row["lasted"] or 0))
