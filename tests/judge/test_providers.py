"""Through the real SDKs, against a server on loopback."""

import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.judge.builders import NOW, digest, digests
from tests.judge.server import Answer, JudgeServer, error, verdict
from trimtab.grading.judge import pacing


def test_a_verdict_keeps_its_parts_its_reason_and_its_judge(either_judge):
    either_judge.answers(verdict(alignment=0.6, output_quality=0.9, restraint=1, category="infra"))
    outcome = either_judge.run([digest()], goals=["Keep the importer reliable"])

    (found,) = either_judge.verdicts
    assert (outcome.judged, outcome.failed, outcome.problems, outcome.retry_at) == (1, 0, [], None)
    assert (found.alignment, found.output_quality, found.restraint) == (0.6, 0.9, 1)
    assert (found.score, found.category, found.failure) == (0.77, "infrastructure", None)
    assert (found.reason, found.input_tokens, found.output_tokens) == ("It shipped a fix.", 700, 60)
    assert found.judge.startswith(f"{either_judge.options['provider']}/stand-in@")
    sent = str(either_judge.server.requests[0].body)
    assert "Keep the importer reliable" in sent and "json_schema" in sent


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (verdict(9.2e124), "out_of_range"),
        (Answer("A fine session."), "unparseable"),
        (Answer('{"category": "code", "reason": "It', ending="length"), "truncated"),
        (Answer("", ending="refusal"), "declined"),
        (Answer(raw=b" " * 5_000_000), "unparseable"),
    ],
)
def test_an_unusable_reply_gives_no_score_and_is_paid_for_once(either_judge, answer, failure):
    either_judge.answers(answer)
    outcome = either_judge.run([digest()])
    either_judge.run([digest()], NOW + timedelta(days=9))

    assert [(v.score, v.failure) for v in either_judge.verdicts] == [(None, failure)]
    assert (outcome.failed, outcome.retry_at) == (1, None)
    assert failure in outcome.problems[0]
    assert len(either_judge.server.requests) == 1


@pytest.mark.parametrize(
    ("stall", "failure"), [("silent", "timeout"), ("drip", "timeout"), ("drop", "interrupted")]
)
def test_a_request_that_may_have_been_billed_is_not_repeated_in_the_run(
    either_judge, stall, failure
):
    either_judge.answers(Answer(stall=stall))
    outcome = either_judge.run([digest()], timeout_seconds=0.3 if failure == "timeout" else 30)

    assert [(v.score, v.failure) for v in either_judge.verdicts] == [(None, failure)]
    assert outcome.retry_at == NOW + timedelta(minutes=15)
    assert len(either_judge.server.requests) <= 1


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (error(401, "Bad key"), "unauthorized"),
        (error(404, "No such model"), "not_found"),
        (error(429, "insufficient_quota"), "quota"),
        (error(400, "Your credit balance is too low"), "quota"),
    ],
)
def test_a_spent_quota_or_wrong_key_costs_one_request_and_gives_no_number(
    either_judge, answer, failure
):
    either_judge.answers(answer)
    outcome = either_judge.run(digests(10))

    assert [(v.score, v.failure) for v in either_judge.verdicts] == [(None, failure)]
    assert answer.text in outcome.problems[0]
    assert len(either_judge.server.requests) == 1
    either_judge.answers(verdict())
    assert either_judge.run(digests(10)).judged == 10


@pytest.mark.parametrize(
    "answer", [error(403, "Flagged by moderation"), error(429, "Request too large for this tier")]
)
def test_a_refusal_of_one_session_is_not_taken_for_a_bad_key_or_a_rate_limit(judge, answer):
    judge.answers(answer, verdict())
    outcome = judge.run(digests(3))
    assert (outcome.judged, outcome.failed) == (2, 1)


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b'{"error": "upstream"}', b"[]"])
def test_a_200_without_a_completion_is_an_outage_not_a_verdict(either_judge, body):
    either_judge.answers(Answer(raw=body))
    either_judge.run([digest()], retries=0)
    (found,) = either_judge.verdicts
    assert found.failure == "server_error" and found.retry_at


def test_a_server_that_is_not_running_is_named(either_judge):
    stopped = JudgeServer()
    stopped.server_close()
    outcome = either_judge.run(digests(3), base_url=stopped.url)
    assert outcome.failed == 1 and "unreachable" in outcome.problems[0]


