"""`classifications`: each session's category."""

from trimtab.classification.labels import read_labels
from trimtab.stages.derived import refresh
from trimtab.stages.learning import learn, stored_model
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run
from trimtab.stages.session_rows import CategoryRows
from trimtab.stages.sessions import WITH_INPUTS
from trimtab.warehouse.store import Warehouse

STAGE = "classifications"


def classify_sessions(warehouse: Warehouse, run: Run) -> Facts:
    _match_labels(warehouse, run)
    trained = learn(warehouse, run)
    built = refresh(
        warehouse,
        STAGE,
        wanted="""
            SELECT id, label, hash(fingerprint, label, ?::VARCHAR) AS fingerprint
            FROM sessions LEFT JOIN labelled USING (id)""",
        parameters=[stage_version(STAGE, run) + (trained.examples if trained.in_use else "")],
        inputs=WITH_INPUTS,
        build=CategoryRows(run.settings, stored_model(warehouse)),
    )
    return {
        "classified_now": built,
        "unknown": warehouse.count(f"{STAGE} WHERE category = 'unknown'"),
        "labelled": warehouse.count("labelled"),
        "workspace_model": trained.summary,
    }


def _match_labels(warehouse: Warehouse, run: Run) -> None:
    """A label holds under any name of its session, since joining can change the id.

    The oldest entry of a journal also answers to the file's path, as it did while it was alone.
    """
    labels = read_labels(run.state)
    warehouse.lend(
        "labels", target=labels, label=labels.values(), position=map(str, range(len(labels)))
    )
    warehouse.execute("""
        CREATE OR REPLACE TEMP TABLE labelled AS
        WITH oldest AS (
            SELECT key AS journal_key, regexp_replace(key, '#[^#./]+$', '') AS path
            FROM journal_sections WHERE position = 0 AND contains(key, '#')
        )
        SELECT id, arg_max(label, position::INT) AS label
        FROM (SELECT id, unnest([id, journal_key, path, transcript_id, transcript_path]) AS target
              FROM sessions LEFT JOIN oldest USING (journal_key))
        JOIN labels USING (target) GROUP BY id""")
