import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import TypeAdapter

from tests.tasks.builders import read, write
from trimtab.inputs.tasks.task import Task


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "tasks"
    folder.mkdir()
    for state in ("done", "cancelled", "expired", "todo"):
        write(folder, f"is-{state}", f"state: {state}")
    return folder


def one(folder, fields, body="# A title\n", **options):
    write(folder, "it", fields if "state:" in fields else f"state: todo\n{fields}", body)
    return read(folder, **options)[0]["it"]


@pytest.mark.parametrize(
    "fields",
    [
        *(f"state: {state}" for state in ("backlog", "todo", "Active", "new", "paused")),
        "created: 2026-01-01",
        "waiting_for: null",
        "waiting_for: []",
        "wait: 2026-03-02",
        "wait: after the release",
        "requires: [is-done, is-cancelled]",
        "requires: is-done",
        "requires: [is-done]\ndepends: [is-todo]",
        "requires: [https://example.org/issues/1]",
        "blocks: [is-todo]",
        "pool: general\ntags: [frontier]",
        "state: ready_for_review\nrequires: [is-todo]\nwait: 2027-01-01",
    ],
)
def test_ready(folder, fields):
    assert one(folder, fields).ready


@pytest.mark.parametrize(
    "fields",
    [
        *(
            f"state: {state}"
            for state in ("waiting", "someday", "draft", "done", "cancelled", "expired")
        ),
        "state: active\nwaiting_for: a reply",
        "state: ready_for_review\nwaiting_for: a reply",
        "waiting_for:\n  - type: pr_merged\n    ref: o/r#1",
        "waiting_for: {type: time, ref: 2020-01-01}",
        "wait: 2026-03-03",
        "requires: [is-done, is-todo]",
        "requires: [is-expired]",
        "requires: [no-such-task]",
        "requires: [it]",
        "requires: [{task: is-done}]",
        "requires: []\ndepends: [is-todo]",
        "pool: frontier",
        "tags: [frontier]",
    ],
)
def test_not_ready(folder, fields):
    assert not one(folder, fields).ready


def test_a_wait_without_a_zone_is_local_time(folder):
    assert one(folder, "wait: 2026-03-02T13:00", zone=ZoneInfo("Europe/Sofia")).ready
    assert one(folder, "wait: 2026-03-02T13:00").wait_until == datetime(2026, 3, 2, 13, tzinfo=UTC)


def test_a_task_that_is_blocked_anyway_does_not_fall_due(folder):
    assert one(folder, "wait: 2027-01-01\nrequires: [is-todo]").wait_until is None


def test_an_open_issue_blocks_only_if_the_cache_is_asked_for(folder):
    url = "https://example.org/issues/1"
    (folder.parent / "state").mkdir()
    (folder.parent / "state/issue-cache.json").write_text(json.dumps({url: {"state": "OPEN"}}))
    assert one(folder, f"requires: [{url}]").ready
    assert not one(folder, f"requires: [{url}]", selector={"issue_cache": True}).ready


def test_only_open_tasks_count_as_unblocked(folder):
    write(folder, "open", "state: todo\nrequires: [is-todo]")
    write(folder, "closed", "state: done\nrequires: [is-todo]")
    assert read(folder)[0]["is-todo"].unblocks == 1


def test_a_tag_names_the_lane_before_the_classifier_is_asked(folder):
    assert one(folder, "tags: [bug, Infra]").category == "infrastructure"
    assert one(folder, "tags: [legal]", categories={"lanes": ["legal"]}).category == "legal"
    assert one(folder, "tags: [bug]").category == "content"


def test_a_task_of_no_clear_lane_is_marked_as_assumed(folder):
    task = one(folder, "state: todo", category="unknown")
    assert (task.category, task.category_assumed) == ("code", True)


