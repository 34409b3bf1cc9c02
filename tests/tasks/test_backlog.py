import pytest

from tests.tasks.builders import read, ready, write


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backlog" / "tasks"


def add(folder, id, status="To Do", more=""):
    write(folder, f"{id.lower()} - A-title", f"id: {id}\ntitle: Work\nstatus: {status}\n{more}")


def test_only_unfinished_tasks_are_offered_by_their_own_ids(folder):
    add(folder, "TASK-1", "Done")
    add(folder, "TASK-2", more="assignee: @someone")
    add(folder, "TASK-3", "In Progress")
    add(folder.parent / "completed", "TASK-4", "Shipped")
    add(folder.parent / "drafts", "DRAFT-1")
    assert ready(folder) == ready(folder.parent) == {"TASK-2", "TASK-3"}
    assert read(folder)[0]["TASK-3"].state == "active"


def test_the_last_configured_status_means_finished(folder):
    add(folder, "TASK-1", "完了")
    add(folder, "TASK-2", "未着手", "dependencies: [TASK-1]")
    add(folder, "TASK-3", "Blocked")
    (folder.parent / "config.yml").write_text('statuses: ["未着手", "Blocked", "完了"]', "utf-8")
    assert ready(folder) == {"TASK-2"}


@pytest.mark.parametrize("name", ["TASK-7", "task-007", "7"])
def test_a_dependency_is_found_however_its_id_is_written(folder, name):
    add(folder, "TASK-8", more=f"dependencies: [{name}]")
    add(folder.parent / "completed", "TASK-7", "Done")
    assert ready(folder) == {"TASK-8"}


@pytest.mark.parametrize(
    ("status", "more", "named"),
    [
        ("To Do", "dependencies: [TASK-9]", "TASK-9, which is missing"),
        ("To Do", "dependencies: [TASK-1]", "more than one task has the id"),
        ("Shipped", "", "status `Shipped` is not one of"),
    ],
)
def test_a_doubt_blocks_and_is_named(folder, status, more, named):
    add(folder, "TASK-1", "Done")
    add(folder, "TASK-01", "Done")
    add(folder, "TASK-2", status, more)
    task = read(folder)[0]["TASK-2"]
    assert not task.ready
    assert named in task.problem


def test_a_projects_own_priorities_keep_their_order(folder):
    add(folder, "TASK-1", more="priority: Now")
    add(folder, "TASK-2", more="priority: Later\nparent_task_id: task-1")
    (folder.parent / "config.yml").write_text("priorities: [Now, Later]")
    first, second = read(folder)[0].values()
    assert first.priority > second.priority > 0
    assert (first.has_open_parts, second.has_open_parts) == (True, False)


def test_only_the_last_status_frees_what_depends_on_a_task(folder):
    add(folder, "TASK-1", "Done")
    add(folder, "TASK-2", "Released")
    add(folder, "TASK-3", more="dependencies: [TASK-1]")
    add(folder, "TASK-4", more="dependencies: [TASK-2]")
    (folder.parent / "config.yml").write_text("statuses:\n- To Do\n- Done\n- Released\n")
    assert ready(folder) == {"TASK-4"}


def test_a_task_without_a_status_is_unfinished(folder):
    add(folder, "TASK-1", "")
    add(folder, "TASK-2", more="dependencies: [TASK-1]")
    assert [task.reason for task in read(folder)[0].values()] == ["ready", "requires TASK-1"]


def test_a_line_of_its_settings_that_is_not_yaml_does_not_hide_the_others(folder):
    add(folder, "TASK-1", "Open")
    (folder.parent / "config.yml").write_text("project_name: Shop: v2\nstatuses: [Open, Shut]")
    assert ready(folder) == {"TASK-1"}


def test_the_settings_at_the_root_say_which_folder_is_in_use(folder, tmp_path):
    moved = tmp_path / "docs" / "plan" / "tasks"
    add(moved, "TASK-1", "Open")
    add(moved, "TASK-2", "Shut")
    add(folder, "TASK-3", "Open")
    settings = "project_name: Shop\nbacklog_directory: docs/plan/\nstatuses: [Open, Shut]"
    (tmp_path / "backlog.config.yml").write_text(settings)
    tasks, [skipped] = read(folder, moved)
    assert {id: task.reason for id, task in tasks.items()} == {
        "TASK-1": "ready",
        "TASK-2": "finished",
    }
    assert skipped.path == str(folder)
