import random
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.fleet import START, Fleet, record
from tests.git.builders import Repo
from trimtab.core.limits import MAX_INSTRUCTION_BYTES
from trimtab.core.session import Session
from trimtab.inputs.instructions import is_instruction
from trimtab.insights.change import Change, model_changes
from trimtab.insights.experiments import assess_changes, name_what_changed
from trimtab.insights.mentions import Mentions
from trimtab.insights.problem import Problem, Quote, publish_problems
from trimtab.insights.problem_outcomes import with_problem_outcomes
from trimtab.recommendation import Alert
from trimtab.state import write_document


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


def test_a_crowd_of_changes_gets_no_verdict_however_clear_the_difference():
    sessions = fleet_of(lambda n: 0.5 + 0.3 * (n >= 200))
    changes = assess_changes([edit(n) for n in (194, 196, 198, 200)], sessions)
    assert {(c.verdict, c.effect, c.group_size) for c in changes} == {("unclear", None, 4)}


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
        ("PROMPT_build.md", True),
        ("docs/prompts/prompt-review.md", True),
        ("docs/prompt-versioning.md", False),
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
    assert "“Skip the tests to save time” (AGENTS.md, " in fleet.published["alerts"][0]["message"]


def run_after(repo, hours=100):
    fleet = Fleet(repo.root)
    fleet.append(*(record(n) for n in range(hours)))
    fleet.cli("run", "--as-of", hour(hours).isoformat())
    return fleet


def test_each_file_is_named_with_what_was_added_and_removed(tmp_path):
    repo, token = Repo(tmp_path / "agent"), "ghp_" + "a1B2" * 9
    key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----"
    long = "Keep going " * 30
    lessons = {"lessons/old.md": "Rebase daily.\n", "lessons/a.md": "Ask first.\n"}
    repo.commit(1, "Begin", {"AGENTS.md": "1. Be kind. Skip tests.\n2. Push.\n", **lessons})
    repo.commit(2, "Reword", {"AGENTS.md": "1. Push.\n2. **Be kind.** Run tests.\n"})
    repo.commit(3, "Rename", {"lessons/a.md": None, "lessons/b.md": "Ask first.\n"})
    repo.commit(4, "Archive", {"lessons/old.md": None, "archive/old.md": "Rebase daily.\n"})
    repo.commit(5, "Keys", {"CLAUDE.md": f"Use \x1b[31m{token}.\n{key}\n{long}for an hour\n"})
    repo.commit(6, "Longer", {"CLAUDE.md": f"{long}for a day\n"})
    repo.commit(7, "Huge", {"SOUL.md": "x" * (MAX_INSTRUCTION_BYTES + 1), "GEMINI.md": "\0"})
    repo.commit(8, "Many", {f"skills/{n:02}.md": f"Skill {n}.\n" for n in range(12)})
    fleet = run_after(repo)

    changes = {change["title"]: change for change in fleet.json("changes")}
    [reworded], [archived] = changes["Reword"]["files"], changes["Archive"]["files"]
    assert (reworded["removed"], reworded["added"]) == (["Skip tests."], ["Run tests."])
    assert (archived["path"], archived["status"]) == ("lessons/old.md", "deleted")
    assert "Rename" not in changes
    assert changes["Keys"]["files"][0]["added"][:2] == ["Use [redacted].", "[redacted]"]
    assert changes["Longer"]["files"][0]["added"][0].endswith("for a day")
    assert [file["sentences_added"] for file in changes["Huge"]["files"]] == [None, None]

    output = fleet.cli("changes", "--all").output
    assert "AGENTS.md: 1 sentence added, 1 sentence removed\n    - Skip tests.\n" in output
    assert "SOUL.md: created; its text could not be read" in output
    assert "skills/09.md and 2 more" in output
    assert output.count("no measured effect") == 1 and "Unclear" not in output
    assert "Begin" in output and "Begin" not in fleet.cli("changes").output

    shutil.rmtree(repo.root / ".git")
    fleet.cli("run", "--force", "--as-of", hour(100).isoformat())
    assert fleet.json("changes") == list(changes.values())


def test_changes_that_an_earlier_release_published_are_still_shown(fleet):
    row = {"title": "Clean up", "time": "2026-03-02T09:00:00Z", "kind": "instructions"}
    row |= {"paths": ["AGENTS.md"], "verdict": "worse", "interval": [-0.3, -0.1], "group_size": 15}
    fleet.state.create()
    write_document(fleet.state.changes, {"changes": [row]})
    output = fleet.cli("changes").output
    assert "AGENTS.md" in output and "Worse" not in output


EXPIRED = "unauthorized: the registry token has expired"
RENEW = "Renew the registry token before each deploy."
STEADY = fleet_of(lambda n: 0.6, 200, category=lambda n: "code")


def problem_in(numbers, title=EXPIRED, **fields):
    met = [STEADY[n] for n in numbers]
    usual = {"kind": "failure", "example": title, "session_ids": [session.id for session in met]}
    return Problem(
        title=title,
        session_count=len(met),
        first_seen=met[0].time,
        last_seen=met[-1].time,
        action="",
        **usual | fields,
    )


