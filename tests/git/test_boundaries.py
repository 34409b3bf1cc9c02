"""Where one session's commits end and the next one's begin, and whose they are."""

import pytest

from tests.git.builders import AGENT, PERSON, RUNNER, at, entry
from trimtab.inputs.git.subjects import ids_in

WORDS = [
    "otter",
    "heron",
    "maple",
    "quartz",
    "willow",
    "ember",
    "fjord",
    "lichen",
    "marten",
    "osprey",
    "sedge",
    "tundra",
]
UNEVEN = [0, 7, 26, 31, 58, 66, 91, 95, 123, 131, 160, 163]
"""Minutes with no rhythm, and no pause of half an hour."""


def words(n):
    return f"Teach the {WORDS[n % 12]} about the {WORDS[n // 12 % 12]}"


def sizes(repo, **options):
    return [len(commits) for commits in repo.subjects(**options)]


def agents(repo):
    return [session["agent"] for session in repo.read().values()]


def code(n):
    return {f"src/{WORDS[n % 12]}{n}.py": f"{WORDS[n % 12]} = {n}\n"}


@pytest.mark.parametrize(
    ("subject", "ids"),
    [
        ("docs: cycle #012 done", {"cycle": "12"}),
        ("Cycle-7: mend what cycle 6 broke", {"cycle": "7"}),
        ("完成第12轮迭代", {"轮": "12"}),
        ("[fleet/侑-00-1774541449-1beeb0] tidy", {"id": "1774541449-1beeb0"}),
        ("Day 36 (18:24): plan", {"day": "36 (18:24"}),
        ("US-004: log in", {"us": "4"}),
        ("Release v1.2.3 on 2026-03-04, fixes #12", {}),
    ],
)
def test_ids_are_read_from_a_subject_by_their_shape(subject, ids):
    assert ids_in(subject) == ids


