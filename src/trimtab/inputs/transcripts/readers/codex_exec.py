"""The event stream that `codex exec --json` prints."""

from trimtab.core.usage import inclusive_usage
from trimtab.inputs.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    error_text,
    total,
)
from trimtab.inputs.transcripts.readers.base import ManySessionsReader
from trimtab.inputs.transcripts.recorder import Origin
from trimtab.inputs.transcripts.results import Result

_OPENING = ("thread.started", "session.created")
_QUIET_EVENTS = frozenset({"turn.started", "item.started", "item.updated"})
_QUIET_ITEMS = frozenset({"collab_tool_call", "error", "reasoning", "todo_list", "web_search"})


class CodexExecReader(ManySessionsReader):
    harness = "codex"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._launches = 0

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in _OPENING and ("thread_id" in record or "session_id" in record)

    def read(self, record: Record) -> None:
        kind, log = record.get("type"), self.log
        if kind in _OPENING:
            self._launches += 1
            log = self.turn_to(as_id(record.get("thread_id") or record.get("session_id")))
            log.finished = False
            log.headless = log.is_conversion = True  # Its item ids are not the rollout's.
        elif kind == "item.completed":
            self._read_item(record["item"])
        elif kind == "turn.completed":
            usage = as_record(record.get("usage"))
            kinds = ("input_tokens", "output_tokens", "cached_input_tokens")
            log.running_total([inclusive_usage(*(total(usage, kind) for kind in kinds))])
            log.finished = True
        elif kind in ("turn.failed", "error"):
            log.error(error_text(record.get("error") or record))
            log.finished = kind == "turn.failed"
        elif kind not in _QUIET_EVENTS:
            log.unknown(kind)

    def _read_item(self, item: Record) -> None:
        kind, log = item.get("type") or item.get("item_type"), self.log
        # A resumed thread numbers its items from zero again.
        call_id, status = f"{self._launches} {item.get('id')}", item.get("status")
        if kind in ("agent_message", "assistant_message"):
            log.reply(as_text(item.get("text")))
        elif kind == "command_execution":
            log.call(call_id, "shell", {"command": item.get("command")})
        elif kind == "file_change":
            paths = [change.get("path") for change in as_records(item.get("changes"))]
            # The stream leaves out the patch, so the id is all that tells two edits apart.
            log.call(call_id, "apply_patch", {"paths": paths, "id": call_id})
        elif kind == "mcp_tool_call":
            log.call(call_id, as_text(item.get("tool")), item.get("arguments"))
        elif kind not in _QUIET_ITEMS:
            log.unknown(f"item/{kind}")
        output, code = as_text(item.get("aggregated_output")), as_exit_code(item.get("exit_code"))
        failed, refused = status == "failed", status == "declined"
        log.result(
            call_id, Result(output, failed, code, refused, confirmed=not (failed or refused))
        )
