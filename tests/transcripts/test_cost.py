import genai_prices
import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import START, Ask, Raw, Run, Say, save, session_of, sessions_in
from trimtab.core.usage import Usage
from trimtab.inputs.prices import cost_of
from trimtab.settings.cost import Price

SONNET, OPUS = "claude-sonnet-4-5", "claude-opus-4-5"
MILLION = 1_000_000


def cost(*usage, prices=None):
    return cost_of([each._replace(at=START.timestamp()) for each in usage], prices or {})


@pytest.mark.parametrize("model", [SONNET, OPUS, "gpt-5.2-codex", "gemini-2.5-pro", "gpt-4o"])
@pytest.mark.parametrize("cached", [0, 90_000, 400_000])
def test_a_response_costs_what_the_price_list_makes_of_it(model, cached):
    ours = Usage(1, 0, 700, 900, cached, 5000, 2000, model)
    theirs = genai_prices.Usage(
        input_tokens=ours.context,
        output_tokens=900,
        cache_read_tokens=cached,
        cache_write_tokens=5000,
        cache_write_1h_tokens=2000,
    )
    listed = genai_prices.calc_price(theirs, model, genai_request_timestamp=START).total_price
    assert (cost(ours).usd, cost(ours).source) == (pytest.approx(float(listed), abs=1e-6), "list")


def test_many_short_responses_are_not_priced_as_one_long_one():
    short = [Usage(key, input=100_000, model="gemini-2.5-pro") for key in (1, 2, 3)]
    assert cost(*short).usd == cost(Usage(input=300_000, model="gemini-2.5-pro")).usd
    assert cost(*short).usd < cost(Usage(1, input=300_000, model="gemini-2.5-pro")).usd


@pytest.mark.parametrize("name", [f"anthropic/{OPUS}", f"{OPUS}[1m]", f"my-proxy/eu/{OPUS}"])
def test_a_models_name_may_carry_its_provider_or_window(name):
    assert cost(Usage(1, input=1000, model=name)).usd == cost(Usage(1, input=1000, model=OPUS)).usd


def listed(model, provider=None, context=None, at=START, **counts):
    usage = genai_prices.Usage(**{"input_tokens": 100_000, "output_tokens": 1000} | counts)
    found = genai_prices.calc_price(
        usage, model, provider_id=provider, genai_request_timestamp=at, price_context=context
    )
    return pytest.approx(float(found.total_price), abs=1e-6)


HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"
ARN = "arn:aws:bedrock:eu-west-1:210987654321:"


@pytest.mark.parametrize(
    ("name", "provider", "model"),
    [
        (f"eu.{HAIKU}", "aws", f"eu.{HAIKU}"),
        (f"global.{HAIKU}", "aws", f"global.{HAIKU}"),
        (f"ca.{HAIKU}", "aws", HAIKU),
        (f"bedrock/converse/us.{HAIKU}", "aws", HAIKU),
        (f"{ARN}inference-profile/global.{HAIKU}", "aws", f"global.{HAIKU}"),
        ("openai.gpt-5.5", "aws", "openai.gpt-5.5"),
        ("us.openai.gpt-4o", "openai", "gpt-4o"),
        ("claude-3-5-sonnet-v2@20241022", "google", "claude-3-5-sonnet"),
        (f"projects/p/locations/eu/publishers/anthropic/models/{OPUS}@20251101", "google", OPUS),
        ("azure/phi-4", "azure", "phi-4"),
        ("azure/gpt-5.4", "openai", "gpt-5.4"),
        ("openrouter/openai/gpt-oss-120b:nitro", "openrouter", "openai/gpt-oss-120b"),
        ("openrouter/openai/gpt-oss-120b@groq", "openrouter", "openai/gpt-oss-120b"),
        ("my-proxy/groq/openai/gpt-oss-120b", "groq", "openai/gpt-oss-120b"),
    ],
)
def test_a_clouds_name_for_a_model_has_that_clouds_price(tmp_path, name, provider, model):
    lines = b.claude(Ask("Go."), Say("Done."), model=name)
    lines[-1]["message"]["usage"] = {"input_tokens": 100_000, "output_tokens": 1000}
    assert session_of(tmp_path, lines).cost.usd == listed(model, provider)


