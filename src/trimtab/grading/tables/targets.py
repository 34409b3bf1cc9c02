"""Which session a stored target means, such as a label's, even after its file has moved.

A target is a session's id, a journal's `path` or `path#anchor`, or a transcript's path.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from trimtab.core.text import plural
from trimtab.grading.tables.renames import ENTRIES, follow_targets
from trimtab.inputs.names import of_transcript, relative_to
from trimtab.inputs.workspace import Workspace
from trimtab.storage.warehouse import Warehouse

UNMATCHED_SHOWN = 5

_DATED = re.compile(r"(?:19|20)\d\d")
# Joining can change a session's id, so it answers to all of its names.
_NAMES = f"""(
    SELECT id, unnest([id, transcript_id, transcript_path]) AS name FROM sessions
    UNION ALL SELECT id, name FROM {ENTRIES} LEFT JOIN (
        SELECT id, unnest(list_append(pages, journal_key)) AS key FROM sessions) USING (key)
    UNION ALL SELECT NULL, unnest([name, file]) FROM left_out
    UNION ALL SELECT NULL, file FROM transcripts)"""
# The id of a session of commits gives the time of its first, which an amend or a rebase keeps.
_BY_FIRST_COMMIT = """
    SELECT name, min(sessions.id) FROM unknown
    JOIN commits ON try_strptime(name[:19], 'git-%Y%m%d-%H%M%S') = commits.time
    JOIN sessions ON contains(git, commits.id)
    GROUP BY name HAVING count(DISTINCT sessions.id) = 1"""


def latest_overrides(
    warehouse: Warehouse, workspace: Workspace, noun: str, words: Mapping[str, str], withdrawn: str
) -> dict[str, str]:
    """By session, the last of the operator's `words` for any of its targets."""
    if not words:
        return {}
    unmatched = match_targets(warehouse, workspace.root, words)
    warn_of_unmatched(warehouse, noun, [it for it in unmatched if words[it] != withdrawn])
    meant = warehouse.pairs("SELECT target, list(id) FROM meant GROUP BY target")
    return {id: word for target, word in words.items() for id in meant.get(target, ())}


def warn_of_unmatched(warehouse: Warehouse, noun: str, targets: list[str]) -> None:
    if targets:
        shown = targets[:UNMATCHED_SHOWN] + ["…"] * (len(targets) > UNMATCHED_SHOWN)
        warehouse.build.warnings.append(
            f"No session matches {plural(len(targets), noun)}: {', '.join(shown)}"
        )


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
    followed = follow_targets(warehouse)
    warehouse.as_view("followed", target=followed, name=followed.values())
    renamed = warehouse.pairs(f"FROM followed SEMI JOIN {_NAMES} USING (name)")
    unseen = [target for target in targets if target not in followed]
    paths = warehouse.column(f"SELECT name FROM {ENTRIES} UNION SELECT file FROM transcripts")
    return _by_path(unseen, paths, workspace) | warehouse.pairs(_BY_FIRST_COMMIT) | renamed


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
