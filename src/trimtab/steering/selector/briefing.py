"""The block that an agent reads at its start. It states facts, and gives no orders."""

from collections.abc import Iterator
from datetime import datetime

from trimtab.core.taxonomy import mention
from trimtab.core.text import beside, one_line, plural, quoted, some_of, without_tags
from trimtab.steering.selector.current_advice import (
    CurrentAdvice,
    Document,
    read_published,
    short_time,
)
from trimtab.steering.selector.draw import PickDocument

MAX_CHARS = 1450
ALTERNATIVES = 2
BLOCKED_WORK = "blocked_work"
"""The check whose alerts have a line of their own."""
_LONGEST_LINE = 420
_STANDING = {1: "under way", 2: "ready to start", 3: "no task"}


def brief(recommendation: Document | None, status: Document | None, now: datetime) -> str:
    return render(read_published(recommendation, status, now))


def render(current: CurrentAdvice) -> str:
    lines = [*_opening(current), *_advice(current)]
    blockers = current.recommendation.get("blockers", [])
    if blockers:
        more = f", 1 of {len(blockers)}" * (len(blockers) > 1)
        lines.append(f"Blocked{more}: {blocker_text(blockers[0])}")
    named = [blocker["title"] for blocker in blockers[:1]]
    if current.recurring_problem and current.recurring_problem["title"] not in named:
        lines.append(current.recurring_problem["text"])
    if current.recommendation and not current.stale:
        lines += _steering(current)
        lines += _warnings(current.recommendation)
    lines = [one_line(line, 2 * _LONGEST_LINE) for line in lines]
    # The longest lines give way first, so that no kind of news is ever crowded out.
    width = _LONGEST_LINE
    while sum(min(len(line), width) + 1 for line in lines) > MAX_CHARS:
        width -= 5
    return without_tags("\n".join(_cut(line, width) for line in lines))


def _cut(line: str, width: int) -> str:
    """A quotation that is cut short is closed, or it would take in the lines after it."""
    cut = one_line(line, width)
    if cut.count('"') % 2:
        cut = one_line(line, width - 1)
    return cut + '"' * (cut.count('"') % 2)


def status_text(heartbeat: Document) -> str:
    """Says that a fleet does nothing, or why its mean and its status seem to differ."""
    if heartbeat.get("idle"):
        return "idle, and in drift" if heartbeat["status"] == "drift" else "idle"
    if heartbeat["status"] == "drift" and heartbeat["mean"] >= heartbeat["threshold"]:
        return "drift, nearly over"
    is_idling = heartbeat["status"] == "healthy" and heartbeat["mean"] < heartbeat["threshold"]
    return "healthy, idle sessions aside" if is_idling else str(heartbeat["status"])


def blocker_text(blocker: Document) -> str:
    work = [f"{mention(lane)} work" for lane in blocker["categories"]]
    work += [f"task {quoted(task, 60)}" for task in blocker["tasks"]]
    stopped = plural(len(blocker["session_ids"]), "session")
    return f"{quoted(blocker['title'], 140)} stopped {stopped}. Not offered: {some_of(work)}."


def lane_state_text(name: str, recommendation: Document) -> str:
    """A lane's state by its mean, unless something newer overrules that."""
    lane = recommendation["categories"][name]
    if name in _blocked_lanes(recommendation):
        return "blocked"
    if lane.get("falling"):
        return "falling"
    state = str(lane["state"]).replace("subcritical", "a little low")
    notes = {"recovering": ", recovering", "unsure": ", category unsure"}
    return state + "".join(note for flag, note in notes.items() if lane.get(flag))


def _blocked_lanes(recommendation: Document) -> list[str]:
    return [lane for each in recommendation.get("blockers", []) for lane in each["categories"]]


def why_no_verdict(heartbeat: Document) -> str:
    is_incomplete = heartbeat.get("incomplete")
    return "much recent work is in no session" if is_incomplete else "too few recent, sound grades"


