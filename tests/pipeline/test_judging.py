import duckdb
import pytest

from tests.fleet import FIX, journal, record, script
from tests.judge.builders import digest
from tests.judge.server import Answer, JudgeServer, verdict
from trimtab.assets import steering
from trimtab.grading.judge.rubric import make_prompt


@pytest.fixture
def server(fleet):
    with JudgeServer() as server:
        fleet.configure(server.toml())
        yield server


def test_verdicts_decide_the_grade_are_paid_for_once_and_never_count_as_zero(fleet, server):
    server.respond = lambda r: (
        Answer("9.2e+124") if "garbled" in r.session["title"] else verdict(0.9)
    )
    fleet.transcript(script("sound", FIX, 0, prompt="Fix the parser."))
    fleet.transcript(script("garbled", FIX, 1, prompt="Fix the garbled output."))
    own = script("judge", [], 2, prompt="Assess this.", cwd="/tmp/trimtab-judge-x1/empty")
    fleet.transcript(own)
    fleet.transcript(script("elsewhere", [], 3, prompt=make_prompt(digest(), [], []).system))
    fleet.run()
    fleet.cli("label", "sound", "cleanup")
    fleet.run("--force")
    assert len(server.requests) == 2
    assert fleet.sessions.keys() == {"sound", "garbled"}
    sound, garbled = fleet.sessions["sound"], fleet.sessions["garbled"]
    assert (sound["grade"], sound["category"]) == (0.9, "cleanup")
    assert (garbled["grade"], garbled["judge_score"]) == (garbled["evidence_grade"], None)
    assert garbled["judge_failure"]


def test_the_judge_sees_the_purpose_and_earlier_titles_and_neighbours_cost_nothing(fleet, server):
    def log(*days):
        entry = (
            "## 2026-03-0{0} Fix bug {0}\n\nRan the usual checks on the build.\n\n> Quoted {0}\n\n"
        )
        fleet.write(
            "journal/log.md", "# Log\n\nKept by the agent.\n\n" + "".join(map(entry.format, days))
        )

    fleet.write("README.md", "# Importer\n\nReads bank statements.\n")
    log(3)
    fleet.run()
    log(3, 4)
    fleet.run()
    newest = server.requests[1].session
    assert newest["text"]["journal"].endswith("> Quoted 4")
    assert newest["earlier_sessions"] == ["2026-03-03 Fix bug 3"]
    assert "Reads bank statements." in newest["project_purpose"]
    log(*range(1, 8))
    fleet.run()
    assert len(server.requests) == 7


def test_a_verdict_follows_its_session_when_new_code_reads_it_but_not_through_an_edit(
    fleet, server, monkeypatch
):
    fleet.write("journal/2026-03-02.md", journal())
    fleet.run()
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        [(key,)] = warehouse.sql("SELECT content_key FROM former_keys").fetchall()
        warehouse.execute("UPDATE former_keys SET reader = 'older', content_key = 'old'")
    fleet.state.verdicts.write_text(fleet.state.verdicts.read_text().replace(key, "old"))
    fleet.run("--force")
    fleet.state.warehouse.unlink()
    fleet.run()
    assert len(server.requests) == 1
    fleet.write("journal/2026-03-02.md", journal(work="Reverted it."))
    fleet.run()
    assert len(server.requests) == 2


def test_a_verdict_whose_session_new_code_no_longer_finds_is_named_once(fleet, server):
    page = fleet.write("journal/2026-03-02.md", journal())
    fleet.write("journal/2026-03-03.md", journal("Mend the lexer", "Rewrote how it reads tabs."))
    fleet.run()
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        warehouse.execute("UPDATE former_keys SET reader = 'older'")
    page.unlink()
    assert "No session matches 1 verdict: journal/2026-03-02.md" in fleet.run()
    assert "No session matches" not in fleet.run("--force")


def test_sessions_that_are_asked_for_are_judged_first_within_the_budget(fleet, server, monkeypatch):
    fleet.configure(server.toml() + "max_per_run = 2\n")
    fleet.append(record(0, outcome="noop"))
    fleet.append(*(record(n, deliverables=[f"fix: bug {n} (4be91c{n})"]) for n in range(1, 8)))
    asking, wanted = steering.judge_first, ["s002", "s000", "s001"]
    monkeypatch.setattr(steering, "judge_first", lambda *run: asking(*run[:2], wanted))
    judged = []
    for _ in range(3):
        fleet.run()
        judged.append({id for id in wanted if fleet.sessions[id]["judge_score"]})
    assert judged == [set(), {"s002", "s000"}, set(wanted)]
    assert fleet.sessions["s000"]["own_verdict"] and fleet.sessions["s000"]["grade"] == 0.7
    assert "Up to date" in fleet.run()
