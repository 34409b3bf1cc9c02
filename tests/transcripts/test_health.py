import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, Write, health_of
from trimtab.inputs.transcripts.health.score import assess, letter_for
from trimtab.inputs.transcripts.health.signals import Signals
from trimtab.inputs.transcripts.part import ContextPeak
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings.health import HealthSettings

GO, DONE, OK = Ask("Mend the build."), Say("Done."), Run("ls")
FAILURES = tuple(Run(f"make {target}", "no rule", 2) for target in "abc")
REFUSED = ("Bash", {"command": "rm x"}, "The user doesn't want to proceed with this.", True)
COMPACT = Raw({"type": "system", "subtype": "compact_boundary"})


def scored(settings=None, **signals):
    measured = Signals(**{"messages": 20, "ending": "reply", "tool_calls": 15, **signals})
    transcript = Transcript("id", "codex", "", (), b.START, b.START, signals=measured)
    return assess(transcript, settings or HealthSettings(), settled=True)


@pytest.mark.parametrize(
    ("events", "outcome", "confidence"),
    [
        ((GO, DONE), "completed", "medium"),
        ((GO, OK, Say("I'm unable to proceed.")), "completed", "low"),
        ((GO, OK, OK), "completed", "low"),
        ((GO, *FAILURES, OK, DONE), "completed", "medium"),
        ((GO, *FAILURES, DONE), "errored", "medium"),
        ((GO, *FAILURES, ("TodoWrite", {}, "", False), DONE), "errored", "medium"),
        ((GO, DONE, Ask("And the docs")), "abandoned", "medium"),
        ((GO, OK, REFUSED), "abandoned", "medium"),
        ((GO, *[OK] * 9, Ask("[Request interrupted by user]")), "abandoned", "high"),
        ((GO,), "unknown", "low"),
        ((Ask("Warmup"), DONE), "unknown", "low"),
    ],
)
def test_the_outcome_follows_from_how_a_session_ends(tmp_path, events, outcome, confidence):
    health = health_of(tmp_path, b.claude(*events))
    assert (health.outcome, health.outcome_confidence) == (outcome, confidence)


def test_a_session_has_no_outcome_until_it_settles(tmp_path):
    assert health_of(tmp_path, b.claude(GO, OK, DONE), settled=False).outcome == "unknown"


def test_a_session_with_nothing_to_judge_by_is_unscored(tmp_path):
    health = health_of(tmp_path, b.claude(GO))
    assert (health.health_score, health.health_grade, health.basis) == (None, None, ())


@pytest.mark.parametrize(
    ("call", "failures"),
    [
        (REFUSED, 0),
        (Run("cd src && rg cart", code=1), 0),
        (Run("cat a | grep -c cart", "0", 1), 0),
        (Run("git grep -q cart && echo yes", code=1), 0),
        (Run("grep cart missing", "grep: missing: No such file", 2), 1),
        (Run("cd gone && grep cart a", "bash: cd: gone: No such file", 1), 1),
        (Run("pytest && grep cart a", "1 failed", 1), 1),
        (Run("grep cart a; false", code=1), 1),
        (Run("cat build.log", "Exit code 1\nTraceback"), 0),
    ],
)
def test_a_refusal_and_a_search_with_no_match_are_not_failures(tmp_path, call, failures):
    assert health_of(tmp_path, b.claude(GO, call, DONE)).tool_failures == failures


@pytest.mark.parametrize(
    ("calls", "retries"),
    [
        ([Run("make")] * 2, 0),
        ([Run("make")] * 4, 3),
        ([Run("make"), OK] * 3, 0),
        ([Run("sleep 30 && cat status")] * 4, 0),
        ([Run("gh pr checks 7")] * 4, 0),
        ([("write_stdin", {"session_id": 1, "chars": ""}, "")] * 4, 0),
    ],
)
def test_identical_calls_in_a_row_are_retries_unless_they_poll(tmp_path, calls, retries):
    assert health_of(tmp_path, b.codex(GO, *calls, DONE)).retries == retries


@pytest.mark.parametrize(("gap", "churn"), [(3, 1), (4, 0)])
def test_three_edits_close_together_churn_a_file(tmp_path, gap, churn):
    edits = [step for text in "abc" for step in (Write("a.py", text), *[OK] * gap)]
    assert health_of(tmp_path, b.claude(GO, *edits, DONE)).edit_churn == churn


def test_a_compaction_is_mid_task_unless_it_falls_between_turns(tmp_path):
    health = health_of(tmp_path, b.claude(GO, OK, COMPACT, OK, DONE, COMPACT, Ask("More."), OK))
    assert (health.compactions, health.mid_task_compactions) == (2, 1)


def test_codex_states_its_own_window_and_repeats_its_readings(tmp_path):
    usage = {"input_tokens": 950, "output_tokens": 50}
    info = {"total_token_usage": usage, "last_token_usage": usage, "model_context_window": 1000}
    reading = Raw({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
    lines = b.codex(GO, reading, reading, DONE)
    assert health_of(tmp_path, lines, context_windows={"gpt": 9}).context_pressure_max == 0.95
    assert b.session_of(tmp_path, lines).tokens == 1000


@pytest.mark.parametrize(
    ("model", "tokens", "pressure"),
    [
        ("claude-sonnet-4-20250514", 100_000, 0.5),
        ("claude-sonnet-4-5", 400_000, 0.4),
        ("claude-opus-4-6", 190_000, None),
        ("local/Tiny-7B", 4000, 0.5),
        ("unheard-of", 4000, None),
    ],
)
def test_an_unstated_window_is_configured_known_or_left_unknown(model, tokens, pressure):
    settings = HealthSettings(context_windows={"tiny": 8000})
    assert scored(settings, peaks=(ContextPeak(model, tokens),)).context_pressure_max == pressure


@pytest.mark.parametrize(
    ("signals", "penalties"),
    [
        ({"ending": "outage"}, {"outcome_errored": 30}),
        ({"ending": "prompt"}, {"outcome_abandoned": 15}),
        ({"tool_failures": 2}, {"tool_failure_signals": 6}),
        ({"tool_failures": 11}, {"tool_failure_signals": 30}),
        ({"retries": 2}, {"tool_retries": 10}),
        ({"retries": 6}, {"tool_retries": 25}),
        ({"edit_churn": 1}, {"edit_churn": 4}),
        ({"edit_churn": 6}, {"edit_churn": 20}),
        ({"max_failure_streak": 2}, {}),
        ({"max_failure_streak": 3}, {"consecutive_failures": 10}),
        ({"compactions": 1}, {}),
        ({"compactions": 2}, {"compactions": 5}),
        ({"compactions": 9}, {"compactions": 15}),
        ({"mid_task_compactions": 1}, {"mid_task_compactions": 8}),
        ({"mid_task_compactions": 3}, {"mid_task_compactions": 18}),
        ({"peaks": (ContextPeak(None, 90, 100),)}, {}),
        ({"peaks": (ContextPeak(None, 91, 100),)}, {"context_pressure_high": 10}),
    ],
)
def test_each_penalty_has_its_price_and_its_cap(signals, penalties):
    health = scored(**signals)
    assert (health.penalties, health.health_score) == (penalties, 100 - sum(penalties.values()))


def test_scores_stop_at_zero_and_map_to_letters():
    assert scored(ending="error", tool_failures=99, retries=99, edit_churn=99).health_score == 0
    assert "".join(map(letter_for, (90, 89, 75, 74, 60, 59, 40, 39))) == "ABBCCDDF"