def test_a_title_is_one_bounded_line_without_secrets(folder):
    title = one(folder, f'title: "Use\\n\\e[31mghp_{"a" * 30} {"word " * 200}"').title
    assert title.startswith("Use [redacted] word")
    assert len(title) <= 200


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("Intro\n\n# Mend the sync #\n", "Mend the sync"),
        ("Mend the sync\n=====\n", "Mend the sync"),
        ("```sh\n# a comment\n```\n", "it"),
        ("## Steps\n", "it"),
    ],
)
def test_the_title_is_the_top_heading_or_else_the_id(folder, body, title):
    assert one(folder, "state: todo", body).title == title


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(folder, encoding):
    text = "---\r\nstate: active\r\npriority: High\r\n---\r\n# Café menu\r\n"
    (folder / "it.md").write_bytes(text.encode(encoding))
    task = read(folder)[0]["it"]
    assert (task.title, task.state, task.priority) == ("Café menu", "active", 3)


@pytest.mark.parametrize(
    "text",
    [
        "---\nstate: [\n---\n",
        "---\npriority: high\n---\n",
        "---\nstate: done\n",
        "",
    ],
)
def test_a_broken_file_is_named_and_never_becomes_ready_work(folder, text):
    (folder / "broken.md").write_text(text)
    tasks, [skipped] = read(folder)
    assert skipped.path.endswith("broken.md")
    assert len(tasks) == 4


def test_notes_and_subfolders_are_not_tasks(folder):
    (folder / "README.md").write_text("# About these tasks")
    (folder / "prd-login.md").write_text("# Login page\n\nUsers can sign in.")
    write(folder / "archive", "old", "state: todo")
    tasks, skipped = read(folder)
    assert (len(tasks), skipped) == (4, [])


def test_a_probe_command_is_never_run(folder):
    one(folder, f"state: waiting\nprobe: touch {folder}/ran")
    assert not (folder / "ran").exists()


def test_a_missing_folder_is_no_error(tmp_path):
    assert read(tmp_path / "absent") == ({}, [])


def test_a_task_survives_storage(folder):
    task, adapter = one(folder, "wait: 2027-01-01\ntags: [a]"), TypeAdapter(Task)
    assert adapter.validate_json(adapter.dump_json(task)) == task


@pytest.mark.parametrize("shelf", ["archive", "archive/2026/01"])
def test_an_archived_task_still_settles_what_requires_it(folder, shelf):
    write(folder / shelf, "shipped", "state: done")
    write(folder / shelf, "dropped", "state: todo")
    assert one(folder, "requires: [shipped]").ready
    assert not one(folder, "requires: [dropped]").ready


@pytest.mark.parametrize(
    ("fields", "is_ready", "named"),
    [
        ("wait: after the release", True, "wait `after the release` is not a date"),
        ("wait: 03/04/2027", True, "wait `03/04/2027` is not a date"),
        ("priority: asap", True, "priority `asap` is not one of low"),
        ("state: doing", False, "state `doing` is not one of"),
        ("state: [done]", False, "is not one of"),
        ("requires: [gone]", False, "requires gone, which is missing"),
        ("state: waiting\nrequires: [gone]", False, "requires gone, which is missing"),
        ("requires: [is-expired]", False, "which has expired"),
        ("requires: [it]", False, "cycle of requirements: it → it"),
    ],
)
def test_a_fault_is_named(folder, fields, is_ready, named):
    task = one(folder, fields)
    assert task.ready is is_ready
    assert named in task.problem
    assert task.reason.count(named) == 1


def test_a_cycle_is_named_on_its_members_only(folder):
    write(folder, "a", "state: todo\nrequires: [b]")
    write(folder, "b", "state: todo\nrequires: [a]")
    assert one(folder, "requires: [a]").problem is None
    assert read(folder)[0]["a"].problem.endswith("a → b → a")


@pytest.mark.parametrize("state", ["todo", "waiting"])
def test_the_reason_says_when_a_wait_ends(folder, state):
    assert "2027-01-01 08:15" in one(folder, f"state: {state}\nwait: 2027-01-01T08:15Z").reason
