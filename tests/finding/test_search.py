import shutil
import tomllib

from tests.fleet import journal
from trimtab.inputs.finding import tree
from trimtab.inputs.finding.search import finds_other_places, remember_search
from trimtab.inputs.finding.settings import search_workspace
from trimtab.settings import load_settings

LOG = "## 2026-01-01 - US-1\n- Built src/login.ts\n---\n## 2026-01-02 - US-2\n- Added src/out.ts\n"
STORIES = """{"userStories": [
  {"id": "US-2", "title": "Log out", "passes": true, "priority": 1},
  {"id": "US-3", "title": "Reset a password", "passes": false, "priority": 2}]}"""


def daily_notes(fleet):
    for day in (1, 2, 3):
        fleet.write(f"memory/2026-01-0{day}.md", journal(f"Fix parser {day}"))
    fleet.write("memory/contacts.md", "# Contacts\n\nAsk the owner about billing.\n")


def test_a_bare_run_finds_a_loop_that_appears_later_and_says_why(fleet):
    fleet.write("loop/progress.txt", "# Log\n")
    fleet.write("loop/CLAUDE.md", "# Instructions\n\nTake the first story, and build it.\n")
    fleet.run()
    fleet.write("src/main.py", "")
    assert "Up to date" in fleet.run()

    fleet.write("loop/progress.txt", LOG)
    fleet.write("loop/prd.json", STORIES)
    assert "loop/progress.txt (a running log: named as a journal" in fleet.run("--verbose")
    assert "loop/progress.txt\n" in fleet.run()
    assert len(fleet.sessions) == 2
    assert fleet.published["picks"][0]["task"] == "US-3"
    listed = [(it["id"], it["ready"], it["reason"]) for it in fleet.json("tasks")]
    assert listed == [("US-3", True, "ready"), ("US-2", False, "finished")]


def test_a_found_folder_that_goes_is_reported_and_its_sessions_stay(fleet):
    daily_notes(fleet)
    fleet.run()
    shutil.rmtree(fleet.root / "memory")
    fleet.run()
    assert len(fleet.sessions) == 3
    assert "missing_input" in [alert["check"] for alert in fleet.published["alerts"]]


def test_init_writes_down_the_journals_found_and_tasks_need_no_run(fleet):
    daily_notes(fleet)
    fleet.write("prd.json", STORIES)
    assert [task["id"] for task in fleet.json("tasks")] == ["US-3", "US-2"]
    fleet.cli("init")
    written = tomllib.loads((fleet.root / "trimtab.toml").read_text())["inputs"]
    assert written == {"journals": ["memory/[0-9]*"]}
    assert len(fleet.json("tasks")) == 2


def test_whoever_names_the_sessions_gets_no_others(fleet):
    daily_notes(fleet)
    settings = load_settings(fleet.root, {"records": ["mine.jsonl"]})
    assert search_workspace(fleet.root, fleet.state, settings).paths("journals") == []


def test_a_workspace_is_searched_again_only_once_for_each_change(fleet, monkeypatch):
    daily_notes(fleet)
    fleet.state.create()
    made = search_workspace(fleet.root, fleet.state, load_settings(fleet.root))
    remember_search(fleet.state, made)
    fleet.write("src/parser.py", "")
    assert not made.has_seen_all()
    assert not finds_other_places(fleet.state)
    monkeypatch.delattr(tree, "Tree")
    assert not finds_other_places(fleet.state)
