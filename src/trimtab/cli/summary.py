"""The few lines that a run prints."""

import shlex
from typing import Any

import click

from trimtab.cli.options import print_json
from trimtab.core.errors import Skipped
from trimtab.core.text import beside, one_line, plural, printable
from trimtab.inputs.finding.search import last_search
from trimtab.request import option_words
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.briefing import dispute_text, status_text, why_no_verdict
from trimtab.steering.selector.current_advice import short_time

SHOWN = 5
_WHY_NOT_STEERING = {
    "interactive": "a person drove them; set `steering.include_interactive` to count them",
    "other_project": "they ran outside this workspace",
}
_WHY_LEFT_OUT = {
    "merge": "merging branches",
    "empty": "empty",
    "duplicate": "repeating another commit",
    "automatic": "by scripts",
    "person": "by people",
    "doubtful": "near a session, but not surely its own",
    "unexplained": "unexplained (`inputs.git_authors` names agents)",
}

Document = dict[str, Any]


def run_document(state: StateDir, ran: bool) -> Document:
    status = read_document(state.status) or {}
    kept = {key: status.get(key) for key in ("state", "hold", "skipped", "warnings", "looked_in")}
    search = last_search(state)
    found = search.present() if search else []
    searched = bool(search and "journals" in search.wanted.kinds and not search.paths("journals"))
    searched = searched and not any(place["kind"] == "records" for place in found)
    return {
        "ran": ran,
        **kept,
        "options": status.get("request", {}).get("inputs", {}),
        "found": found,
        "searched_in_vain": searched,
        "grade_audit": status.get("grade_audit"),
        "recommendation": read_document(state.recommendation),
    }


def finish(state: StateDir, ran: bool, as_json: bool) -> None:
    """Print how the run ended, and exit with 1 if it is held."""
    document = run_document(state, ran)
    if as_json:
        print_json(document)
    else:
        print_summary(document, state)
    if document["hold"]:
        raise SystemExit(1)


def print_summary(document: Document, state: StateDir) -> None:
    if hold := document["hold"]:
        _line("Held", f"{hold['check']}: {hold['message']}", "red")
        _line("To end it", hold["command"])
        kept = document["recommendation"]
        advice = kept and f"the recommendation of {short_time(kept['as_of'])}"
        _line("Kept", advice or "nothing: none yet")
        return
    published = document["recommendation"]
    if incomplete := published["heartbeat"].get("incomplete"):
        _line("Incomplete", incomplete, "red")
    if options := shlex.join(option_words(document["options"])):
        _line("Options", f"{options} (later runs use these too, until --forget-options)")
    _print_found(document["found"])
    _print_coverage(published["coverage"], document)
    if trust := (document["grade_audit"] or {}).get("trust"):
        _line("Grades", trust)
    _line("Heartbeat", heartbeat_text(published["heartbeat"]))
    for name in ("avoid", "prefer"):
        if published[name]:
            _line(name.title(), ", ".join(published[name]))
    for index, text in enumerate(owners_tasks(published)):
        _line("" if index else "For you", text, "yellow")
    if wait := published["wait"]:
        _line("Wait", f"until {short_time(wait['until'])}: {wait['reason']}")
    for pick in published["picks"][:1]:
        task = f": {pick['title']}{_place(pick)}" if pick["task"] else ""
        _line("Next", pick["category"] + task + (" (a probe)" if pick["probe"] else ""))
    for alert in published["alerts"][:SHOWN]:
        _line("Alert", f"{alert['kind']}: {alert['message']}", "yellow")
    if len(published["alerts"]) > SHOWN:
        _line("", f"and {len(published['alerts']) - SHOWN} more: see `trimtab checks`")
    for warning in document["warnings"]:
        _line("Warning", warning, "yellow")
    _line("Published" if document["ran"] else "Up to date", str(state.recommendation), "green")


def owners_tasks(published: Document) -> list[str]:
    tasks = published.get("waiting_on_owner", [])
    more = ["and more: see `trimtab tasks`"] * (len(tasks) > SHOWN)
    return [one_line(task["title"]) + _place(task) for task in tasks[:SHOWN]] + more


def _place(task: Document) -> str:
    place = f" ({task['file']}:{task['line']})" if task.get("line") else ""
    return place + " (found by a model)" * (task.get("found_by") == "model")


def heartbeat_text(heartbeat: Document) -> str:
    if heartbeat["status"] == "insufficient_data":
        return f"insufficient_data: {why_no_verdict(heartbeat)}"
    stale = f"; stale, since the last session was on {heartbeat['last_session'][:10]}"
    mean = beside(heartbeat["mean"], heartbeat["threshold"], 3)
    return (
        f"{status_text(heartbeat)}: mean {mean} over {heartbeat['n']} sessions, "
        f"latest few {heartbeat['w7']:.3f}, threshold {heartbeat['threshold']}"
        f"{dispute_text(heartbeat)}"
    ) + (stale if heartbeat["stale"] else "")


def _print_found(found: list[Document]) -> None:
    for kind in ("journals", "records", "tasks"):
        places = [f"{it['path']} ({it['why']})" for it in found if it["kind"] == kind]
        more = [f"and {len(places) - SHOWN} more: see found.json"] * (len(places) > SHOWN)
        for index, text in enumerate(places[:SHOWN] + more):
            _line("" if index else kind.title(), text)


def _print_coverage(coverage: Document, document: Document) -> None:
    if coverage["sessions"]:
        ungraded = f"; ungraded: {_counts(coverage['ungraded'])}" if coverage["ungraded"] else ""
        _line(
            "Sessions",
            f"{coverage['sessions']:,}, of which {coverage['graded']:,} graded{ungraded}",
        )
    else:
        _line("Sessions", "none found. Looked in:")
        for place in document["looked_in"]:
            _line("", f"  {place}")
        if document["searched_in_vain"]:
            _line("", "  and the rest of the workspace, where nothing has the shape of a journal")
        _line("", "Point to yours with --journals, --records, --transcripts or --discover.")
    for reason, count in coverage["not_steering"].items():
        _line(
            "", f"{plural(count, 'session')} listed but not steering: {_WHY_NOT_STEERING[reason]}"
        )
    if coverage["set_aside"]:
        _line("", f"{plural(coverage['set_aside'], 'session')} set aside by an alert")
    if commits := coverage.get("recent_commits"):
        left_out = coverage["recent_commits_left_out"]
        counts = [f"{commits - sum(left_out.values()):,} in sessions"]
        counts += [f"{count:,} {_WHY_LEFT_OUT[reason]}" for reason, count in left_out.items()]
        _line("Commits", f"{commits:,} in the last 7 days: {', '.join(counts)}")
    if coverage["skipped"]:
        _line("Skipped", _counts(coverage["skipped"]), "yellow")
    named = [item for item in document["skipped"] if item["reason"] != "not_a_transcript"]
    for item in named[:SHOWN]:
        _line("", one_line(str(Skipped(**item)), 400))
    if len(named) > SHOWN:
        _line("", "More are listed in status.json.")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts.items())


def _line(label: str, text: str, colour: str | None = None) -> None:
    click.echo(click.style(f"{label:<11}", fg=colour, bold=True) + printable(text))
