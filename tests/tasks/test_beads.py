import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.fleet import record
from tests.tasks.builders import read, ready
from trimtab.inputs.tasks import beads
from trimtab.state import read_document


@pytest.fixture
def export(tmp_path):
    def write(*issues):
        folder = tmp_path / ".beads"
        folder.mkdir(exist_ok=True)
        lines = (it if isinstance(it, str) else json.dumps(it) for it in issues)
        (folder / "issues.jsonl").write_text("\n".join(lines) + "\n")
        return folder

    return write


def issue(id, status="open", *edges, **more):
    dependencies = [{"depends_on_id": other, "type": kind} for kind, other in edges]
    return {"id": id, "title": "Work", "status": status, "dependencies": dependencies} | more


@pytest.mark.parametrize(
    "fields",
    [
        *({"status": it} for it in ("closed", "tombstone", "in_progress", "deferred", "triaged")),
        {"issue_type": "gate"},
        {"pinned": True},
        {"ephemeral": True},
        {"_type": "memory"},
        {"defer_until": "2027-01-01T00:00:00Z"},
    ],
)
def test_only_open_work_is_ready(export, fields):
    assert ready(export(issue("a"), issue("b") | fields)) == {"a"}


@pytest.mark.parametrize(
    ("kind", "other", "is_ready"),
    [
        ("blocks", issue("a"), False),
        ("blocks", issue("a", "closed"), True),
        ("blocks", issue("a", "tombstone"), True),
        ("related", issue("a"), True),
        ("parent-child", issue("a"), True),
        ("conditional-blocks", issue("a"), False),
        ("conditional-blocks", issue("a", "closed", close_reason="Shipped"), False),
        ("conditional-blocks", issue("a", "closed", close_reason="Failed in CI"), True),
    ],
)
def test_each_kind_of_dependency_blocks_as_in_beads(export, kind, other, is_ready):
    assert ("b" in ready(export(other, issue("b", "open", (kind, "a"))))) is is_ready


def test_a_blocked_parent_blocks_all_below_it(export):
    folder = export(
        issue("first"),
        issue("epic", "open", ("blocks", "first")),
        issue("child", "open", ("parent-child", "epic")),
        issue("grandchild", "open", ("parent-child", "child")),
    )
    assert ready(folder) == {"first"}


def test_a_child_wakes_with_its_deferred_parent(export):
    parent = issue("epic", defer_until="2027-01-01T00:00:00Z")
    tasks, _ = read(export(parent, issue("child", "open", ("parent-child", "epic"))))
    assert tasks["child"].wait_until == datetime(2027, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("status", ["open", "closed"])
def test_waits_for_waits_for_the_children(export, status):
    child = issue("child", status, ("parent-child", "epic"))
    folder = export(issue("epic"), child, issue("after", "open", ("waits-for", "epic")))
    assert ("after" in ready(folder)) is (status == "closed")


def test_zero_is_the_highest_priority(export):
    tasks, _ = read(export(*(issue(f"p{n}", priority=n) for n in (0, 1, 2, 3, 9))))
    assert [task.priority for task in tasks.values()] == [4, 3, 2, 1, 0]
    assert "priority `9`" in tasks["p9"].problem


def test_a_missing_blocker_is_named_though_it_does_not_block(export):
    task = read(export(issue("a", "open", ("blocks", "gone"))))[0]["a"]
    assert task.ready
    assert "gone, which is missing" in task.problem


def test_after_a_bad_merge_the_newest_line_counts_and_the_rest_is_named(export):
    closed = issue("a", "closed", updated_at="2026-02-02T00:00:00Z")
    tasks, [skipped] = read(export(closed, "=======", issue("a", updated_at="2026-02-01")))
    assert (tasks["a"].state, skipped.line) == ("done", 2)


def test_a_database_with_no_export_says_how_to_make_one(tmp_path):
    (tmp_path / ".beads").mkdir()
    _, [skipped] = read(tmp_path / ".beads")
    assert "bd export" in skipped.detail


def test_a_deferral_ends_at_its_date(export):
    tasks, _ = read(
        export(
            issue("past", "deferred", defer_until="2020-01-01T00:00:00Z"),
            issue("held", "deferred", ("blocks", "past"), defer_until="2020-01-01T00:00:00Z"),
            issue("future", "deferred", defer_until="2027-01-01T00:00:00Z"),
            issue("garbled", "deferred", defer_until="soon"),
        )
    )
    assert {id for id, task in tasks.items() if task.ready} == {"past"}
    assert tasks["future"].wait_until == datetime(2027, 1, 1, tzinfo=UTC)


def test_the_end_of_a_deferral_makes_a_run_due(fleet):
    ends = datetime.now(UTC).replace(microsecond=0) + timedelta(minutes=5)
    deferred = issue("a", "deferred", defer_until=ends.isoformat())
    fleet.write(".beads/issues.jsonl", json.dumps(deferred))
    fleet.append(record(0))
    fleet.cli("run")
    assert datetime.fromisoformat(fleet.published["next_task_wakes"]) == ends
    assert datetime.fromisoformat(read_document(fleet.state.last_run)["due"]) == ends


@pytest.mark.parametrize(
    "config",
    [
        'status.custom: "rework:active, qa:wip, shipped:done, icebox:frozen, odd"',
        "status:\n  custom:\n  - rework:active\n  - qa:wip\n  - shipped:done\n"
        "  - icebox:frozen\n  - odd\n",
    ],
)
def test_a_projects_own_statuses_go_by_their_category(export, config):
    own = (issue(status, status) for status in ("rework", "qa", "shipped", "icebox", "odd"))
    folder = export(*own, issue("after", "open", ("blocks", "shipped")))
    (folder / "config.yaml").write_text(config)
    tasks, _ = read(folder)
    assert ready(folder) == ready(folder / "issues.jsonl") == {"rework"}
    assert tasks["shipped"].state == "done"
    assert not any(task.problem for task in tasks.values())


def test_a_projects_own_types_are_work_unless_they_are_infrastructure(export):
    folder = export(issue("a", issue_type="spike"), issue("b", issue_type="beacon"))
    (folder / "config.yaml").write_text("types:\n  custom: spike,beacon\n  infra: [beacon]")
    assert ready(folder) == {"a"}


def test_a_policy_may_list_the_statuses_that_are_ready(export):
    folder = export(issue("a"), issue("b", "triaged"))
    (folder / "policy.yaml").write_text("workflow:\n  status_groups:\n    ready: [triaged]")
    assert ready(folder) == {"b"}


@pytest.mark.parametrize(("name", "expected"), [("work.jsonl", "b"), ("../work.jsonl", "a")])
def test_the_export_may_have_another_name_in_its_folder(export, name, expected):
    folder = export(issue("a"))
    (folder / name).write_text(json.dumps(issue("b")))
    (folder / "config.yaml").write_text(f"export:\n  path: {name}")
    assert ready(folder) == {expected}
    assert folder / "config.yaml" in beads.companions(folder)


def test_settings_that_cannot_be_read_are_named_and_the_defaults_used(export):
    folder = export(issue("a"))
    (folder / "config.yaml").write_text("status: [")
    tasks, [skipped] = read(folder)
    assert tasks["a"].ready
    assert skipped.path.endswith("config.yaml")