def dispute_text(heartbeat: Document) -> str:
    if not heartbeat.get("disputed"):
        return ""
    other = heartbeat["mean_without_disputed"]
    reading = "there is no mean" if other is None else f"the mean is {other:.3f}"
    return f"; disputed: {reading} if the grader is at fault"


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
        what = "Publishing is held" if hold["state"] == "held" else "The last run failed"
        kept = ", so this is the last good advice" if current.recommendation else ""
        yield f"{what}{kept}: {quoted(str(hold.get('message')), 160)}"
        if command := hold.get("command"):
            yield f"For the operator: {command if '`' in command else f'`{command}`'}"
    if current.stale:
        yield f"Stale: {current.stale}, so there is no quality steering."


def _advice(current: CurrentAdvice) -> Iterator[str]:
    if wait := current.wait:
        until = short_time(wait["until"])
        yield f"Nothing is worth running now: {wait['reason']}. The wait ends at {until}."
    wakes = current.recommendation.get("next_task_wakes")
    if wakes and not current.recommendation["tasks"].get("ready"):
        yield f"The next task wakes at {short_time(wakes)}."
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
    routing = reasons.pop() if first.get("model") else None  # It always comes last.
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
    notes = [_STANDING[pick["tier"]]]
    if pick["probe"]:
        notes.append("a probe")
    if pick.get("found_by") == "model":
        notes.append("found by a model")
    if not pick["task"]:
        return f"{category} work ({', '.join(notes)})"
    task = f"task {quoted(pick['task'], 100)} ({', '.join([category, *notes])})"
    return task if title in ("", pick["task"]) else f"{task}: {quoted(title, title_chars)}"


def _steering(current: CurrentAdvice) -> Iterator[str]:
    heartbeat, lanes = current.recommendation["heartbeat"], current.recommendation["categories"]
    if heartbeat["status"] == "insufficient_data":
        yield f"Heartbeat: insufficient_data ({why_no_verdict(heartbeat)}), so no quality steering."
        return
    threshold = heartbeat["threshold"]
    yield (
        f"Heartbeat: {status_text(heartbeat)}; mean {beside(heartbeat['mean'], threshold, 3)} over "
        f"{plural(heartbeat['n'], 'session')} (threshold {threshold:g}, "
        f"latest few {beside(heartbeat['w7'], threshold)}){dispute_text(heartbeat)}"
    )
    hints = [
        f"avoid={mention(lane)} (mean {beside(lanes[lane]['mean'], threshold)})"
        for lane in current.avoid
    ]
    hints += [f"prefer={mention(lane)}" for lane in current.prefer[:3]]
    if hints:
        yield f"Steering: {', '.join(hints)}"


def _warnings(recommendation: Document) -> Iterator[str]:
    if notes := list(_diversity(recommendation)):
        yield f"Diversity: {'; '.join(notes)}"
    queue = recommendation.get("pr_queue", {})
    if queue.get("status") in ("yellow", "red"):
        yield f"PR queue: {queue['status']}, {queue['open']} open"
    elif queue.get("reason"):
        yield f"PR queue: unknown ({quoted(queue['reason'], 100)})"
    if warnings := recommendation["friction"].get("warnings"):
        yield f"Friction: {'; '.join(warnings)}"
    if alerts := [alert for alert in recommendation["alerts"] if alert["check"] != BLOCKED_WORK]:
        more = f", 1 of {len(alerts)}" if len(alerts) > 1 else ""
        yield f"Alert ({alerts[0]['kind']}{more}): {quoted(alerts[0]['message'], 200)}"
    if recommendation.get("notes"):
        yield f"Note: {'. '.join(recommendation['notes'])}"


def _diversity(recommendation: Document) -> Iterator[str]:
    diversity = recommendation["diversity"]
    for lane in diversity["overrepresented"]:
        share = f"{diversity['counts'][lane]} of {diversity['window']}"
        yield f"{mention(lane)} is overrepresented ({share})"
    if streak := diversity["streak"]:
        yield f"{streak['length']} {mention(streak['category'])} sessions in a row"
    # To call a lane missing is to suggest it.
    unfit = _blocked_lanes(recommendation) + [
        name
        for name, lane in recommendation["categories"].items()
        if lane.get("falling") or (lane["state"] == "drag" and not lane["recovering"])
    ]
    if missing := [mention(lane) for lane in diversity["missing"] if lane not in unfit]:
        yield f"missing {', '.join(missing)}"
