"""`trimtab checks`: what the last run's checks found."""

import difflib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from trimtab.alerts.acceptance import accept
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import TrimtabError, UsageError
from trimtab.core.text import plural
from trimtab.recommendation import Alert
from trimtab.state import StateDir, read_document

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
    status = read_document(state.status)
    if status is None:
        raise TrimtabError(f"{state.status} is missing or damaged. Run `trimtab run` first.")
    alerts = _read_alerts(state)
    if accepted is not None:
        _accept(state, accepted, alerts, status, as_json)
        return
    if as_json:
        print_json({**status, "alerts": [alert.model_dump(mode="json") for alert in alerts]})
    else:
        _show(status, alerts)
    if status.get("state") != "published":
        raise SystemExit(1)


def _read_alerts(state: StateDir) -> list[Alert]:
    published = read_document(state.recommendation) or {}
    try:
        return [Alert.model_validate(alert) for alert in published.get("alerts") or []]
    except (ValidationError, TypeError) as error:
        raise TrimtabError(f"{state.recommendation} is damaged. Run `trimtab run`.") from error


def _accept(
    state: StateDir, check: str, alerts: list[Alert], status: dict[str, Any], as_json: bool
) -> None:
    if any(c["name"] == check and c["blocking"] for c in status.get("checks", [])):
        raise UsageError(f"`{check}` is a blocking check. `trimtab checks` says what ends a hold.")
    chosen = [alert for alert in alerts if alert.check == check]
    if not chosen:
        raised = sorted({alert.check for alert in alerts})
        names = difflib.get_close_matches(check, raised, n=1) or raised
        hint = f"Did you mean {' or '.join(names)}?" if names else "There are no alerts."
        raise UsageError(f"`{check}` has no alert to accept. {hint}")
    accept(state, chosen, datetime.now(UTC))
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
