"""The events that Gemini CLI prints with `--output-format stream-json`."""

from trimtab.core.usage import Usage, inclusive_usage
from trimtab.inputs.transcripts.fields import Record, as_id, as_record, as_text, error_text, total
from trimtab.inputs.transcripts.readers.base import ManySessionsReader
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.results import Result


class GeminiStreamReader(ManySessionsReader):
    harness = "gemini-cli"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._reply: list[str] = []
        """The pieces of the current reply, which is streamed a few words at a time."""

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") == "init" and "session_id" in record and "model" in record

    def read(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "message" and record.get("role") == "assistant":
            self._reply.append(as_text(record.get("content")))
        else:
            self._end_reply()
            self._read_event(kind, record)
        self.log.at(record.get("timestamp"))

    def logs(self) -> list[Recorder]:
        self._end_reply()
        return super().logs()

    def _end_reply(self) -> None:
        self.log.reply("".join(self._reply))
        self._reply.clear()

    def _read_event(self, kind: object, event: Record) -> None:
        log, failed = self.log, event.get("status") == "error"
        if kind == "init":
            log = self.turn_to(as_id(event.get("session_id")))
            log.model, log.finished = as_text(event.get("model")), False
            log.headless = log.is_conversion = True  # Prefer the chat file, which has exit codes.
        elif kind == "message":
            log.prompt(as_text(event.get("content")))
        elif kind == "tool_use":
            tool = as_text(event.get("tool_name"))
            log.call(as_id(event.get("tool_id")), tool, event.get("parameters"))
        elif kind == "tool_result":
            output, succeeded = as_text(event.get("output")), event.get("status") == "success"
            log.result(as_id(event.get("tool_id")), Result(output, failed, confirmed=succeeded))
        elif kind == "result":
            stats = as_record(event.get("stats"))
            by_model = as_record(stats.get("models")) or {log.model: stats}
            log.at(event.get("timestamp"))
            for model, own in by_model.items():
                log.total(_usage(as_record(own), model))
            log.finished = True
            if failed:
                message = error_text(event.get("error"))
                log.error(message, provider="API Error" in message[:40])
        elif kind != "error":  # The `result` event says whether an error was fatal.
            log.unknown(kind)


def _usage(stats: Record, model: str) -> Usage:
    context, everything = total(stats, "input_tokens"), total(stats, "total_tokens")
    if not context:
        return Usage(other=everything, model=model)
    # Only the total includes the thinking tokens.
    output = max(everything - context, total(stats, "output_tokens"))
    return inclusive_usage(context, output, total(stats, "cached"), model=model)
