"""`trimtab stats`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.filters import filter_options, session_filter
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.session import fields_of
from trimtab.core.text import one_line, plural
from trimtab.grading.audit import audit_sentences
from trimtab.report.agents import AGENTS_NOTE, AgentGrade, rank_agents, weakest_sentence
from trimtab.report.dollars import shares_text
from trimtab.report.spending import SpendingQueries
from trimtab.settings import load_settings
from trimtab.settings.steering import SteeringSettings
from trimtab.state import StateDir, read_document
from trimtab.storage.json_values import Row
from trimtab.storage.session_queries import GROUPINGS
from trimtab.storage.snapshot import open_snapshot
from trimtab.storage.status import GradeAudit

DAYS_SHOWN, AGENTS_SHOWN = 14, 10
_NOTE = (
    "The average is of grades, from 0 to 1. An idle session found nothing to do. Health, from 0 to "
    "100, is how smoothly sessions ran, whatever they were worth, and needs transcripts."
)
_COUNTS = {
    "sessions": "sessions", "graded": "graded", "average": "mean_grade", "idle": "idle",
    "health": "mean_health",
}  # fmt: skip
_AGENTS = {
    "agent": "agent", "vs others": "standing", "average": "work_grade", "±": "margin",
    "graded": "work_sessions", "idle": "idle", "sessions": "sessions", "last ran": "last_session",
}  # fmt: skip
_COSTS = {
    "cost $": "cost_usd", "$ per useful": "usd_per_useful", "wasted $": "wasted_usd",
    "no cost": "unpriced",
}  # fmt: skip


@click.command("stats")
@click.option(
    "--by", multiple=True, type=click.Choice(list(GROUPINGS)), help="[default: all of them]"
)
@filter_options
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, by: tuple[str, ...], **filters: Any
) -> None:
    """Compare grades and costs by category, agent, model, day and more."""
    chosen, settings = session_filter(workspace, state, **filters), load_settings(workspace)
    status = read_document(state.status) or {}
    with open_snapshot(state.snapshot) as snapshot:
        accounts = SpendingQueries(snapshot, settings, chosen)
        total, spent, called = chosen.totals(snapshot), accounts.total(), accounts.by_model_called()
        tables = {name: accounts.table(name) for name in by or GROUPINGS}
        agents = rank_agents(snapshot, chosen, status.get("set_aside", []), settings.steering)
    if "agent" in tables:
        tables["agent"] = _ranked(tables["agent"], agents)
    audited = status.get("grade_audit")
    if as_json:
        named = {f"by_{name}": rows for name, rows in tables.items()}
        return print_json(
            {**total, **fields_of(spent), "cost_by_model": called, **named}
            | {"grade_audit": audited}
        )
    mean = (
        ""
        if total["mean_grade"] is None
        else f", with an average grade of {total['mean_grade']:.2f} out of 1"
    )
    say(f"Sessions: {total['sessions']:,}, of which {total['graded']:,} graded{mean}", "bold")
    for sentence in spent.sentences():
        say(sentence)
    if len(called) > 1:
        say(f"Cost by model, including sub-agents: {shares_text(called)}")
    costs = _COSTS if spent.priced else {}
    for name, rows in tables.items():
        if name == "agent":
            if agents or by:
                _print_agents(rows, agents, costs, None if by else AGENTS_SHOWN, settings.steering)
            continue
        shown = rows[-DAYS_SHOWN:] if name == "day" and not by else rows
        _print(shown, {name: name} | _COUNTS | costs, name)
        if len(shown) < len(rows):
            say(f"The last {DAYS_SHOWN} of {len(rows):,} days. `--by day` lists all.", "dim")
    if tables.keys() - {"agent"}:
        say(f"\n{_NOTE}", "dim")
    if audited and not by:
        say()
        for sentence in audit_sentences(GradeAudit.model_validate(audited)):
            say(sentence)
    return None


def _ranked(rows: list[Row], agents: list[AgentGrade]) -> list[Row]:
    """The rows in ranked order, with each agent's standing added. The no-agent row comes last."""
    by_name, unranked = {row["agent"]: row for row in rows}, dict.fromkeys(AgentGrade.__slots__)
    ranked = [by_name.pop(agent.agent) | fields_of(agent) for agent in agents]
    return [*ranked, *(unranked | row for row in by_name.values())]


def _print_agents(
    rows: list[Row],
    agents: list[AgentGrade],
    costs: dict[str, str],
    limit: int | None,
    settings: SteeringSettings,
) -> None:
    say()
    say(weakest_sentence(agents, settings), "bold")
    if not agents:
        return
    shown = [
        row
        | {
            "agent": one_line(agent.agent, 40),
            "standing": agent.standing.replace("_", " "),
            "last_session": f"{agent.last_session:%Y-%m-%d}",
        }
        for row, agent in zip(rows, agents[:limit], strict=False)
    ]
    _print(shown, _AGENTS | costs, "agent")
    say(AGENTS_NOTE, "dim")
    if len(shown) < len(agents):
        say(f"The first {len(shown)} of {len(agents):,} agents. `--by agent` lists all.", "dim")
    if unnamed := sum(row["sessions"] for row in rows if row["agent"] is None):
        say(f"No agent is known for {plural(unnamed, 'more session')}.", "dim")


def _print(rows: list[Row], columns: dict[str, str], name: str) -> None:
    if any(row[name] for row in rows):
        say()
        print_table(list(columns), ([row[key] for key in columns.values()] for row in rows))
