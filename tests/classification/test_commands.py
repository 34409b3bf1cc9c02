import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from tests.classification.test_model import EXAMPLES
from tests.journals.builders import CODE_SESSION, SETTINGS
from tests.report.builders import write_snapshot
from trimtab.cli import main
from trimtab.core.session import Session
from trimtab.grading.categories.labels import read_labels
from trimtab.grading.categories.model import train
from trimtab.state import StateDir


@pytest.fixture
def state(tmp_path, monkeypatch):
    (tmp_path / "journal").mkdir()
    (tmp_path / "journal/a.md").write_text(CODE_SESSION)
    (tmp_path / "journal/many.md").write_text("# Day 1\nWrote a blog post.\n# Day 2\nFixed a bug.")
    (tmp_path / "journal/template.md").write_text("# {{date}}")
    monkeypatch.chdir(tmp_path)
    return StateDir.of(tmp_path)


@pytest.fixture
def sessions(state):
    state.create()
    time = datetime(2026, 3, 4, tzinfo=UTC)
    rows = [
        Session(id, time, title="Pager", category="code", category_source=source, confidence=sure)
        for id, source, sure in [
            ("abcd-1", "rules", 0.9),
            ("abcd-2", "rules", 0.2),
            ("wxyz-3", "model", 0.5),
            ("told-4", "declared", 0.1),
        ]
    ]
    write_snapshot(rows, state.snapshot)


def trimtab(*arguments, input=None):
    return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


def categories(path):
    return [item["category"] for item in json.loads(trimtab("classify", path, "--json").stdout)]


def test_classify_gives_an_item_for_each_entry_and_names_what_it_skipped(state):
    result = trimtab("classify", "journal", "--json")
    items = json.loads(result.stdout)
    assert [(item["path"], item["category"], item["grade"]) for item in items] == [
        ("journal/a.md", "code", 0.7),
        ("journal/many.md", "content", 0.4),
        ("journal/many.md", "code", 0.4),
    ]
    assert "journal/template.md: a template" in result.stderr
    assert not state.root.exists()


def test_classify_shows_why_when_asked(state):
    assert "1 PR opened" in trimtab("classify", "journal/a.md", "--why").stdout


def test_classify_fails_when_nothing_can_be_read(state, tmp_path):
    (tmp_path / "b.md").write_bytes(b"PK\3\4\0\0")
    assert trimtab("classify", "b.md").exit_code == 1
    assert trimtab("classify", "missing.md").exit_code == 2


def test_a_label_beats_a_declared_category_which_beats_the_model_and_the_rules(state, tmp_path):
    file = tmp_path / "journal/b.md"
    file.write_text("# Fix the ledger totals")
    assert categories(str(file)) == ["code"]
    state.create()
    state.model.write_text(train(EXAMPLES, SETTINGS).to_json())
    assert categories(str(file)) == ["finance"]
    file.write_text("# Fix the ledger totals\nCategory: pm-react")
    assert categories(str(file)) == ["monitoring"]
    trimtab("label", str(file), "Infra")
    assert categories(str(file)) == ["infrastructure"]
    trimtab("label", "journal/b.md", "unknown")
    assert categories(str(file)) == ["monitoring"]


def test_a_file_of_many_sessions_is_labelled_one_entry_at_a_time(state):
    refused = trimtab("label", "journal/many.md", "social")
    assert (refused.exit_code, "many.md#day-1" in refused.stderr) == (2, True)
    trimtab("label", "journal/many.md#day-2", "social")
    assert categories("journal/many.md") == ["content", "social"]


def test_a_misspelt_category_is_caught_and_a_new_lane_is_not(state):
    refused = trimtab("label", "journal/a.md", "reserch")
    assert (refused.exit_code, "did you mean `research`" in refused.stderr) == (2, True)
    assert read_labels(state) == {}
    assert trimtab("label", "journal/a.md", "finance").exit_code == 0
    trimtab("label", "journal/a.md", "contents", "--new")
    assert read_labels(state) == {"journal/a.md": "contents"}


def test_an_id_may_be_shortened_while_it_is_unique(state, sessions):
    assert "abcd-1, abcd-2" in trimtab("label", "abcd", "social").stderr
    assert trimtab("label", "nope", "social").exit_code == 2
    trimtab("label", "wxyz", "social")
    trimtab("label", "…ld-4", "triage")
    assert read_labels(state) == {"wxyz-3": "social", "told-4": "triage"}


@pytest.mark.parametrize(
    "content",
    [
        b"path,category,note\njournal/a.md,social,x\n",
        b"\xef\xbb\xbfCategory; Path \r\n\r\nSocial;./journal/a.md\r\n;\r\n",
        "My labels\nID\tCATEGORY\njournal\\a.md\tsocial\n".encode("utf-16"),
        b'sep=;\n"path";"category"\n"journal/a.md";"social"',
    ],
)
def test_a_label_list_is_read_as_spreadsheets_save_it(state, tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content)
    assert trimtab("label", "--from", "labels.csv").stderr == ""
    assert read_labels(state) == {"journal/a.md": "social"}


def test_bad_rows_are_named_by_line_and_the_rest_go_through(state, tmp_path):
    rows = "path,category\ngone.md,code\njournal/a.md,social\njournal/a.md,tirage\njournal/a.md\n"
    (tmp_path / "labels.csv").write_text(rows)
    report = json.loads(trimtab("label", "--from", "labels.csv", "--json").stdout)
    assert [problem["line"] for problem in report["skipped"]] == [2, 4, 5]
    assert read_labels(state) == {"journal/a.md": "social"}


def test_a_label_list_with_no_header_is_refused(state, tmp_path):
    (tmp_path / "labels.csv").write_text("journal/a.md,social\n")
    result = trimtab("label", "--from", "labels.csv")
    assert (result.exit_code, "no header" in result.stderr) == (2, True)


def test_review_starts_with_the_least_certain_and_does_not_ask_twice(state, sessions):
    trimtab("label", "--review", input="socail\nsocial\n\nq\n")
    assert read_labels(state) == {"abcd-2": "social", "wxyz-3": "code"}
    left = json.loads(trimtab("label", "--review", "--json").stdout)
    assert [item["id"] for item in left] == ["abcd-1"]


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_label_stays_with_its_entry_when_the_file_gains_another(fleet, newest_first):
    path = "journal/2026-03-04.md"
    entries = ["## 09:00 Pager\nFixed a bug.\n", "## 11:00 Drift\nWrote a blog post.\n"]

    def seen():
        fleet.run()
        by_run = {row["title"]: row["category"] for row in fleet.sessions.values()}
        alone = fleet.json("classify", fleet.root / path)
        assert {item["title"]: item["category"] for item in alone} == by_run
        return by_run

    fleet.write(path, entries[0])
    fleet.cli("label", path, "research")
    fleet.write(path, "".join(reversed(entries) if newest_first else entries))
    assert seen() == {"09:00 Pager": "research", "11:00 Drift": "content"}
    fleet.cli("label", f"{path}#09", "unknown")
    assert seen() == {"09:00 Pager": "code", "11:00 Drift": "content"}
