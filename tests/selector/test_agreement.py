"""The picks, `next` and `heartbeat` tell one story."""

from datetime import timedelta

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from tests.selector.builders import HEALTHY, NOW, advise, did, order, publish, rounds, task
from trimtab.cli import main
from trimtab.core.taxonomy import canonical, slugify
from trimtab.insights.problem import Problem

TOKEN = "the registry token has expired"
BEFORE = rounds(10, triage=0.2, code=0.65, infrastructure=0.75)
TASKS = [
    task("ship", "infrastructure", title="Deploy the metrics service", priority=4),
    task("renew", "infrastructure", title="Renew the registry token for the deploy"),
    task("logs", "infrastructure", title="Rotate the logs", priority=3),
    task("vague", title="Deploy search from CI", category_assumed=True),
    task("fix", title="Fix the parser in CI"),
]


def refused(title="Deploy {} from CI"):
    names = ("mailer", "backup", "gateway")
    return [
        did("infrastructure", 0.15, kind="fruitless", failed=True, title=title.format(name))
        for name in names
    ]


def stopped_by(sessions, tasks=TASKS, problem=TOKEN, kind="failure", **options):
    """The advice when every failed session met this problem."""
    ids = [f"s{at}" for at, session in enumerate(sessions) if session.failed]
    found = Problem(
        kind=kind, title=problem, session_count=len(ids), session_ids=ids, first_seen=NOW,
        last_seen=NOW, example=problem, action="Renew it.",
    )  # fmt: skip
    return advise(sessions, tasks, problems=[found], **options)


@pytest.fixture
def shown(tmp_path):
    def show(advice):
        publish(tmp_path, advice)
        commands = (["next", "--as-of", NOW.isoformat()], ["heartbeat", "--verbose"])
        return [CliRunner().invoke(main, [*it, "-w", str(tmp_path)]).stdout for it in commands]

    return show


def row_of(lane, heartbeat):
    return next(line.split() for line in heartbeat.splitlines() if line.startswith(lane))


def test_work_that_a_blocker_will_stop_is_not_offered_and_the_blocker_is_named(shown):
    result = stopped_by(BEFORE + refused())
    assert order(result) == ["fix", "logs", "renew", "code"]
    assert not {"ship", "vague"} & {pick.task for pick in result.fallback_picks}
    assert result.prefer == ["code"]
    advice, heartbeat = shown(result)
    assert f'Blocked: The error "{TOKEN}" stopped 3 sessions.' in advice
    assert "does not suggest: infrastructure work" in advice
    assert TOKEN in heartbeat
    assert row_of("infrastructure", heartbeat)[-1] == "blocked"


def test_where_titles_say_nothing_all_of_the_lane_is_stopped_but_the_cure():
    [blocker] = stopped_by(BEFORE + refused("")).blockers
    assert (blocker.categories, blocker.tasks) == (["infrastructure"], ["ship", "logs"])


def test_a_blocker_may_stop_only_part_of_a_lane():
    other = did("infrastructure", title="Rotate a key from CI")
    sessions = BEFORE + [
        each for failure in refused("Deploy {} service") for each in (failure, other)
    ]
    [blocker] = stopped_by(sessions).blockers
    assert (blocker.categories, blocker.tasks) == ([], ["ship"])


def test_what_stops_one_named_task_leaves_its_lane_alone():
    sessions = BEFORE + refused("Work on ship")
    [blocker] = stopped_by(sessions).blockers
    assert (blocker.categories, blocker.tasks) == ([], ["ship"])
    assert stopped_by(sessions, kind="blocker").blockers == []


@pytest.mark.parametrize(
    ("sessions", "options"),
    [
        (refused()[:2], {}),
        ([*refused(), did("infrastructure", title="Deploy auth from CI")], {}),
        (refused(), {"now": NOW + timedelta(days=7)}),
        (refused(), {"kind": "rework"}),
        (refused(), {"kind": "loop"}),
    ],
)
def test_a_problem_that_is_rare_over_old_or_no_obstacle_stops_nothing(sessions, options):
    result = stopped_by(BEFORE + sessions, **options)
    assert (result.blockers, order(result)[0]) == ([], "ship")


def test_when_everything_is_blocked_there_is_no_pick(shown):
    advice, _ = shown(stopped_by(rounds(9, infrastructure=0.7) + refused(), TASKS[:1]))
    assert "No pick: all the work that Trimtab knows of is blocked." in advice


