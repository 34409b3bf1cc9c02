"""The few lines that a run prints."""

import shlex
from typing import Any

import click

from trimtab.cli.options import print_json
from trimtab.core.errors import Skipped
from trimtab.core.text import one_line, printable
from trimtab.core.ungraded import why_ungraded
from trimtab.inputs.finding.search import last_search
from trimtab.request import option_words
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.current_advice import short_time
from trimtab.steering.selector.wording import present_state

SHOWN = 5
_WHY_NOT_STEERING = {
    "interactive": "a person was at the keyboard. `steering.include_interactive` counts them",
    "other_project": "they ran outside this workspace",
}
_WHY_LEFT_OUT = {
    "merge": "merging a branch",
    "empty": "empty",
    "duplicate": "duplicates",
    "automatic": "by scripts",
    "person": "by people",
    "doubtful": "by agents but in no certain session",
    "unexplained": "by unknown authors (list any agents in `inputs.git_authors`)",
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


def finish(state: StateDir, ran: bool, as_json: bool, *, verbose: bool = False) -> None:
    """Print how the run ended. Exit with 1 on a hold: a failed check that stops new advice."""
    document = run_document(state, ran)
    if as_json:
        print_json(document)
    else:
        print_summary(document, state, verbose=verbose)
        if not document["hold"] and document["recommendation"]["coverage"]["sessions"]:
            click.echo(f"\n{_what_to_look_at(document['recommendation'])}")
    if document["hold"]:
        raise SystemExit(1)


def print_summary(document: Document, state: StateDir, *, verbose: bool = False) -> None:
    """Print the run's conclusion and advice, and then which inputs it read."""
    if hold := document["hold"]:
        _print_hold(hold, document["recommendation"])
        return
    published = document["recommendation"]
    if published["coverage"]["sessions"] or published["heartbeat"].get("incomplete"):
        click.secho(printable(present_state(published)) + "\n", bold=True)
    _print_advice(published)
    for warning in document["warnings"]:
        _line("Warning", warning, "yellow")
    if options := shlex.join(option_words(document["options"])):
        _line("Options", f"{options} (later runs use these too, until --forget-options)")
    _print_found(document["found"], verbose)
    _print_coverage(published["coverage"], document)
    if trust := (document["grade_audit"] or {}).get("trust"):
        _line("Grades", trust)
    _line("Published" if document["ran"] else "Up to date", str(state.recommendation), "green")


def _print_hold(hold: Document, kept: Document | None) -> None:
    _line("Held", f"The check `{hold['check']}` failed, so no new advice was published.", "red")
    _line("Why", hold["message"])
    _line("To end it", hold["command"])
    advice = kept and f"Agents still read the advice of {short_time(kept['as_of'])}."
    _line("Meanwhile", advice or "Agents get no advice, as none was published before.")


def _print_advice(published: Document) -> None:
    for index, text in enumerate(owners_tasks(published)):
        _line("" if index else "For you", text, "yellow")
    if wait := published["wait"]:
        _line("Wait", f"Run nothing until {short_time(wait['until'])}: {wait['reason']}.")
    for pick in published["picks"][:1]:
        work = f"More {pick['category']} work, with no particular task"
        _line("Next", pick["title"] + _place(pick) if pick["task"] else work)
    for name in ("avoid", "prefer"):
        if published[name]:
            _line(name.title(), f"These kinds of work: {', '.join(published[name])}")
    for alert in published["alerts"][:SHOWN]:
        _line("Alert", alert["message"], "yellow")
    if len(published["alerts"]) > SHOWN:
        _line("", f"and {len(published['alerts']) - SHOWN} more: see `trimtab checks`")


def _what_to_look_at(published: Document) -> str:
    digest = "`trimtab digest` shows the last week, and `trimtab report` opens it all in a browser."
    if published["heartbeat"]["status"] == "drift":
        return f"Now run `trimtab problems` to see what keeps going wrong. {digest}"
    if published["alerts"]:
        return f"Now run `trimtab checks` to see what to do about each alert. {digest}"
    return digest


def owners_tasks(published: Document) -> list[str]:
    tasks = published.get("waiting_on_owner", [])
    more = ["and more: see `trimtab tasks`"] * (len(tasks) > SHOWN)
    return [one_line(task["title"]) + _place(task) for task in tasks[:SHOWN]] + more


def _place(task: Document) -> str:
    place = f" ({task['file']}:{task['line']})" if task.get("line") else ""
    return place + " (found by a model)" * (task.get("found_by") == "model")


def _print_found(found: list[Document], verbose: bool) -> None:
    for kind in ("journals", "records", "tasks"):
        places = [it["path"] + f" ({it['why']})" * verbose for it in found if it["kind"] == kind]
        more = [f"and {len(places) - SHOWN} more: see found.json"] * (len(places) > SHOWN)
        for index, text in enumerate(places[:SHOWN] + more):
            _line("" if index else kind.title(), text)


def _print_coverage(coverage: Document, document: Document) -> None:
    if coverage["sessions"]:
        ungraded = f" (no grade: {why})" if (why := why_ungraded(coverage["ungraded"])) else ""
        _line(
            "Sessions",
            f"{coverage['sessions']:,}, of which {coverage['graded']:,} graded{ungraded}",
        )
    else:
        _line("Sessions", "none found. Looked in:")
        for place in document["looked_in"]:
            _line("", f"  {place}")
        if document["searched_in_vain"]:
            _line("", "  and the rest of the workspace, where nothing looks like a journal")
        _line("", "Point to yours with --journals, --records, --transcripts or --discover.")
    for reason, count in coverage["not_steering"].items():
        _line("", f"{count:,} left out of the advice, as {_WHY_NOT_STEERING[reason]}")
    if coverage["set_aside"]:
        _line(
            "", f"{coverage['set_aside']:,} left out of the advice, as an alert doubts their grades"
        )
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
