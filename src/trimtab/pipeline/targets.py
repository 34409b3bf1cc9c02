"""Which session a stored target means, such as a label's, even after its file has moved.

A target is a session's id, a journal's `path` or `path#anchor`, or a transcript's path.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from trimtab.core.text import plural
from trimtab.inputs.names import of_transcript, relative_to
from trimtab.pipeline.run import Run
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

FORMER_JOURNALS = Table(
    {"name": TEXT, "source": HASH, "position": "BIGINT", "heading": HASH, "time": TIME},
    retained=True,
)
"""What each entry of a journal that has gone looked like, so that it is known elsewhere."""

UNMATCHED_SHOWN = 5

_DATED = re.compile(r"(?:19|20)\d\d")
# The oldest entry of a journal also answers to the file's path, as it did while it was alone.
_ENTRIES = """(
    SELECT key, file, source, position, time,
           md5_number_lower(concat(parse_filename(file), '/', title)) AS heading,
           unnest(list_distinct(
               [key, CASE WHEN position = 0 THEN regexp_replace(key, '#[^#./]+$', '') END])) AS name
    FROM journal_sections)"""
# Joining can change a session's id, so it answers to all of its names.
_NAMES = f"""(
    SELECT id, unnest([id, transcript_id, transcript_path]) AS name FROM sessions
    UNION ALL SELECT id, name FROM {_ENTRIES} LEFT JOIN sessions ON key = journal_key
    UNION ALL SELECT NULL, unnest([name, file]) FROM left_out
    UNION ALL SELECT NULL, file FROM transcripts)"""


def remember_journals(warehouse: Warehouse, listed: str) -> None:
    """Call before the rows of the journals that are not `listed` go."""
    warehouse.execute(f"""
        MERGE INTO former_journals USING (
            SELECT DISTINCT ON (name) name, source, position, heading, time
            FROM {_ENTRIES} WHERE file NOT IN (SELECT file FROM {listed})) USING (name)
        WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT""")


def last_word_on_each(
    warehouse: Warehouse, run: Run, noun: str, words: Mapping[str, str], withdrawn: str
) -> dict[str, str]:
    """By session, the last of the operator's `words` for any of its targets."""
    unmatched = [t for t in match_targets(warehouse, run.workspace, words) if words[t] != withdrawn]
    if unmatched:
        shown = unmatched[:UNMATCHED_SHOWN] + ["…"] * (len(unmatched) > UNMATCHED_SHOWN)
        run.warnings.append(
            f"No session matches {plural(len(unmatched), noun)}: {', '.join(shown)}"
        )
    meant = warehouse.pairs("SELECT target, list(id) FROM meant GROUP BY target")
    return {id: word for target, word in words.items() for id in meant.get(target, ())}


def match_targets(warehouse: Warehouse, workspace: Path, targets: Collection[str]) -> list[str]:
    """Fill the temporary table `meant (target, id)`, and return the targets that mean nothing.

    A session that this run leaves out, as `--as-of` does, is in neither.
    """
    warehouse.as_view("targets", name=targets)
    unknown = warehouse.column(f"FROM targets ANTI JOIN {_NAMES} USING (name) ORDER BY name")
    renamed = _renamed(warehouse, workspace, unknown) if unknown else {}
    warehouse.as_view("targets", target=targets, name=(renamed.get(t, t) for t in targets))
    warehouse.execute(
        "CREATE OR REPLACE TEMP TABLE meant AS SELECT DISTINCT target, id "
        f"FROM targets JOIN {_NAMES} USING (name) WHERE id IS NOT NULL"
    )
    return [target for target in unknown if target not in renamed]


def _renamed(warehouse: Warehouse, workspace: Path, targets: list[str]) -> dict[str, str]:
    warehouse.as_view("unknown", name=targets)
    renamed: dict[str, str] = {}
    for alike in ("heading, time", "source, position"):  # The surer comes last, and wins.
        renamed |= warehouse.pairs(f"""
            SELECT former.name, min(key)
            FROM (FROM former_journals SEMI JOIN unknown USING (name)) AS former
            JOIN {_ENTRIES} USING ({alike}) GROUP BY 1 HAVING count(DISTINCT key) = 1""")
    # So that an edit after the move, or a second move, does not lose it.
    warehouse.as_view("found", name=renamed, key=renamed.values())
    warehouse.execute(f"""
        UPDATE former_journals AS former
        SET source = now.source, position = now.position, heading = now.heading, time = now.time
        FROM found JOIN {_ENTRIES} AS now ON now.name = found.key WHERE former.name = found.name""")
    unseen = warehouse.column("FROM unknown ANTI JOIN former_journals USING (name)")
    paths = warehouse.column(f"SELECT name FROM {_ENTRIES} UNION SELECT file FROM transcripts")
    return renamed | _by_path(unseen, paths, workspace)


def _by_path(targets: Iterable[str], paths: Iterable[str], workspace: Path) -> dict[str, str]:
    """With no content to go by: the one path that ends most like the target."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[os.path.basename(path)].append(path)
    found = {}
    for target in targets:
        candidates = namesakes[os.path.basename(target)]
        if os.path.exists(workspace / re.sub(r"#[^#./]+$", "", target)):
            # It has not moved, so only its place in a copy of the workspace is the same file.
            inside = {path: relative_to(str(workspace), path) for path in candidates}
            candidates = [path for path in candidates if target.endswith(f"/{inside[path]}")]
        for ending in _endings(target):
            if alike := [path for path in candidates if f"/{path}".endswith(ending)]:
                if len(alike) == 1:
                    found[target] = alike[0]
                break
    return found


def _endings(path: str) -> list[str]:
    """Longest first. None drops the folder that dates the file, or the one that names it."""
    parts = path.split("/")
    name = of_transcript(path)[-1].partition(":")[2]
    named = max((n for n, part in enumerate(parts) if part.startswith(name)), default=0)
    dated = max((n for n, part in enumerate(parts) if _DATED.match(part)), default=named)
    return ["/" + "/".join(parts[n:]) for n in range(min(named, dated) + 1)]
