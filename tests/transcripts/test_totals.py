"""Ids and running totals that are not what they seem, and when the money was spent."""

from dataclasses import replace
from datetime import timedelta

import orjson
import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import START, Ask, Raw, Run, Say, save, session_of, sessions_in
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.inputs.transcripts.part import Part
from trimtab.settings.cost import Price
from trimtab.storage.json_values import from_json

UNLISTED = "claude-unlisted-9"
RESPONSE = 1050
"""The tokens of each response that the builder writes."""
FORK = b.SESSION.replace("7b1e", "0f0f")


def turn(number, responses=2, *, day=0, session=b.SESSION, **extra):
    events = Ask(f"Part {number}."), *[Run(f"make {number}")] * (responses - 1), Say("Done.")
    start = START + timedelta(days=day, minutes=number)
    return b.claude(*events, session=session, start=start, model=UNLISTED, part=number, **extra)


def by_model(responses, usd, **more):
    counts = {"inputTokens": 10, "cacheReadInputTokens": 990, "outputTokens": 50}
    return {UNLISTED: {k: n * responses for k, n in counts.items()} | {"costUSD": usd} | more}


def state(responses, usd, **more):
    totals = {"totalCostUSD": usd, "modelUsage": by_model(responses, usd)}
    return [{"type": "cost-state", "sessionId": b.SESSION, **totals, **more}]


def stream(lines, responses, usd, **more):
    return b.as_stream(lines, total_cost_usd=usd, modelUsage=by_model(responses, usd, **more))


def subagent(number, responses=2):
    return turn(number, responses, isSidechain=True, agentId=f"a{number}")


def read(folder, *logs):
    return sessions_in(*(save(folder / f"{n}.jsonl", log) for n, log in enumerate(logs)))


def by_day(session):
    days = {}
    for spent in session.cost.timeline.values():
        for at, usd in spent.items():
            days[int(at[8:10])] = round(days.get(int(at[8:10]), 0) + usd, 6)
    return days


def through_a_gateway(lines, message_id):
    for index, line in enumerate(lines):
        if line["type"] == "assistant":
            line["message"] |= {"id": message_id, "usage": {"input_tokens": 1000 * index}}
    return lines


@pytest.mark.parametrize("message_id", ["proxy", "chatcmpl-the-same-for-every-response"])
def test_responses_under_one_id_each_count_once_in_every_copy(tmp_path, message_id):
    lines = through_a_gateway(turn(1, 3), message_id)
    assert [each.tokens for each in read(tmp_path, lines, b.as_stream(lines))] == [9000]


def test_a_subagent_behind_the_same_gateway_pays_too(tmp_path):
    logs = (through_a_gateway(lines, "proxy") for lines in (turn(1), subagent(1)))
    assert [each.tokens for each in read(tmp_path, *logs)] == [8000]


def test_the_blocks_of_one_response_count_once_with_results_between_them(tmp_path):
    lines = turn(1, 3)
    for line in lines[1::2]:
        line["message"]["id"] = "proxy"
    assert session_of(tmp_path, lines).tokens == RESPONSE


def test_a_call_that_is_made_again_under_the_same_short_id_counts_again(tmp_path):
    lines = b.claude(Ask("Go."), Run("git push", "timed out", 1), Run("git push"))
    for call, result in (lines[1:3], lines[3:5]):
        call["message"]["content"][0]["id"] = "call_0"
        result["message"]["content"][0]["tool_use_id"] = "call_0"
    (session,) = read(tmp_path, lines, b.as_stream(lines))
    assert (session.evidence.tool_calls, session.evidence.tool_failures) == (2, 1)


@pytest.mark.parametrize("in_one_file", [True, False])
@pytest.mark.parametrize("totals", [(2, 3, 5), (2, 5, 10)], ids=["restart", "run on"])
def test_a_rising_total_may_start_again_or_run_on(tmp_path, totals, in_one_file):
    runs = [
        stream(turn(number, size), stated, stated / 10)
        for number, (size, stated) in enumerate(zip((2, 3, 5), totals, strict=True))
    ]
    (session,) = read(tmp_path, *([[x for run in runs for x in run]] if in_one_file else runs))
    assert (session.tokens, session.cost.usd) == (10 * RESPONSE, 1)


def test_a_subagent_does_not_make_a_new_total_look_like_the_old_one_running_on(tmp_path):
    second = stream(turn(2), 6, 0.6)
    delegated = b.as_stream(turn(3, 4))[1:-1]
    second[2:2] = [line | {"parent_tool_use_id": "task"} for line in delegated]
    assert session_of(tmp_path, stream(turn(1), 2, 0.2) + second).cost.usd == 0.8


