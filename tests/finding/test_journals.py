from datetime import date, timedelta

import pytest

from trimtab.inputs.finding.journals import find_accounts
from trimtab.inputs.finding.tree import Tree
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.tasks.systems import find_tasks

WORK = "# Mended the importer\n\n## What I did\n- Rewrote src/importer.py (commit 3fa9c21)\n"
PROSE = "# A thought\n\nSome words about the weather.\n"
STORIES = '{"userStories": [{"id": "US-1", "title": "Log in", "passes": false}]}'
WAKES = "".join(f"2026-03-0{2 + n // 4} 1{n}:30 | cron | Fed the otters\n" for n in range(8))


def series(name, text=WORK, every=1, count=6, start=date(2026, 3, 2)):
    days = (start + timedelta(days=every * n) for n in range(count))
    return {
        name.format(day=day, n=n + 1): text.format(day=day, n=n + 1) for n, day in enumerate(days)
    }


def log(name, heading, text="- Rewrote src/importer.py\n", **options):
    entries = series("{n}", f"## {heading}\n{text}\n", **options)
    return {name: "".join(entries.values())}


def find_journals(tree, task_lists=()):
    return find_accounts(tree, [], task_lists, with_logs=False)[0]


@pytest.fixture
def found(tmp_path):
    def search(files, finder=find_journals):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return [place.path for place in finder(Tree(tmp_path))]

    return search


@pytest.mark.parametrize(
    ("files", "path"),
    [
        (series("anything/{day}-importer.md"), "anything"),
        (series("docs/sessions/{day}-x.md", PROSE), "docs/sessions"),
        (series("out/{day:%Y/%m/%d}/{day}-0930.md", PROSE) | {"AGENTS.md": ""}, "out"),
        (series("out/{day:%Y/%m%d}.md"), "out"),
        (series("out/{day}-a-topic/summary.md"), "out"),
        (series("task-logs/{day}.md"), "task-logs"),
        (series("task_results/cycle_{n}.md", count=20), "task_results"),
        (series("docs/r/session-{n}-handoff.md"), "docs/r"),
        (series("ξ/{day}.md", "# Σήμερα\n\nΔιόρθωσα το src/importer.py\n"), "ξ"),
        (series("記録/{day}-輸入.md", "## 内容\nsrc/a.py を修正\n## 次回\n試験\n"), "記録"),
        (series("memory/{day}.md", PROSE, count=1), "memory"),
        (series("memory/{day}-a-topic.md", PROSE), "memory"),
        (log("JOURNAL.md", "Day {n}"), "JOURNAL.md"),
        (log("progress.md", "Task {n}: done", WORK[36:]), "progress.md"),
        (series("memory/archive/{day}.md", PROSE), "memory/archive"),
        (
            {
                "progress.md": "# Loop log\n"
                + log("x", "Part {n}", "Date: {day}\n" + WORK[36:])["x"]
            },
            "progress.md",
        ),
        ({"episodes.md": "# Episodes\n\n## Wake history\n\n" + WAKES}, "episodes.md"),
        (log("loop/progress.txt", "{day} - US-{n}", count=1), "loop/progress.txt"),
        (log("ZZ.md", "{day} 09:30 修正"), "ZZ.md"),
        (log("作業ログ.md", "セッション {n}"), "作業ログ.md"),
    ],
)
def test_a_journal_is_known_by_its_shape(found, files, path):
    assert found(files) == [path]


