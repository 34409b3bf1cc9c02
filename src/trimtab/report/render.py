"""Writes `report.html` from the published files alone, so it works during a run or a hold."""

import base64
import hashlib
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
    pass_context,
)
from jinja2.runtime import Context
from markupsafe import Markup

from trimtab import __version__
from trimtab.core.errors import TrimtabError
from trimtab.core.text import plural, printable
from trimtab.core.ungraded import why_ungraded
from trimtab.grading.audit import audit_sentences
from trimtab.insights.change_summary import was_compared, why_not_compared
from trimtab.insights.problem import nothing_found
from trimtab.report import wording
from trimtab.report.agents import AGENTS_NOTE, rank_agents, weakest_sentence
from trimtab.report.check_results import check_counts
from trimtab.report.digest.making import WEEK, last_active_week
from trimtab.report.dollars import shares_text
from trimtab.report.figures import measure
from trimtab.report.history import (
    drift_periods,
    experiments_of,
    marks_on,
    read_graded,
    replay_beats,
)
from trimtab.report.listing import (
    Listing,
    Selections,
    cited_sessions,
    lane_sessions,
    link_name,
    list_sessions,
)
from trimtab.report.published import Published
from trimtab.report.spending import EVERY_SESSION, USES, WASTE, measure_costs
from trimtab.request import Request
from trimtab.search.index import open_index
from trimtab.settings import Settings
from trimtab.state import StateDir
from trimtab.steering.selector.wording import (
    QUEUE_SIZES,
    TIERS,
    category_state,
    caveat,
    low_streak,
    neglected_categories,
    scale,
)
from trimtab.storage.files import write_atomically
from trimtab.storage.formats import NewerStateError
from trimtab.storage.rows import Connection
from trimtab.storage.snapshot import open_snapshot

MAX_ALERTS = 100
MAX_PROBLEMS = 8
MAX_AGENTS = 15
_SCRIPTS = ("search.js", "panel.js", "list.js", "page.js")
"""The page's scripts. They are joined in this order, and run as one module."""


def write_report(state: StateDir, settings: Settings, now: datetime) -> Path:
    """Write the report and return its path. It shows what it can if a state file is unreadable."""
    published = Published.read(state)
    advice, status, problems = published.advice, published.status, published.problems
    request = Request.repeating(status.request, state) if status else None
    clock = status.as_of if status else advice.as_of if advice else now
    sessions: dict[str, Any] = {
        "figures": None, "costs": None, "agents": [], "beats": [], "digest": None,
        "listing": Listing(),
    }  # fmt: skip
    try:
        if state.snapshot.exists():
            sessions = _read_sessions(state, published, settings, clock)
    except NewerStateError:
        raise
    except TrimtabError:
        published.damaged.append(state.snapshot.name)

    script = "\n".join(map(_asset, _SCRIPTS))
    page = (
        _environment()
        .get_template("page.html.jinja")
        .render(
            **sessions,
            advice=advice,
            document=published.document,
            status=status,
            hold=published.hold,
            alerts=advice.alerts[:MAX_ALERTS] if advice else [],
            problems=problems[:MAX_PROBLEMS],
            fix_first=published.problem_to_fix_first(),
            stopped=published.stopped[:MAX_PROBLEMS],
            problem_count=len(problems),
            problems_sought=state.problems.exists()
            and state.problems.name not in published.damaged,
            no_problem_found=nothing_found(state),
            changes=published.changes,
            damaged=published.damaged,
            expand_commands=request.expand_commands if request else str,
            renewal=request._replace(as_of=None).command("run") if request else "trimtab run",
            settings=settings,
            now=now,
            clock=clock,
            version=__version__,
            style=_asset("report.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    state.create()
    write_atomically(state.report, printable(page))
    return state.report


def _read_sessions(
    state: StateDir, published: Published, settings: Settings, clock: datetime
) -> dict[str, Any]:
    advice, set_aside = published.advice, published.set_aside
    with open_snapshot(state.snapshot) as snapshot:
        graded = read_graded(snapshot, set_aside, settings)
        digest = last_active_week(state, published, snapshot, settings, clock)
        alerts = advice.alerts[:MAX_ALERTS] if advice else []
        cited = cited_sessions(alerts, published.problems[:MAX_PROBLEMS], digest)
        if advice:
            cited |= lane_sessions(graded, advice, settings.steering.lane_window)
        return {
            "figures": measure(snapshot, settings.steering.threshold),
            "costs": measure_costs(snapshot, settings),
            "agents": rank_agents(snapshot, EVERY_SESSION, set_aside, settings.steering),
            "beats": replay_beats(graded, settings),
            "digest": digest,
            "listing": _listing(state, snapshot, cited, published, settings),
        }


def _listing(
    state: StateDir,
    snapshot: Connection,
    cited: Selections,
    published: Published,
    settings: Settings,
) -> Listing:
    try:
        with open_index(state.search_index) as index:
            return list_sessions(
                snapshot, index, published.problems, cited, published.set_aside, settings
            )
    except TrimtabError:
        if state.search_index.exists():
            published.damaged.append(state.search_index.name)
        return list_sessions(
            snapshot, None, published.problems, cited, published.set_aside, settings
        )


@pass_context
def _grade(context: Context, value: float | None, digits: int = 2) -> str:
    return wording.grade(value, digits, threshold=context["settings"].steering.threshold)


@pass_context
def _prose(context: Context, text: str) -> Markup:
    return wording.prose(context.get("expand_commands", str)(text))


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
        link_name=link_name,
        scale=scale,
        caveat=caveat,
        low_streak=low_streak,
        category_state=category_state,
        neglected_categories=neglected_categories,
        check_counts=check_counts,
        why_ungraded=why_ungraded,
        QUEUE_SIZES=QUEUE_SIZES,
        TIERS=TIERS,
        AGENTS_NOTE=AGENTS_NOTE,
        WEEK=WEEK,
        MAX_AGENTS=MAX_AGENTS,
        USES=USES,
        WASTE=WASTE,
    )
    return environment
