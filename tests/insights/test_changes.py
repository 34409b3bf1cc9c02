import random
from datetime import timedelta

import pytest

from tests.fleet import START, Fleet, record
from tests.git.builders import Repo
from trimtab.core.session import Session
from trimtab.inputs.instructions import is_instruction
from trimtab.insights.change import Change, model_changes
from trimtab.insights.experiments import assess_changes, name_what_changed
from trimtab.recommendation import Alert


def hour(n):
    return START + timedelta(hours=n)


def fleet_of(mean, count=400, **fields):
    """`mean` and each field are functions of the session's number."""
    noise = random.Random(1)
    return [
        Session(
            str(n),
            hour(n),
            grade=mean(n) + noise.gauss(0, 0.1),
            **{name: value(n) for name, value in fields.items()},
        )
        for n in range(count)
    ]


def edit(n, title="Shorten the prompt"):
    return Change(title=title, time=hour(n), kind="instructions")


@pytest.mark.parametrize(("step", "verdict"), [(0.1, "better"), (-0.1, "worse"), (0, "unclear")])
def test_a_verdict_needs_a_clear_difference(step, verdict):
    sessions = fleet_of(
        lambda n: 0.6 + step * (n >= 200), cost_usd=lambda n: 1 + (n >= 200) + n % 2
    )
    [change] = assess_changes([edit(200)], sessions)
    assert change.verdict == verdict
    assert change.interval[0] < step < change.interval[1]
    assert "A session cost $1.00 more" in change.observation


def test_a_new_mix_of_work_is_no_effect():
    def is_code(n):
        return (n % 5 > 0) == (n < 200)

    sessions = fleet_of(
        lambda n: 0.4 + 0.3 * is_code(n), category=lambda n: "code" if is_code(n) else "triage"
    )
    assert assess_changes([edit(200)], sessions)[0].verdict == "unclear"


def test_days_that_swing_widen_the_interval():
    swings = (0.15, -0.1, 0.1, -0.15, 0.2, -0.05, 0.15, 0.1, -0.1)
    sessions = fleet_of(lambda n: 0.6 + swings[(n + 9) // 24], 192)
    [change] = assess_changes([edit(87)], sessions)
    assert change.effect > 0.04
    assert change.verdict == "unclear"


def test_close_changes_are_judged_together_and_far_ones_apart():
    sessions = fleet_of(lambda n: 0.5 + 0.2 * (n >= 105))
    changes = assess_changes([edit(100, "a"), edit(105, "b"), edit(300, "c"), edit(395)], sessions)
    assert [(c.verdict, c.group_size) for c in changes[::-1]] == [
        ("better", 2),
        ("better", 2),
        ("unclear", 1),
        ("unclear", 1),
    ]
    assert (changes[0].effect, changes[0].sessions_after) == (None, 5)


def test_a_model_that_takes_over_one_harness_is_judged_there():
    def model(n):
        return "steady" if n % 2 else "large" if n < 200 else "small"

    sessions = fleet_of(
        lambda n: 0.7 - 0.2 * (model(n) == "small"),
        model=model,
        harness=lambda n: "gptme" if n % 2 else "codex",
    )
    [change] = assess_changes(model_changes(sessions), sessions)
    assert (change.title, change.time) == ("Model in codex: large to small", hour(200))
    assert change.effect == pytest.approx(-0.2, abs=0.04)


def test_a_change_across_the_fleet_is_listed_once_and_models_that_take_turns_never():
    lanes = {"category": lambda n: ("code", "triage")[n % 2]}
    switched = fleet_of(lambda n: 0.6, model=lambda n: "ab"[n >= 200], **lanes)
    assert [change.title for change in model_changes(switched)] == ["Model: a to b"]
    turns = random.Random(2)
    assert not model_changes(fleet_of(lambda n: 0.6, 3000, model=lambda n: turns.choice("ab")))


def test_a_fall_names_only_what_changed_just_before_it():
    alert = Alert(kind="quality", check="quality_fall", message="It fell.", first_seen=hour(200))
    changes = [edit(300, "later"), edit(195, "just before"), edit(20, "long ago")]
    named = name_what_changed(alert, changes, fleet_of(lambda n: 0.6))
    assert named.message == "It fell. Changed just before: “just before” (2026-03-10)."


@pytest.mark.parametrize(
    ("path", "instructs"),
    [
        ("AGENTS.md", True),
        ("api/CLAUDE.md", True),
        ("scripts/ralph/prompt.md", True),
        ("lessons/git/rebase.md", True),
        (".claude/settings.json", True),
        ("playbook/night.md", True),
        ("README.md", False),
        ("src/prompts/summarise.md", False),
        ("skills/parse.py", False),
        ("journal/2026-03-02-prompt-work.md", False),
    ],
)
def test_instructions_are_told_from_the_product_and_the_journal(path, instructs):
    assert is_instruction(path, ["playbook"]) == instructs


def test_a_commit_to_the_prompt_is_judged_and_named_by_the_alert(tmp_path):
    repo = Repo(tmp_path / "agent")
    repo.commit(-60, "Add the parser", "src/parser.py")
    commit = repo.commit(200 * 60 - 1, "Skip the tests to save time", "AGENTS.md")
    repo.commit(10**6, "Not yet made", "AGENTS.md")
    fleet = Fleet(repo.root)
    sessions = fleet_of(lambda n: 0.65 - 0.25 * (n >= 200), 280)
    fleet.append(*(record(n, grade=round(s.grade, 2)) for n, s in enumerate(sessions)))
    fleet.cli("run", "--as-of", hour(280).isoformat())
    [change] = fleet.json("changes")
    assert (change["commit"], change["verdict"]) == (commit, "worse")
    assert "Skip the tests to save time" in fleet.cli("changes").output
    assert "Skip the tests to save time" in fleet.published["alerts"][0]["message"]