@pytest.mark.parametrize(
    "files",
    [
        series("site/{day}-hello.md", "---\nlayout: page\n---\n" + WORK),
        series("docs/plans/{day}-importer.md"),
        series("docs/x/000{n}-use-postgres.md", "# {n}. Use it\n\nDate: {day}\n\n" + WORK),
        series("docs/x/{day}.md", "# Tuesday\n\nWe spoke of src/importer.py\n", every=7),
        series("議事録/{day}.md"),
        series("docs/x/{day}-topic.md", "# A topic\n\nSee src/importer.py\n"),
        series("course/day-{n}.md", "# Day {n}\n\nOpen main.py\n"),
        series("outbox/{day}-0930.txt", "Day {n} of posting"),
        series("sessions/2026-03-02-importer/0{n}-step.md"),
        series("docs/reviews/{day}-importer.md", count=20),
        series("test_logs/{day}-0930.md"),
        series("tests/sessions/{day}.md"),
        series("logs/{day}.md", "# {day}\n\n## Goals\n- [ ] \n\n## Done\n- \n"),
        log("PROGRESS.md", "Task {n}: the importer", "Not begun. See src/importer.py\n"),
        series("loop/.tmp/{day}-0930.md"),
        series("logs/{day}.md", "# {day}\n\n## Weight\n- Morning:\n- Evening:\n"),
        series("log/{day}.md", start=date(2019, 1, 1)),
        series("clone/sessions/{day}.md") | {"clone/.git": "gitdir: elsewhere"},
        log("CHANGELOG.md", "{day}"),
        log("HISTORIQUE.md", "1.{n}.0 - {day}"),
        log("docs/decision-log.md", "{day} 09:30"),
        log("WORKSHOP.md", "Session {n}"),
        {"docs/logging.md": WORK, "PROGRESS.md": "# Progress\n\nUpdated 2026-03-02\n\n" + WORK},
    ],
)
def test_other_dated_things_are_not_journals_even_where_an_agent_works(found, files):
    assert found(files | {"AGENTS.md": "Be brief."}) == []


@pytest.mark.parametrize(
    ("entries", "other"),
    [("memory/{day}.md", "memory/contacts.md"), ("out/report-{day}-0930.md", "out/task.md")],
)
def test_notes_beside_the_entries_are_left_out(found, tmp_path, entries, other):
    [pattern] = found(series(entries) | {other: "# People\n\nUpdated 2026-03-02\n"})
    folder, whole = str((tmp_path / pattern).parent), str(tmp_path / pattern)
    sources = Sources([folder], [], [], [], [], [], "", journal_patterns=[whole])
    assert set(Inventory(sources).journals.stamps) == {str(tmp_path / f) for f in series(entries)}


def test_a_second_account_of_the_same_days_is_left_out(found):
    files = series("worklog/{day}-0930-a.md") | series("worklog/{day}-1530-b.md")
    assert found(files | series("diary/{day}.md")) == ["worklog"]


@pytest.mark.parametrize(("name", "read"), [("JOURNAL.md", "JOURNAL.md"), ("QUEUE.md", "notes")])
def test_a_long_log_outranks_a_few_notes_if_it_is_named_as_a_journal(found, name, read):
    files = series("notes/{day}-0930.md", count=12) | log(name, "{day} 09:30", WORK[23:], count=20)
    assert found(files) == [read]


def test_a_few_days_of_many_sessions_outrank_more_files_of_one(found):
    day = "# {day}\n" + "".join(f"## Cycle {n}\nRewrote src/importer.py\n" for n in range(9))
    files = series("memory/{day}.md", day) | series("out/cycle-{n}.md", count=20)
    assert found(files | {"AGENTS.md": "Be brief."}) == ["memory"]


@pytest.mark.parametrize(("home", "name"), [("logs", "2300-sweep"), ("out", "2300")])
def test_the_shelves_of_one_journal_are_all_read(found, home, name):
    files = series(home + "/day/{day}-0930.md", count=7) | series(f"{home}/night/{{day}}-{name}.md")
    assert found(files) == [f"{home}/day", f"{home}/night"]


def test_an_archive_is_read_and_a_copy_is_not(found):
    files = series("sessions/{day}.md", count=9) | series("backup/sessions/{day}.md")
    older = series("old/sessions/{day}.md", start=date(2026, 1, 1))
    assert found(files | older) == ["sessions", "old/sessions"]


def test_the_live_story_list_is_the_one_beside_the_log(found):
    lists = ("loop/prd.json", "loop/archive/a/prd.json", "loop/queue/next.json", "loop/v1.json")
    logs = {"loop/progress.txt": "", "loop/archive/a/progress.txt": ""}
    assert found(dict.fromkeys(lists, STORIES) | logs, find_tasks) == ["loop/prd.json"]


def test_trackers_are_found_and_look_alikes_are_not(found):
    page = "---\nid: T-1\nstatus: To Do\n---\n"
    files = {".beads/issues.jsonl": "", "backlog/tasks/t.md": page, "spec/tasks/t.md": page}
    report = {"mocha.json": '{"passes": [{"title": "adds"}], "stats": {"passes": 1}}'}
    assert found(files | report, find_tasks) == [".beads", "backlog/tasks"]
