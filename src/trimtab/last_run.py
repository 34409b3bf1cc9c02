"""`last-run.json` records what the last full run saw, so that a needless run can be skipped."""

import json
import os
from collections.abc import Iterable
from datetime import datetime

from trimtab.core.versions import code_version, digest
from trimtab.inputs.finding.search import finds_other_places
from trimtab.inputs.inventory import Inventory, Sources, can_be_read
from trimtab.inputs.transcripts.locations import harness_folders
from trimtab.request import Request as Request
from trimtab.state import read_document, write_document
from trimtab.trust import trust_file, trusts_everything


def remember_run(
    request: Request, inventory: Inventory, unread: Iterable[str], due: datetime
) -> None:
    write_document(
        request.state.last_run,
        {
            "request": _digest_of(request),
            "sources": inventory.sources,
            "seen": list(inventory.digests()),
            "unread": sorted(unread),
            "due": due.isoformat(),
        },
    )


def reason_to_run(request: Request, now: datetime) -> str | None:
    state = request.state
    last, status = read_document(state.last_run), read_document(state.status) or {}
    outputs = (
        state.recommendation,
        state.snapshot,
        state.search_index,
        state.report,
        state.warehouse,
    )
    if not last or status.get("state") != "published" or not all(map(os.path.exists, outputs)):
        return "no finished run"
    if last["request"] != _digest_of(request):
        return "the options or the code changed"
    clock = datetime.fromisoformat(request.as_of) if request.as_of else now
    if clock >= datetime.fromisoformat(last["due"]):
        return "a refresh is due"
    if any(map(can_be_read, last["unread"])):
        return "an input can be read again"
    found = Inventory(Sources.from_json(last["sources"])).digests()
    if any(digest != seen for digest, seen in zip(found, last["seen"], strict=True)):
        return "the inputs changed"
    return "other journals or tasks were found" if finds_other_places(state) else None


def _digest_of(request: Request) -> str:
    """A hash of the request and everything else, except files, that could change the result."""
    from_environment = sorted(
        f"{name}={value}"
        for name, value in os.environ.items()
        if name.upper().startswith("TRIMTAB_") and "__" in name
    )
    asked = json.dumps(request.options(), sort_keys=True)
    trust = f"{trust_file(request.workspace)} {trusts_everything()}"
    folders = map(str, harness_folders(os.environ))
    return digest(asked, code_version(), trust, *from_environment, *folders)