@pytest.mark.parametrize("counter", ["cycle {}: ", "第{}轮 ", "[iteration-{}] "])
def test_a_counter_marks_sessions_even_under_a_persons_name(repo, counter):
    for n, minute in enumerate(UNEVEN):
        repo.commit(minute, counter.format(n // 2) + words(n), code(n), PERSON)
    assert sizes(repo) == [2] * 6


def test_unnumbered_commits_go_with_the_cycle_that_they_lead_up_to(repo):
    for n in range(6):
        repo.commit(12 * n + n * n, words(n), code(n), PERSON)
        repo.commit(12 * n + n * n + 8, f"End cycle {n}", {"notes.md": "x\n" * (n + 1)}, PERSON)
    assert repo.subjects() == [[words(n), f"End cycle {n}"] for n in range(6)]


@pytest.mark.parametrize(
    ("resumes_at", "between"), [(9, [1, 1, 1, 2]), (7, [1, 4]), (5, [5]), (5000, [5])]
)
def test_commits_where_a_counter_skips_are_cut_into_the_missing_runs(repo, resumes_at, between):
    for n in range(5):
        repo.commit(UNEVEN[n], f"cycle {n}: {words(n)}", code(n), AGENT)
    for n, minute in enumerate([100, 120, 131, 143, 144], 5):
        repo.commit(minute, words(n), code(n), AGENT)
    repo.commit(180, f"cycle {resumes_at}: {words(11)}", code(11), AGENT)
    assert sizes(repo) == [*[1] * 5, *between, 1]


def test_a_counter_that_starts_again_gives_new_sessions(repo):
    for n in range(12):
        repo.commit(n // 6 * 1440 + UNEVEN[n % 6], f"cycle {n % 6}: {words(n)}", code(n), PERSON)
    assert sizes(repo) == [1] * 12


def test_workers_side_by_side_are_told_apart_with_or_without_a_journal(repo):
    ids = [f"{n}f3a9c{n}" for n in range(6)]
    for n, minute in enumerate(UNEVEN):
        worker = ids[n // 4 * 2 + n % 2]
        files = code(n)
        if n == 3:
            files[f"journal/2026-03-02-{worker}.md"] = entry("Taught the otter")
        repo.commit(minute, f"[worker-{worker}] {words(n)}", files, AGENT)
    by_worker = [{subject.split()[0] for subject in commits} for commits in repo.subjects()]
    assert sorted(map(sorted, by_worker)) == [[f"[worker-{id}]"] for id in ids]
    assert sizes(repo) == [2] * 6
    assert set(agents(repo)) == {"worker"}


def test_ids_that_no_person_would_make_up_show_workers_under_the_owners_name(repo):
    for n in range(24):
        minute = n // 12 * 600 + UNEVEN[n % 12]
        repo.commit(minute, f"[{n // 2:02}f3a9c] {words(n)}", code(n), PERSON)
    assert sizes(repo) == [2] * 12


def test_a_journal_keeps_the_several_tickets_that_it_lists(repo):
    for n in range(6):
        repo.commit(200 * n, f"TASK-{2 * n}: {words(n)}", code(n))
        text = entry(words(n), f"Finished TASK-{2 * n} and TASK-{2 * n + 1}.")
        repo.commit(200 * n + 9, f"TASK-{2 * n + 1}: more", {f"journal/2026-03-02-{n}x.md": text})
    assert sizes(repo) == [2] * 6


def test_the_steps_of_one_session_are_no_sessions(repo):
    for n in range(14):
        repo.commit(2 * n, f"Step {n}: {words(n)}", code(n), AGENT)
    assert sizes(repo) == [14]


def test_a_schedules_ticks_are_sessions_though_they_never_pause_for_long(repo):
    for n in range(32):
        repo.commit(n // 2 * 20 + n % 2 * 2 + n // 2 % 3, words(n), code(n), PERSON)
    assert sizes(repo) == [2] * 16


def test_a_loop_that_runs_all_day_is_not_cut_into_blocks_of_hours(repo):
    for n in range(36):
        repo.commit(n // 12 * 180 + UNEVEN[n % 12], words(n), code(n), AGENT)
    assert len(sizes(repo)) >= 30


def test_merged_branches_are_separate_sessions(repo):
    repo.commit(0, "Begin", "README.md", PERSON)
    for n in (1, 2):
        repo.git("checkout", "-qb", f"w{n}", "main")
        repo.commit(n, words(n), code(n), AGENT)
        repo.commit(n + 2, words(n + 2), code(n + 2), AGENT)
    repo.git("checkout", "-q", "main")
    for n in (1, 2):
        repo.git("merge", "-q", "--no-ff", "--no-edit", f"w{n}", minute=9)
    assert repo.subjects() == [[words(1), words(3)], [words(2), words(4)]]


@pytest.mark.parametrize("prefix", ["{}: ", "[{}] ", "cron({}): ", "cycle 1{n} — {} — "])
def test_jobs_under_the_owners_name_are_sessions_named_by_their_prefix(repo, prefix):
    repo.commit(-9000, "Begin", "AGENTS.md", PERSON)
    for n in range(14):
        job = prefix.format(["scout", "writer"][n % 2], n=n)
        repo.commit(n // 2 * 1440 + n % 2 * 15, job + words(n), code(n), PERSON)
    assert agents(repo) == ["scout", "writer"] * 7


@pytest.mark.parametrize("prefix", ["{}: ", "cycle 1{n} — {} — "])
def test_a_jobs_name_may_join_two_words(repo, prefix):
    for n in range(14):
        job = prefix.format(["scout", "plan+write"][n % 2], n=n)
        repo.commit(n // 2 * 1440 + n % 2 * 15, job + words(n), code(n), AGENT)
    assert agents(repo) == ["scout", "plan+write"] * 7


@pytest.mark.parametrize(
    ("path", "agent"),
    [("src/worker/{}.py", None), ("src/{}.py", "worker"), ("notes/worker/{}.md", "worker")],
)
def test_a_prefix_that_names_the_code_that_it_changes_is_no_agent(repo, path, agent):
    for n in range(4):
        repo.commit(100 * n, f"worker: {words(n)}", path.format(WORDS[n]), AGENT)
    assert agents(repo) == [agent] * 4


@pytest.mark.parametrize(
    ("address", "agent"),
    [
        ("nova@openclaw.local", "Nova"),
        ("agent@example.com", "Nova"),
        ("nova@example.com", None),
        ("abbot@pi.local", None),
    ],
)
def test_an_author_names_the_agent_if_its_address_is_an_agents(repo, address, agent):
    for n in range(6):
        repo.commit(100 * n, f"cycle {n}: {words(n)}", code(n), f"Nova <{address}>")
    assert agents(repo) == [agent] * 6


def test_an_app_and_its_account_are_one_agent_but_personas_that_share_it_are_not(repo):
    for n, name in enumerate(["copilot-swe-agent[bot]", "Copilot", "Scout"]):
        author = f"{name} <198982749+Copilot@users.noreply.github.com>"
        repo.commit(100 * n, words(n), code(n), author)
    assert agents(repo) == ["Copilot", "Copilot", "Scout"]


def test_topics_that_one_session_mixes_are_no_agents(repo):
    for n in range(12):
        topic = ["parser", "bench", "lexer"][n % 3]
        repo.commit(n // 3 * 170 + n // 3 % 2 * 70 + n % 3, f"{topic}: {words(n)}", code(n), AGENT)
    assert (sizes(repo), agents(repo)) == ([3] * 4, [None] * 4)


@pytest.mark.parametrize(
    ("subject", "path"),
    [("vault backup: 2026-03-02 {n}:00", "note{n}.md"), ("Latest prices {n}:00", "prices.json")],
)
def test_a_scripts_commits_are_no_sessions_even_where_an_agent_works(repo, subject, path):
    repo.commit(-60, "Begin", "CLAUDE.md", PERSON)
    for n in range(20):
        repo.commit(60 * n, subject.format(n=n), {path.format(n=n): f"{words(n)}\n"}, PERSON)
    assert repo.read() == {}
    assert repo.left_out == {"automatic": 20, "person": 1}


@pytest.mark.parametrize(
    "subject", ["Day {n}: {words}", "PROJ-{n}: {words}", "Session {n}: {words}"]
)
def test_people_who_number_their_commits_are_no_agents(repo, subject):
    for n, minute in enumerate(UNEVEN):
        repo.commit(
            n * 1440 + minute * 7 % 400, subject.format(n=n, words=words(n)), code(n), PERSON
        )
    assert repo.read() == {}


def test_the_owner_can_say_who_is_a_person(repo):
    for n, minute in enumerate(UNEVEN):
        repo.commit(minute, f"cycle {n}: {words(n)}", code(n), RUNNER)
    assert len(repo.read()) == 12
    assert repo.read(git_people=["runner"]) == {}


def test_a_busy_person_called_claude_is_no_agent(repo):
    repo.commit(-60, "Begin", "AGENTS.md", PERSON)
    for n in range(24):
        minute = n // 12 * 1440 + UNEVEN[n % 12]
        repo.commit(minute, words(n), code(n), "Claude Martin <claude@example.com>")
    assert repo.read() == {}


def test_sweeps_under_an_agents_own_name_are_no_sessions(repo):
    for n in range(6):
        repo.commit(240 * n, words(n), code(n), AGENT)
        repo.commit(240 * n + 100, "chore: sweep uncommitted files", code(n + 6), AGENT)
    assert (sizes(repo), repo.left_out) == ([1] * 6, {"automatic": 6})


def test_a_workflow_that_the_owner_names_as_an_agent_is_no_script(repo):
    for n in range(6):
        workflow = "github-actions[bot] <actions@example.com>"
        repo.commit(240 * n, f"Scan {n}:00", {"leads.json": words(n)}, workflow)
    assert (sizes(repo), repo.left_out) == ([], {"automatic": 6})
    assert sizes(repo, git_authors=["github-actions[bot]"]) == [1] * 6


def test_neither_figures_nor_even_steps_part_the_commits_of_an_hourly_run(repo):
    for n in range(56):
        repo.commit(n // 4 * 60 + n % 4 * 6, f"fix: mend case {n}", code(n), AGENT)
    assert sizes(repo) == [4] * 14


def test_a_review_does_not_take_the_commits_of_the_ticket_in_its_title(repo):
    for n in range(6):
        repo.commit(200 * n, f"TASK-{n}: {words(n)}", code(n), AGENT)
    repo.commit(1090, "Notes", {"journal/2026-03-03.md": entry("Review of TASK-5")})
    assert repo.subjects()[-2:] == [[f"TASK-5: {words(5)}"], ["Notes"]]


def test_a_person_who_commits_each_evening_is_no_agent(repo):
    repo.commit(-9000, "Begin", "AGENTS.md", PERSON)
    for n in range(14):
        repo.commit(1440 * n + n % 3 * 5, words(n), code(n), PERSON)
    assert repo.read() == {}


def test_a_young_logs_headings_name_its_jobs_as_their_commits_do(repo):
    log, jobs = "", ["planner", "worker-9am", "worker-10am", "worker-11am"]
    for n, job in enumerate(jobs * 2):
        minute = n // 4 * 1440 + n % 4 * 60
        log += entry(
            f"[{at(minute):%Y-%m-%d %H:%M}] shop-{job} (automated)",
            f"Sorted shelf {'abcdefgh'[n]} out.",
        )
        subject = f"{job}: sort shelf {'abcdefgh'[n]}" if "worker" in job and n != 2 else "Notes"
        repo.commit(
            minute + 5, subject, {"journal/LOG.md": log, f"src/{n}.py": f"a = {n}\n"}, AGENT
        )
    sessions = repo.grades()
    assert [it.agent for it in sessions] == ["shop-planner", *["worker"] * 3] * 2
    assert not any("automated" in it.title for it in sessions)


def test_a_prefix_names_a_persona_that_has_a_page_of_its_own(repo):
    repo.commit(-9000, "Begin", {".crew/bolt.md": "Be quick.\n"}, PERSON)
    for n in range(12):
        repo.commit(n * 997, "⚡ Bolt: " * (n % 4 == 0) + words(n), code(n), AGENT)
    assert [it == "Bolt" for it in agents(repo)] == [True, False, False, False] * 3


def test_a_squashed_pull_request_of_a_hosted_agent_is_not_a_persons_session(repo):
    bot = "google-labs-jules[bot] <161369871+google-labs-jules[bot]@users.noreply.github.com>"
    for n in range(8):
        message = words(n) if n < 6 else f"{words(n)} (#{n})\n\nCo-authored-by: {bot}"
        repo.commit(n * 997, message, code(n), bot if n < 6 else PERSON)
    repo.read()
    assert [commit["by_agent"] for commit in repo.commits] == [True] * 8


@pytest.mark.parametrize(("subject", "sessions"), [("AI evolution", 6), ("Regenerate the API", 0)])
def test_a_workflow_that_says_it_runs_an_agent_needs_no_steady_schedule(repo, subject, sessions):
    workflow = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>"
    repo.commit(-9000, "Begin", "AGENTS.md", PERSON)
    for n, minute in enumerate([0, 310, 1900, 2400, 5100, 7000]):
        repo.commit(minute, f"{subject} - 2026-03-0{n + 2}", code(n), workflow)
    assert len(repo.read()) == sessions


def test_a_merged_branch_that_begins_with_a_personas_name_is_that_personas_work(repo):
    repo.commit(-9000, "Begin", {".crew/bolt.md": "Be quick.\n"}, PERSON)
    for n, branch in enumerate(["bolt/faster-sums", "feature/login"]):
        repo.git("checkout", "-qb", branch)
        repo.commit(n * 997, words(n), code(n), AGENT)
        repo.git("checkout", "-q", "main")
        merge = f"Merge pull request #{n + 1} from acme/{branch}"
        repo.git("merge", "-q", "--no-ff", "-m", merge, branch, minute=n * 997 + 60)
    assert [it == "bolt" for it in agents(repo)] == [True, False]
