from datetime import timedelta
from itertools import permutations

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Say, Write, save, sessions_in
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.parse import read_transcript

FIRST = (Ask("Add a cart."), Write("cart.py"), Run("make"), Say("Added."))
MORE = (Ask("Now test it."), Run("pytest", "1 failed", 1), Say("It fails."))
LATER = b.START + timedelta(days=1)
OTHER = "7b1e0c52-0000-4000-8000-00000000000b"


def family(folder, *contents):
    """The sessions of these files, which must be linked and must combine alike in any order."""
    paths = [save(folder / f"{index}.jsonl", content) for index, content in enumerate(contents)]
    parts = [part for path in paths for part in read_transcript(path).parts]
    for part in parts:
        assert any(set(part.links) & set(other.links) for other in parts if other is not part)
    first, *others = (combine(order) for order in permutations(parts))
    assert all(other == first for other in others)
    return first


def are_linked(one, other):
    links = [set(read_transcript(path).parts[0].links) for path in (one, other)]
    return bool(links[0] & links[1])


def test_sub_agents_belong_to_their_parent_but_do_not_end_it(tmp_path):
    child = b.claude(Ask("Look."), Run("x", code=2), isSidechain=True, agentId="a1")
    (session,) = family(tmp_path, child, b.claude(*FIRST))
    assert (session.id, session.path) == (b.SESSION, str(tmp_path / "1.jsonl"))
    assert (session.signals.tool_calls, session.signals.tool_failures) == (3, 1)
    assert (session.signals.ending, session.interactive, len(session.paths)) == ("reply", False, 2)


def test_inline_sub_agents_count_the_same_way(tmp_path):
    child = b.claude(Ask("Look."), Run("ls"), isSidechain=True)
    (session,) = family(tmp_path, b.claude(*FIRST) + child)
    assert (session.signals.tool_calls, session.last_message) == (3, "Added.")


def test_a_codex_sub_agents_own_sub_agent_reaches_the_top(tmp_path):
    def child(name, parent):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        return b.codex(Ask("Look."), Run("ls"), session=name, source=source)

    (session,) = family(tmp_path, b.codex(*FIRST), child("c1", b.SESSION), child("c2", "c1"))
    assert (session.id, session.signals.tool_calls) == (b.SESSION, 4)


def test_an_older_copy_adds_nothing(tmp_path):
    (session,) = family(tmp_path, b.claude(*FIRST), b.claude(*FIRST, *MORE))
    assert (session.signals.tool_calls, session.tokens, len(session.paths)) == (3, 5250, 2)


def test_a_resumed_session_keeps_only_what_it_added(tmp_path):
    resumed = b.claude(*FIRST) + b.claude(*MORE, session=OTHER, start=LATER)
    original, later = family(tmp_path, b.claude(*FIRST), resumed)
    assert (original.id, original.signals.tool_calls) == (b.SESSION, 2)
    assert (later.id, later.signals.tool_calls, later.start) == (OTHER, 1, LATER)
    assert (later.evidence.files, later.tokens) == ((), 2100)
    assert sessions_in(tmp_path / "1.jsonl")[0].signals.tool_calls == 3


def test_a_fork_that_renames_its_copied_lines_is_still_a_copy(tmp_path):
    fork = [line | {"sessionId": OTHER} for line in b.claude(*FIRST, *MORE)]
    sessions = family(tmp_path, b.claude(*FIRST), fork)
    assert [session.signals.tool_calls for session in sessions] == [2, 1]


def test_a_stream_gives_its_session_file_an_end_and_a_window(tmp_path):
    lines = b.claude(*FIRST)
    usage = {"claude-sonnet-4-5": {"contextWindow": 4000}}
    stream = b.as_stream(lines, subtype="error_max_turns", modelUsage=usage)
    (session,) = family(tmp_path, lines, stream)
    assert (session.signals.tool_calls, session.prompt, session.start) == (
        2,
        "Add a cart.",
        b.START,
    )
    assert (session.finished, session.signals.ending) == (True, "error")
    assert {peak.window for peak in session.signals.peaks} == {4000}


def test_a_trajectory_gives_way_to_the_native_log_beside_it(tmp_path):
    (session,) = family(tmp_path, b.atif(*FIRST), b.codex(*FIRST))
    assert (session.harness, session.signals.tool_calls, len(session.paths)) == ("codex", 2, 2)


def test_scripted_runs_with_the_same_ids_and_prompt_stay_apart(tmp_path):
    runs = [
        save(tmp_path / name / "conversation.jsonl", b.gptme(*FIRST, style="tool")) for name in "ab"
    ]
    trials = [
        save(tmp_path / name / "agent" / "trajectory.json", b.atif(*FIRST, session="default"))
        for name in ("cart__1", "cart__2")
    ]
    assert not are_linked(*runs)
    assert not are_linked(*trials)


def test_a_gptme_fork_is_known_by_the_instant_of_its_first_prompt(tmp_path):
    start = b.START + timedelta(microseconds=123_456)
    paths = [
        save(tmp_path / name / "conversation.jsonl", b.gptme(*events, start=start))
        for name, events in (("original", FIRST), ("fork", FIRST + MORE))
    ]
    assert are_linked(*paths)
    calls = {session.id: session.signals.tool_calls for session in sessions_in(*paths)}
    assert calls == {"original": 2, "fork": 1}
