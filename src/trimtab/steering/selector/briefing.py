"""Renders the advice that an agent reads when it starts. The text states facts, not orders."""

from collections.abc import Iterator
from datetime import datetime

from trimtab.core.taxonomy import mention
from trimtab.core.text import beside, one_line, plural, quoted, whole_sentences, without_tags
from trimtab.steering.selector.current_advice import (
    CurrentAdvice,
    Document,
    read_published,
    short_time,
)
from trimtab.steering.selector.draw import PickDocument
from trimtab.steering.selector.wording import (
    QUEUE_SIZES,
    TIERS,
    blocker_text,
    has_a_verdict,
    neglected_categories,
    scale,
    verdict,
)

MAX_CHARS = 1450
ALTERNATIVES = 2
BLOCKED_WORK = "blocked_work"
"""The check whose alerts appear on the "Blocked" line, and so not on the "Alert" line."""
_LONGEST_LINE, _LONGEST_QUOTE = 420, 240


def brief(recommendation: Document | None, status: Document | None, now: datetime) -> str:
    return render(read_published(recommendation, status, now))


def render(current: CurrentAdvice) -> str:
    lines = [*_opening(current), *_advice(current)]
    blockers = current.recommendation.get("blockers", [])
    if blockers:
        more = f" (1 of {len(blockers)})" * (len(blockers) > 1)
        lines.append(f"Blocked{more}: {blocker_text(blockers[0])}")
    named = [blocker["title"] for blocker in blockers[:1]]
    if current.recurring_problem and current.recurring_problem["title"] not in named:
        lines.append(current.recurring_problem["text"])
    alert = []
    if current.recommendation and not current.stale:
        lines += _steering(current)
        lines += _warnings(current.recommendation)
        alert = list(_alert(current.recommendation))
    lines = [one_line(line, 2 * _LONGEST_LINE) for line in lines]
    # Shorten the longest lines first, so that every kind of line still appears.
    width, room = _LONGEST_LINE, MAX_CHARS - sum(map(len, alert))
    while sum(len(_shortened(line, width)) + 1 for line in lines) > room:
        width -= 5
    return without_tags("\n".join([*(_shortened(line, width) for line in lines), *alert]))


def _shortened(line: str, width: int) -> str:
    """Shorten a line, after a sentence if possible, and close any quotation left open."""
    cut = whole_sentences(line, width - 1) or one_line(line, width - 1)
    return cut + '"' * (cut.count('"') % 2)


def _opening(current: CurrentAdvice) -> Iterator[str]:
    if current.recommendation:
        yield f"Trimtab's advice, as of {short_time(current.recommendation['as_of'])}"
        if incomplete := current.recommendation["heartbeat"].get("incomplete"):
            yield incomplete
    elif not current.problem:
        yield "Trimtab has published no advice here yet; `trimtab run` does that."
    if current.problem:
        yield current.problem
    if hold := current.hold:
        what = "Hold: a check failed" if hold["state"] == "held" else "The last run failed"
        kept = ", so this is the last good advice" if current.recommendation else ""
        yield f"{what}{kept}: {_opening_sentences(str(hold.get('message')))}"
        if command := hold.get("command"):
            yield f"For the owner: {command if '`' in command else f'`{command}`'}"
    if current.stale:
        yield f"Stale: {current.stale}, so what follows does not use grades."


