"""Journals whose files are not one to a session, and the agents that their layout names."""

import pytest

from tests.fleet import journal
from tests.git.builders import Repo
from tests.git.test_boundaries import words
from trimtab.inputs.journals.parse import parse_journal


def sessions_of(tmp_path, files):
    repo = Repo(tmp_path / "repo")
    for name, text in files.items():
        repo.write(name, text)
    return list(repo.read().values())


@pytest.mark.parametrize("line", ["## Scan {} UTC\n- {}\n", "- {} UTC: {}\n", "- **{}** {}\n"])
def test_times_all_through_a_days_page_are_its_sessions(line):
    times = ["01:10", "07:40", "13:05", "22:30"]
    text = "# Activity\n\n## Jobs\n\n" + "".join(
        line.format(it, words(n)) for n, it in enumerate(times)
    )
    assert [f"{it.time:%H:%M}" for it in parse_journal(text, "memory/2026-03-02.md")] == times


@pytest.mark.parametrize(
    ("lead", "times"),
    [
        ("", ["09:00", "09:20", "10:05", "11:30"]),
        ("", ["00:00", "08:00", "18:00", "48:00"]),
        ("## Summary\nWalked the site.\n", ["00:00", "03:00", "08:00", "18:00"]),
    ],
    ids=["a morning", "minutes and seconds", "under a summary"],
)
def test_one_sessions_timeline_stays_whole(lead, times):
    text = f"# A visit\n{lead}## Steps\n" + "".join(f"- {it} Read a page\n" for it in times)
    assert len(parse_journal(text, "logs/2026-03-02.md")) == 1


@pytest.mark.slow
def test_a_folder_of_pages_is_found_and_is_one_session_whichever_page_is_rated(fleet):
    for n in range(4):
        folder = f"agents/{['planner', 'coder'][n % 2]}/runs/run-{n:03}"
        for copy in ("", "0", "00"):
            fleet.write(
                f"{folder}{copy}1/plan.md", f"# Plan\n\nDate: 2026-03-0{n + 2}\n\nThink it over."
            )
            fleet.write(
                f"{folder}{copy}1/result.md", journal(words(n), head=f"Date: 2026-03-0{n + 2}")
            )
    fleet.run()
    assert len(fleet.sessions) == 12
    assert {it["agent"] for it in fleet.sessions.values()} == {"planner", "coder"}
    assert all(it["kind"] == "output" for it in fleet.sessions.values())
    fleet.cli("rate", "agents/coder/runs/run-0011/result.md", "high")
    fleet.run()
    [rated] = [it["id"] for it in fleet.sessions.values() if it["rating"]]
    assert rated.startswith("agents/coder/runs/run-0011/")


@pytest.mark.parametrize("folder", ["2026-03-0{n}", "sprint-{n}", "topic-{n}x"])
def test_the_entries_in_a_days_or_a_topics_folder_stay_apart(tmp_path, folder):
    names = ["morning", "evening"] if folder[0] != "t" else ["fix-{n}a", "plan-{n}b"]
    files = {
        f"journal/{folder}/{name}.md".format(n=n): journal() for n in (2, 3, 4) for name in names
    }
    assert len(sessions_of(tmp_path, files)) == 6


@pytest.mark.parametrize("name", ["tasks/{n}-{words}.md", "plans/2026-03-0{n}-work.md"])
def test_pages_that_call_themselves_a_journal_are_found_in_any_folder(fleet, name):
    for n in range(1, 7):
        path = name.format(n=n, words=words(n).replace(" ", "-"))
        fleet.write(path, journal(f"Journal Entry: 2026-03-0{n}", f"{words(n)}, in src/a.py."))
    fleet.run()
    assert sorted(it["title"] for it in fleet.sessions.values()) == sorted(
        f"{words(n)}, in src/a.py." for n in range(1, 7)
    )


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("journal/{agent}/2026-03-0{day}.md", ""),
        ("journal/2026-03-0{day}-{agent}.md", ""),
        ("journal/2026-03-0{day}T09-00-00Z__{agent}__done.md", ""),
        ("journal/2026-03-0{day}-{n}.md", "**Agent:** {agent} (on call)"),
        ("journal/2026-03-0{day}-{n}.md", "Worker: {agent}-a3f9c{n}"),
    ],
)
def test_an_agent_is_named_by_a_folder_a_file_or_a_field(tmp_path, path, head):
    turns = [{"n": n, "day": n // 2 + 2, "agent": ["scout", "writer"][n % 2]} for n in range(6)]
    files = {path.format(**it): journal(head=head.format(**it)) for it in turns}
    assert (
        sorted(it["agent"] for it in sessions_of(tmp_path, files)) == ["scout"] * 3 + ["writer"] * 3
    )


@pytest.mark.parametrize(
    ("heading", "times", "agent"),
    [
        ("Pre-Scout", 6, "Scout"),
        ("Scout cycle report", 6, "Scout"),
        ("Scout retry", 1, "Scout"),
        ("Scout replies", 6, "Scout replies"),
        ("Night scout", 3, "Night scout"),
    ],
)
def test_headings_that_word_one_job_differently_name_one_agent(tmp_path, heading, times, agent):
    headings = [heading] * times + ["Scout"] * 12 + ["Writer"] * 3
    page = "".join(
        f"## {name} {n % 3 * 8 + n // 3:02}:00\n\n{words(n)}.\n\n"
        for n, name in enumerate(headings)
    )
    sessions = sessions_of(tmp_path, {"journal/2026-03-02.md": page})
    expected = [agent] * times + ["Scout"] * 12 + ["Writer"] * 3
    assert sorted(it["agent"] for it in sessions) == sorted(expected)


@pytest.mark.parametrize("ending", ["{words}", "session-a3f{n}", "autonomous-run", "pr-review"])
def test_topics_ids_and_the_one_name_that_all_files_have_are_no_agents(tmp_path, ending):
    names = [ending.format(n=n, words=words(n)[10:].replace(" ", "-")) for n in range(7)]
    files = {f"journal/2026-03-0{n + 1}-{name}.md": journal() for n, name in enumerate(names)}
    assert {it["agent"] for it in sessions_of(tmp_path, files)} == {None}


@pytest.mark.parametrize(("subject", "count"), [("cycle 6: notes", 1), ("Land the week's work", 2)])
def test_pages_of_one_number_are_one_session_only_if_their_commit_says_so(tmp_path, subject, count):
    repo = Repo(tmp_path / "repo")
    repo.commit(0, subject, {f"journal/cycle-06-{name}.md": journal() for name in ("plan", "fix")})
    assert len(repo.read()) == count