def test_a_short_rate_limit_is_waited_out(either_judge, monkeypatch):
    class Clock:
        seconds = 0.0

        def monotonic(self):
            return self.seconds

        def sleep(self, seconds):
            self.seconds += seconds

    monkeypatch.setattr(pacing, "time", clock := Clock())
    either_judge.answers(error(429, retry_after=7), error(529, retry_after_ms=1500), verdict())
    assert either_judge.run([digest()]).judged == 1
    assert clock.seconds == 8.5


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_rate_limit_is_honoured_by_later_runs(either_judge, as_date):
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    either_judge.answers(error(429, retry_after=in_an_hour if as_date else 3600), verdict())
    retry_at = either_judge.run(digests(3)).retry_at
    assert timedelta(minutes=55) < retry_at - NOW < timedelta(minutes=65)

    early = either_judge.run([digest("Newer")], NOW + timedelta(minutes=30))
    assert (early.retry_at, len(either_judge.server.requests)) == (retry_at, 1)
    assert either_judge.run(digests(3), retry_at).judged == 3


def test_parameters_that_a_model_refuses_are_dropped_for_the_rest_of_the_run(judge):
    def respond(request):
        if "max_tokens" in request.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        for name in ("temperature", "response_format"):
            if name in request.body:
                return error(400, f"This model does not take {name}")
        return verdict()

    judge.server.respond = respond
    assert judge.run(digests(3)).judged == 3
    assert len(judge.server.requests) == 3 + 3
    assert judge.server.requests[-1].body["max_completion_tokens"] == 2000


@pytest.fixture
def ambient_credentials(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient-value")
        monkeypatch.setenv(f"ANTHROPIC_{name}", "ambient-value")
    for sdk in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "X-Gateway: ambient-1\nX-Api-Key: ambient-2")


def test_a_custom_endpoint_gets_only_the_key_that_the_settings_name(
    either_judge, ambient_credentials, monkeypatch
):
    monkeypatch.setenv("ROUTER_KEY", "named-value\n")
    either_judge.run([digest("First")])
    either_judge.run([digest("Second")], api_key_env="ROUTER_KEY")

    keyless, keyed = (request.headers for request in either_judge.server.requests)
    assert "ambient" not in f"{keyless}{keyed}"
    assert not {"authorization", "x-api-key"} & set(keyless)
    assert keyed.get("x-api-key") == "named-value" or keyed["authorization"] == "Bearer named-value"


def test_without_a_base_url_the_providers_own_variables_apply(either_judge, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", either_judge.server.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", either_judge.server.url.removesuffix("/v1"))
    variable = f"{either_judge.options['provider'].upper()}_API_KEY"
    assert variable in either_judge.run([digest()], base_url="").problems[0]

    monkeypatch.setenv(variable, "usual-value")
    assert either_judge.run([digest()]).judged == 1
    assert "usual-value" in str(either_judge.server.requests[0].headers)


def test_a_redirect_is_not_followed(either_judge):
    with JudgeServer() as elsewhere:
        either_judge.answers(error(307, location=f"{elsewhere.url}/messages"))
        assert either_judge.run([digest()]).failed == 1
        assert elsewhere.requests == []


def test_a_key_that_the_server_echoes_is_neither_stored_nor_shown(judge, monkeypatch):
    monkeypatch.setenv("ROUTER_KEY", "plain-words")
    judge.answers(error(401, "Incorrect: plain-words"))
    outcome = judge.run([digest()], api_key_env="ROUTER_KEY")
    assert "Incorrect" in outcome.problems[0]
    assert "plain-words" not in outcome.problems[0] + judge.state.verdicts.read_text()


def test_the_whole_endpoint_may_be_pasted_as_the_base_url(either_judge):
    path = {"openai": "/chat/completions", "anthropic": "/messages/"}
    url = either_judge.server.url + path[either_judge.options["provider"]]
    assert either_judge.run([digest()], base_url=url).judged == 1


def test_a_missing_sdk_is_a_problem_that_names_the_extra(either_judge, monkeypatch):
    monkeypatch.setitem(sys.modules, either_judge.options["provider"], None)
    outcome = either_judge.run([digest()])
    assert "`judge` extra" in outcome.problems[0]
    assert (outcome.failed, either_judge.verdicts) == (0, [])
