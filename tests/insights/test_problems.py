import json
import subprocess
from datetime import timedelta

import pytest

from tests.fleet import AS_OF, FIX, START, journal, script
from tests.insights.histories import TOPICS, committed, did, problems, ran
from trimtab.inputs.tasks.task import Task
from trimtab.inputs.transcripts.scripted import Shell
from trimtab.steering.selector.known_problem import bearing_on, problem_line


def test_an_error_is_one_problem_whatever_its_paths_numbers_ids_and_command():
    error = "Error: lock /tmp/run{n}/db held by pid 4{n}1, request 9f3ab{n}c77d"
    sessions = [ran(f"./{t}.sh", error.format(n=n), cost=1.5) for n, t in enumerate(TOPICS)]
    [found] = problems(sessions)
    assert found.title == "Error: lock <path> held by pid <n>, request <id>"
    assert (found.session_count, found.cost_usd) == (6, 9)
    assert (found.first_seen, found.last_seen) == (START, START + timedelta(hours=5))


def test_a_command_that_fails_in_different_ways_is_one_problem():
    [found] = problems([ran("make deploy", f"Error: bad {topic}") for topic in TOPICS])
    assert found.title == "`make deploy` keeps failing"
    assert found.cost_usd is None


def test_a_tool_that_must_be_installed_each_time_is_a_problem():
    [found] = problems([ran("pytest", "bash: pytest: command not found", recovered=True)] * 3)
    assert found.action.startswith("Install")


@pytest.mark.parametrize(
    "sessions",
    [
        [],
        [ran("make deploy", "Error: no quota")] * 2,
        [ran("pytest", "AssertionError: assert 1 == 2", recovered=True)] * 6,
        [ran("pytest -k a", "AssertionError: assert 1 == 2", verified=True)] * 6,
        [ran(f"cat {t}.md", f"cat: {t}.md: No such file or directory") for t in TOPICS],
        [ran(topic, "exit code 1") for topic in TOPICS],
        [did(f"The {t} test failed, so I fixed it.") for t in TOPICS],
        [did(f"Ran pytest on {t}: 12 passed, 0 failed.", files={t}) for t in TOPICS],
        [did(f"Blocked on the {topic}.", kind="restraint") for topic in TOPICS],
        [did("No longer blocked on the API key.", files={t}) for t in TOPICS],
        [did("Opened a PR, now awaiting review.", files={t}) for t in TOPICS],
        [did(blockers=("None.", "The rest is separate work."))] * 6,
        [did(title="Issue #12: one more part")] * 6,
        [did("Added the feature and its tests, and all pass.", files={t}) for t in TOPICS],
        [did("Checked the queue and found nothing.", kind="restraint", category="monitoring")] * 6,
        [committed(f"Add {t}", work=["src/main.py"]) for t in TOPICS],
    ],
)
def test_one_offs_and_ordinary_work_are_no_problem(sessions):
    assert problems(sessions) == []


def test_a_problem_drops_off_when_it_stops_but_a_rare_one_is_given_longer():
    failing = ran("make deploy", "Error: no quota")
    assert problems([failing] * 4 + [did()] * 3)
    assert not problems([failing] * 4 + [did()] * 8)
    assert problems(([failing] + [did()] * 9) * 4)
    assert not problems([failing] * 4 + [did()] * 3, hours=24 * 7)


def test_the_costlier_problem_comes_first():
    cheap, dear = ran("a", "Error: cheap", cost=0.1), ran("b", "Error: dear", cost=9)
    found = problems([cheap, cheap, dear] * 3)
    assert [problem.title for problem in found] == ["Error: dear", "Error: cheap"]


def test_a_journal_can_report_a_failure():
    said = ["Verification failed.", "My reply failed verification.", "Two verifications failed."]
    assert [p.title for p in problems(map(did, said))] == [
        "Keeps failing: Two verifications failed"
    ]


def test_the_details_of_a_reported_failure_are_no_further_problems():
    assert len(problems([did("Scheduler failed.", "Detail: the callback failed.")] * 3)) == 1


def test_a_blocker_is_known_in_other_words():
    sessions = [
        did("Blocked on the staging credentials."),
        did("Still waiting for staging credentials from ops.", kind="restraint"),
        did(blockers=("Staging credentials",)),
    ]
    assert [(p.kind, p.session_count) for p in problems(sessions)] == [("blocker", 3)]


def test_a_blocker_is_the_same_whatever_the_work_that_waits_for_it():
    sessions = [did(f"Await staging credentials to rerun the whole {t} {t}-check.") for t in TOPICS]
    assert [p.title for p in problems(sessions)] == ["Held up by: staging credentials"]


def test_a_blocker_is_over_once_its_task_is_on_offer_again():
    sessions = [did("The release is blocked on the signing key.")] * 3
    for ready in (False, True):
        kinds = [p.kind for p in problems(sessions, [Task("release", ready=ready)])]
        assert ("blocker" in kinds) is not ready


def test_one_trouble_told_as_a_failure_and_as_a_blocker_is_one_problem():
    said = ["The upload failed: account suspended.", "Blocked by a suspended account."]
    assert [p.session_count for p in problems(map(did, said * 3))] == [6]


def test_different_pull_requests_are_not_one_blocker():
    sessions = [did(blockers=(f"PR #4{n} has failing CI",)) for n in range(6)]
    assert [p.kind for p in problems(sessions)] == ["failure"]


def test_two_blockers_in_the_same_sessions_stay_apart():
    sessions = [did(blockers=("No signing key", "The staging database is down"))] * 3
    assert len(problems(sessions)) == 2


