"""`trimtab checks`: what the last run's checks found."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from trimtab.alerts.acceptance import accept_check, published_alerts
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.text import plural
from trimtab.recommendation import Alert
from trimtab.state import StateDir, last_status

_SHOWN_IDS = 3


@click.command()
@click.option(
    "--accept",
    "accepted",
    metavar="CHECK",
    help="Take this check's current alerts as the new baseline, from the next run on.",
)
@common_options
def command(workspace: Path, state: StateDir, as_json: bool, accepted: str | None) -> None:
    """List the checks and alerts of the last run. Exits 1 if it was held or failed."""
    if accepted is not None:
        _show_accepted(accept_check(state, accepted, datetime.now(UTC)), as_json)
        return
    status, alerts = last_status(state), published_alerts(state)
    if as_json:
        print_json({**status, "alerts": [alert.model_dump(mode="json") for alert in alerts]})
    else:
        _show(status, alerts)
    if status.get("state") != "published":
        raise SystemExit(1)


def _show_accepted(chosen: list[Alert], as_json: bool) -> None:
    if as_json:
        print_json({"accepted": [alert.model_dump(mode="json") for alert in chosen]})
        return
    for alert in chosen:
        say(f"Accepted: {alert.message}")
    say("This is the baseline from the next `trimtab run` on.")


def _show(status: dict[str, Any], alerts: list[Alert]) -> None:
    checks = status.get("checks", [])
    print_table(
        ("Check", "Result", "Looks for"),
        ((check["name"], _result(check), check["description"]) for check in checks),
        title=f"Checks as of {status.get('as_of')}",
    )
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
    return "passed" if check["passed"] else "FAILED" if check["blocking"] else "ALERT"


def _show_alert(alert: Alert) -> None:
    say(f"\n{alert.check} ({alert.kind})", "bold yellow")
    say(f"  {alert.message}")
    if alert.session_ids:
        count = plural(alert.session_count or len(alert.session_ids), "session")
        since = f" since {alert.first_seen:%Y-%m-%d %H:%M} UTC" if alert.first_seen else ""
        aside = ", set aside" if alert.set_aside else ""
        say(f"  {count}{since}{aside}. Newest: {', '.join(alert.session_ids[::-1][:_SHOWN_IDS])}")
    if alert.action:
        say(f"  {alert.action}")
