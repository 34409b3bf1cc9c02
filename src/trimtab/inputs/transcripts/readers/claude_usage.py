"""Claude Code's usage: that of each response, and a stream's closing totals."""

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.fields import (
    Record,
    as_record,
    as_records,
    as_text,
    count,
    dollars,
    total,
)
from trimtab.inputs.transcripts.recorder import Recorder


def read_usage(response_id: str, usage: Record, usd: float, log: Recorder) -> None:
    """A response that consulted an adviser, or was compacted on the way, is several requests."""
    is_fast, requests = usage.get("speed") == "fast", usage.get("iterations")
    if not isinstance(requests, list) or len(requests) < 2:
        log.usage(response_id, _request(usage, log.model, usd, is_fast))
        return
    for index, request in enumerate(as_records(requests)):
        model = as_text(request.get("model")) or log.model
        log.usage(
            f"{response_id} {index}" if index else response_id,
            _request(request, model, 0, is_fast and model == log.model),
            context=0 if request.get("type") == "advisor_message" else None,
        )


def _request(usage: Record, model: str, usd: float, is_fast: bool) -> Usage:
    written = count(usage.get("cache_creation_input_tokens"))
    for_an_hour = written and total(
        as_record(usage.get("cache_creation")), "ephemeral_1h_input_tokens"
    )
    fresh, read = count(usage.get("input_tokens")), count(usage.get("cache_read_input_tokens"))
    output = count(usage.get("output_tokens"))
    return Usage(0, 0, fresh, output, read, written, min(for_an_hour, written), model, usd, is_fast)


class Totals:
    """They run on through a stream's turns and resumes; some versions start again at a resume."""

    def __init__(self) -> None:
        self._before: list[Usage] = []
        self._usd_before = 0.0

    def read(self, result: Record, log: Recorder) -> None:
        by_model = {
            name.removesuffix("[1m]"): as_record(usage)
            for name, usage in as_record(result.get("modelUsage")).items()
        }
        usage = [_total(model, counts) for model, counts in by_model.items()]
        usd = dollars(result.get("total_cost_usd") or result.get("cost_usd"))
        tokens = sum(each.tokens for each in self._before + usage)
        if self._usd_before + usd < log.stated_usd or tokens < sum(
            u.tokens for u in log.stated_usage
        ):
            self._before, self._usd_before = log.stated_usage, log.stated_usd
        log.stated_usage, log.stated_usd = self._before + usage, self._usd_before + usd
        log.windows |= {
            model: count(counts.get("contextWindow")) for model, counts in by_model.items()
        }


def _total(model: str, counts: Record) -> Usage:
    return Usage(
        input=count(counts.get("inputTokens")),
        output=count(counts.get("outputTokens")),
        cache_read=count(counts.get("cacheReadInputTokens")),
        cache_write=count(counts.get("cacheCreationInputTokens")),
        model=model,
        usd=dollars(counts.get("costUSD")),
    )