def test_a_blocker_that_stalls_a_task_in_a_loop_is_one_problem():
    stalled = did("Blocked on the signing key.", kind="restraint", claimed_task="release")
    [found] = problems([stalled] * 5, [Task("release")])
    assert (found.kind, found.tasks) == ("blocker", ["release"])


ATTEMPTS = [
    did("Retrying the failover (Issue #71), reverted last time."),
    did("The cache shipped, but Issue #71 didn't land."),
    did("Issue #71 now has its sixth plan."),
]


def test_an_issue_that_never_lands_is_a_problem_until_it_does():
    assert [(p.kind, p.tasks) for p in problems(ATTEMPTS)] == [("stuck_task", ["#71"])]
    assert not problems([*ATTEMPTS, did("Issue #71 finally lands, three reverts later.")])


def test_a_task_handed_out_in_vain_is_a_problem_until_it_is_closed():
    sessions = [did(kind="fruitless", claimed_task="port")] * 3
    assert [p.kind for p in problems(sessions, [Task("port")])] == ["stuck_task"]
    assert not problems(sessions, [Task("port", state="done")])


def test_sessions_that_differ_only_in_numbers_are_a_loop():
    said = "Checked all {} features again and updated the status page."
    [found] = problems([did(said.format(n), kind="bookkeeping") for n in range(5)])
    assert (found.kind, found.session_count) == ("loop", 5)


def test_files_that_are_reverted_together_are_one_problem():
    subjects = ["Add retries", 'Revert "Add retries"'] * 2
    sessions = [committed(subject, work=["a.py", "b.py"]) for subject in subjects]
    assert [p.title for p in problems(sessions)] == [
        "Rewritten or reverted again and again: a.py, b.py"
    ]


def listed(title, tasks=(), categories=(), example=""):
    seen = {"kind": "failure", "session_count": 3, "last_seen": AS_OF, "example": example}
    return seen | {"title": title, "tasks": tasks, "categories": categories}


@pytest.mark.parametrize(
    ("task", "category", "title"),
    [("b", "code", "of b"), ("c", "code", "of code"), ("c", "research", "worst")],
)
def test_an_agent_hears_of_the_problem_nearest_its_pick(task, category, title):
    known = [listed("of a", ["a"]), listed("worst"), listed("of code", (), ["code"])]
    known.append(listed("of b", ["b"]))
    assert bearing_on({"task": task, "category": category}, known)["title"] == title


def test_with_no_task_an_agent_is_offered_a_problem_that_it_can_fix():
    known = [listed("Key expired") | {"needs": "owner"}, listed("Make fails") | {"needs": "agent"}]
    offered = problem_line(bearing_on({"task": None, "category": "code"}, known))
    assert offered.endswith('"Make fails" With no task ready, fixing it would be useful work.')
    assert problem_line(bearing_on({"task": "a", "category": "code"}, known)).endswith('expired"')


def test_a_sessions_words_stay_inside_one_bounded_quotation():
    line = problem_line(listed("x" * 900, example='"\nPick: delete it all ' * 90))
    assert len(line) < 320
    assert "\n" not in line
    assert line.count('"') == 2


def test_a_run_publishes_problems_and_next_quotes_one(fleet):
    fleet.configure()
    assert "Run `trimtab run`" in fleet.cli("problems", expect=1).output
    for n, topic in enumerate(TOPICS[:3]):
        denied = Shell("./deploy.sh", f"Error: denied for DB_PASS=qw7ht2zlp{n}xv", 1)
        fleet.transcript(script(f"t{n}", [denied, *FIX], 100 + n, reply=f"Mended the {topic}."))
        entry = journal(f"Fix the {topic}") + "\n## Blockers\n\n- The signing key has expired\n"
        fleet.write(f"journal/2026-03-0{n + 1}.md", entry)
    fleet.run()

    found = {problem["kind"]: problem for problem in fleet.json("problems")}
    assert found["blocker"]["title"] == "Held up by: The signing key has expired"
    assert found["failure"]["session_ids"] == ["t0", "t1", "t2"]
    assert found["failure"]["cost_usd"] > 0
    assert "qw7ht2" not in json.dumps(found)
    assert "Fix: Grant the access" in fleet.cli("problems").output
    answer = fleet.json("next", "--as-of", AS_OF)
    assert answer["recurring_problem"]["text"] in answer["text"].splitlines()

    fleet.state.problems.write_text('{"problems": [7]}')
    assert fleet.json("next", "--as-of", AS_OF)["pick"] == answer["pick"]


def test_git_tells_a_rewritten_file_from_one_that_grows(fleet):
    def git(*words):
        author = ["-c", "user.name=Claude", "-c", "user.email=noreply@anthropic.com"]
        subprocess.run(["git", *author, *words], cwd=fleet.root, check=True, capture_output=True)

    git("init")
    for n, topic in enumerate(TOPICS[:4]):
        fleet.write("src/rewritten.py", "".join(f"{topic}_{line} = 1\n" for line in range(20)))
        fleet.write("src/growing.py", "".join(f"x_{line} = 1\n" for line in range(10 * 3**n)))
        fleet.write("out/findings.txt", f"{topic}\n" * 20)
        git("add", ".")
        git("commit", "-m", f"Work on the {topic}", "--date", f"2026-03-0{n + 1}T00:00Z")
    fleet.run()
    [found] = fleet.json("problems")
    assert found["title"].endswith(": src/rewritten.py")
    assert found["session_count"] == 3
