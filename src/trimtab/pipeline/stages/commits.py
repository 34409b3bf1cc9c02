"""`commits`: the history that leads to HEAD, people's commits included."""

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository
from trimtab.core.session import fields_of
from trimtab.core.text import plural
from trimtab.core.versions import digest
from trimtab.inputs.git.history import LoggedCommit, list_commits, read_commits
from trimtab.pipeline import kept_rows
from trimtab.pipeline.ingest import progress
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.rows import columns_of
from trimtab.storage.schema import HASH, Table
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

NAME = "commits"
_READ_UP_TO = "commits_read"


def read_history(warehouse: Warehouse, run: Run) -> Facts:
    repository, read = run.inventory.repository, 0
    # A commit never changes, but how it reads does: with the code, the folder and the clone.
    view = [repository.prefix, *repository.cut_off()] if repository else []
    version = digest(run.versions[NAME], *view)
    state = digest(version, run.inventory.head)
    earlier = warehouse.get(_READ_UP_TO, str)
    if not _keep_missing(warehouse, run) and earlier != state:
        try:
            warehouse.put(_READ_UP_TO, str, "")
            read = _catch_up(warehouse, repository, int(version, 16), afresh=earlier is None)
            warehouse.put(_READ_UP_TO, str, state)
        except InputError as error:
            run.warnings.append(
                f"New commits were not read: {error}. To do without git, set `inputs.git = false`"
            )
    if repository and warehouse.count(f"{NAME} WHERE is_opaque"):
        run.warnings.append(
            "This clone lacks part of the history, so sessions may lack their commits and dates"
        )
    return {"commits_read": read, "looked_in": repository.root if repository else None}


def _keep_missing(warehouse: Warehouse, run: Run) -> bool:
    """Without its commits a session would grade as if it had changed nothing."""
    accepted = kept_rows.newly_accepted(warehouse, run, NAME, kept_rows.MISSING_INPUT)
    place = str(run.workspace / ".git")
    is_gone = run.settings.inputs.git and run.inventory.repository is None
    kept = warehouse.count(NAME) if is_gone and place not in accepted else 0
    alerts = [kept_rows.missing_alert(place, plural(kept, "commit"))] if kept else []
    kept_rows.raise_input_alerts(warehouse, NAME, kept_rows.MISSING_INPUT, alerts)
    return bool(kept)


def _catch_up(
    warehouse: Warehouse, repository: Repository | None, version: int, afresh: bool
) -> int:
    """Each batch is stored by itself, so a run that is killed keeps what it had read."""
    nodes = list_commits(repository) if repository else []
    warehouse.as_view("reachable", id=(node.id for node in nodes))
    warehouse.execute(
        f"DELETE FROM {NAME} WHERE ? OR fingerprint <> ? OR id NOT IN (FROM reachable)",
        afresh,
        version,
    )
    missing = set(warehouse.column(f"FROM reachable ANTI JOIN {NAME} USING (id)"))
    new = [node for node in nodes if node.id in missing]
    for done in range(0, len(new), BATCH_ROWS):
        assert repository
        commits = read_commits(repository, new[done : done + BATCH_ROWS])
        warehouse.insert(NAME, [fields_of(commit) | {"fingerprint": version} for commit in commits])
        progress.info("%s: %s of %s", NAME, f"{done + len(commits):,}", f"{len(new):,}")
    return len(new)


STAGE = Stage(
    name=NAME,
    description="Each commit that touches the workspace, with its files and any agent's mark.",
    group="inputs",
    work=read_history,
    tables={NAME: Table({**columns_of(LoggedCommit), "fingerprint": HASH}, retained=True)},
    documents=(_READ_UP_TO,),
    settings=("inputs.git",),
    preview="SELECT id, time, author, harness, subject FROM commits ORDER BY time DESC LIMIT 5",
)
