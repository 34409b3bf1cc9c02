"""Whether a bare run lists the work that is really open, and leaves out what only looks so.

    python benchmarks/open_work.py ANSWERS CHECKOUTS [--keep FOLDER]

ANSWERS is JSONL: `repo`, and its `open` and `done` items, each with the words `any_of`. CHECKOUTS
holds a clone of each repository, under the last part of its name. Each is run as of a minute after
its last commit. A task stands for an item if its id or title has one of the item's words.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from answers import answers_parser, labelled_checkouts

from trimtab.cli.terminal import print_table, say

Row = dict[str, Any]


class Score(NamedTuple):
    tasks: int
    open_listed: int
    open: int
    stale_offered: int
    stale: int
    has_good_pick: bool


def matches(item: Row, task: Row) -> bool:
    return any(words in f"{task['id']} {task['title']}".lower() for words in item["any_of"])


def count_found(items: Sequence[Row], tasks: Sequence[Row]) -> int:
    return sum(any(matches(item, task) for task in tasks) for item in items)


def score(answer: Row, tasks: Sequence[Row], picks: Sequence[Row]) -> Score:
    listed = [task for task in tasks if not task["closed"]]
    offered = [task for task in listed if task["ready"] or task.get("needs") == "owner"]
    picked = [task for task in listed if task["id"] in [pick["task"] for pick in picks[:3]]]
    open_items, stale = answer["open"], answer["done"]
    found = count_found(open_items, listed), len(open_items), count_found(stale, offered)
    return Score(len(listed), *found, len(stale), count_found(open_items, picked) > 0)


def main() -> None:
    options = answers_parser(__doc__).parse_args()
    scores = {}
    for name, answer, checkout in labelled_checkouts(options):
        run = json.loads(checkout.trimtab("run", "--as-of", checkout.end().isoformat(), "--json"))
        tasks = json.loads(checkout.trimtab("tasks", "--json"))
        scores[name] = score(answer, tasks, run["recommendation"]["picks"])
    rows = [
        (name, it.tasks, f"{it.open_listed} of {it.open}", f"{it.stale_offered} of {it.stale}",
         "yes" if it.has_good_pick else "no")
        for name, it in scores.items()
    ]  # fmt: skip
    print_table(("Repository", "Tasks", "Open listed", "Stale offered", "Good pick"), rows)
    total = Score(*map(sum, zip(*scores.values(), strict=True)))
    say(
        f"\n{total.open_listed} of {total.open} open items listed; {total.stale_offered} of "
        f"{total.stale} stale ones offered; a good pick in {total.has_good_pick} of {len(scores)}"
    )


if __name__ == "__main__":
    main()
