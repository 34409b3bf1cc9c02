"""Whether `trimtab problems` names what really keeps going wrong.

    python benchmarks/problems.py ANSWERS CHECKOUTS [--keep FOLDER] [--list]

ANSWERS is JSONL: `repo`, and its `problems`, each with the words `any_of`. CHECKOUTS holds a clone
of each repository, under the last part of its name. Each is run as of a minute after its last
commit. A problem is found if a title or quotation among the first eight has one of its words. Words
can match by luck, so read what `--list` prints too. With `--keep`, a review that was made in that
state folder counts.
"""

import json
from typing import Any

from answers import answers_parser, labelled_checkouts

from trimtab.cli.terminal import print_table, say

FIRST = 8


def matches(labelled: dict[str, Any], listed: dict[str, Any]) -> bool:
    said = " ".join([listed["title"], *(quote["text"] for quote in listed["quotes"])]).lower()
    return any(words in said for words in labelled["any_of"])


def main() -> None:
    parser = answers_parser(__doc__)
    parser.add_argument("--list", action="store_true", help="print what was labelled and listed")
    options = parser.parse_args()
    rows = []
    for name, answer, checkout in labelled_checkouts(options):
        checkout.trimtab("run", "--as-of", checkout.end().isoformat())
        listed = json.loads(checkout.trimtab("problems", "--json"))[:FIRST]
        places = [
            [place for place, it in enumerate(listed, 1) if matches(labelled, it)]
            for labelled in answer["problems"]
        ]
        rows.append((name, len(listed), sum(map(bool, places)), len(places)))
        if options.list:
            say(name, "bold")
            for labelled, found in zip(answer["problems"], places, strict=True):
                say(f"  Labelled, matched by {found}: {labelled['problem']}")
            for place, problem in enumerate(listed, 1):
                say(f"  {place}. {problem['title']}")
    print_table(("Repository", "Listed", "Found", "Labelled"), rows)
    say(f"\n{sum(row[2] for row in rows)} of {sum(row[3] for row in rows)} problems found")


if __name__ == "__main__":
    main()
