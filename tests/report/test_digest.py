from datetime import timedelta

import pytest
from markdown_it import MarkdownIt

from tests.report.builders import START, change, problem, publish, session
from trimtab.core.errors import UsageError
from trimtab.recommendation import Coverage, OwnerTask, Pick
from trimtab.report.digest.making import read_digest
from trimtab.report.digest.rendering import as_markdown, as_text
from trimtab.report.digest.themes import find_themes
from trimtab.review.log import Finding, Review, record_review
from trimtab.settings import Settings
from trimtab.steering.heartbeat import measure_heartbeat

BILLING = ["Add invoice export to CSV", "Fix rounding in invoice totals", "Send invoice reminders"]
LOGIN = ["登录页面支持验证码", "修复登录页面的超时"]
NOTES = {
    "grade": 0.25,
    "kind": "bookkeeping",
    "title": "Update the status notes",
    "agent": "scribe",
}
BEFORE = [session(n, 0.3, cost_usd=1.0, title="Old work", agent="ada") for n in range(-30, -26)]
WEEK = [
    *(session(n, 0.8, title=it, agent="ada", cost_usd=2.0) for n, it in enumerate(BILLING)),
    *(session(n, 0.65, title=it, agent="ada") for n, it in enumerate(LOGIN, 3)),
    *(session(n, cost_usd=0.5, **NOTES) for n in range(5, 9)),
    session(9, 0.9, title="Another project's secret", not_steering="other_project"),
]


def digest_of(state, sessions=(*BEFORE, *WEEK), since=None, until=None, **published):
    publish(state, list(sessions), **published)
    return read_digest(state, Settings(), since, until)


def test_what_got_done_is_grouped_in_any_language_and_ranked_by_worth(state):
    billing, login = digest_of(state).done
    assert (billing.session_ids, login.session_ids) == (["s000", "s001", "s002"], ["s003", "s004"])
    assert {billing.title, *billing.also} == set(BILLING) and login.title in LOGIN


def test_many_routine_sessions_do_not_outweigh_a_few_large_ones():
    posts = [session(n, 0.58, title=f"Post daily thread {n}") for n in range(30)]
    work = [session(n, 0.85, title=title) for n, title in enumerate(BILLING, 30)]
    assert [len(theme.session_ids) for theme in find_themes(posts + work, 5)] == [3, 30]


def test_a_session_of_many_commits_is_told_by_its_commits():
    subjects = ("Rewrite the upload queue with retries", "Translate the help pages into Welsh")
    themes = find_themes([session(0, title="Day 4", main_subjects=subjects)], 5)
    assert {text for it in themes for text in (it.title, *it.also)} >= set(subjects)
    assert themes[0].title == subjects[0]


def test_every_useful_session_can_be_reached_and_it_fits_one_screen(state):
    words = [f"{a}{b}{c}word" for a in "bcd" for b in "aeiou" for c in "klmnp"]
    sessions = [session(0, id=word, title=word) for word in words]
    digest = digest_of(state, sessions)
    told = [id for item in (*digest.done, *digest.other_done) for id in item.session_ids]
    assert (len(digest.done), sorted(told)) == (5, sorted(words))
    assert len(as_text(digest).splitlines()) < 40


def test_waste_agents_and_the_week_before_are_counted_from_this_project_alone(state):
    digest = digest_of(state, changes=[change("Be brief", 4)])
    text = as_text(digest)
    assert digest.until - digest.since == timedelta(days=7)
    assert "5 of 9 sessions did useful work (4 produced nothing). They cost $8.00." in text
    assert "4 sessions changed only notes, or had nothing to show ($2.00)." in text
    assert "“scribe” ran 4 of them. 4 had a title like “Update the status notes”" in text
    assert (digest.best_agent, digest.worst_agent) == ("ada", "scribe")
    assert "sessions 4 → 9, useful 0% → 56%, average grade 0.30 → 0.52, cost $4.00 → $8.00" in text
    assert "“Be brief”" in text and "secret" not in text


def test_what_needs_the_owner_comes_first_and_the_next_task_last(state):
    digest = digest_of(
        state,
        status={
            "state": "held",
            "hold": {"check": "x", "message": "Grades moved.", "command": "c"},
        },
        waiting_on_owner=[OwnerTask(id="key", title="Renew the key", file="TODO.md", line=3)],
        problems=[problem("Deploys wait", 7, needs="owner"), problem("Make fails", 8)],
        picks=[Pick(tier=2, task="t", title="Add refunds", category="code", score=1, reasons=[])],
    )
    hold, request, waiting = digest.needs_owner
    assert "Grades moved." in hold.text and waiting.session_ids == ["s007"]
    assert (request.text, request.source) == ("Renew the key", "TODO.md:3")
    assert "Make fails" in digest.wasted[-1].text
    assert as_text(digest).endswith("What comes next\n  - Add refunds")


