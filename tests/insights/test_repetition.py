"""Problems that show only as repetition: in subjects, notes, queues and new files."""

import os
import subprocess
from datetime import timedelta

import pytest

from tests.fleet import START
from tests.insights.histories import TOPICS, committed, did, problems
from trimtab.inputs.tasks.task import Task
from trimtab.insights.dismissals import Dismissal, dismissed_problems
from trimtab.insights.recurring.grouping import group_similar, wording

WORK = [committed(f"Add the {topic} page", work=[f"src/{topic}.py"]) for topic in TOPICS]


def kinds(steps, tasks=()):
    return [problem.kind for problem in problems(steps, tasks)]


def among_work(steps):
    return [each for n, step in enumerate(steps) for each in (*WORK[n % 2 :: 2], step)]


def test_texts_are_grouped_whatever_their_figures_and_language():
    texts = [
        "Retry upload 1",
        "第3次上传没有完成",
        "retry the upload 22",
        "第14次上传没有完成",
        "Hi",
    ]
    groups = sorted(group_similar(texts, wording))
    assert groups == sorted([[texts[0], texts[2]], [texts[1], texts[3]], ["Hi"]])


def test_a_group_does_not_grow_by_chaining():
    words = ["ant", "bee", "cow", "dog", "elk", "fox", "gnu", "hen", "jay", "kea"]
    texts = [" ".join(words[n : n + 3]) for n in range(8)]
    assert max(map(len, group_similar(texts, wording))) == 3


@pytest.mark.parametrize(
    "subject", ["Ronda {}: presupuesto agotado", "第{}轮：预算用完", "Tick {}"]
)
def test_sessions_that_repeat_and_produce_little_need_no_known_word(subject):
    [found] = problems([committed(subject.format(n), kind="bookkeeping") for n in range(6)])
    assert (found.kind, found.session_count) == ("loop", 6)


def test_steady_productive_repetition_is_no_problem():
    posts = [committed(f"Publish post {n}", work=[f"posts/{n}.md"]) for n in range(12)]
    notes = [committed("Refresh the index", kind="bookkeeping", agent="indexer")] * 6
    syncs = [committed("Sync [skip ci]", by_script=True)] * 12
    assert problems([*posts, *notes, *syncs]) == []


def test_a_script_that_wakes_only_to_skip_is_counted_in_commits():
    skips = [committed(f"run {n}: skipped, budget spent", by_script=True) for n in range(9)]
    [found] = problems([*WORK, *skips])
    assert (found.kind, found.needs, found.extent) == ("loop", "owner", "9 automatic commits")


def swept(paths):
    return [committed("Auto-commit leftovers", by_script=True, work=[path]) for path in paths]


def test_work_that_is_swept_up_is_a_problem_unless_that_is_how_the_fleet_commits():
    code = [f"src/{topic}.py" for topic in TOPICS[:3]]
    assert kinds(among_work(swept(code))) == ["sweep"]
    assert kinds(among_work(swept(["src/version.py"] * 3))) == []
    assert kinds([WORK[0], *swept(code * 3)]) == []


def test_files_that_keep_being_put_aside_are_a_problem_and_those_sent_are_not():
    def moved(folder):
        return [committed("Post", by_script=True, moved_to=[f"{folder}/{t}.txt"]) for t in TOPICS]

    [found] = problems([*WORK, *moved("out/skipped"), *moved("out/sent")])
    assert found.title == "Finished work keeps being moved to out/skipped/"
    assert len({it.id for it in problems([*WORK, *moved("a/failed"), *moved("b/failed")])}) == 2


def entries(path, text):
    return [
        committed(f"Add {t}", (path, text.format(n=n)), appended=[path], work=[f"{t}{n}.py"])
        for n, t in enumerate(TOPICS * 2)
    ]


