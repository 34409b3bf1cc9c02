"""Whether a bare run counts the last week's sessions, and finds their agents.

    python benchmarks/session_counts.py ANSWERS CHECKOUTS [--keep FOLDER]

ANSWERS is JSONL: `repo`, `sessions_last_7_days` as [low, high], and `agents`. CHECKOUTS holds a
clone of each repository, under the last part of its name. Each is run as of a minute after its last
commit. An agent is found if its labelled name is Trimtab's, or if one holds the other.
"""

import json
import re
from datetime import timedelta

from answers import answers_parser, labelled_checkouts
from grade_accuracy import Checkout

from trimtab.cli.terminal import print_table, say


def agents_of(checkout: Checkout, *filters: str) -> list[str | None]:
    """The agent of each session that steers."""
    rows = json.loads(checkout.trimtab("sessions", *filters, "--limit", 0, "--json"))
    return [row.get("agent") for row in rows if not row["not_steering"]]


def found_among(agents: list[str | None], wanted: list[str]) -> str:
    names = set(filter(None, agents))
    return f"{sum(any(is_same(it, own) for own in names) for it in wanted)} of {len(wanted)}"


def is_same(one: str, other: str) -> bool:
    short, long = sorted((re.sub(r"[\W_]", "", name.casefold()) for name in (one, other)), key=len)
    return short in long


def main() -> None:
    options = answers_parser(__doc__).parse_args()
    rows = []
    for name, answer, checkout in labelled_checkouts(options):
        end = checkout.end()
        run = json.loads(checkout.trimtab("run", "--as-of", end.isoformat(), "--json"))
        warned = run["recommendation"]["heartbeat"].get("incomplete")
        agents = agents_of(checkout, "--since", (end - timedelta(days=7)).isoformat())
        low, high = answer["sessions_last_7_days"]
        names, wanted = set(filter(None, agents)), answer["agents"]
        found = found_among(agents, wanted), found_among(agents_of(checkout), wanted)
        extra = sum(not any(is_same(it, own) for it in wanted) for own in names)
        result = "yes" if low <= len(agents) <= high else "no, and says so" if warned else "no"
        counts = f"{low} to {high}", len(agents), result
        rows.append([name, *counts, *found, extra])
    agents_found = "Agents in the week", "Agents ever", "Other names"
    print_table(("Repository", "Labelled", "Counted", "In range", *agents_found), rows)
    say(f"\n{sum(row[3] == 'yes' for row in rows)} of {len(rows)} in range")


if __name__ == "__main__":
    main()
