"""Compares each of a stretch of sessions with those before it. This runs in worker processes."""

from collections import defaultdict

from trimtab.grading.novelty import Novelty, Trace, novelty_of
from trimtab.pipeline.session_rows import as_joined
from trimtab.settings import Settings
from trimtab.storage.json_values import Row, to_json


def novelty_rows(settings: Settings, stretch: list[Row]) -> list[Row]:
    """The rows that are not `due` are there only to be compared with."""
    earlier: defaultdict[str | None, list[Trace]] = defaultdict(list)
    built = []
    for row in stretch:
        trace, peers = as_joined(row, settings).trace(), earlier[row["not_steering"]]
        if row["due"]:
            novelty = to_json(Novelty, novelty_of(trace, peers))
            built.append({"id": row["id"], "novelty": novelty, "fingerprint": row["fingerprint"]})
        peers.append(trace)
    return built
