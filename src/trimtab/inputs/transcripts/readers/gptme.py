"""gptme's `conversation.jsonl`: calls sit in the assistant's text, results in system messages."""

import re
from datetime import datetime
from pathlib import Path

from trimtab.core.text_files import is_plain_file
from trimtab.core.times import parse_time
from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.calls import EDIT_TOOLS
from trimtab.inputs.transcripts.fields import (
    Record,
    as_id,
    as_record,
    as_text,
    dollars,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.readers.gptme_calls import split_reply
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.results import Result
from trimtab.inputs.transcripts.source import first_value, parse

_WINDOW = re.compile(r"<budget:token_budget>(\d{1,9})<")
_MODEL = re.compile(r"Currently using model: (\S+)")
_CWD = re.compile(r"(?:\*\*Working Directory:\*\* |<working-directory>)([^\n<]+)")
_RETURN_CODE = re.compile(r"\nReturn code: (-?\d{1,10})\s*$")
_OUTPUT_FENCE = re.compile(r"\n`{3,4}(?:stdout|stderr)\n")
_HEAD_CHARS = 2000
_SHELL_RESULTS = ("Ran command", "Ran allowlisted", "Command ")
_EDITED = (
    "Saved to", "Appended to", "Patch successfully", "Patch applied", "Edit successfully",
    "Applied ", "Morph edit applied", "hashline_edit applied",
)  # fmt: skip
_FAILURES = (
    "Error", "Command timed out", "Command killed", "Command denied", "Background command denied",
    "Patch failed", "Atomic patch ", "hashline_edit:", "hashline_edit parse error",
    "No content provided", "No path provided", "No patch content", "Shellcheck found critical",
)  # fmt: skip
_JOB_STARTED = re.compile(r"(?:Promoted to|Started) background (?:shell )?job \**#(\d+)")
_JOB_NEWS = re.compile(
    r"(?:Background shell job|\*\*Job) #(\d+)"
    r"(?: finished|\*\* - \w+) \((?:exit code:? (-?\d{1,10}))?"
)
_REFUSALS = (
    "Aborted", "Command interrupted", "Declined", "Execution declined", "Interrupted by user",
    "Operation aborted", "Save aborted", "Save cancelled",
)  # fmt: skip
_NOTICES = ("<system", "<budget", "# Relevant Lessons")


class GptmeReader(Reader):
    harness = "gptme"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        path, log = origin.path, self.log
        is_in_own_folder = path.name.startswith("conversation.")
        log.session_id = path.absolute().parent.name if is_in_own_folder else ""
        log.has_unique_id = False
        self._compactions = _compaction_times(origin) if is_in_own_folder else []
        if is_in_own_folder:
            folder = path.absolute().parent
            log.parent_id = _parent_name(folder)
            log.headless = folder.name.startswith("subagent-")
            log.places = [folder, *([folder.parent / log.parent_id] if log.parent_id else [])]
        self._replies = 0
        self._waiting: list[tuple[str, str, str]] = []
        """The last reply's calls that lack a result: our id, gptme's id and the tool."""

    @staticmethod
    def recognises(record: Record) -> bool:
        # Other programs' chat logs have roles too, but keep their calls outside the text.
        return (
            record.get("role") in ("system", "user", "assistant")
            and isinstance(record.get("content"), str)
            and "type" not in record
            and ("timestamp" in record or "gptme" in record["content"][:_HEAD_CHARS])
        )

    def read(self, record: Record) -> None:
        role, log, content = record.get("role"), self.log, text_of(record.get("content"))
        log.at(record.get("timestamp"))
        while self._compactions and log.now and self._compactions[0] < log.now:
            self._compactions.pop(0)
            log.compaction()
        if role == "assistant" and "tool_calls" not in record:
            self._read_assistant(content, as_record(record.get("metadata")))
        elif role == "system":
            self._read_system(record, content)
        elif role != "user":
            log.unknown(f"role/{role}")
        elif not record.get("hide") and not re.match(r"/[a-z-]+(?:\s|$)", content):
            log.prompt(content)
            if not log.opening and log.now:
                # Runs launched together can share a whole-second time, so add the name to it.
                name = "" if log.now.microsecond else log.session_id or self.origin.path.name
                log.opening = f"{name} {log.now} {content[:200]}"

    def logs(self) -> list[Recorder]:
        for _ in self._compactions:
            self.log.compaction()
        return [self.log]

    def _read_assistant(self, content: str, metadata: Record) -> None:
        log = self.log
        said, calls = split_reply(content)
        self._replies += 1
        self._waiting = []
        log.model = as_text(metadata.get("model")) or log.model
        log.reply(said)
        for index, call in enumerate(calls):
            call_id = f"{self._replies}.{index} at {log.now}"
            log.call(call_id, call.tool, call.arguments)
            self._waiting.append((call_id, call.id, call.tool))
        usage = as_record(metadata.get("usage")) or metadata
        spent = Usage(
            input=total(usage, "input_tokens"),
            output=total(usage, "output_tokens"),
            cache_read=total(usage, "cache_read_tokens"),
            cache_write=total(usage, "cache_creation_tokens"),
            usd=dollars(metadata.get("cost")),
        )
        log.usage(f"{self._replies} {log.now}", spent)

    def _read_system(self, record: Record, content: str) -> None:
        log = self.log
        if not self._replies:
            self._read_preamble(content[:_HEAD_CHARS])
            log.headless = log.headless or "You are in non-interactive mode" in content
        is_notice = record.get("hide") or content.startswith(_NOTICES)
        if as_record(record.get("metadata")).get("error") and not record.get("call_id"):
            log.error(content.rpartition("\n")[2] if content.startswith("error: ") else content)
            log.finished = True
        elif content.startswith("Background shell job") and (job := _JOB_NEWS.match(content)):
            log.job_update(job[1], _result(content, "shell"))
        elif not is_notice and (call := self._take(as_id(record.get("call_id")), content)):
            call_id, _, tool = call
            log.result(call_id, _result(content, tool))
            log.finished = tool == "complete" and not content.startswith(_FAILURES)
        elif content.startswith("Interrupted"):
            log.interrupt()

    def _read_preamble(self, head: str) -> None:
        if found := _WINDOW.match(head):
            self.log.windows[""] = int(found[1])
        if found := _MODEL.search(head):
            self.log.model = self.log.model or found[1]
        if found := _CWD.search(head):
            self.log.cwd = self.log.cwd or found[1].strip()

    def _take(self, given_id: str, content: str) -> tuple[str, str, str] | None:
        """Remove and return the call that a message answers: by id, else the first that fits."""
        for index, (_, own_id, tool) in enumerate(self._waiting):
            if own_id == given_id if own_id and given_id else _could_say(tool, content):
                return self._waiting.pop(index)
        return None


def _could_say(tool: str, content: str) -> bool:
    if (
        content.startswith(_SHELL_RESULTS)
        or _JOB_STARTED.match(content)
        or _JOB_NEWS.match(content)
    ):
        return tool in ("shell", "gh", "tmux")
    if content.startswith((*_EDITED, "Patch ", "Atomic patch ")):
        return tool in EDIT_TOOLS
    is_silent_otherwise = tool in ("shell", "save", "append", "patch")
    return not is_silent_otherwise or content.startswith(_FAILURES + _REFUSALS)


def _result(content: str, tool: str) -> Result:
    if content.startswith(_REFUSALS):
        return Result(refused=True)
    failed = content.startswith(_FAILURES)
    if tool in EDIT_TOOLS:  # Edit tools have known success messages, but many kinds of error.
        is_written = content.startswith(_EDITED)
        return Result(content, not is_written, confirmed=is_written)
    if job := _JOB_STARTED.match(content) or _JOB_NEWS.match(content):
        code = job[2] if job.re is _JOB_NEWS else None
        running = "" if code else job[1]
        return Result(_printed(content, ""), exit_code=int(code) if code else None, running=running)
    if not content.startswith(_SHELL_RESULTS):
        raised = content.startswith("Executed code") and "Exception during execution" in content
        # gptme's `gh` tool reports any non-zero exit as an error, so no error means exit code 0.
        return Result(content, failed or raised, 0 if tool == "gh" and not failed else None)
    stated = _RETURN_CODE.search(content, max(len(content) - 60, 0))
    body = content[: stated.start()] if stated else content
    last_line = body.rstrip().rpartition("\n")[2].strip("`").removeprefix("No output")
    exit_code = int(stated[1]) if stated else 0 if content.startswith("Ran ") else None
    return Result(_printed(body, last_line), failed, exit_code)


def _printed(message: str, otherwise: str) -> str:
    """The command's output, without the echo of the command before it, or else `otherwise`."""
    fence = _OUTPUT_FENCE.search(message)
    return message[fence.end() :] if fence else otherwise


def _parent_name(folder: Path) -> str:
    """The name of a sub-agent's parent folder, from `subagent-meta.json`. Empty if none."""
    path = folder / "subagent-meta.json"
    if not (folder.name.startswith("subagent-") and is_plain_file(path)):
        return ""
    parent = as_text(as_record(first_value(path.read_bytes())).get("parent_logdir"))
    return parent.replace("\\", "/").rpartition("/")[2]


def _compaction_times(origin: Origin) -> list[datetime]:
    """The times of compactions, which gptme logs in a file beside the conversation."""
    path = origin.path.with_name("compaction.jsonl")
    times = []
    for event in parse(path.read_bytes()) if is_plain_file(path) else ():
        try:
            times.append(parse_time(as_record(event).get("timestamp"), origin.zone))
        except ValueError:
            continue
    return sorted(times)
