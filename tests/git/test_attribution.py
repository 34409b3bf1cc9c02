import json

from tests.fleet import script
from tests.git.builders import AGENT, ASSISTED, PERSON, RUNNER, at, entry
from trimtab.inputs.transcripts.scripted import Shell


def records(repo, *rows):
    """Each row is a start, an end and further fields."""
    lines = (
        {
            "session_id": f"s{n}",
            "start_time": at(start).isoformat(),
            "timestamp": at(end).isoformat(),
            "duration_seconds": 60 * (end - start),
        }
        | fields
        for n, (start, end, fields) in enumerate(rows)
    )
    repo.write("state/sessions/session-records.jsonl", "\n".join(map(json.dumps, lines)) + "\n")


def write_up(repo, minute, name, *lines, author=RUNNER):
    repo.commit(minute, name, {f"journal/{name}.md": entry(f"Work {name}", *lines)}, author)


def test_overlapping_sessions_get_the_commits_that_they_name_and_no_others(repo):
    first = repo.commit(5, "First", "a.py", AGENT)
    repo.commit(6, "Second\n\nGit-Session-Id: s0", "b.py", AGENT)
    repo.commit(7, "Third", "c.py", AGENT)
    repo.commit(8, "Either", "d.py", AGENT)
    records(repo, (0, 20, {"deliverables": ["c.py"]}), (1, 20, {"deliverables": [first[:7]]}))
    assert repo.subjects() == [["Second", "Third"], ["First"]]


def test_the_only_session_running_gets_an_agents_commit_but_not_a_persons(repo):
    repo.commit(5, "Agent's", "a.py", AGENT)
    repo.commit(6, "Person's", "b.py", PERSON)
    records(repo, (0, 20, {}))
    assert repo.subjects() == [["Agent's"]]


def test_a_record_with_only_a_time_gains_no_double(repo):
    repo.commit(5, "Work", "a.py", AGENT)
    repo.commit(600, "Unrecorded", "a.py", AGENT)
    records(repo, (20, 20, {"start_time": None, "duration_seconds": None}))
    assert repo.subjects() == [[], ["Unrecorded"]]


def test_another_harness_at_work_meanwhile_is_another_session(repo):
    repo.commit(5, "Work", "a.py", AGENT)
    records(repo, (0, 20, {"harness": "codex"}))
    assert repo.subjects() == [[], ["Work"]]


def test_a_co_author_line_does_not_show_another_harness(repo):
    repo.commit(5, "Work" + ASSISTED, "a.py")
    records(repo, (0, 20, {"harness": "gptme"}))
    assert len(repo.read()) == 1


def test_a_trailer_that_names_no_known_session_makes_one_of_its_own(repo):
    repo.commit(5, "Known\n\nGit-Session-Id: s0", "a.py")
    repo.commit(6, "Unknown\n\nGit-Session-Id: s9", "b.py")
    records(repo, (0, 20, {}))
    assert repo.subjects() == [["Known"], ["Unknown"]]


def test_an_entrys_trailer_gathers_its_commits_however_far_apart(repo):
    own, other = (f"\n\nClaude-Session: https://example.com/{name}" for name in "ab")
    repo.commit(0, "Early" + own, "a.py")
    repo.commit(499, "Other" + other, "b.py")
    repo.commit(500, "Entry" + own, {"journal/a.md": entry("Work")})
    assert repo.subjects() == [["Early", "Entry"]]


def test_a_transcripts_commit_is_followed_through_a_rebase_and_a_squash(repo):
    def made(name, subject):
        step = Shell(f"git commit -m '{subject}'", f"[main 0a1b2c3] {subject}\n 1 file changed")
        repo.write(f"logs/{name}.jsonl", script(name, [step]).as_claude_code())

    made("a", "Mend the parser")
    made("b", "Add the index")
    repo.commit(0, "Mend the parser" + ASSISTED, "a.py")
    repo.commit(3000, "Search (#7)\n\n* Add the index" + ASSISTED, "b.py")
    assert repo.subjects(transcripts=["logs"]) == [["Mend the parser"], ["Search (#7)"]]


