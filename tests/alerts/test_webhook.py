import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import ValidationError

from tests.alerts.builders import NOW
from trimtab.alerts.webhook import notify
from trimtab.recommendation import Alert
from trimtab.settings.alerts import AlertSettings

ALERT = Alert(
    kind="operational",
    check="outage",
    subject={"harness": "codex"},
    message="<!channel> is down",
    session_ids=["a", "b"],
)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.bodies.append(body)
        self.send_response(self.server.status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(state):
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        settings = AlertSettings(webhook_url=f"http://127.0.0.1:{server.server_port}/secret")
        server.status, server.bodies = 200, []
        server.tell = lambda alerts, hold=None: notify(state, settings, alerts, hold, NOW)
        server.events = lambda: [e["event"] for body in server.bodies for e in body["events"]]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_it_is_off_until_a_url_is_set(state):
    assert notify(state, AlertSettings(), [ALERT], "held", NOW) == []
    assert not state.notified.exists()


def test_an_alert_is_told_once_when_it_starts_and_once_when_it_ends(hook):
    renamed = ALERT.model_copy(update={"subject": {"model": "gpt"}, "session_ids": ["b", "c"]})
    for alerts in ([], [ALERT], [ALERT], [renamed], [], []):
        assert hook.tell(alerts) == []
    assert hook.events() == ["alert_started", "alert_ended"]


def test_the_same_fault_in_another_slice_is_another_alert(hook):
    other = ALERT.model_copy(update={"subject": {"harness": "gptme"}, "session_ids": ["z"]})
    hook.tell([ALERT])
    hook.tell([ALERT, other])
    assert hook.events() == ["alert_started", "alert_started"]


def test_a_hold_ends_no_alert(hook):
    for alerts, hold in (([ALERT], None), (None, "regrade"), (None, "regrade"), ([ALERT], None)):
        hook.tell(alerts, hold)
    assert hook.events() == ["alert_started", "hold_started", "hold_ended"]


@pytest.mark.parametrize("status", [500, 302])
def test_a_failed_delivery_is_tried_again_and_the_url_is_not_logged(hook, status):
    hook.status = status
    [problem] = hook.tell([ALERT])
    assert f"HTTP {status}" in problem
    assert "secret" not in problem
    hook.status = 200
    assert hook.tell([ALERT]) == []
    assert hook.events() == ["alert_started"]


def test_a_receiver_that_never_answers_is_a_problem_and_no_error(state):
    with HTTPServer(("127.0.0.1", 0), Receiver) as idle:
        url = f"http://127.0.0.1:{idle.server_port}/"
        settings = AlertSettings(webhook_url=url, webhook_timeout_seconds=0.05)
        [problem] = notify(state, settings, [ALERT], None, NOW)
    assert "Timeout" in problem


def test_text_for_chat_holds_no_markup(hook):
    hook.tell([ALERT])
    assert hook.bodies[0]["text"] == "Trimtab alert started: &lt;!channel&gt; is down"


def test_only_a_web_address_is_accepted():
    with pytest.raises(ValidationError, match="must begin with http"):
        AlertSettings(webhook_url="hooks/trimtab")


def test_a_chat_service_gets_plain_text_without_mentions_and_is_tried_again(hook, state):
    url = f"ntfy://127.0.0.1:{hook.server_port}/secret?mode=private"
    settings, hook.status = AlertSettings(webhook_url=url), 500
    [problem] = notify(state, settings, [ALERT], None, NOW)
    assert "secret" not in problem
    hook.status = 200
    assert notify(state, settings, [ALERT], None, NOW) == []
    [body] = hook.bodies
    assert body["title"] == "Trimtab"
    assert body["message"] == "Trimtab alert started: \uff1c!channel\uff1e is down"


def test_an_address_that_apprise_does_not_know_is_a_problem_and_no_error(state):
    settings = AlertSettings(webhook_url="nonesuch://127.0.0.1/secret", webhook_format="chat")
    [problem] = notify(state, settings, [ALERT], None, NOW)
    assert "does not know" in problem
