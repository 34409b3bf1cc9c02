"""`trimtab checks`: what the last run's checks found."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from trimtab.acceptance import accept_check, published_alerts, set_check_aside
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import UsageError
from trimtab.core.text import plural
from trimtab.grading.audit import audit_sentences
from trimtab.recommendation import Alert
from trimtab.report.check_results import check_counts, result_of
from trimtab.state import StateDir, last_status
from trimtab.steering.selector.current_advice import short_time
from trimtab.storage.status import GradeAudit

_SHOWN_IDS = 3


@click.command()
@click.option(
    "--accept",
    "accepted",
    metavar="CHECK",
    help="Treat what this check found as normal, and stop alerting on it.",
)
@click.option(
    "--set-aside",
    metavar="CHECK",
    help="Say that the grades which this check doubts are wrong, and leave them out of the advice.",
)
@click.option("-v", "--verbose", is_flag=True, help="Also list every check, with its result.")
@common_options
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    accepted: str | None,
    set_aside: str | None,
    verbose: bool,
) -> None:
    """Show the alerts of the last run, and what to do about each.

    Every run checks the sessions for trouble, and the grading for faults. This exits with 1 if the
    last run failed, or if a failed check put new advice on hold.
    """
    if accepted is not None and set_aside is not None:
        raise UsageError("Give either --accept or --set-aside.")
    if accepted is not None:
        return _show_answered("accepted", accept_check(state, accepted, datetime.now(UTC)), as_json)
    if set_aside is not None:
        chosen = set_check_aside(state, set_aside, datetime.now(UTC))
        return _show_answered("set_aside", chosen, as_json)
    status, alerts = last_status(state), published_alerts(state)
    if as_json:
        print_json({**status, "alerts": [alert.model_dump(mode="json") for alert in alerts]})
    else:
        _show(status, alerts)
        if verbose:
            _show_every_check(status)
        else:
            say("\n`--verbose` lists every check.", "dim")
    if status.get("state") != "published":
        raise SystemExit(1)
    return None


def _show_answered(answer: str, chosen: list[Alert], as_json: bool) -> None:
    if as_json:
        print_json({answer: [alert.model_dump(mode="json") for alert in chosen]})
        return
    for alert in chosen:
        say(f"{answer.replace('_', ' ').capitalize()}: {alert.message}")
    say("The next `trimtab run` applies this.")


def _show(status: dict[str, Any], alerts: list[Alert]) -> None:
    checks = status.get("checks", [])
    say(
        f"{check_counts(checks)} The last run was as of {short_time(status['as_of'])}.".strip(),
        "bold",
    )
    hold = status.get("hold") or {}
    for check in checks:
        if check["blocking"] and not check["passed"] and check["name"] != hold.get("check"):
            say(f"\n{check['name']} failed: {check['message']}", "red")
    if hold:
        say(f"\nNew advice is on hold, as `{hold['check']}` failed: {hold['message']}", "bold red")
        say(f"To end the hold: {hold['command']}")
    elif status.get("state") != "published":
        say("\nThe last run failed. `trimtab run` will show why.", "bold red")
    if status.get("state") != "published" and alerts:
        say("\nThese alerts are from the last recommendation that was published.")
    for alert in alerts:
        _show_alert(alert)
    if status.get("state") == "published" and not alerts:
        say("\nNo alerts.", "green")


def _show_every_check(status: dict[str, Any]) -> None:
    rows = ((it["name"], result_of(it), it["description"]) for it in status.get("checks", []))
    say()
    print_table(("Check", "Result", "What it does"), rows)
    if audited := status.get("grade_audit"):
        say("\n" + " ".join(audit_sentences(GradeAudit.model_validate(audited))))


def _show_alert(alert: Alert) -> None:
    say(f"\nAlert from the check `{alert.check}`", "bold yellow")
    say(f"  {alert.message}")
    if alert.session_ids:
        count = plural(alert.session_count or len(alert.session_ids), "session")
        since = f" since {alert.first_seen:%Y-%m-%d %H:%M} UTC" if alert.first_seen else ""
        newest = ", ".join(alert.session_ids[::-1][:_SHOWN_IDS])
        say(f"  It concerns {count}{since}. Newest: {newest}")
    if alert.set_aside:
        say("  Their grades are set aside: the advice does not use them.")
    elif alert.disputed:
        say("  Their grades are disputed: they may be wrong, but still count until you decide.")
    if alert.action:
        say(f"  {alert.action}")
