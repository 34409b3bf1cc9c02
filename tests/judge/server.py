"""A model server on loopback that speaks the OpenAI and Anthropic protocols.

with JudgeServer(lambda request: verdict(0.8)) as server:
    (workspace / "trimtab.toml").write_text(server.toml())
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL_SECONDS = 20


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def session(self):
        return json.loads(self.prompt.partition("<session>")[2].partition("</session>")[0])


@dataclass
class Answer:
    text: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    ending: str = "stop"
    """stop, length or refusal."""
    raw: bytes | None = None
    """A body to send as it is."""
    stall: str | None = None
    """`silent` sends nothing, `drip` sends blanks, `drop` hangs up."""


def verdict(score=0.8, **fields):
    parts = dict.fromkeys(("alignment", "output_quality", "restraint"), score)
    return Answer(json.dumps({"category": "code", "reason": "It shipped a fix."} | parts | fields))


def error(status, message="Something went wrong", **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Answer(message, status, named)


class JudgeServer(ThreadingHTTPServer):
    """`respond` turns each Request into an Answer, and can be replaced at any time."""

    def __init__(self, respond=lambda request: verdict()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def toml(self, provider="openai"):
        return f'[judge]\nprovider = "{provider}"\nmodel = "stand-in"\nbase_url = "{self.url}"\n'


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        known = self.path in ("/v1/chat/completions", "/v1/messages")
        with suppress(OSError):  # The client gave up.
            self._send(self.server.respond(request) if known else error(404, "No such path"))

    def _send(self, answer):
        if answer.stall == "silent":
            self.server.closing.wait(STALL_SECONDS)
        if answer.stall in ("silent", "drop"):
            return
        self.send_response(answer.status)
        for name, value in ({"content-type": "application/json"} | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for _ in range(STALL_SECONDS * 50 if answer.stall == "drip" else 0):
            self.server.closing.wait(1 / 50)
            self.wfile.write(b"\n")
        self.wfile.write(answer.raw or json.dumps(self._document(answer)).encode())

    def _document(self, answer):
        if answer.status != 200:
            return {"type": "error", "error": {"type": "api_error", "message": answer.text}}
        if self.path == "/v1/messages":
            endings = {"stop": "end_turn", "length": "max_tokens"}
            return {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": answer.text}],
                "stop_reason": endings.get(answer.ending, answer.ending),
                "usage": {"input_tokens": 700, "output_tokens": 60},
            }
        ending = "content_filter" if answer.ending == "refusal" else answer.ending
        message = {"role": "assistant", "content": answer.text}
        return {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": 700, "completion_tokens": 60},
        }

    def log_message(self, *arguments):
        pass