def test_the_same_entry_in_a_queue_is_a_problem_and_in_a_log_is_not():
    [found] = problems(entries("approvals.md", "- [ ] Request {n}: git add matched the denylist"))
    assert (found.kind, found.needs, found.session_count) == ("repeated_line", "owner", 12)
    assert found.quotes[0].source == "0000011:approvals.md"
    assert kinds(entries("runs.log", "{n}:00 backup written, checksum verified")) == []
    assert kinds(entries("runs.log", "{n}:00 run skipped, daily budget spent")) == ["repeated_line"]
    assert kinds(entries("queue.txt", "2026-01-01 {n} abcdef1234 1/2")) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("第{n}轮 等待 Boss 提供密钥", [("blocker", "owner")]),
        ("{n}回目: バックアップの転送に失敗", [("failure", "agent")]),
        ("Nightly {n}: 10 uploads failed", [("failure", "agent")]),
        ("Upload {n} failed: no space left", [("failure", "agent")]),
        ("Tag {n} failed: it already exists", [("failure", "agent")]),
        ("Run {n}: git add was denied", [("failure", "owner")]),
        ("| Failed payments | {n} |", []),
        ("Two tests failed after edit {n}. I corrected the import.", []),
        ("Two tests failed after edit {n}. I moved the fixture. The suite is green.", []),
        ("Test {n} failed at first, and passes now", []),
        ("Suite {n}: 14 passed, 0 failed", []),
        ('"blocked_by": [], "round": {n}', []),
        ("If upload {n} failed, try the mirror", []),
        ("Step {n}: ran check:failure-schema", []),
    ],
)
def test_trouble_is_read_from_notes_and_its_absence_is_not(line, expected):
    found = problems(entries("STATE.md", line))
    assert [(problem.kind, problem.needs) for problem in found] == expected


def test_a_row_of_json_is_titled_by_its_words():
    row = '{{"ts": "2026-03-0{n}", "action": "skip", "why": "the budget is spent"}}'
    [found] = problems(entries("events.jsonl", row))
    assert found.title.endswith("events.jsonl: skip, the budget is spent")


def test_a_problem_that_goes_on_in_other_words_keeps_its_earlier_sessions():
    old, new = "Nightly archive upload failed.", "Archive upload to the cold store timed out."
    [found] = problems([did(old)] * 4 + [did()] * 9 + [did(new)] * 3)
    assert found.session_count == 7


def test_work_that_is_about_failures_is_no_report_of_one():
    pages = [
        committed(f"Write {t}", (f"{t}.md", "The bridge failed in the storm"), work=[f"{t}.md"])
        for t in TOPICS
    ]
    assert problems(pages) == []


@pytest.mark.parametrize(
    "told",
    [
        "On 2026-02-01 the second upload failed.",
        "The second upload failed in cycle 12.",
        "Remember that the second upload failed.",
        "Of the two uploads that we sent to the archive last night, the second failed.",
    ],
)
def test_one_failure_told_again_is_not_three(told):
    assert problems([did(told, files={topic}) for topic in TOPICS]) == []


def test_a_job_that_fails_at_the_same_time_each_day_fails_each_day():
    [found] = problems([did("The 03:00 backup failed.")] * 4, hours=24)
    assert found.session_count == 4


def test_the_same_repair_is_a_problem_and_different_repairs_are_not():
    again = ["Fix the fixture path", "fix: fixture path after the move", "Repair fixture path"]
    assert kinds([committed(subject, work=["t.py"]) for subject in again]) == ["rework"]
    assert kinds([committed(f"Fix the {t}", work=["t.py"]) for t in TOPICS]) == []


def programs(text):
    names = [f"{topic}_{kind}" for topic in TOPICS for kind in ("tool", "demo")]
    files = [(f"out/{name}.py", text(name, n)) for n, name in enumerate(names)]
    return [committed(f"Deliver {it[0]}", it, work=[it[0]], added=[it[0]]) for it in files]


def test_placeholder_files_are_a_problem_and_real_ones_are_not():
    [found] = problems(programs(lambda name, _: f'def main(): print("Hello from {name}")'))
    assert (found.kind, found.session_count) == ("copies", 12)
    assert not problems(programs(lambda _, n: f"def main(): {'x' * (n + 1)}({'y' * (n + 1)})"))


def test_reports_that_differ_in_their_figures_are_no_copies():
    assert not problems(programs(lambda _, n: f"High tide {n + 20}, low tide {n + 50}, wind {n}"))


def test_a_jobs_dated_pages_are_no_copies():
    pages = [(f"backups/2026-03-{n + 10}.md", "Copied all. Checksums match.") for n in range(12)]
    assert not problems(
        [committed("Back up", it, work=[it[0]], added=[it[0]], agent="a") for it in pages]
    )


