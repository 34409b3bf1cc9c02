"""A scripted model that speaks Anthropic's Messages API and OpenAI's Responses API."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# What every reply reports, so that a session's cost follows from the number of its requests.
FRESH_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 4000, 200


class Call(NamedTuple):
    """A reply that calls a tool. Any other reply is a string."""

    tool: str
    input: dict | str


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tools(self):
        """Codex lists them among the input for some models."""
        lists = [self.body, *self.body.get("input", [])]
        return [tool.get("name", tool.get("type")) for it in lists for tool in it.get("tools", [])]


class Model(ThreadingHTTPServer):
    def __init__(self, listener):
        super().__init__(listener.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.requests = []
        self.script = []
        """The next replies. After them, `reply` is called."""
        self.reply = lambda request: "Hello."
        self.documents = {}
        """By path, fixed answers to requests that are not for the model."""

    def answer(self, request):
        """Only the conversation is streamed. gptme's other request asks for a name for it."""
        self.requests.append(request)
        is_scripted = self.script and request.body.get("stream")
        return self.script.pop(0) if is_scripted else self.reply(request)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if path in self.server.documents:
            return self.send("application/json", json.dumps(self.server.documents[path]))
        if not path.endswith(("/messages", "/responses")):
            return self.send_error(404)
        body = json.loads(body)
        request = Request(path, {k.lower(): v for k, v in self.headers.items()}, body)
        reply = self.server.answer(request)
        if path.endswith("/responses"):
            return self.stream(response_events(reply))
        if body.get("stream"):
            return self.stream(message_events(message(reply, body["model"])))
        return self.send("application/json", json.dumps(message(reply, body["model"])))

    def stream(self, events):
        lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.send("text/event-stream", "".join(lines))

    def send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def message(reply, model):
    block = {"type": "text", "text": reply}
    if isinstance(reply, Call):
        block = {
            "type": "tool_use",
            "id": new_id("toolu"),
            "name": reply.tool,
            "input": reply.input,
        }
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn",
        "usage": {
            "input_tokens": FRESH_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
            "cache_creation_input_tokens": 0,
            "output_tokens": OUTPUT_TOKENS,
        },
    }


def message_events(whole):
    [block] = whole["content"]
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    ending = {"stop_reason": whole["stop_reason"]}
    return [
        {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": whole["usage"]},
        {"type": "message_stop"},
    ]


def response_events(reply):
    if not isinstance(reply, Call):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    elif isinstance(reply.input, str):
        item = {"type": "custom_tool_call", "input": reply.input}
    else:
        item = {"type": "function_call", "arguments": json.dumps(reply.input)}
    if isinstance(reply, Call):
        item |= {"call_id": new_id("call"), "name": reply.tool}
    usage = {
        "input_tokens": FRESH_TOKENS + CACHED_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": FRESH_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
    }
    response = {"id": new_id("resp")}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]
