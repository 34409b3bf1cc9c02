"""Which written work a workspace offers, given its history."""

import json

import pytest

from tests.fleet import opened
from tests.git.builders import UP_TO_SESSIONS, Repo, at
from trimtab.core.errors import GitHubError
from trimtab.inputs.loading.activity import read_activity
from trimtab.inputs.tasks.gathering import reader_for, tasks_of
from trimtab.inputs.tasks.github import issue_tasks
from trimtab.inputs.tasks.task import CLOSED, TaskReader
from trimtab.request import Request
from trimtab.settings import Settings
from trimtab.storage.schema import Build

DAY = 24 * 60
SIGNED = "\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
TODO = "- [ ] Cache the tide tables\n- [ ] Chart the north channel\n"


class Harbour(Repo):
    minute = 0

    def work(self, files, message="Tidy the charts", after=180, sign=SIGNED):
        self.minute += after
        self.commit(self.minute, message + sign, files, "Kit Doe <kit@example.com>")

    def carry_on(self, days):
        for _ in range(days):
            self.work("src/chart.py", after=DAY)

    def tasks(self, earlier=(), **inputs):
        request = Request(self.root.resolve(), self.state, inputs, at(10**6).isoformat())
        with opened(request) as (warehouse, workspace):
            for asset, work in UP_TO_SESSIONS.items():
                warehouse.build = Build(asset, workspace.now)
                work(warehouse, workspace)
            self.reader = reader_for(workspace, lambda *_: "code")
            return tasks_of(workspace, self.reader, read_activity(warehouse, workspace), earlier)

    def offered(self, **inputs):
        return [task.title for task in self.tasks(**inputs) if task.ready]


@pytest.fixture
def repo(tmp_path):
    repo = Harbour(tmp_path / "harbour")
    repo.work("src/chart.py")
    return repo


def test_templates_samples_procedures_and_instructions_offer_nothing(repo):
    decoys = (
        "examples/TODO.md", "docs/todo-template.md", ".github/pull_request_template.md",
        "docs/release-checklist.md", "AGENTS.md", "skills/ship/tasks.md", "archive/TODO.md",
        "docs/design.md",
    )  # fmt: skip
    repo.work({path: f"- [ ] Something from {path}\n" for path in decoys} | {"TODO.md": TODO})
    assert repo.offered() == ["Cache the tide tables", "Chart the north channel"]


def test_a_repository_of_people_offers_nothing(tmp_path):
    repo = Harbour(tmp_path / "people")
    repo.work({"TODO.md": TODO}, sign="")
    assert repo.tasks() == []


def test_a_plan_that_work_has_passed_by_is_left_out_unless_it_is_named(repo):
    repo.work({"PLAN.md": TODO})
    repo.carry_on(days=12)
    assert len(repo.offered()) == 2
    repo.carry_on(days=4)
    assert repo.offered() == []
    assert repo.reader.left_out == {"PLAN.md": "unchanged for 16 days and 16 commits"}
    assert len(repo.offered(tasks=["PLAN.md"])) == 2
    repo.write("PLAN.md", TODO + "- [ ] Count the buoys\n")
    assert "Count the buoys" in repo.offered()


def test_a_plan_that_was_written_once_lapses_soon_but_a_request_to_the_owner_does_not(repo):
    repo.work({"docs/launch-plan.md": f"## To do\n{TODO}", "asks.md": "- [ ] Renew the domain\n"})
    assert len(repo.offered()) == 2
    repo.carry_on(days=4)
    assert repo.offered() == []
    repo.carry_on(days=12)
    assert [task.title for task in repo.tasks() if task.needs == "owner"] == ["Renew the domain"]


def test_a_list_does_not_go_stale_while_the_agents_rest(repo):
    repo.work({"TODO.md": TODO})
    repo.work("src/chart.py", after=90 * DAY)
    assert len(repo.offered()) == 2


def test_a_forgotten_section_of_a_state_file_is_out_of_date(repo):
    state = "## Follow-ups\n- Thank the pilot boat\n\n## Next steps\n- {}\n"
    for day in range(12):
        repo.work({"STATE.md": state.format(f"Chart channel {day}")}, after=DAY)
    reasons = {task.title: task.reason for task in repo.tasks()}
    assert reasons.pop("Chart channel 11") == "ready"
    assert reasons == {"Thank the pilot boat": "out of date: unchanged for 11 days and 11 commits"}


def test_an_item_that_a_later_commit_did_is_closed_but_not_one_that_it_only_planned(repo):
    repo.work({"TODO.md": TODO})
    repo.work("src/cache.py", "feat: cache tide tables on disk")
    repo.work("docs/north.txt", "Plan how to chart the north channel")
    done, still_open = repo.tasks()
    assert done.reason == "seems done by the commit “feat: cache tide tables on disk”"
    assert still_open.ready