def test_a_provider_that_is_logged_apart_from_the_model_sets_the_price(tmp_path):
    def through(provider):
        lines = b.opencode(Ask("Go."), Say("Done."))
        lines["messages"][-1]["info"] |= {
            "modelID": "openai/gpt-oss-120b",
            "providerID": provider,
            "tokens": {"input": 100_000, "output": 1000},
        }
        return session_of(tmp_path, lines).cost.usd

    assert through("groq") == listed("openai/gpt-oss-120b", "groq") != through("openrouter")
    local = b.codex(Ask("Go."), reading(100, 100), Say("Done."), model_provider="ollama")
    assert session_of(tmp_path, local).cost.usd is None


WITH_TIERS = START.replace(month=11)


@pytest.mark.parametrize("tier", ["priority", "flex"])
def test_codexs_tier_prices_the_responses_after_it_is_set(tmp_path, tier):
    settings = {"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}}
    events = reading(9000, 9000), Raw({"type": "event_msg", "payload": settings})
    lines = b.codex(Ask("Go."), *events, reading(18_000, 9000), Say("Done."), start=WITH_TIERS)
    standard, tiered = (
        listed("gpt-5.5", None, context, WITH_TIERS, input_tokens=9000, output_tokens=0)
        for context in (None, {"service_tier": tier})
    )
    assert standard.expected != tiered
    assert session_of(tmp_path, lines).cost.usd - standard.expected == tiered


@pytest.mark.parametrize(
    ("logged", "context"),
    [({"service_tier": "batch"}, {"processing": "batch"}), ({"speed": "fast"}, {"speed": "fast"})],
)
def test_claudes_tier_or_speed_sets_the_price(tmp_path, logged, context):
    lines = b.claude(Ask("Go."), Say("Done."), model="claude-opus-5", start=WITH_TIERS)
    lines[-1]["message"]["usage"] = {"input_tokens": 100_000, "output_tokens": 1000, **logged}
    usd = session_of(tmp_path, lines).cost.usd
    assert usd == listed("claude-opus-5", None, context, WITH_TIERS)
    assert usd != listed("claude-opus-5", None, None, WITH_TIERS)


def test_each_request_pays_its_fee():
    one = Usage(1, input=100_000, output=1000, model="perplexity/sonar-pro")
    assert cost(one, one._replace(key=2)).usd / 2 == listed("sonar-pro", "perplexity")


def test_a_web_search_pays_its_fee(tmp_path):
    lines = b.claude(Ask("Go."), Say("Done."))
    plain = session_of(tmp_path, lines).cost.usd
    lines[-1]["message"]["usage"]["server_tool_use"] = {"web_search_requests": 3}
    assert session_of(tmp_path, lines).cost.usd == pytest.approx(plain + 0.03)

    def codex(*actions):
        items = [{"type": "web_search_call", "action": {"type": action}} for action in actions]
        calls = [Raw({"type": "response_item", "payload": item}) for item in items]
        events = Ask("Go."), *calls, reading(100, 100), reading(300, 200), Say("Done.")
        return session_of(tmp_path, b.codex(*events)).cost.usd

    assert codex("search", "open_page", "search") == pytest.approx(codex() + 0.02)


@pytest.mark.parametrize(
    "usage",
    [
        Usage(1, input=500, model="house-model"),
        Usage(1, input=500, model="local/gpt-4o"),
        Usage(1, input=500, model=f"{ARN}application-inference-profile/k3v9x2"),
        Usage(1, input=500),
        Usage(1, other=500, model=OPUS),
        Usage(1, output=500, model=OPUS),
    ],
)
def test_an_unknown_price_is_null_and_its_tokens_are_counted(usage):
    assert (cost(usage).usd, cost(usage).source, cost(usage).unpriced_tokens) == (None, None, 500)


def test_a_total_says_what_it_leaves_out_and_is_null_if_that_is_most():
    known = Usage(1, input=1000, model=OPUS)
    partial = cost(known, Usage(2, input=10, model="house-model"))
    assert (partial.usd, partial.source, partial.unpriced_tokens) == (0.005, "partial", 10)
    assert cost(known, Usage(2, input=5000, model="house-model")).usd is None


def test_logged_dollars_come_before_the_setting_and_the_setting_before_the_list():
    prices = {
        "claude": Price(input=9, output=9),
        "OPUS-4-5": Price(input=1, output=2, cache_read=0),
    }
    usage = Usage(1, 0, MILLION, MILLION, MILLION, MILLION, model=OPUS)
    own, logged = cost(usage, prices=prices), cost(usage._replace(usd=7), prices=prices)
    assert (own.usd, own.source, logged.usd, logged.source) == (4, "setting", 7, "logged")


def test_an_adviser_is_paid_for_but_fills_no_context(tmp_path):
    lines = b.claude(Ask("Go."), Say("Done."))
    own = {"type": "message", "input_tokens": 1000, "output_tokens": 10}
    advice = {"type": "advisor_message", "model": OPUS, "input_tokens": 50_000}
    lines[-1]["message"]["usage"] = {"input_tokens": 2000, "iterations": [own, advice, own]}
    session = session_of(tmp_path, lines)
    assert session.cost.tokens == {SONNET: {"input": 2000, "output": 20}, OPUS: {"input": 50_000}}
    assert (session.model, [peak.tokens for peak in session.signals.peaks]) == (SONNET, [1000])


@pytest.mark.parametrize(("second", "expected"), [(0.5, 0.5), (0.1, 0.4)])
def test_a_streams_total_runs_on_unless_it_starts_again(tmp_path, second, expected):
    lines = b.as_stream(b.claude(Ask("Go."), Say("Done.")), total_cost_usd=0.3)
    lines.append({**lines[-1], "total_cost_usd": second})
    found = session_of(tmp_path, lines).cost
    assert (found.usd, found.source, found.by_model) == (expected, "logged", {SONNET: expected})


def reading(so_far, last, **total):
    info = {
        "total_token_usage": {"input_tokens": so_far, "output_tokens": 0, **total},
        "last_token_usage": {"input_tokens": last, "output_tokens": 0, **total},
    }
    return Raw({"type": "event_msg", "payload": {"type": "token_count", "info": info}})


def test_codexs_mark_of_a_full_window_is_no_usage(tmp_path):
    readings = reading(100, 100), reading(0, 0, total_tokens=258_400), reading(150, 150)
    assert session_of(tmp_path, b.codex(Ask("Go."), *readings, Say("Done."))).tokens == 250


def test_siblings_that_replay_their_parent_each_pay_for_their_own_request(tmp_path):
    history = Ask("Go."), reading(300, 300), Say("Done.")
    files = [save(tmp_path / "parent.jsonl", b.codex(*history))]
    for name in ("one", "two"):
        own = b.codex(
            *history,
            reading(350, 50),
            session=name,
            parent_thread_id=b.SESSION,
            forked_from_id=b.SESSION,
        )
        files.append(save(tmp_path / f"{name}.jsonl", own))
    assert [session.tokens for session in sessions_in(*files)] == [400]
    assert [session.tokens for session in sessions_in(*files[1:])] == [350]


def test_pi_pays_for_summaries_tools_and_a_warm_cache(tmp_path):
    usage = {"input": 100, "cost": {"total": 0.25}}
    lines = b.pi(Ask("Go."), Run("ls"), Say("Done."))
    lines[3]["message"]["usage"] = usage
    lines += [{"type": kind, "id": kind, "usage": usage} for kind in ("usage", "compaction")]
    session = session_of(tmp_path, lines)
    assert (session.tokens, session.cost.usd, session.signals.peaks) == (300, 0.75, ())


def test_copilot_killed_before_its_total_keeps_the_output_of_its_replies(tmp_path):
    lines = b.copilot(Ask("Go."), Say("Done."))
    lines[-1]["data"] |= {"outputTokens": 40, "model": OPUS}
    killed = session_of(tmp_path, lines)
    assert (killed.tokens, killed.cost.usd) == (40, None)
    usage = {"inputTokens": 1000, "cacheReadTokens": 900, "outputTokens": 40}
    lines.append({"type": "session.shutdown", "data": {"modelMetrics": {OPUS: {"usage": usage}}}})
    kinds = session_of(tmp_path, lines).cost.tokens_by_kind
    assert kinds == {"input": 100, "output": 40, "cache_read": 900}
