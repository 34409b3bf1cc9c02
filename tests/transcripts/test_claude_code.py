import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, session_of

RETRY = Raw({"type": "system", "subtype": "api_error", "error": {"message": "529 Overloaded"}})
BOUNDARY = Raw({"type": "system", "subtype": "compact_boundary"})


def user(text, **fields):
    return Raw({"type": "user", "message": {"content": text}, **fields})


SUMMARY = user("So far: a cart.", isCompactSummary=True)


@pytest.mark.parametrize(
    ("events", "compactions"),
    [
        ((Ask("Go."), Run("ls"), SUMMARY), 1),
        ((Ask("Go."), Run("ls"), BOUNDARY, SUMMARY), 1),
        ((SUMMARY, Ask("Go on.")), 0),
    ],
)
def test_a_compaction_counts_once_with_or_without_its_boundary(tmp_path, events, compactions):
    session = session_of(tmp_path, b.claude(*events, Say("Done.")))
    assert session.signals.compactions == compactions


def test_a_command_that_a_person_stopped_did_not_fail(tmp_path):
    stopped = Run("make", "[Request interrupted by user for tool use]\ncompiling", code=137)
    lines = b.claude(Ask("Go."), stopped, ("Edit", {}, "Not that file.", True))
    lines[-1]["toolDenialKind"] = "user-rejected"
    signals = session_of(tmp_path, lines).signals
    assert (signals.tool_failures, signals.refusals) == (0, 2)


@pytest.mark.parametrize(
    ("output", "details"),
    [
        ("Command was manually backgrounded by user with ID: b1.", {}),
        ("Command took a while and was moved to the background with ID: b1.", {}),
        ("Running hooks", {"backgroundTaskId": "b1"}),
    ],
)
def test_a_commit_left_in_the_background_is_not_proven(tmp_path, output, details):
    lines = b.claude(Ask("Go."), Run("git commit -m Mend", output))
    lines[-1]["toolUseResult"] = details
    assert session_of(tmp_path, lines).evidence.commits == ()


def test_a_run_killed_while_it_retries_the_provider_is_an_outage(tmp_path):
    killed = session_of(tmp_path, b.claude(Ask("Go."), RETRY, RETRY))
    recovered = session_of(tmp_path, b.claude(Ask("Go."), RETRY, Say("Done.")))
    assert (killed.evidence.outage, recovered.evidence.outage) == ("529 Overloaded", None)


@pytest.mark.parametrize(
    ("result", "ending"),
    [
        ({"is_error": True, "result": "Prompt is too long"}, "error"),
        ({"is_error": True, "result": "Credit balance is too low"}, "outage"),
        ({"subtype": "error_during_execution", "terminal_reason": "aborted_tools"}, "interrupt"),
    ],
)
def test_a_streams_result_says_who_ended_the_run(tmp_path, result, ending):
    lines = b.as_stream(b.claude(Ask("Go."), Run("ls")), **result)
    assert session_of(tmp_path, lines).signals.ending == ending


def test_another_agent_may_set_the_task_but_does_not_drive_the_session(tmp_path):
    task, news = (Ask(f"<teammate-message>{text}</teammate-message>") for text in ("Test", "Bye"))
    session = session_of(tmp_path, b.claude(task, Say("Done."), news))
    assert "Test" in session.prompt
    assert (session.interactive, session.signals.ending) == (False, "reply")


def test_a_person_writing_through_a_channel_drives_the_session(tmp_path):
    message = user("And the docs?", isMeta=True, origin={"kind": "channel"})
    assert session_of(tmp_path, b.claude(Ask("Go."), Say("Done."), message)).interactive


def test_bookkeeping_does_not_make_an_unanswered_prompt_unreadable(tmp_path):
    notes = (Raw({"type": kind}) for kind in ("cost-state", "atis-latch", "fork-context-ref"))
    assert session_of(tmp_path, b.claude(Ask("Go."), *notes)).unknown_events == {}


def test_a_persons_title_outlasts_a_generated_one(tmp_path):
    chosen = Raw({"type": "custom-title", "customTitle": "Cart"})
    generated = Raw({"type": "ai-title", "aiTitle": "Shopping work"})
    assert session_of(tmp_path, b.claude(Ask("Go."), chosen, generated)).title == "Cart"