def test_a_stall_that_the_average_hides_is_told(state):
    sessions = [session(n, 0.8 if n < 18 else 0.25) for n in range(20)]
    asked = [OwnerTask(id="key", title="Renew the key")]
    told = digest_of(state, sessions, waiting_on_owner=asked).state
    assert "But the newest 2 sessions were not useful, and 1 request waits for you." in told


def test_with_no_task_the_next_thing_is_to_mend_a_problem_that_a_review_has_not_doubted(state):
    problems = [problem("Make fails", 8), problem("Doubtful", 7, unconfirmed=True)]
    digest = digest_of(state, problems=problems)
    assert digest.next[0].text == "Fix this problem: Make fails."
    assert "Doubtful" not in as_text(digest)


def test_a_subject_that_only_lists_files_does_not_name_a_theme():
    subjects = ("src/linear.js,guides/index.html [skip ci]", "Sync entries with the Linear tracker")
    assert find_themes([session(0, title="", main_subjects=subjects)], 1)[0].title == subjects[1]


def test_a_period_can_be_chosen_and_an_empty_one_says_where_the_work_is(state):
    assert digest_of(state, since="13h").totals.sessions == 2
    assert digest_of(state, until="2026-02-25").totals.sessions == 4
    assert digest_of(state, since="0001-01-02").totals.sessions == 13
    quiet = digest_of(state, status={"as_of": START + timedelta(days=60)})
    until = quiet.summary.partition("--until ")[2].partition("`")[0]
    assert quiet.done == [] and read_digest(state, Settings(), None, until).totals.sessions == 9
    with pytest.raises(UsageError, match="--since must be before"):
        digest_of(state, since="2030-01-01")


def test_a_reviews_words_are_used_for_the_sessions_that_it_cites(state):
    def done(title, *ids):
        times = dict.fromkeys(["first_seen", "last_seen", "reported"], START)
        return Finding(id=title, section="done", title=title, quotes=[], session_ids=ids, **times)

    for findings in (
        [done("Earlier words", "s000")],
        [done("Last month's", "s-30"), done("Billing works end to end", "s000", "s001", "s002")],
    ):
        record_review(state, Review(time=START, until=START, judge="x", findings=findings))
    by_model, by_rule = digest_of(state).done
    assert (by_model.title, by_model.found_by) == ("Billing works end to end", "model")
    assert (by_rule.session_ids, by_rule.found_by) == (["s003", "s004"], "rule")


def test_in_markdown_the_workspaces_words_format_link_and_ping_nothing(state):
    text = "# **b** [x](http://e.example) ![i](u) <img src=x> `c` @everyone #12 www.e.example &lt;"
    sessions = [
        session(n, grade, id=f"`{n}\n# h", title=text, agent=f"{text}{n}")
        for n, grade in enumerate((0.9, 0.2))
    ]
    markdown = as_markdown(digest_of(state, sessions))
    html = MarkdownIt().render(markdown)
    assert "<a" not in html and "<img" not in html and "<h1" not in html
    assert html.count("<strong>") == 1 and "**b**" in html and "&amp;lt;" in html
    assert not any(it in markdown for it in ("@everyone", "#12", "http://", "www.e"))


def test_an_obstacle_in_session_after_session_comes_before_a_ready_task(state):
    picks = [Pick(tier=2, task="t", title="Add refunds", category="code", score=1, reasons=[])]
    said = "The Makefile lost its test rule. Restore it."
    stuck = problem("Make fails", *range(30), model_says=[said])
    first, second = digest_of(state, picks=picks, problems=[stuck]).next
    assert (first.text, second.text) == ("Fix this problem: Make fails.", "Add refunds")
    assert first.details == [f"A model's review says: {said}"]


def test_a_quiet_spell_names_the_recent_commits_that_were_not_counted(state):
    beat = measure_heartbeat(WEEK, Settings().steering, WEEK[-1].time + timedelta(days=20))
    coverage = Coverage(sessions=10, recent_commits=8, recent_commits_left_out={"person": 8})
    told = digest_of(state, heartbeat=beat, coverage=coverage).state
    assert told.startswith("Trimtab has found no session since 2026-03-04")
    assert "8 commits that it did not count" in told