def test_codexs_stream_adds_a_total_that_has_fallen(tmp_path):
    def run(tokens):
        return [
            {"type": "thread.started", "thread_id": b.SESSION},
            {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
            {"type": "turn.completed", "usage": {"input_tokens": tokens}},
        ]

    assert session_of(tmp_path, run(500) + run(800) + run(300)).tokens == 1100


def test_a_model_in_no_list_costs_what_claude_code_says(tmp_path):
    kinds = ("api-request-route", "call-started", "tools-used")
    lines = turn(1) + [{"type": kind} for kind in kinds]
    assert session_of(tmp_path, lines).cost.usd is None
    (session,) = read(tmp_path, lines + state(5, 0.5), subagent(1))
    assert (session.cost.usd, session.cost.source) == (0.5, "logged")
    assert (session.tokens, session.unknown_events) == (5 * RESPONSE, {})


def test_codexs_list_of_tools_is_a_known_item(tmp_path):
    tools = Raw({"type": "response_item", "payload": {"type": "additional_tools", "tools": []}})
    assert session_of(tmp_path, b.codex(tools, Ask("Go."), Say("Done."))).unknown_events == {}


@pytest.mark.parametrize(
    "lines",
    [turn(1) + state(2, 9, hasUnknownModelCost=True), stream(turn(1), 2, 9, costBasis="unknown")],
)
def test_claude_codes_guess_at_a_price_gives_way_to_the_setting(tmp_path, lines):
    parts = read_transcript(save(tmp_path / "log.jsonl", lines)).parts
    assert combine(parts)[0].cost.usd is None
    assert combine(parts, {UNLISTED: Price(input=100, output=100)})[0].cost.usd == 0.21


def test_each_resume_pays_on_its_own_day(tmp_path):
    lines = turn(1) + state(2, 0.25) + turn(2, day=2) + state(4, 7.25)
    (session,) = read(tmp_path, lines, stream(turn(2, day=2), 4, 7.25))
    assert (by_day(session), session.tokens) == ({2: 0.25, 4: 7}, 4 * RESPONSE)


def test_one_process_pays_on_each_day_that_it_works(tmp_path):
    lines = turn(1, 1) + turn(2, 3, day=1) + state(4, 2)
    assert by_day(session_of(tmp_path, lines)) == {2: 0.5, 3: 1.5}


@pytest.mark.parametrize(
    "lines",
    [
        turn(1) + state(2, 0.2) + turn(2, 5),
        turn(1) + state(2, 0.2) + turn(2, 3) + turn(3) + state(4, 0.4),
    ],
    ids=["still running", "killed, then resumed"],
)
def test_responses_that_no_total_covers_are_charged_at_its_rate(tmp_path, lines):
    session = session_of(tmp_path, lines)
    assert (session.cost.usd, session.tokens) == (0.7, 7 * RESPONSE)


def test_a_fork_pays_for_what_it_added_though_the_original_goes_on(tmp_path):
    original = turn(1) + state(4, 0.4) + turn(9) + state(6, 0.5)
    fork = [line | {"sessionId": FORK} for line in turn(1) + turn(5) + state(6, 3.4)]
    found = read(tmp_path, original, subagent(1), fork)
    assert {each.id: (each.cost.usd, each.tokens) for each in found} == {
        b.SESSION: (0.5, 6 * RESPONSE),
        FORK: (3, 2 * RESPONSE),
    }


def test_a_fork_of_a_session_that_stated_no_total_pays_its_share(tmp_path):
    fork = [line | {"sessionId": FORK} for line in turn(1) + turn(5, 3) + state(5, 1)]
    assert {each.id: each.cost.usd for each in read(tmp_path, turn(1), fork)}[FORK] == 0.6


def test_copilots_totals_belong_to_the_runs_that_stated_them(tmp_path):
    def run(day, tokens):
        usage = {"claude-opus-4-5": {"usage": {"inputTokens": tokens}}}
        lines = b.copilot(Ask(f"Day {day}."), Say("Done."))
        lines.append({"type": "session.shutdown", "data": {"modelMetrics": usage}})
        start = START + timedelta(days=day)
        return [line | {"timestamp": b.stamp(n, start)} for n, line in enumerate(lines)]

    first, second = run(0, 100_000), run(3, 400_000)
    for logs in ([first + second], [first, second], [first, first + second]):
        assert [by_day(each) for each in read(tmp_path, *logs)] == [{2: 0.5, 5: 2}]


def test_signals_stored_without_times_are_spread_over_the_time_at_work(tmp_path):
    (part,) = read_transcript(save(tmp_path / "log.jsonl", turn(1) + turn(2, day=2))).parts
    stored = orjson.loads(orjson.dumps(part, default=tuple))
    stored["usage"] = [each[:10] for each in stored["usage"]]
    del stored["running_totals"]
    earlier = from_json(Part, orjson.dumps(stored).decode())
    (priced,) = combine([earlier], {UNLISTED: Price(input=100, output=100)})
    (logged,) = combine([replace(earlier, stated_usd=3, finished=True)])
    assert (by_day(priced), by_day(logged)) == ({2: 0.21, 4: 0.21}, {2: 1.5, 4: 1.5})


@pytest.mark.parametrize("header", [{"kind": "subagent"}, {}], ids=["marked", "unmarked"])
def test_a_gemini_subagent_under_its_parents_id_is_no_persons_turn(tmp_path, header):
    parent = b.gemini_document(Ask("Fix the tax."), Run("ls"), Say("Done."))
    child = b.gemini_document(Ask("Find the rates."), *map(Run, "abc"), Say("In tax.py."))
    child |= header | {"startTime": b.stamp(0.5)}
    for message in child["messages"]:
        message["timestamp"] = b.stamp(1)
    (session,) = read(tmp_path, parent, child, child)
    assert (session.id, session.interactive, session.evidence.tool_calls) == (b.SESSION, False, 4)
    assert (session.prompt, session.last_message) == ("Fix the tax.", "Done.")
