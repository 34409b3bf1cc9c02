"""Puts each part of a digest into words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from trimtab.core.session import Session
from trimtab.core.text import one_line, plural, some_of
from trimtab.inputs.journals.wording import split_sentences
from trimtab.insights.change_summary import was_compared
from trimtab.insights.problem import Problem
from trimtab.insights.recurring.grouping import group_similar, wording
from trimtab.recommendation import RECENT, OwnerTask, Pick
from trimtab.report.agents import AgentGrade, are_level
from trimtab.report.digest.model import TITLE_CHARS, Item, Totals
from trimtab.report.digest.period import Period
from trimtab.report.dollars import dollars
from trimtab.report.published import Published
from trimtab.report.wording import percent
from trimtab.steering.selector.briefing import BLOCKED_WORK

SHOWN = 3
"""How many items of each kind the digest shows."""
_WASTED_HOW = {
    "churn": "changed only notes, or had nothing to show",
    "failed": "failed, or never got to work",
    "idle": "found nothing to do, or only watched CI",
}


def summary(period: Period, last_session: datetime | None) -> str:
    totals, when = period.totals, f"the {period.length} to {period.until:%Y-%m-%d}"
    if not totals.sessions and not last_session:
        return f"No session was found in {when}, or before. `trimtab run` says where it looked."
    if not totals.sessions:
        return (
            f"No session ran in {when}. The last was on {last_session:%Y-%m-%d}, and "
            f"`trimtab digest --until {last_session:%Y-%m-%dT%H:%M:%S.%fZ}` covers its week."
        ).replace(".000000Z", "Z")
    rest = {
        "did minor work": period.counts.get("minor"),
        "produced nothing": totals.wasted,
        "could not be graded": period.counts.get("ungraded"),
    }
    others = ", ".join(f"{count:,} {what}" for what, count in rest.items() if count)
    cost = "" if totals.cost_usd is None else f" They cost {dollars(totals.cost_usd)}."
    useful = f"{totals.useful:,} of {plural(totals.sessions, 'session')} did useful work"
    return f"In {when}, {useful}{f' ({others})' if others else ''}.{cost}"


def needs_owner(period: Period, published: Published) -> Iterator[Item]:
    if hold := published.hold:
        text = f"Trimtab has stopped publishing advice. {hold.message}"
        yield Item(text=text, details=[f"To end this: {hold.command}"] * bool(hold.command))
    tasks = published.advice.waiting_on_owner if published.advice else []
    yield from (Item(text=one_line(it.title, 200), source=_place(it)) for it in tasks[:SHOWN])
    if tasks[SHOWN:]:
        more = plural(len(tasks) - SHOWN, "more request waits", "more requests wait")
        yield Item(text=f"{more} for you.", command="trimtab tasks")
    yield from map(_problem, _problems_for(published, "owner"))
    # Blocked work is among the problems already.
    raised = (
        [it for it in published.advice.alerts if it.check != BLOCKED_WORK]
        if published.advice
        else []
    )
    if alerts := [it for it in raised if not it.last_seen or it.last_seen >= period.since]:
        alerts.sort(key=lambda alert: alert.kind not in ("quality", "operational"))
        which = "One of several alerts" if alerts[1:] else "Alert"
        text = f"{which}: {next(split_sentences(alerts[0].message))}"
        yield Item(text=text, command="trimtab checks", session_ids=alerts[0].session_ids)


def left_out(period: Period, published: Published) -> Iterator[Item]:
    """An item on the commits that are in no session, if the period is the last run's 7 days.

    A run counts such commits for those 7 days only.
    """
    advice = published.advice
    if advice and (period.since, period.until) == (advice.as_of - RECENT, advice.as_of):
        counts = advice.coverage.recent_commits_left_out
        reasons = {
            "with no sign of an agent": counts.get("person", 0) + counts.get("unexplained", 0),
            "by agents that could not be placed in a session": counts.get("doubtful", 0),
        }
        if parts := [f"{plural(n, 'commit')} {why}" for why, n in reasons.items() if n]:
            yield Item(text=f"Not counted: {', and '.join(parts)}.")


def wasted(period: Period, published: Published) -> Iterator[Item]:
    for use, how in _WASTED_HOW.items():
        if count := period.counts.get(use):
            usd, sessions = period.spending.usd_by_use[use], period.by_use[use]
            yield Item(
                text=f"{plural(count, 'session')} {how}{f' ({dollars(usd)})' if usd else ''}.",
                details=list(_what_they_were(sessions, name_agent=len(period.agents) > 1)),
                session_ids=[session.id for session in sessions],
            )
    if period.totals.sessions and not period.totals.wasted:
        yield Item(text="No graded session failed or came to nothing.")
    problems = _problems_for(published, "agent")
    yield from (_problem(it) for it in problems if it.last_seen >= period.since)


def best_and_worst(period: Period) -> tuple[str | None, str | None, list[Item]]:
    """The best agent's name, the worst agent's name, and the items that describe them.

    With fewer than two agents, categories are compared instead, and both names are None.
    """
    if len(agents := _comparable(period.agents)) > 1:
        best, worst = agents[-1], agents[0]
        items = [_standing("Best agent", best, period), _standing("Worst agent", worst, period)]
        level = [it.agent for it in agents[1:-1] if are_level(it, worst)]
        if level and not are_level(best, worst):
            items[1].text += f" About level with it: {some_of(level)}."
        return best.agent, worst.agent, items
    if not period.totals.sessions:
        return None, None, []
    known = f"Only one agent ran ({agents[0].agent})" if agents else "No agent is named"
    kinds = _comparable([it for it in period.categories if it.agent != "unknown"])
    if len(kinds) < 2:
        return None, None, [Item(text=f"{known}, so there is nothing to compare.")]
    ends = {"Best": kinds[-1], "Worst": kinds[0]}
    items = [_standing(end, kind, period, "category") for end, kind in ends.items()]
    return None, None, [Item(text=f"{known}, so kinds of work are compared instead."), *items]


def changed(period: Period, before: Totals, published: Published) -> Iterator[Item]:
    now, earlier = period.totals, f"the {period.length} before"
    if before.sessions:
        moves = [f"sessions {before.sessions:,} → {now.sessions:,}"]
        if now.sessions:
            shares = (percent(it.useful / it.sessions) for it in (before, now))
            moves.append(f"useful {' → '.join(shares)}")
        if before.mean_grade is not None and now.mean_grade is not None:
            moves.append(f"average grade {before.mean_grade:.2f} → {now.mean_grade:.2f}")
        if before.cost_usd is not None and now.cost_usd is not None:
            moves.append(f"cost {dollars(before.cost_usd)} → {dollars(now.cost_usd)}")
        yield Item(text=f"Compared with {earlier}: {', '.join(moves)}.")
    elif now.sessions:
        yield Item(text=f"No session ran in {earlier}, so there is nothing to compare with.")
    if changes := [it for it in published.changes if period.since <= it.time <= period.until]:
        last = changes[0]
        effect = last.observation if was_compared(last) else "Its effect cannot be measured yet."
        yield Item(
            text=f"There {'were' if changes[1:] else 'was'} {plural(len(changes), 'change')} to "
            "the instructions or the model.",
            details=[f"The latest: “{one_line(last.title, TITLE_CHARS)}”. {effect}"],
            command="trimtab changes",
        )
    # A loop of similar sessions also seems to stop when their wording changes, so it is left out.
    over = (it for it in published.stopped if it.last_seen >= period.since and it.kind != "loop")
    for problem in islice(over, 1):
        text = f"This problem has stopped: “{problem.title}”."
        yield Item(text=text, command="trimtab problems --stopped")


def next_work(published: Published) -> Iterator[Item]:
    if not (advice := published.advice):
        return
    if advice.wait:
        until = f"{advice.wait.until:%Y-%m-%d %H:%M} UTC"
        yield Item(text=f"Nothing is worth running until {until}: {advice.wait.reason}.")
    picks = advice.fallback_picks if advice.heartbeat.stale else advice.picks
    wanted = (it for it in picks if it is picks[0] or it.category not in advice.avoid)
    tasks = [pick for pick in wanted if pick.task][:SHOWN]
    if first := published.problem_to_fix_first():
        text = f"Fix this problem: {first.title.rstrip('.')}."
        yield Item(text=text, details=[first.best_advice], command="trimtab problems")
    elif picks and not picks[0].task:
        text = f"More {picks[0].category} work, with no particular task."
        yield Item(text=text, command="trimtab next")
    yield from (
        Item(text=one_line(it.title or str(it.task), 200), source=_place(it)) for it in tasks
    )
    if not tasks:
        yield Item(text="Trimtab found no written task that is ready.", command="trimtab tasks")


def _place(task: OwnerTask | Pick) -> str | None:
    return f"{task.file}:{task.line}" if task.line else task.file


def _problems_for(published: Published, who: str) -> list[Problem]:
    likely = [it for it in published.problems if not it.unconfirmed] or published.problems
    return [problem for problem in likely if problem.needs == who][: SHOWN - 1]


def _problem(problem: Problem) -> Item:
    return Item(
        text=f"{problem.title.rstrip('.')} ({problem.extent.lower()}).",
        details=[problem.best_advice],
        command="trimtab problems",
        session_ids=problem.session_ids,
    )


def _what_they_were(sessions: Sequence[Session], name_agent: bool) -> Iterator[str]:
    said = []
    for agent, count in Counter(it.agent for it in sessions if it.agent).most_common(1):
        if name_agent and count > max(len(sessions) / 3, 1):
            said.append(f"The agent “{one_line(agent, 40)}” ran {count:,} of them.")
    for alike in group_similar(sessions, lambda it: wording(it.title), alike=0.5)[:1]:
        lead = f"{len(alike):,} had a title like" if alike[1:] else "One was titled"
        said.append(f"{lead} “{one_line(alike[-1].title, 100)}”.")
    if said:
        yield " ".join(said)


def _comparable(ranked: Sequence[AgentGrade]) -> list[AgentGrade]:
    """The agents with enough work to rank, lowest first. If under two, all with graded work."""
    graded = sorted((it for it in ranked if it.work_sessions), key=lambda it: it.work_grade or 0)
    enough = [it for it in graded if it.standing != "too_few"]
    return enough if enough[1:] else graded


def _standing(label: str, group: AgentGrade, period: Period, by: str = "agent") -> Item:
    doubt = {"unclear": " The gap may be chance.", "too_few": " That is too few to be sure."}
    grade = f"average grade {group.work_grade:.2f} over {plural(group.work_sessions, 'session')}"
    return Item(
        text=f"{label}: {group.agent}, {grade}.{doubt.get(group.standing, '')}",
        session_ids=[id for id, it in period.by_id.items() if getattr(it, by) == group.agent],
    )