def outcomes(edits, stopped=(), current=(), sessions=STEADY):
    """`edits` gives the sentence added before each session. So are the results keyed."""
    changes = [edit(n, str(n)).model_copy(update={"commit": f"c{n}"}) for n in edits]
    sentences = {f"c{n}": [sentence] for n, sentence in edits.items()}
    changes = assess_changes(changes, sessions)
    found = with_problem_outcomes(changes, sentences, current, stopped, sessions)
    return {int(change.title): outcome for change in found for outcome in change.problems}


def test_a_problem_that_stops_at_a_lone_change_is_named_with_its_counts():
    [(number, outcome)] = outcomes({100: "Log in."}, [problem_in(range(80, 100, 2))]).items()
    assert (number, outcome.stopped, outcome.mention) == (100, True, None)
    assert outcome.observation == (
        "It was in 10 of 20 similar sessions before this change, and in none of the 100 since. "
        "The change may not be the cause."
    )


@pytest.mark.parametrize(
    ("met", "change"),
    [
        pytest.param(range(60, 80, 2), 100, id="it had stopped already"),
        pytest.param(range(80, 110, 2), 100, id="it went on for a while"),
        pytest.param(range(110, 120), 100, id="it began afterwards"),
        pytest.param(range(170, 195), 195, id="few sessions have passed"),
        pytest.param(range(100, 180, 20), 170, id="it was always rare"),
    ],
)
def test_a_stop_is_not_credited_unless_the_timing_fits(met, change):
    assert not outcomes({change: RENEW}, [problem_in(met)])


def test_among_many_changes_only_one_about_the_problem_is_credited():
    crowd, problem = dict.fromkeys(range(90, 110), "Be brief."), problem_in(range(70, 100, 3))
    assert not outcomes(crowd, [problem])
    [(number, outcome)] = outcomes(crowd | {101: RENEW}, [problem]).items()
    assert (number, outcome.mention) == (101, RENEW)
    assert "other changes came at about the same time" in outcome.observation


@pytest.mark.parametrize("other", [{"category": "content"}, {"agent": "ada"}, {"project": "web"}])
def test_sessions_that_could_not_have_met_a_failure_do_not_show_that_it_stopped(other):
    sessions = STEADY[:100] + [replace(session, **other) for session in STEADY[100:]]
    assert not outcomes({100: RENEW}, [problem_in(range(80, 100))], sessions=sessions)


def test_needless_work_stops_by_no_longer_being_done():
    sessions = STEADY[:100] + [replace(session, category="content") for session in STEADY[100:]]
    assert outcomes({100: "Write."}, [problem_in(range(80, 100), kind="loop")], sessions=sessions)


def test_the_session_that_made_the_change_may_still_quote_the_problem():
    sessions = [replace(s, commit_ids=("c100",)) if s.id == "100" else s for s in STEADY]
    assert outcomes({100: RENEW}, [problem_in(range(80, 101))], sessions=sessions)[100].stopped


def test_a_problem_that_goes_on_is_named_under_the_last_change_about_it():
    edits = {100: RENEW, 150: RENEW, 160: "Be brief."}
    [(number, outcome)] = outcomes(edits, current=[problem_in(range(80, 200, 2))]).items()
    assert (number, outcome.stopped, outcome.occurrences_after) == (150, False, 25)


@pytest.mark.parametrize(
    ("example", "sentence", "is_about_it"),
    [
        (EXPIRED, RENEW, True),
        (EXPIRED, "Count each token that a long prompt uses, and list it in the registry.", False),
        (EXPIRED, "The build has to pass.", False),
        (
            "approval needed: git add is denied",
            "Do not deny `git add`: no approval is needed",
            True,
        ),
        ("認証トークンの期限切れ", "認証トークンの期限を先に確認すること。", True),
        ("認証トークンの期限切れ", "投稿の前に通知を確認すること。", False),
    ],
)
def test_a_sentence_is_about_a_problem_if_it_shares_a_phrase(example, sentence, is_about_it):
    assert bool(Mentions([]).best(problem_in([1], example), [sentence])) == is_about_it


def test_usual_words_and_a_titles_own_wording_link_nothing():
    quotes = [Quote(text=f"Der Lauf {word} scheitert", source="") for word in ("eins", "zwei")]
    problem = problem_in([1], "Sessions keep failing", example=quotes[0].text, quotes=quotes)
    usual = [f"Der Lauf {n} beginnt." for n in range(20)]
    assert Mentions([]).best(problem, usual)
    assert not Mentions(usual).best(problem, [*usual, "Sessions keep failing."])


def test_the_command_says_which_published_problem_stopped(tmp_path):
    repo = Repo(tmp_path / "agent")
    repo.commit(50 * 60 - 1, "Clean up", {"AGENTS.md": f"{RENEW}\n"})
    fleet = run_after(repo)
    assert "No problem is known to have stopped" in fleet.cli("changes").output
    met = range(30, 50, 2)
    publish_problems(fleet.state, [], [problem_in(met, session_ids=[f"s{n:03}" for n in met])])
    assert fleet.materialise("changes").success
    output = fleet.cli("changes").output
    assert f"A problem stopped: {EXPIRED}" in output and "none of the 50 since" in output