def test_a_lane_that_has_fallen_is_not_shown_as_healthy_nor_preferred(shown):
    result = advise(rounds(20, code=0.75, content=0.6, triage=0.2) + rounds(5, code=0.2))
    assert (result.categories["code"].state, result.prefer) == ("healthy", ["content"])
    assert row_of("code", shown(result)[1])[-1] == "falling"
    assert order(result) == ["content", "code"]
    reason = "The latest few code sessions went poorly (average 0.36, against 0.64 overall)"
    assert reason in result.picks[1].reasons


def test_variety_does_not_lead_into_a_lane_that_the_heartbeat_shows_as_a_drag(shown):
    result = advise(rounds(6, social=0.45) + rounds(9, code=0.7))
    assert (result.heartbeat.status, order(result)) == ("healthy", ["code", "social"])
    assert "missing" not in shown(result)[0]


def test_the_best_of_poor_lanes_is_called_poor():
    reasons = advise(rounds(6, code=0.45, content=0.2)).picks[0].reasons
    assert "Recent code sessions went poorly (average 0.45)" in reasons
    assert "No kind of work that is available is going well" in reasons


GRADED = st.builds(did, st.sampled_from(["code", "content", "social"]), st.floats(0.2, 0.9))


@given(st.lists(GRADED, min_size=15, max_size=60))
def test_only_a_probe_puts_a_poor_lane_before_a_better_one(sessions):
    result = advise(sessions)
    levels = [result.categories[pick.category].level for pick in result.picks if not pick.probe]
    poor = [level <= 0.5 for level in levels]
    assert poor == sorted(poor)


def test_the_heartbeat_shows_the_sessions_that_next_says_had_no_output(shown):
    advice, heartbeat = shown(advise(HEALTHY + [did("content", 0.25, kind="bookkeeping")] * 6))
    warning = "30% of the last 20 sessions changed nothing but notes and status files"
    assert warning in advice
    assert warning in heartbeat
    assert row_of("content", heartbeat)[4:7] == ["0", "6", "6"]  # Idle, low, no output.


@pytest.mark.parametrize(
    ("source", "reasons", "avoid"),
    [
        ("rules", ('title: "Audit"',), []),
        ("rules", ('title label: "audit:"', 'commit subjects: "audits", "Audited"'), []),
        ("rules", ('title: "audit", "findings"',), ["research"]),
        ("rules", ('title: "literature review"',), ["research"]),
        ("rules", ('paths: "research/caching.md"',), ["research"]),
        ("judge", ("The judge's reading", 'title: "audit"'), ["research"]),
    ],
)
def test_a_lane_is_not_avoided_on_categories_that_rest_on_one_word(source, reasons, avoid):
    poor = did("research", 0.2, category_source=source, category_reasons=reasons)
    result = advise([poor, did("code")] * 10)
    assert (result.avoid, result.categories["research"].unsure) == (avoid, not avoid)


def test_a_lane_is_not_avoided_if_most_of_its_sessions_rest_on_one_word():
    def poor(*words):
        return did("strategic", 0.2, category_source="rules", category_reasons=words)

    doubtful, sure = poor('title: "synthesize"'), poor('title: "roadmap", "priorities"')
    assert advise([doubtful, doubtful, sure, did("code")] * 6).avoid == []
    assert advise([doubtful, sure, sure, did("code")] * 6).avoid == ["strategic"]


def test_a_lane_that_only_leads_of_late_is_not_called_the_main_work():
    guessed = {"category_source": "rules"}
    sessions = [did("code", **guessed)] * 50 + [did("research", **guessed)] * 40
    reasons = advise(sessions, [task("survey", "research")]).picks[0].reasons
    assert (
        "Although research work has been done a lot lately, it has produced the most lately"
        in reasons
    )


@pytest.mark.parametrize(
    "label",
    [
        "code.",
        "ＣＯＤＥ",
        "**Code**",
        "`code`,",
        "[code]",
        "🔧 code",
        "code。",
        "Coding!",
        "code ✅\ufe0f",
    ],
)
def test_near_identical_labels_are_one_lane(label):
    assert canonical(label, {}) == "code"


@pytest.mark.parametrize(
    ("label", "lane"),
    [
        ("Self – Review", "self-review"),
        ("C++", "c++"),
        ("ci/cd", "ci/cd"),
        ("research (deep)", "research-deep"),
        ("हिन्दी", "हिन्दी"),
        ("🔧", "🔧"),
        ("?", None),
        ("N/A.", None),
    ],
)
def test_a_label_keeps_the_marks_that_are_part_of_it(label, lane):
    assert canonical(label, {}) == lane


@given(st.text(max_size=60))
def test_a_lane_name_that_is_read_again_is_the_same_lane(label):
    assert slugify(slugify(label)) == slugify(label)