@pytest.mark.parametrize(
    ("last", "offered"), [("Chart the east channel", ["Chart the east channel"]), ("Nothing", [])]
)
def test_only_the_newest_entry_hands_work_over(repo, last, offered):
    entry = "# Charting\n\n## What I did\n- Drew chart {}\n\n## Next steps\n- {}\n"
    for number, step in enumerate(["Count the buoys", "Name the reefs", last]):
        repo.work({f"journal/{at(0):%Y-%m-%d}-{number}.md": entry.format(number, step)}, after=5)
    assert repo.offered() == offered


@pytest.mark.parametrize("order", [list, reversed])
def test_the_newest_entry_of_one_file_hands_over_whichever_end_it_is_at(repo, order):
    entries = [f"## Day {day}\n\nDrew a chart. Next: chart channel {day}\n\n" for day in (8, 9, 10)]
    repo.work({"JOURNAL.md": "".join(order(entries))})
    assert repo.offered() == ["chart channel 10"]


def test_the_same_item_in_two_places_is_one_task_and_a_task_system_leads(repo):
    repo.work({
        "tasks/north.md": "---\nstate: todo\n---\n# Chart the north channel\n",
        "TODO.md": TODO,
        "STATE.md": "## Next steps\n- Cache tide tables (the page is slow)\n",
    })  # fmt: skip
    places = [(task.file.rpartition("/")[2], task.line) for task in repo.tasks()]
    assert places == [("north.md", 1), ("TODO.md", 1)]


def test_an_item_ticked_off_elsewhere_is_closed(repo):
    repo.work({"STATE.md": "## Next steps\n- Cache the tide tables\n"})
    repo.work({"TODO.md": TODO.replace("[ ]", "[x]", 1)})
    assert repo.offered() == ["Chart the north channel"]


def test_a_task_keeps_its_id_when_it_is_moved_tagged_or_reworded(repo):
    repo.work({"TODO.md": TODO})
    before = repo.tasks()
    edited = "# Work\n- [ ] Count the buoys\n- [ ] Chart all the north channel\n"
    repo.work({"TODO.md": edited + "## P1\n- [ ] Cache the tide tables (slow page) #perf\n"})
    ids = {task.line: task.id for task in repo.tasks(before)}
    assert [ids[5], ids[3]] == [task.id for task in before]
    assert ids[2] == "count-the-buoys"


def test_short_items_of_one_wording_under_two_headings_are_two_tasks(repo):
    repo.work({"TODO.md": "## Maps\n- [ ] Add tests\n## Tides\n- [ ] Add tests\n"})
    before = repo.tasks()
    repo.write("TODO.md", "## Mail\n- [ ] Add tests\n" + (repo.root / "TODO.md").read_text())
    assert [task.id for task in repo.tasks(before)] == ["add-tests-3", "add-tests", "add-tests-2"]


def test_what_waits_on_the_owner_is_never_ready_and_holds_up_what_requires_it(repo):
    queue = [
        {"id": "a", "title": "Buy the domain", "status": "todo", "assignee": "human"},
        {"id": "b", "title": "Publish the site", "status": "todo", "blocked_by": ["a"]},
        {"id": "c", "title": "Draw the logo", "status": "todo", "blocked_by": ["dropped"]},
        {"id": "d", "title": "Count the buoys", "status": "simmering"},
    ]
    repo.work({
        "queue.json": json.dumps(queue),
        "approvals.md": "## Pending\n- Spend $40 on map tiles\n## Resolved\n- Open an account\n",
        "approvals/queue.md": "## Run the dredger\n- Status: pending\n",
        "TODO.md": "- [ ] Ask Kit for the harbour list\n",
    })  # fmt: skip
    tasks = [task for task in repo.tasks() if task.state not in CLOSED]
    assert {task.title: (task.needs, task.reason) for task in tasks} == {
        "Buy the domain": ("owner", "waits on the owner"),
        "Spend $40 on map tiles": ("owner", "waits on the owner"),
        "Ask Kit for the harbour list": ("owner", "waits on the owner"),
        "Run the dredger": ("owner", "waits on the owner"),
        "Publish the site": ("agent", "requires a"),
        "Draw the logo": ("agent", "ready"),
        "Count the buoys": ("agent", "its status, `simmering`, is not one that Trimtab knows"),
    }


