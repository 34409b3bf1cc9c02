"""Builds a digest from the published files alone, so it works during a run or a hold."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from trimtab.core.errors import UsageError
from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.report.digest import findings
from trimtab.report.digest.model import Digest, Item, Theme, examples
from trimtab.report.digest.period import Period, newest_session, read_period
from trimtab.report.digest.themes import find_themes, theme_of
from trimtab.report.published import Published
from trimtab.review.log import Finding, read_reviews
from trimtab.settings import Settings
from trimtab.state import StateDir, last_status
from trimtab.steering.selector.wording import present_state
from trimtab.storage.rows import Connection
from trimtab.storage.session_queries import time_or_span
from trimtab.storage.snapshot import open_snapshot

WEEK = timedelta(days=7)
THEMES = 5
MOST_REVIEWED_THEMES = 8
FEWEST_OWN_THEMES = 1
"""Themes found by rule get at least this many places, since a review may be old or partial."""


def read_digest(
    state: StateDir, settings: Settings, since: str | None = None, until: str | None = None
) -> Digest:
    """Build the digest, by default for the 7 days up to the last run's `as_of` time.

    `since` and `until` may each be a time or a span of time.
    """
    clock, zone = datetime.fromisoformat(last_status(state)["as_of"]), settings.inputs.zone
    end = time_or_span(until, clock, zone, "--until") if until else clock
    start = time_or_span(since, end, zone) if since else end - WEEK
    if start >= end:
        raise UsageError(f"--since must be before {end:%Y-%m-%d %H:%M} UTC, where the digest ends.")
    with open_snapshot(state.snapshot) as snapshot:
        return _make_digest(state, Published.read(state), snapshot, settings, start, end)


def last_active_week(
    state: StateDir, published: Published, snapshot: Connection, settings: Settings, clock: datetime
) -> Digest | None:
    """The digest of the 7 days up to `clock` or, if no session ran then, up to the last session."""
    if not (last := newest_session(snapshot, clock)):
        return None
    until = clock if last >= clock - WEEK else last
    return _make_digest(state, published, snapshot, settings, until - WEEK, until)


def _make_digest(
    state: StateDir,
    published: Published,
    snapshot: Connection,
    settings: Settings,
    since: datetime,
    until: datetime,
) -> Digest:
    period = read_period(snapshot, settings, since, until, published.set_aside)
    before = period.earlier_totals(snapshot, settings)
    done = _themes(period, _reviewed_work(state, period))
    best, worst, comparison = findings.best_and_worst(period)
    last_session = newest_session(snapshot, until)
    return Digest(
        since=since,
        until=until,
        summary=findings.summary(period, last_session),
        state=present_state(published.document),
        totals=period.totals,
        totals_before=before,
        last_session=last_session,
        needs_owner=list(findings.needs_owner(period, published)),
        done=done,
        other_done=[
            *filter(None, [_other_work(period, done)]),
            *findings.left_out(period, published),
        ],
        wasted=list(findings.wasted(period, published)),
        agents=comparison,
        best_agent=best,
        worst_agent=worst,
        changed=list(findings.changed(period, before, published)),
        next=list(findings.next_work(published)),
    )


def _reviewed_work(state: StateDir, period: Period) -> list[Finding]:
    """The finished work in this period, according to the latest review that found any."""
    for review in reversed(read_reviews(state)):
        done = [it for it in review.findings if it.section == "done"]
        if within := [it for it in done if not period.by_id.keys().isdisjoint(it.session_ids)]:
            return within
    return []


def _themes(period: Period, reviewed: Sequence[Finding]) -> list[Theme]:
    def sessions_of(finding: Finding) -> list[Session]:
        return [period.by_id[id] for id in finding.session_ids if id in period.by_id]

    by_model = [theme_of(it.title, sessions_of(it), found_by="model") for it in reviewed]
    by_model = sorted(by_model, key=lambda theme: -theme.worth)[:MOST_REVIEWED_THEMES]
    told = {id for theme in by_model for id in theme.session_ids}
    rest = [it for it in period.by_use["useful"] if it.id not in told]
    if not (rest or told):
        rest = period.by_use["minor"]
    return by_model + find_themes(rest, max(THEMES - len(by_model), FEWEST_OWN_THEMES))


def _other_work(period: Period, done: Sequence[Theme]) -> Item | None:
    if not done:
        return Item(text="No session had work to show.") if period.totals.sessions else None
    if not period.totals.useful:
        return Item(
            text="All of this was small: no session was graded high enough to count as useful."
        )
    told = {id for theme in done for id in theme.session_ids}
    if not (rest := [it for it in period.by_use["useful"] if it.id not in told]):
        return None
    return Item(
        text=f"Other useful work ({plural(len(rest), 'session')})",
        details=[examples("Such as", (theme.title for theme in find_themes(rest, 3)))],
        session_ids=theme_of("", rest).session_ids,
    )
