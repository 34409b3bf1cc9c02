"""The figures of the report's cost section."""

from dataclasses import dataclass, replace

from trimtab.report.figures import OTHERS
from trimtab.report.spending import Accounts, Spending
from trimtab.settings import Settings
from trimtab.storage.rows import Connection
from trimtab.storage.session_queries import SessionFilter

MAX_ROWS = 8
MAX_DAYS = 30
_TABLES = {"lane": "category", "model": "model", "project": "project"}


@dataclass(frozen=True, slots=True)
class Costs:
    total: Spending
    tables: dict[str, list[tuple[str, Spending]]]
    """By lane, model and project: the dearest first, and the cheapest pooled."""
    days: dict[str, Spending]
    """The newest that have a cost, oldest first."""
    by_model_called: dict[str, float]


def measure_costs(snapshot: Connection, settings: Settings) -> Costs | None:
    """None if no session has a price."""
    accounts = Accounts(snapshot, settings)
    if not (total := accounts.total()).priced:
        return None
    days = [(str(day), spent) for day, spent in accounts.by("day").items() if spent.priced]
    return Costs(
        total=total,
        tables={name: _dearest(accounts, column) for name, column in _TABLES.items()},
        days=dict(days[-MAX_DAYS:]),
        by_model_called=accounts.by_model_called(),
    )


def _dearest(accounts: Accounts, column: str) -> list[tuple[str, Spending]]:
    rows = sorted(accounts.by(column).items(), key=lambda row: -(row[1].cost_usd or 0))
    if len(rows) > MAX_ROWS:
        names = [name or "" for name, _ in rows[: MAX_ROWS - 1]]
        rest = SessionFilter(f"NOT list_contains(?, coalesce({column}, ''))", [names])
        rows[MAX_ROWS - 1 :] = [(OTHERS, replace(accounts, chosen=rest).total())]
    return [(name or "not recorded", spent) for name, spent in rows]
