"""Reads Claude Code's token usage: for each response, and as running totals."""

from collections import defaultdict
from typing import NamedTuple

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.call_log import UNIQUE_ID_CHARS
from trimtab.inputs.transcripts.fields import (
    Record,
    as_id,
    as_record,
    as_records,
    as_text,
    count,
    dollars,
)
from trimtab.inputs.transcripts.recorder import Recorder


class _Response(NamedTuple):
    name: str
    request_id: str
    usage: Record
    inputs: int
    """How many `user` records the agent had received before this response."""


class Responses:
    """Records the usage of each response once.

    A response is logged as one line for each block, and an API gateway may give different responses
    the same id.
    """

    def __init__(self) -> None:
        self._latest: dict[tuple[Recorder, str], _Response] = {}
        self._inputs: defaultdict[Recorder, int] = defaultdict(int)

    def note_input(self, log: Recorder) -> None:
        self._inputs[log] += 1

    def read(self, record: Record, message: Record, log: Recorder) -> None:
        message_id, usage = as_id(message.get("id")), as_record(message.get("usage"))
        now = _Response(message_id, as_id(record.get("requestId")), usage, self._inputs[log])
        last = self._latest.get((log, message_id))
        if last and _goes_on(last, now):
            if usage == last.usage:
                return
            now = now._replace(name=last.name)
        elif last or len(message_id) < UNIQUE_ID_CHARS:
            # The id is not unique, so add that of the response's first line, which copies keep.
            line = as_id(record.get("uuid")) or f"{now.request_id} {_input_of(usage)}"
            now = now._replace(name=message_id and f"{message_id} {line}")
        if message_id:
            self._latest[log, message_id] = now
        _read_usage(now.name, usage, dollars(record.get("costUSD")), log)


def _goes_on(last: _Response, now: _Response) -> bool:
    """Whether `now` is another block of the same response as `last`.

    A tool result may come between two blocks, but their input token counts are then equal.
    """
    if last.request_id and now.request_id:
        return last.request_id == now.request_id
    if last.inputs == now.inputs:
        return True
    sizes = _input_of(last.usage), _input_of(now.usage)
    return sizes[0] == sizes[1] or not all(sizes)


def _input_of(usage: Record) -> int:
    return _request(usage, "").context


def _read_usage(response_id: str, usage: Record, usd: float, log: Recorder) -> None:
    """Record a response's usage. One that used an adviser or was compacted has several requests."""
    is_fast, requests = usage.get("speed") == "fast", usage.get("iterations")
    searches = count(as_record(usage.get("server_tool_use")).get("web_search_requests"))
    log.tier = as_text(usage.get("service_tier"))
    if not isinstance(requests, list) or len(requests) < 2:
        log.usage(response_id, _request(usage, log.model, usd, is_fast, searches))
        return
    for index, request in enumerate(as_records(requests)):
        model = as_text(request.get("model")) or log.model
        log.usage(
            f"{response_id} {index}" if index else response_id,
            _request(request, model, 0, is_fast and model == log.model, 0 if index else searches),
            context=0 if request.get("type") == "advisor_message" else None,
        )


def _request(
    usage: Record, model: str, usd: float = 0, is_fast: bool = False, searches: int = 0
) -> Usage:
    written = count(usage.get("cache_creation_input_tokens"))
    for_an_hour = written and min(
        count(as_record(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")), written
    )
    fresh, read = count(usage.get("input_tokens")), count(usage.get("cache_read_input_tokens"))
    output = count(usage.get("output_tokens"))
    return Usage(0, 0, fresh, output, read, written, for_an_hour, model, usd, is_fast, searches)


def read_totals(record: Record, log: Recorder, delegated: int) -> None:
    """Record the running total in a stream's `result` or a session file's `cost-state`."""
    by_model = {name: as_record(own) for name, own in as_record(record.get("modelUsage")).items()}
    # Claude Code prices an unknown model as its default model, so that cost is ignored.
    guessed = {name for name, counts in by_model.items() if counts.get("costBasis") == "unknown"}
    if record.get("hasUnknownModelCost"):
        guessed = guessed or {"", *by_model}
    usage = [_total(name, counts, name in guessed) for name, counts in by_model.items()]
    usd = record.get("total_cost_usd") or record.get("cost_usd") or record.get("totalCostUSD")
    log.running_total(usage, 0 if guessed else dollars(usd), delegated)
    for each, counts in zip(usage, by_model.values(), strict=True):
        if window := count(counts.get("contextWindow")):
            log.windows[each.model] = window


def _total(model: str, counts: Record, is_guessed: bool) -> Usage:
    written = count(counts.get("cacheCreationInputTokens"))
    return Usage(
        input=count(counts.get("inputTokens")),
        output=count(counts.get("outputTokens")),
        cache_read=count(counts.get("cacheReadInputTokens")),
        cache_write=written,
        cache_write_1h=min(count(counts.get("cacheCreationEphemeral1hInputTokens")), written),
        model=model.removesuffix("[1m]"),
        usd=0 if is_guessed else dollars(counts.get("costUSD")),
        web_searches=count(counts.get("webSearchRequests")),
    )
