import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.fleet import FIX, is_refreshing, record, wait_for
from tests.hooks.harnesses import FILES, Harness, context, output, pick_in, start_gptme
from tests.selector.builders import HEALTHY, advise, did, history, publish, task
from trimtab.core.processes import Process
from trimtab.inputs.hooked_sessions import HookedSession, log_end, recent_ends
from trimtab.inputs.transcripts.scripted import Script
from trimtab.runs import locks
from trimtab.steering.selector.advice_log import read_advice
from trimtab.steering.selector.claims import claim_pick, held_claims
from trimtab.steering.selector.follow_through import measure_follow_through

TASKS = [f"t{n:02}" for n in range(13)]


def now():
    return datetime.now(UTC)


def offer(fleet, names=TASKS):
    advice = advise(HEALTHY, [task(name, priority=3) for name in names])
    times = {"as_of": now(), "valid_until": now() + timedelta(days=1)}
    publish(fleet.root, advice.model_copy(update=times))


@pytest.fixture
def hooked(fleet):
    """Hooks and advice. The refresher's lock is held, so that an end starts no run."""
    fleet.cli("init", "--hook", "all")
    offer(fleet)
    with locks.refresh_lock(fleet.state):
        yield fleet
        fleet.state.refresh_wanted.unlink(missing_ok=True)


@pytest.fixture
def claude(hooked):
    return Harness("claude-code", hooked.root)


def test_thirteen_sessions_that_start_together_get_distinct_tasks(hooked):
    harnesses = [Harness(name, hooked.root) for name in FILES]
    starts = [
        harnesses[n % 3].send("SessionStart", f"s{n}", {"source": "startup"}) for n in range(13)
    ]
    assert sorted(pick_in(context(hook)) for hook in starts) == TASKS


def test_gptme_sessions_claim_and_release_by_their_process(hooked):
    sessions = [start_gptme(hooked.root, name) for name in ("one", "two")]
    texts = ["".join(iter(each.stdout.readline, "started\n")) for each in sessions]
    assert sorted(map(pick_in, texts)) == TASKS[:2]
    for each in sessions:
        each.communicate("\n")
    wait_for(lambda: not held_claims(hooked.state, now()))
    assert {"one", "two"} <= recent_ends(hooked.state, now()).keys()
    assert {"one", "two"} <= {advice.claim for advice in read_advice(hooked.state)}


@pytest.mark.parametrize(
    ("name", "source"), [("claude-code", "compact"), ("codex", "compact"), ("gemini-cli", "resume")]
)
def test_a_session_keeps_its_pick_though_the_advice_has_moved_on(hooked, name, source):
    harness = Harness(name, hooked.root)
    assert pick_in(harness.start("a")) == "t00"
    offer(hooked, ["urgent"])
    assert pick_in(harness.start("a", source)) == "t00"


def test_compaction_keeps_a_pick_whose_claim_has_run_out(hooked, claude):
    claim_pick(hooked.state, "a", hooked.published["picks"][5:6], 60, now() - timedelta(hours=3))
    claude.start("b")
    assert pick_in(claude.start("a", "compact")) == "t05"
    assert held_claims(hooked.state, now()).keys() == {"a", "b"}


def test_an_ended_session_resumes_its_task_unless_another_has_taken_it(hooked, claude):
    claude.start("a")
    claude.end("a")
    assert pick_in(claude.start("a", "resume")) == "t00"
    claude.end("a")
    offer(hooked)
    assert pick_in(claude.start("b")) == "t00"
    assert pick_in(claude.start("a", "resume")) == "t01"


@pytest.mark.parametrize("name", FILES)
def test_an_end_releases_the_claim_and_its_task_waits_for_the_refresh(hooked, name):
    harness = Harness(name, hooked.root)
    harness.start("a")
    harness.end("a")
    assert not held_claims(hooked.state, now())
    assert hooked.json("next")["pick"]["task"] == "t01"
    offer(hooked)
    assert hooked.json("next")["pick"]["task"] == "t00"


def test_a_runners_claim_belongs_to_its_first_session(hooked, claude):
    hooked.cli("next", "--claim", "runner")
    for session in ("outer", "inner"):
        assert pick_in(claude.start(session, TRIMTAB_CLAIM="runner")) == "t00"
    claude.end("inner", TRIMTAB_CLAIM="runner")
    assert held_claims(hooked.state, now()).keys() == {"runner"}
    claude.end("outer", TRIMTAB_CLAIM="runner")
    assert not held_claims(hooked.state, now())


def test_a_finished_session_is_matched_to_its_claim_by_its_transcript(hooked, claude):
    claude.start("a")
    sessions = history(
        [did("code", transcript_path=str(hooked.root / "logs/a.jsonl")), did("code")]
    )
    assert measure_follow_through(sessions, read_advice(hooked.state)).advised == 1


@pytest.mark.parametrize("name", FILES)
def test_a_worktree_shares_the_advice_and_claims_of_the_main_checkout(hooked, name):
    tree = hooked.root.parent / "tree"
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "a"], ["worktree", "add", tree]):
        subprocess.run([*git, *words], cwd=hooked.root, check=True, capture_output=True)
    harness = Harness(name, tree)
    assert pick_in(harness.start("a", cwd=tree / "scripts")) == "t00"
    assert held_claims(hooked.state, now()).keys() == {"a"}
    harness.end("a")
    assert not held_claims(hooked.state, now())
    assert not (tree / ".trimtab").exists()