def test_an_item_that_says_that_it_is_held_up_is_not_ready(repo):
    lines = (
        "T-1 Count the buoys", "Name the reefs (after T-1)", "BLOCKED: Move the tiles",
        "Draw the coast (blocked: no data)", "@kit renew the domain",
    )  # fmt: skip
    queue = [
        {"title": "Mail the warnings", "status": "open", "blocked": True},
        {"title": "Print the almanac", "status": "open", "not_before": "2099-01-01"},
        {"title": "Mend the legend", "status": "open", "completed_at": "2020-01-01"},
    ]
    repo.work({
        "TODO.md": "".join(f"- [ ] {line}\n" for line in lines),
        "queue.json": json.dumps(queue),
        "STATE.md": "## Current\n- All is green\n## Questions for Kit\n- Drop the French map?\n",
    })  # fmt: skip
    assert repo.offered() == ["Count the buoys"]
    owners = [task.title for task in repo.tasks() if task.needs == "owner"]
    assert owners == ["renew the domain", "Drop the French map?"]


def test_a_commit_that_was_reverted_or_only_adds_a_test_closes_nothing(repo):
    repo.work({"TODO.md": TODO})
    for subject in ("Cache the tide tables", 'Revert "Cache the tide tables"'):
        repo.work("src/cache.py", subject)
    repo.work("src/north.py", "Add a failing test to chart the north channel")
    assert len(repo.offered()) == 2


def test_a_tick_in_one_package_closes_nothing_in_another(repo):
    repo.work({"web/TODO.md": "- [x] Update README\n", "api/TODO.md": "- [ ] Update README\n"})
    assert repo.offered() == ["Update README"]


def test_a_named_folder_gives_the_work_in_all_its_files(repo):
    queue = '{"title": "Count the buoys", "state": "open"}\n'
    repo.work({"work/a.md": TODO, "work/b.jsonl": queue, "TODO.md": "- [ ] Not asked for\n"})
    page = "---\ntitle: Mend the legend\nstatus: open\n---\n"
    repo.work({"work/c.md": page, "work/d.json": queue.replace("buoys", "reefs")})
    assert len(repo.offered(tasks=["work"])) == 5
    assert not repo.reader.skipped


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("notes.md", "Only prose.\n", "holds no tasks"),
        ("prices.json", '[{"name": "rope", "price": 3}]', "holds no tasks"),
        ("queue.json", '[{"title": ', "not valid JSON"),
    ],
)
def test_a_named_file_that_gives_nothing_says_why(repo, name, text, cause):
    repo.work({name: text})
    assert repo.tasks(tasks=[name]) == []
    [skipped] = repo.reader.skipped
    assert skipped.path.endswith(name)
    assert cause in skipped.detail


def test_secrets_in_a_list_are_not_kept(repo):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    repo.work({"TODO.md": f"- [ ] Revoke {secret} #{secret}\n  Waiting for: {secret}\n"})
    [task] = repo.tasks()
    assert secret[4:16].lower() not in repr(task).lower()


def issues_of(ask, earlier=()):
    settings = Settings(inputs={"issues": ["sea/charts"]})
    reader = TaskReader(at(0), settings.inputs.zone, lambda *_: "code", settings)
    return issue_tasks(ask, reader, earlier), reader.skipped


def test_github_issues_take_their_standing_from_their_labels_and_outlast_an_outage():
    labels = [["priority: high"], ["needs-human"], ["status: blocked"]]
    listed = [
        {"number": number, "title": "Mend the map", "labels": [{"name": it} for it in names]}
        for number, names in enumerate(labels, 1)
    ]
    tasks, _ = issues_of(lambda _: json.dumps(listed))
    assert [(it.id, it.ready, it.priority, it.needs) for it in tasks] == [
        ("sea/charts#1", True, 3, "agent"),
        ("sea/charts#2", False, 0, "owner"),
        ("sea/charts#3", False, 0, "agent"),
    ]

    def logged_out(_):
        raise GitHubError("gh is logged out")

    kept, [skipped] = issues_of(logged_out, tasks)
    assert kept == tasks
    assert "logged out" in skipped.detail


def test_a_lists_next_actions_come_before_its_backlog_and_later_plans_come_last(repo):
    lines = [
        "## Milestones\n- [ ] Reach a hundred users\n",
        "## Next actions\n### Launch week (March 30)\n- Announce the launch widely\n",
        "### This week\n- Chart the north channel\n",
    ]
    repo.work({"BACKLOG.md": "# Backlog\n" + "\n".join(lines)})
    repo.work("src/chart.py")
    tasks = sorted(repo.tasks(), key=lambda task: task.position)
    assert [task.title.split()[0] for task in tasks] == ["Chart", "Reach", "Announce"]
