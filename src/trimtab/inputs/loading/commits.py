"""Loads the commits of HEAD and of unmerged branches into the warehouse, including people's."""

from collections.abc import Iterator

import pandas as pd

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository
from trimtab.core.session import fields_of
from trimtab.core.text import plural
from trimtab.core.versions import digest
from trimtab.inputs.git.history import list_commits, read_commits
from trimtab.inputs.loading import kept_rows
from trimtab.inputs.loading.files import progress
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse


def load_commits(warehouse: Warehouse, workspace: Workspace) -> int:
    """Updates the `commits` table, and returns how many commits were read."""
    repository, read = workspace.inventory.repository, 0
    # A commit never changes, but its row depends on our code, the folder and the clone's depth.
    view = [repository.prefix, *repository.cut_off()] if repository else []
    version = digest(workspace.readers_version, *view)
    state, earlier = digest(version, workspace.inventory.head), warehouse.made_from
    if not _keep_missing(warehouse, workspace) and earlier != state:
        try:
            read = _catch_up(warehouse, repository, int(version, 16), afresh=earlier is None)
            warehouse.made_from = state
        except InputError as error:
            warehouse.build.warnings.append(
                f"New commits were not read: {error}. To do without git, set `inputs.git = false`"
            )
    if repository and warehouse.count("commits WHERE is_opaque"):
        warehouse.build.warnings.append(
            "This clone lacks part of the history, so sessions may lack their commits and dates"
        )
    return read


def _keep_missing(warehouse: Warehouse, workspace: Workspace) -> bool:
    """Whether to keep the stored commits because the repository has gone. If so, adds an alert.

    Without its commits, a session would be graded as if it had changed nothing.
    """
    accepted = kept_rows.newly_accepted(warehouse, workspace, kept_rows.MISSING_INPUT)
    place = str(workspace.root / ".git")
    is_gone = workspace.settings.inputs.git and workspace.inventory.repository is None
    if kept := warehouse.count("commits") if is_gone and place not in accepted else 0:
        warehouse.build.alerts.append(kept_rows.missing_alert(place, plural(kept, "commit")))
    return bool(kept)


def _catch_up(
    warehouse: Warehouse, repository: Repository | None, version: int, afresh: bool
) -> int:
    nodes = list_commits(repository) if repository else []

    def read(stale: pd.DataFrame) -> Iterator[Row]:
        assert repository
        missing = set(stale["id"])
        new = [node for node in nodes if node.id in missing]
        for done in range(0, len(new), BATCH_ROWS):
            for commit in read_commits(repository, new[done : done + BATCH_ROWS]):
                yield fields_of(commit) | {"fingerprint": version}
            progress.info("commits: %s of %s", f"{min(done + BATCH_ROWS, len(new)):,}", len(new))

    if afresh:
        warehouse.execute("UPDATE commits SET fingerprint = NULL")
    warehouse.as_view("reachable", id=(node.id for node in nodes))
    wanted = "SELECT id, ?::UBIGINT AS fingerprint FROM reachable"
    warehouse.as_view("unmerged", id=(node.id for node in nodes if not node.is_merged))
    with warehouse.transaction():
        warehouse.execute(
            "UPDATE commits SET is_merged = NOT is_merged WHERE is_merged = (id IN (FROM unmerged))"
        )
        return update_rows(warehouse, "commits", wanted, version, build=read)
