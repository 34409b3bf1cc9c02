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
from trimtab.state import StateDir, last_status
from trimtab.steering.selector.current_advice import short_time
from trimtab.storage.status import GradeAudit

_SHOWN_IDS = 3


@click.command()
@click.option(
    "--accept",
    "accepted",
    metavar="CHECK",
    help="Take this check's current alerts as the new baseline, from the next run on.",
)
@click.option(
    "--set-aside",
    metavar="CHECK",
    help="Settle this check's disputes against the grader: those grades stop steering.",
)
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, accepted: str | None, set_aside: str | None
) -> None:
    """List the checks and alerts of the last run. Exits 1 if it was held or failed."""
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
    if status.get("state") != "published":
        raise SystemExit(1)
    return None


def _show_answered(answer: str, chosen: list[Alert], as_json: bool) -> None:
    if as_json:
        print_json({answer: [alert.model_dump(mode="json") for alert in chosen]})
        return
    for alert in chosen:
        say(f"{answer.replace('_', ' ').capitalize()}: {alert.message}")
    say("This holds from the next `trimtab run` on.")


def _show(status: dict[str, Any], alerts: list[Alert]) -> None:
    checks = status.get("checks", [])
    print_table(
        ("Check", "Result", "Looks for"),
        ((check["name"], _result(check), check["description"]) for check in checks),
        title=f"Checks as of {short_time(status['as_of'])}",
    )
    if audited := status.get("grade_audit"):
        say("\n" + " ".join(audit_sentences(GradeAudit.model_validate(audited))))
    hold = status.get("hold") or {}
    for check in checks:
        if check["blocking"] and not check["passed"] and check["name"] != hold.get("check"):
            say(f"\n{check['name']} failed: {check['message']}", "red")
    if hold:
        say(f"\nPublishing is held by {hold['check']}: {hold['message']}", "bold red")
        say(f"To end the hold: {hold['command']}")
    elif status.get("state") != "published":
        say("\nThe last run failed. `trimtab run` will show why.", "bold red")
    if status.get("state") != "published" and alerts:
        say("\nThese alerts are from the last recommendation that was published.")
    for alert in alerts:
        _show_alert(alert)
    if status.get("state") == "published" and not alerts:
        say("\nNo alerts.", "green")


def _result(check: dict[str, Any]) -> str:
    if not check.get("applicable", True):
        return "not applicable"
    return "passed" if check["passed"] else "FAILED" if check["blocking"] else "ALERT"


def _show_alert(alert: Alert) -> None:
    say(f"\n{alert.check} ({alert.kind})", "bold yellow")
    say(f"  {alert.message}")
    if alert.session_ids:
        count = plural(alert.session_count or len(alert.session_ids), "session")
        since = f" since {alert.first_seen:%Y-%m-%d %H:%M} UTC" if alert.first_seen else ""
        aside = ", set aside" if alert.set_aside else ", disputed" if alert.disputed else ""
        say(f"  {count}{since}{aside}. Newest: {', '.join(alert.session_ids[::-1][:_SHOWN_IDS])}")
    if alert.action:
        say(f"  {alert.action}")