def _advice(current: CurrentAdvice) -> Iterator[str]:
    if wait := current.wait:
        until = short_time(wait["until"])
        yield f"Nothing is worth running now: {wait['reason']}. The wait ends at {until}."
    wakes = current.recommendation.get("next_task_wakes")
    if wakes and not current.recommendation["tasks"].get("ready"):
        yield f"The next task becomes ready at {short_time(wakes)}."
    if not current.picks:
        if current.recommendation:
            nothing = "no task is ready, and past sessions give no grounds for a kind of work"
            if current.recommendation.get("blockers"):
                nothing = "all the work that Trimtab knows of is blocked"
            yield f"No pick: {'other sessions hold them all' if current.all_claimed else nothing}."
        return
    first, *others = current.picks
    yield f"{'Pick, if a session runs anyway' if wait else 'Pick'}: {_name(first, 200)}"
    reasons = list(first["reasons"])
    routing = reasons.pop() if first.get("model") else None  # The model's reason is always last.
    if file := first.get("file"):
        yield f"Where: {quoted(file, 200)}" + (f", line {first['line']}" if first["line"] else "")
    yield f"Why: {'. '.join(reasons)}."
    if routing:
        yield f"Model: {quoted(first['model'], 60)}, {routing}"
    if claim := current.claim:
        yield f"Claimed for {one_line(claim['id'], 60)} until {short_time(claim['until'])}."
    for other in others[:ALTERNATIVES]:
        yield f"Alternative: {_name(other, 80)}"


def _name(pick: PickDocument, title_chars: int) -> str:
    title, category = pick.get("title", ""), mention(pick["category"])
    notes = [TIERS[pick["tier"]]]
    if pick["probe"]:
        notes.append("a trial of neglected work")
    if pick.get("found_by") == "model":
        notes.append("found by a model")
    if not pick["task"]:
        return f"{category} work ({', '.join(notes)})"
    task = f"task {quoted(pick['task'], 100)} ({', '.join([category, *notes])})"
    return task if title in ("", pick["task"]) else f"{task}: {quoted(title, title_chars)}"


def _steering(current: CurrentAdvice) -> Iterator[str]:
    heartbeat, lanes = current.recommendation["heartbeat"], current.recommendation["categories"]
    if not has_a_verdict(heartbeat):
        yield f"Heartbeat: {verdict(heartbeat)} This advice does not use grades."
        return
    yield f"Heartbeat: {verdict(heartbeat)} {scale(heartbeat)}"
    hints = [
        f"avoid={mention(name)} (average {beside(lanes[name]['mean'], heartbeat['threshold'])})"
        for name in current.avoid
    ]
    hints += [f"prefer={mention(name)}" for name in current.prefer[:3]]
    if hints:
        yield f"Kinds of work: {', '.join(hints)}"


def _warnings(recommendation: Document) -> Iterator[str]:
    if notes := list(_variety(recommendation)):
        yield f"Variety: {'; '.join(notes)}."
    queue = recommendation.get("pr_queue", {})
    if size := QUEUE_SIZES.get(queue.get("status")):
        yield f"Pull requests: {queue['open']} wait for review, which is a {size} queue."
    elif queue.get("reason"):
        yield f"Pull requests: they could not be counted ({quoted(queue['reason'], 100)})."
    if warnings := recommendation["friction"].get("warnings"):
        yield f"Warning: {'. '.join(warnings)}."
    if recommendation.get("notes"):
        yield f"Note: {'. '.join(recommendation['notes'])}."


def _alert(recommendation: Document) -> Iterator[str]:
    if alerts := [alert for alert in recommendation["alerts"] if alert["check"] != BLOCKED_WORK]:
        more = f" (1 of {len(alerts)})" * (len(alerts) > 1)
        yield f"Alert{more}: {_opening_sentences(alerts[0]['message'])}"


def _opening_sentences(message: str) -> str:
    text = whole_sentences(one_line(message, 2 * _LONGEST_QUOTE), _LONGEST_QUOTE)
    return quoted(text, _LONGEST_QUOTE) if text else "`trimtab checks` gives the details."


def _variety(recommendation: Document) -> Iterator[str]:
    diversity = recommendation["diversity"]
    last = f"the last {plural(diversity['window'], 'session')}"
    for name in diversity["overrepresented"]:
        yield f"{diversity['counts'][name]} of {last} included {mention(name)} work"
    if (streak := diversity["streak"]) and streak["length"] > diversity["counts"].get(
        streak["category"], 0
    ):
        yield f"{streak['length']} {mention(streak['category'])} sessions ran in a row"
    if neglected := neglected_categories(recommendation):
        yield f"none of {last} was {' or '.join(map(mention, neglected))} work"
