"""Work that can begin before Dagster has loaded."""

from collections.abc import Iterator
from contextlib import contextmanager

from trimtab.core.limits import MIB
from trimtab.pipeline.run import Run
from trimtab.pipeline.transcript_rows import parse_transcript_file
from trimtab.pipeline.workers import head_start, pool, workers_released

LONG_HISTORY_BYTES = 32 * MIB
LONG_PARSE_BYTES = 128 * MIB


@contextmanager
def starting_early(run: Run) -> Iterator[None]:
    """Give idle cores work that the stages will ask for, while Dagster is still loading."""
    warehouse = run.state.warehouse
    with workers_released():
        if warehouse.exists() and warehouse.stat().st_size > LONG_HISTORY_BYTES:
            run.inventory.list_journals_elsewhere(pool())
        reads_all = run.request.force or not warehouse.exists()
        if reads_all and not run.settings.cluster.shared_dir:
            jobs = [run.job(*found) for found in run.inventory.transcripts.stamps.items()]
            head_start(parse_transcript_file, jobs)
            if sum(job.size for job in jobs) > LONG_PARSE_BYTES:
                _prepare_last_stages(run)
        yield


def _prepare_last_stages(run: Run) -> None:
    """Those run on one core. Done now, this part of them shares the machine with the parse."""
    from trimtab.grading.categories.rules import rules_for
    from trimtab.report.render import compile_templates

    rules_for(run.settings)
    compile_templates()
