"""Finds the session that a label, rating or verdict refers to, even after its file has moved.

Each is stored under a *target*: a session's id, a journal's `path` or `path#anchor`, or a
transcript's path.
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

TARGETS_SHOWN = 5

_DATED = re.compile(r"(?:19|20)\d\d")
# Joining a session's inputs can change its id, so a target may match any of its names.
_NAMES = f"""(
    SELECT id, unnest([id, transcript_id, transcript_path]) AS name FROM sessions
    UNION ALL SELECT id, name FROM {ENTRIES} LEFT JOIN (
        SELECT id, unnest(list_append(pages, journal_key)) AS key FROM sessions) USING (key)
    UNION ALL SELECT NULL, unnest([name, file]) FROM left_out
    UNION ALL SELECT NULL, file FROM transcripts)"""
# A `git-…` session's id holds the time of its first commit, which an amend or rebase keeps.
_BY_FIRST_COMMIT = """
    SELECT name, min(sessions.id) FROM unknown
    JOIN commits ON try_strptime(name[:19], 'git-%Y%m%d-%H%M%S') = commits.time
    JOIN sessions ON contains(git, commits.id)
    GROUP BY name HAVING count(DISTINCT sessions.id) = 1"""
# The session that each target meant in the last run. A target added since then is looked up among
# the sessions that the last run published.
_MEANT_BEFORE = """
    SELECT target, coalesce(min(last.id), min(published.id)) FROM meant
    LEFT JOIN (FROM target_sessions WHERE noun = ?) AS last USING (target)
    LEFT JOIN (
        SELECT id, unnest([id, journal_key, transcript_id, file]) AS target FROM published_sessions
        LEFT JOIN session_health ON session_id = transcript_id) AS published USING (target)
    GROUP BY target"""


def latest_overrides(
    warehouse: Warehouse, workspace: Workspace, noun: str, words: Mapping[str, str], withdrawn: str
) -> dict[str, str]:
    """The owner's latest label or rating for each session, by session id.

    `words` maps each target to its value, oldest first. `withdrawn` is the value that cancels one.
    """
    if not words:
        return {}
    unmatched = match_targets(warehouse, workspace.root, words)
    warn_of_unmatched(warehouse, noun, [it for it in unmatched if words[it] != withdrawn])
    meant = warehouse.pairs("SELECT target, list(id) FROM meant GROUP BY target")
    latest = {id: target for target in words for id in meant.get(target, ())}
    # Warn only if separate sessions were joined. Two targets that already meant the same session
    # are just the owner changing their mind.
    before = warehouse.pairs(_MEANT_BEFORE, noun)
    replaced = {
        target: latest[id]
        for target, word in words.items()
        for id in meant.get(target, ())
        if word != withdrawn and len({before[target], before[latest[id]]} - {None}) > 1
    }
    warn_of_replaced(warehouse, noun, replaced)
    warehouse.execute(
        """MERGE INTO target_sessions
           USING (SELECT ? AS noun, target, min(id) AS id FROM meant GROUP BY target)
           USING (noun, target) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT""",
        noun,
    )
    return {id: words[target] for id, target in latest.items()}


def warn_of_unmatched(warehouse: Warehouse, noun: str, targets: list[str]) -> None:
    _warn(warehouse, f"No session matches {plural(len(targets), noun)}", targets)


def warn_of_replaced(warehouse: Warehouse, noun: str, replaced: Mapping[str, str]) -> None:
    """`replaced` gives, for each target that stops counting, the one that counts in its place."""
    pairs = [f"{target} (replaced by that of {other})" for target, other in replaced.items()]
    _warn(warehouse, f"Sessions were joined, so {plural(len(pairs), noun)} stopped counting", pairs)


def _warn(warehouse: Warehouse, message: str, targets: list[str]) -> None:
    if targets:
        shown = targets[:TARGETS_SHOWN] + ["…"] * (len(targets) > TARGETS_SHOWN)
        warehouse.build.warnings.append(f"{message}: {', '.join(shown)}")


def match_targets(warehouse: Warehouse, workspace: Path, targets: Collection[str]) -> list[str]:
    """Fill the temporary table `meant (target, id)`, and return the targets that match nothing.

    A target whose session this run leaves out, as `--as-of` does, is neither stored nor returned.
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
    """Match each target to the one path that shares its longest ending, if there is just one."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[os.path.basename(path)].append(path)
    found = {}
    for target in targets:
        candidates = namesakes[os.path.basename(target)]
        if os.path.exists(workspace / re.sub(r"#[^#./]+$", "", target)):
            # The file still exists, so it can only match its counterpart in a copied workspace.
            inside = {path: relative_to(str(workspace), path) for path in candidates}
            candidates = [path for path in candidates if target.endswith(f"/{inside[path]}")]
        for ending in _endings(target):
            if alike := [path for path in candidates if f"/{path}".endswith(ending)]:
                if len(alike) == 1:
                    found[target] = alike[0]
                break
    return found


def _endings(path: str) -> list[str]:
    """The path's endings, longest first. Each keeps any folder that dates or names the file."""
    parts = path.split("/")
    name = of_transcript(path)[-1].partition(":")[2]
    named = max((n for n, part in enumerate(parts) if part.startswith(name)), default=0)
    dated = max((n for n, part in enumerate(parts) if _DATED.match(part)), default=named)
    return ["/" + "/".join(parts[n:]) for n in range(min(named, dated) + 1)]
