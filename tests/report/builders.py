from datetime import UTC, datetime, timedelta

import duckdb

from trimtab.core.session import Session
from trimtab.insights.change import Change, FileChange, ProblemOutcome
from trimtab.insights.problem import Problem, publish_problems
from trimtab.recommendation import Coverage, Diversity, Friction, Pick, Recommendation
from trimtab.report.render import write_report
from trimtab.search.index import Passage, open_index
from trimtab.settings import Settings
from trimtab.state import write_document
from trimtab.steering.heartbeat import measure_heartbeat
from trimtab.steering.lanes import measure_lanes
from trimtab.storage.rows import CONNECTION_CONFIG, in_utc, select_rows
from trimtab.storage.snapshot import SESSION_COLUMNS, export_snapshot
from trimtab.storage.status import RunStatus

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
HOSTILE = "</script><img src=x onerror=alert(1)>"


def session(n, grade=0.7, **fields):
    usual = {"id": f"s{n:03}", "time": START + timedelta(hours=6 * n), "title": f"Session {n}"}
    return Session(**usual | {"category": "code", "grade": grade} | fields)


def problem(title, *numbers, **fields):
    usual = {
        "kind": "failure",
        "session_count": len(numbers),
        "session_ids": [session(n).id for n in numbers],
        "first_seen": session(numbers[0]).time,
        "last_seen": session(numbers[-1]).time,
        "example": "make: no rule",
        "action": "Mend the Makefile.",
    }
    return Problem(title=title, **usual | fields)


def change(title, before, **fields):
    """Made just before session number `before`."""
    time = session(before).time - timedelta(hours=1)
    return Change(title=title, time=time, kind="instructions", **{"group": before} | fields)


def edit_that_stopped(text):
    """The fields of a change that has `text` wherever a workspace's words can go."""
    file = FileChange(path=text, status="edited", sentences_added=1, added=[text], removed=[text])
    outcome = ProblemOutcome(
        id="",
        title=text,
        stopped=True,
        sessions_before=9,
        sessions_after=20,
        occurrences_before=5,
        occurrences_after=0,
        mention=text,
        observation=text,
    )
    return {"paths": [text, text], "files": [file], "problems": [outcome], "observation": text}


def titles(page):
    return page.locator("#list td.title a").all_inner_texts()


def cells(page, table, heading):
    return page.locator(f"{table} tr", has_text=heading).locator("td").all_inner_texts()


def publish(
    state, sessions, *, status=None, settings=None, problems=(), changes=(), journals=None, **advice
):
    """Leave what a run would publish, and return the report made of it. `journals` are by id."""
    settings = settings or Settings()
    now = max((s.time for s in sessions), default=START)
    status = RunStatus(**{"state": "published", "as_of": now} | (status or {}))
    sound = [s for s in sessions if not s.not_steering and s.id not in status.set_aside]
    usual = {
        "as_of": now,
        "valid_until": now + timedelta(days=1),
        "heartbeat": measure_heartbeat(sound, settings.steering, now),
        "categories": measure_lanes(sound, settings.steering),
        "avoid": [],
        "prefer": [],
        "diversity": Diversity(),
        "friction": Friction(),
        "picks": [Pick(tier=3, task=None, category="code", score=1, reasons=["It does well"])],
        "alerts": [],
        "coverage": Coverage(sessions=len(sessions)),
    }
    state.create()
    write_snapshot(sessions[::-1], state.snapshot)
    write_index(sessions, journals or {}, state.search_index)
    write_document(state.status, status.model_dump(mode="json"))
    publish_problems(state, list(problems), [])
    write_document(state.changes, {"changes": [it.model_dump(mode="json") for it in changes]})
    state.recommendation.write_text(Recommendation(**usual | advice).model_dump_json())
    return write_report(state, settings, now)


def write_index(sessions, journals, path):
    path.write_bytes(b"")
    with open_index(path) as index, index.database:
        index.start("1")
        for each in sessions:
            passages = [
                *(Passage("commit", "4be91c7", subject) for subject in each.commit_subjects),
                Passage("title", each.id, each.title),
                Passage("journal", f"journal/{each.id}.md", journals.get(each.id, "")),
                Passage("names", each.id, f"{each.id}\n{each.agent or ''}\n{each.harness or ''}"),
            ]
            index.add(each.id, "1", passages)


def write_snapshot(sessions, path):
    with in_utc(duckdb.connect(config=CONNECTION_CONFIG)) as connection:
        query, documents = select_rows(sessions, SESSION_COLUMNS)
        connection.execute(f"CREATE TABLE sessions AS {query}", [documents])
        export_snapshot(connection, "sessions", path)
