"""All that the last run published about one session."""

from dataclasses import asdict
from typing import Any, NamedTuple

from trimtab.core.session import Session
from trimtab.state import StateDir, read_document
from trimtab.storage.snapshot import find_session, open_snapshot


class Explanation(NamedTuple):
    session: Session
    alerts: list[dict[str, str]]
    set_aside: bool

    def as_document(self) -> dict[str, Any]:
        return {**asdict(self.session), "set_aside": self.set_aside, "alerts": self.alerts}


def explain(state: StateDir, name: str) -> Explanation:
    with open_snapshot(state.snapshot) as snapshot:
        session = find_session(snapshot, name)
    alerts = [
        {key: alert[key] for key in ("kind", "check", "message")}
        for alert in (read_document(state.recommendation) or {}).get("alerts", [])
        if session.id in alert["session_ids"]
    ]
    set_aside = (read_document(state.status) or {}).get("set_aside", [])
    return Explanation(session, alerts, session.id in set_aside)
