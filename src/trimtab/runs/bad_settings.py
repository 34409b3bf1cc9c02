"""Writes bad settings to `status.json` and the report, as nobody sees a daemon's exit status."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from trimtab.core.errors import NotTrustedError, TrimtabError, UsageError
from trimtab.request import Request
from trimtab.settings import Settings
from trimtab.state import refuse_newer_files, write_document
from trimtab.storage.status import Hold, RunStatus


@contextmanager
def reporting_bad_settings(request: Request) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        with suppress(OSError, TrimtabError):  # The first error is the one to show.
            _record(request, error)
        raise


def _record(request: Request, error: UsageError) -> None:
    from trimtab.report.render import write_report  # Slow to import.

    state, now = request.state, datetime.now(UTC)
    refuse_newer_files(state)
    state.create()
    check, command = "settings", f"correct it, then `{request.command('run')}`"
    if isinstance(error, NotTrustedError):
        check, command = "trust", request.command("trust")
    hold = Hold(check=check, message=str(error), command=command)
    status = RunStatus(state="failed", as_of=now, hold=hold, request=request.options())
    write_document(state.status, status.model_dump(mode="json"))
    state.last_run.unlink(missing_ok=True)
    write_report(state, Settings.model_construct(), now)