@pytest.mark.parametrize(
    "sent", ["", "[" * 9999, '{"session_id": 7}', '{"session_id": "a'], ids=len
)
def test_a_hook_gets_past_odd_input_on_a_pipe_that_stays_open(hooked, claude, sent):
    start, end = claude.spawn("SessionStart"), claude.spawn("SessionEnd")
    for hook in (start, end):
        hook.stdin.write(sent)
        hook.stdin.flush()
    assert pick_in(context(start)) == "t00"
    assert output(end) == ""
    assert not held_claims(hooked.state, now())


def test_a_judges_own_run_neither_claims_nor_refreshes(hooked, claude):
    for event in ("SessionStart", "SessionEnd"):
        assert output(claude.send(event, "a", {}, TRIMTAB_JUDGING="1")) == ""
    assert not any(p.exists() for p in (hooked.state.claims, hooked.state.refresh_wanted))


def test_an_end_outside_any_workspace_leaves_nothing_behind(fleet):
    assert fleet.json("end") == {"refreshing": False}
    assert not list(fleet.root.iterdir())


def test_an_end_imports_nothing_slow(hooked, claude):
    _, imports = claude.spawn("SessionEnd", PYTHONPROFILEIMPORTTIME="1").communicate("{}")
    assert "trimtab.cli.hooks.events" in imports
    assert not {"dagster", "pandas", "duckdb", "pydantic", "rich"} & set(imports.split())


def test_requests_made_during_a_run_become_one_more_run(fleet):
    runs = []

    def run():
        runs.append(len(runs))
        for _ in range(12 if len(runs) == 1 else 0):
            locks.ask_for_refresh(fleet.state)
            locks.answer_requests(fleet.state, run)

    locks.ask_for_refresh(fleet.state)
    locks.answer_requests(fleet.state, run)
    assert runs == [0, 1]


def test_end_hooks_refresh_the_advice_from_the_last_runs_inputs_with_no_daemon(fleet):
    fleet.cli("init", "--hook", "claude-code")
    fleet.append(record(0))
    (fleet.root / "logs").mkdir()
    fleet.run("--transcripts", "logs")
    harness, began = Harness("claude-code", fleet.root), now() - timedelta(minutes=5)
    for name in ("a", "b", "c", "running"):
        fleet.transcript(Script(name, began, f"Fix {name}.", FIX, "Done."), "logs")
    for hook in [harness.send("SessionEnd", name, {"reason": "other"}) for name in "abc"]:
        output(hook)

    state = fleet.state
    wait_for(lambda: not is_refreshing(state))
    assert state.refresh_errors.read_text() == ""
    assert json.loads(state.recommendation.read_text())["coverage"]["sessions"] == 5
    assert [name for name, row in fleet.sessions.items() if row["grade"] is None] == ["running"]


def test_an_end_settles_its_session_until_it_is_resumed(fleet):
    fleet.configure()
    began = now() - timedelta(minutes=8)
    fleet.transcript(Script("a", began, "Fix it.", FIX, "Done."))
    fleet.transcript(Script("resumed", began, "Fix that.", FIX, "Done."))
    fleet.cli("run")
    log_end(fleet.state, HookedSession("a"), fleet.root, now())
    log_end(fleet.state, HookedSession("resumed"), fleet.root, began - timedelta(minutes=1))
    fleet.cli("run")
    reasons = {name: row["ungraded_reason"] for name, row in fleet.sessions.items()}
    assert reasons == {"a": None, "resumed": "unsettled"}


def test_a_claim_ends_with_its_program_though_no_end_hook_fires(hooked):
    with start_gptme(hooked.root, "one") as session:
        assert pick_in("".join(iter(session.stdout.readline, "started\n"))) == "t00"
        assert hooked.json("next")["pick"]["task"] == "t01"
        session.kill()
    assert hooked.json("next")["pick"]["task"] == "t00"


def test_a_process_on_another_machine_is_not_taken_for_gone(hooked):
    elsewhere = Process(2**22 + 1, "another host")
    claim_pick(hooked.state, "a", hooked.published["picks"], 60, now(), agent=elsewhere)
    assert held_claims(hooked.state, now()).keys() == {"a"}


def test_hooks_alone_hand_over_transcripts_and_those_stay_when_deleted(fleet, tmp_path):
    fleet.cli("init", "--hook", "claude-code")
    harness, began = Harness("claude-code", fleet.root), now() - timedelta(hours=2)
    logs = {
        name: fleet.transcript(Script(name, began, f"Fix {name}.", FIX, "Done."), tmp_path / "logs")
        for name in ("ended", "killed", "unrelated")
    }
    output(harness.send("SessionStart", "killed", {"transcript_path": str(logs["killed"])}))
    output(harness.send("SessionEnd", "ended", {"transcript_path": str(logs["ended"])}))
    state = fleet.state
    wait_for(lambda: not is_refreshing(state))
    assert fleet.published["coverage"]["not_steering"] == {}
    assert fleet.sessions.keys() == {"ended", "killed"}

    logs["ended"].unlink()
    fleet.cli("run")
    assert all(row["grade"] for row in fleet.sessions.values()) and len(fleet.sessions) == 2
