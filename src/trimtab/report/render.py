"""Writes `report.html` from the published files alone, so it works during a run or a hold."""

import base64
import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
    pass_context,
)
from jinja2.runtime import Context
from markupsafe import Markup
from pydantic import BaseModel, ValidationError

from trimtab import __version__
from trimtab.core.errors import TrimtabError
from trimtab.core.text import plural, printable
from trimtab.grading.audit import audit_sentences
from trimtab.insights.change import published_changes
from trimtab.insights.change_summary import was_compared, why_not_compared
from trimtab.insights.problem import nothing_found, published_problems
from trimtab.recommendation import Alert, Recommendation
from trimtab.report import wording
from trimtab.report.agents import rank_agents, weakest_sentence
from trimtab.report.dollars import shares_text
from trimtab.report.figures import measure
from trimtab.report.history import (
    drift_periods,
    experiments_of,
    marks_on,
    read_graded,
    replay_beats,
)
from trimtab.report.listing import Listing, Selections, cited_sessions, lane_sessions, list_sessions
from trimtab.report.spending import EVERY_SESSION, USES, WASTE, measure_costs
from trimtab.request import Request
from trimtab.settings import Settings
from trimtab.state import StateDir, read_document
from trimtab.storage.files import write_atomically
from trimtab.storage.formats import NewerStateError
from trimtab.storage.snapshot import open_snapshot
from trimtab.storage.status import RunStatus

MAX_ALERTS = 100
MAX_PROBLEMS = 8
MAX_AGENTS = 15

Model = TypeVar("Model", bound=BaseModel)


def write_report(state: StateDir, settings: Settings, now: datetime) -> Path:
    """Any of the files may be missing or damaged: the page shows what there is, and says so."""
    damaged: list[str] = []
    advice = _read(state.recommendation, Recommendation, damaged)
    status = _read(state.status, RunStatus, damaged)
    request = Request.repeating(status.request, state) if status else None
    alerts = advice.alerts[:MAX_ALERTS] if advice else []
    problems = _read_list(published_problems, state, state.problems, damaged)
    changes = _read_list(published_changes, state, state.changes, damaged)
    cited = cited_sessions(alerts, problems[:MAX_PROBLEMS])
    sessions: dict[str, Any] = {
        "figures": None, "costs": None, "agents": [], "beats": [], "listing": Listing(),
    }  # fmt: skip
    try:
        if state.snapshot.exists():
            sessions = _read_sessions(state, advice, cited, _set_aside(status, alerts), settings)
    except NewerStateError:
        raise
    except TrimtabError:
        damaged.append(state.snapshot.name)

    script = _asset("report.js")
    page = (
        _environment()
        .get_template("page.html.jinja")
        .render(
            **sessions,
            advice=advice,
            status=status,
            hold=status.hold if status else None,
            alerts=alerts,
            problems=problems[:MAX_PROBLEMS],
            problem_count=len(problems),
            problems_sought=state.problems.exists() and state.problems.name not in damaged,
            no_problem_found=nothing_found(state),
            changes=changes,
            damaged=damaged,
            pasteable=request.expand_commands if request else str,
            settings=settings,
            now=now,
            version=__version__,
            style=_asset("report.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    state.create()
    write_atomically(state.report, printable(page))
    return state.report


def _read(path: Path, model: type[Model], damaged: list[str]) -> Model | None:
    try:
        return model.model_validate(read_document(path)) if path.exists() else None
    except ValidationError:
        damaged.append(path.name)
        return None


def _read_list(
    read: Callable[[StateDir], list[Model]], state: StateDir, path: Path, damaged: list[str]
) -> list[Model]:
    with suppress(ValidationError):
        if (found := read(state)) or not path.exists() or read_document(path) is not None:
            return found
    damaged.append(path.name)
    return []


def _set_aside(status: RunStatus | None, alerts: list[Alert]) -> set[str]:
    if status and status.state != "failed":
        return set(status.set_aside)
    # A run that failed knows of none, and the last good heartbeat still leaves these out.
    return {session_id for alert in alerts if alert.set_aside for session_id in alert.session_ids}


def _read_sessions(
    state: StateDir,
    advice: Recommendation | None,
    cited: Selections,
    set_aside: set[str],
    settings: Settings,
) -> dict[str, Any]:
    with open_snapshot(state.snapshot) as connection:
        graded = read_graded(connection, set_aside, settings)
        lanes = lane_sessions(graded, advice, settings.steering.lane_window) if advice else {}
        return {
            "figures": measure(connection, settings.steering.threshold),
            "costs": measure_costs(connection, settings),
            "agents": rank_agents(connection, EVERY_SESSION, set_aside, settings.steering),
            "beats": replay_beats(graded, settings),
            "listing": list_sessions(connection, cited | lanes, set_aside, settings),
        }


@pass_context
def _grade(context: Context, value: float | None, digits: int = 2) -> str:
    return wording.grade(value, digits, threshold=context["settings"].steering.threshold)


@pass_context
def _prose(context: Context, text: str) -> Markup:
    return wording.prose(context.get("pasteable", str)(text))


def _asset(name: str) -> str:
    return (files("trimtab.report") / "templates" / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    from trimtab.report import charts  # pygal is slow to import, and the sensor never draws.

    environment = Environment(
        loader=PackageLoader("trimtab.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=FileSystemBytecodeCache(),  # Compiling is a third of the report's time.
    )
    environment.filters |= {
        "fixed": wording.fixed,
        "grade": _grade,
        "money": wording.money,
        "signed": wording.signed,
        "date": wording.date,
        "percent": wording.percent,
        "moment": wording.moment,
        "prose": _prose,
        "plural": plural,
    }
    environment.globals.update(
        charts=charts,
        drift_periods=drift_periods,
        experiments_of=experiments_of,
        was_compared=was_compared,
        why_not_compared=why_not_compared,
        marks_on=marks_on,
        audit_sentences=audit_sentences,
        shares_text=shares_text,
        weakest_sentence=weakest_sentence,
        MAX_AGENTS=MAX_AGENTS,
        USES=USES,
        WASTE=WASTE,
    )
    return environment