def test_an_item_is_carried_forward_only_while_it_is_open_and_not_worked_on():
    line = ("STATE.md", "- Move the tide tables to Postgres", "Next steps")
    task = Task("tides", title="Move the tide tables to Postgres", state="todo", ready=True)
    aside = [committed(f"Add {t}", line, work=[f"{t}.py"]) for t in TOPICS]
    [found] = problems(aside, [task])
    assert (found.kind, found.tasks) == ("stuck_task", ["tides"])
    assert kinds(aside, [Task("tides", title=task.title, state="done")]) == []
    at_it = [committed(f"Move {t} tide tables", line, work=[f"{t}.py"]) for t in TOPICS]
    assert kinds(at_it, [task]) == []


def test_a_job_that_keeps_failing_is_named_however_many_others_run():
    failing = [committed(topic, kind="dead", agent="mailer") for topic in TOPICS[:4]]
    others = [committed(f"Add page {n}", work=[f"{n}.py"], agent="coder") for n in range(30)]
    assert [p.title for p in problems([*failing, *others])] == [
        "The agent or job “mailer” keeps failing"
    ]


def test_a_problem_stays_dismissed_when_its_wording_shifts():
    [old] = problems([did("The nightly export upload failed.")] * 3)
    [new] = problems([did("The nightly export upload failed twice.")] * 3)
    [other] = problems([did("The billing sync failed.")] * 3)
    dismissal = Dismissal(id=old.id, kind="problem", title=old.title, time=START)
    assert new.id != old.id
    assert dismissed_problems([new, other], [dismissal]) == {old.id, new.id}


def test_a_run_reads_added_lines_from_git_and_quotes_them_redacted(fleet):
    def git(*words, day=0):
        when = (START + timedelta(days=day)).isoformat()
        author = ["-c", "user.name=Claude", "-c", "user.email=noreply@anthropic.com"]
        env = {"PATH": os.defpath, "GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
        command = ["git", *author, *words]
        return subprocess.check_output(command, cwd=fleet.root, env=env, text=True)

    git("init", "-q")
    for n, topic in enumerate(TOPICS[:4]):
        fleet.write(f"src/{topic}.py", f"def {topic}():\n    return {n}\n")
        wrapped = f"Day {n}: with DB_PASS=qw7ht2zlp9xv the nightly export to the archive\nfailed.\n"
        fleet.write("STATE.md", f"# State\n\nThe backup failed once.\n\n{wrapped}")
        git("add", ".")
        git("commit", "-m", f"Add the {topic}", day=n)
    fleet.run()
    [found] = fleet.json("problems")
    assert found["title"].endswith("the nightly export to the archive failed")
    assert found["session_count"] == 4
    assert found["quotes"][0]["source"] == f"{git('rev-parse', 'HEAD')[:7]}:STATE.md"
    assert "qw7ht2" not in str(found)


def test_a_job_that_only_keeps_notes_is_a_problem_if_little_else_gets_done():
    def fleet(coders):
        notes = [committed("Check the inbox again", kind="bookkeeping", agent="fire")] * 12
        work = [committed(f"Add page {n}", work=[f"{n}.py"], agent="coder") for n in range(coders)]
        return kinds([*work, *notes])

    assert (fleet(coders=12), fleet(coders=4)) == ([], ["loop"])


def test_work_that_is_planned_for_a_later_day_is_not_overdue():
    title = "Move the tide tables to Postgres"
    aside = [committed(f"Add {t}", ("STATE.md", f"- {title}", "Next steps")) for t in TOPICS]
    heading = f"Migration ({START + timedelta(days=20):%B %d})"
    assert kinds(aside, [Task("tides", title=title, ready=True)]) == ["stuck_task"]
    assert kinds(aside, [Task("tides", title=title, ready=True, heading=heading)]) == []


def test_runs_that_mark_their_start_are_a_problem_only_if_no_work_follows():
    start = committed("AI evolution started", by_script=True)
    [found] = problems([*WORK, *[start] * 9])
    assert (found.title, found.needs) == (
        "Runs start, and then commit no work: AI evolution started",
        "owner",
    )
    assert kinds([step for work in WORK for step in (start, work)]) == []