def test_the_commit_that_added_an_entry_joins_it_to_the_record_or_transcript_that_made_it(repo):
    first = repo.commit(5, "One", {"journal/log.md": entry("Day 1")})
    second = repo.commit(65, "Two", {"journal/log.md": entry("Day 1") + entry("Day 2")})
    records(repo, (0, 20, {"deliverables": [first]}))
    step = Shell("git commit -am Two", f"[main {second[:7]}] Two\n 1 file changed")
    repo.write("logs/t.jsonl", script("t", [step], n=1).as_claude_code())
    sessions = repo.read(transcripts=["logs"]).values()
    assert [session["journal_key"][15:20] for session in sessions] == ["day-1", "day-2"]
    assert [session["id"] for session in sessions] == ["s0", "t"]


def test_an_entry_gets_the_commits_that_lead_up_to_it_and_wrap_it_up(repo):
    repo.commit(0, "Work a", "a.py")
    repo.commit(5, "Unrelated", "p.py", PERSON)
    write_up(repo, 10, "a")
    repo.commit(11, "Wrap up a", "notes.txt")
    repo.commit(30, "Work b", "b.py")
    write_up(repo, 35, "b")
    write_up(repo, 90, "c")
    assert repo.subjects() == [["Work a", "a", "Wrap up a"], ["Work b", "b"], ["c"]]
    assert all(session["git"].is_complete for session in repo.read().values())


def test_an_agent_that_goes_on_after_its_entry_gains_no_double(repo):
    write_up(repo, 0, "a", author=AGENT)
    repo.commit(15, "Afterthought", "a.py", AGENT)
    repo.commit(200, "Next", "a.py", AGENT)
    assert repo.subjects() == [["a", "Afterthought"], ["Next"]]


def test_work_that_either_of_two_entries_could_own_goes_by_the_files_they_name(repo):
    repo.commit(0, "Named", "src/b.py", AGENT)
    repo.commit(1, "Unnamed", "src/c.py", AGENT)
    write_up(repo, 10, "a", author=AGENT)
    write_up(repo, 11, "b", "- Modified `src/b.py`", author=AGENT)
    assert repo.subjects() == [["a"], ["Named", "b"]]
    assert not any(session["git"].is_complete for session in repo.read().values())


def test_work_on_another_branch_stays_with_that_branch(repo):
    repo.commit(-600, "Begin", "README", PERSON)
    repo.git("branch", "side")
    repo.commit(0, "Work a", "a.py")
    write_up(repo, 20, "a")
    repo.git("checkout", "-q", "side")
    repo.commit(1, "Work b", "b.py")
    write_up(repo, 30, "b")
    repo.git("merge", "-q", "--no-edit", "main", minute=31)
    assert repo.subjects() == [["Work a", "a"], ["Work b", "b"]]


def test_entries_that_share_a_commit_get_only_the_files_that_they_name(repo):
    journals = {"journal/a.md": entry("One", "Rewrote a.py."), "journal/b.md": entry("Two")}
    repo.commit(0, "Sync", journals | {"src/a.py": "1\n2\n", "src/b.py": "1\n"})
    one, two = (session["git"] for session in repo.read().values())
    assert one.commits[0].paths == ("journal/a.md", "src/a.py")
    assert one.commits[0].lines[1] == 2
    assert two.commits[0].paths == ("journal/b.md",)
    assert not one.is_complete


def test_a_journal_that_cites_an_old_commit_does_not_get_it(repo):
    old = repo.commit(0, "Old", "a.py", PERSON)
    own = repo.commit(2900, "Own", "a.py", PERSON)
    write_up(repo, 3000, "a", "## Deliverables", f"- Commit {old[:7]}", f"- Commit {own[:7]}")
    assert repo.subjects() == [["Own", "a"]]


def test_a_pull_request_that_the_forge_merges_under_another_name_joins_its_entry(repo):
    for n, name in enumerate("ab"):
        page = {f"journal/{name}.md": entry(f"Work {name}")}
        repo.commit(200 * n, f"Notes on issue #2{n}", page, RUNNER)
        repo.commit(200 * n + 2, f"Close #2{2 * n} (#9{n}){ASSISTED}", f"{name}.py", PERSON)
    first, second, *_ = repo.subjects()
    assert (first, second) == (["Notes on issue #20", "Close #20 (#90)"], ["Notes on issue #21"])
