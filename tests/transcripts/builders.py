"""Small transcripts in each harness's format, written from one description of a session."""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.health.score import assess
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.settings.health import HealthSettings

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
CWD = "/srv/shop"
SESSION = "7b1e0c52-0000-4000-8000-00000000000a"


@dataclass
class Ask:
    text: str


@dataclass
class Say:
    text: str


@dataclass
class Run:
    command: str
    output: str = ""
    code: int = 0


@dataclass
class Write:
    path: str
    content: str = "x"
    failed: bool = False


@dataclass
class Raw:
    record: dict


def stamp(second, start=START):
    return (start + timedelta(seconds=second)).isoformat().replace("+00:00", "Z")


def call_id(session, index):
    return f"call_{uuid.uuid5(uuid.NAMESPACE_OID, f'{session} {index}').hex}"


def claude(*events, session=SESSION, start=START, model="claude-sonnet-4-5", **extra):
    lines = []

    def add(kind, content, **message):
        lines.append(
            {
                "type": kind,
                "uuid": call_id(session, f"{extra} line {len(lines)}"),
                "sessionId": session,
                "cwd": CWD,
                "timestamp": stamp(len(lines), start),
                "message": {"role": kind, "content": content, **message},
                **extra,
            }
        )

    def respond(block):
        usage = {"input_tokens": 10, "cache_read_input_tokens": 990, "output_tokens": 50}
        add(
            "assistant", [block], id=call_id(session, (extra, len(lines))), model=model, usage=usage
        )

    def use(name, arguments, output, failed):
        own_id = call_id(session, f"{extra} {len(lines)}")
        respond({"type": "tool_use", "id": own_id, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": own_id, "content": output}
        add("user", [{**result, "is_error": failed}])

    for event in events:
        match event:
            case Ask(text):
                add("user", text)
            case Say(text):
                respond({"type": "text", "text": text})
            case Run(command, output, code):
                framed = f"Exit code {code}\n{output}" if code else output
                use("Bash", {"command": command}, framed, bool(code))
            case Write(path, content, failed):
                use("Write", {"file_path": path, "content": content}, "", failed)
            case (name, arguments, output, failed):
                use(name, arguments, output, failed)
            case Raw(record):
                lines.append({"sessionId": session, **record})
    return lines


def as_stream(lines, **result):
    """What `--output-format stream-json` prints for the same run."""
    session = {"session_id": lines[0]["sessionId"]}
    messages = [{key: line[key] for key in ("type", "uuid", "message")} | session for line in lines]
    return [
        {"type": "system", "subtype": "init", "cwd": CWD, **session},
        *messages[1:],
        {"type": "result", "subtype": "success", "duration_ms": 42_000, **session, **result},
    ]


def codex(*events, session=SESSION, start=START, **meta):
    items = [("session_meta", {"id": session, "cwd": CWD, "originator": "my-editor", **meta})]
    items.append(("turn_context", {"model": "gpt-5.5"}))

    def use(kind, name, given, output):
        own = {"call_id": call_id(session, len(items))}
        items.append(("response_item", {"type": kind, "name": name, **own, **given}))
        items.append(("response_item", {"type": f"{kind}_output", "output": output, **own}))

    for event in events:
        match event:
            case Ask(text) | Say(text):
                role, who = ("user", "user") if isinstance(event, Ask) else ("assistant", "agent")
                content = [{"type": "input_text", "text": text}]
                items.append(
                    ("response_item", {"type": "message", "role": role, "content": content})
                )
                items.append(("event_msg", {"type": f"{who}_message", "message": text}))
            case Run(command, output, code):
                framed = f"Chunk ID: 1\nProcess exited with code {code}\nOutput:\n{output}"
                arguments = {"arguments": json.dumps({"cmd": command})}
                use("function_call", "exec_command", arguments, framed)
            case Write(path, content, failed):
                patch = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch"
                output = "apply_patch verification failed: no match" if failed else "Success."
                use("custom_tool_call", "apply_patch", {"input": patch}, output)
            case (name, str(script), output):
                use("custom_tool_call", name, {"input": script}, output)
            case (name, arguments, output):
                use("function_call", name, {"arguments": json.dumps(arguments)}, output)
            case Raw(record):
                items.append((record["type"], record["payload"]))
    return [
        {"timestamp": stamp(index, start), "type": kind, "payload": payload}
        for index, (kind, payload) in enumerate(items)
    ]


def gptme(*events, style="markdown", start=START):
    messages = [{"role": "system", "content": f"**Working Directory:** {CWD}", "hide": True}]

    def use(tool, argument, body, output):
        own_id = f"call_{len(messages)}"
        given = {"path": argument, "content": body} if argument else {"command": body}
        text = {
            "markdown": f"```{tool} {argument}\n{body}\n```",
            "xml": f'<tool-use>\n<{tool} args="{argument}">\n{body.replace("&", "&amp;")}\n'
            f"</{tool}>\n</tool-use>",
            "tool": f"@{tool}({own_id}): {json.dumps(given)}",
        }[style]
        messages.append({"role": "assistant", "content": f"Next.\n{text}"})
        pairing = {"call_id": own_id} if style == "tool" else {}
        messages.append({"role": "system", "content": output, **pairing})

    for event in events:
        match event:
            case Ask(text) | Say(text):
                role = "user" if isinstance(event, Ask) else "assistant"
                messages.append({"role": role, "content": text})
            case Run(command, output, code):
                shown = f"```stdout\n{output}\n```\n" if output else "No output"
                ending = f"\nReturn code: {code}\n" if code else "\n"
                use("shell", "", command, f"Ran command: `{command}`\n\n{shown}{ending}")
            case Write(path, content, failed):
                use("save", path, content, "Error during execution: x" if failed else "Saved to it")
            case Raw(record):
                messages.append(record)
    return [{**m, "timestamp": stamp(i, start).removesuffix("Z")} for i, m in enumerate(messages)]


def _calls(event, shell, write, path_key):
    """The name and arguments of the tool that does this."""
    if isinstance(event, Run):
        return shell, {"command": event.command}
    return write, {path_key: event.path, "content": event.content}


def copilot(*events):
    lines = [("session.start", {"sessionId": SESSION, "context": {"cwd": CWD}})]
    for index, event in enumerate(events):
        if isinstance(event, Ask | Say):
            kind = "user.message" if isinstance(event, Ask) else "assistant.message"
            lines.append((kind, {"content": event.text}))
            continue
        own, (name, arguments) = (
            {"toolCallId": f"c{index}"},
            _calls(event, "bash", "create", "path"),
        )
        request = {**own, "name": name, "arguments": arguments}
        lines.append(("assistant.message", {"content": "", "toolRequests": [request]}))
        lines.append(("tool.execution_start", {**own, "toolName": name, "arguments": arguments}))
        is_run = isinstance(event, Run)
        output = f"{event.output}\n<exited with exit code {event.code}>" if is_run else ""
        outcome = {"success": is_run or not event.failed, "result": {"content": output}}
        lines.append(("tool.execution_complete", {**own, **outcome}))
    return [
        {"type": kind, "data": data, "timestamp": stamp(i)} for i, (kind, data) in enumerate(lines)
    ]


def gemini_lines(*events):
    lines = [{"sessionId": SESSION, "projectHash": "ab12", "startTime": stamp(0)}]
    for index, event in enumerate(events):
        message = {"id": f"m{index}", "timestamp": stamp(index), "type": "gemini", "content": ""}
        if isinstance(event, Ask | Say):
            kind = "user" if isinstance(event, Ask) else "gemini"
            lines.append({**message, "type": kind, "content": [{"text": event.text}]})
            continue
        name, arguments = _calls(event, "run_shell_command", "write_file", "file_path")
        is_run = isinstance(event, Run)
        output = f"Output: {event.output or '(empty)'}\nExit Code: {event.code}" if is_run else ""
        call = {"id": f"c{index}", "name": name, "args": arguments}
        ended = {
            "status": "success" if is_run or not event.failed else "error",
            "result": [{"functionResponse": {"response": {"output": output}}}],
        }
        lines.append({**message, "toolCalls": [{**call, "status": "executing"}]})
        lines.append({**message, "toolCalls": [call | ended]})
        lines.append({"$set": {"lastUpdated": stamp(index)}})
    return lines


def gemini_document(*events):
    header, *rest = gemini_lines(*events)
    return {
        **header,
        "messages": list({line["id"]: line for line in rest if "id" in line}.values()),
    }


def pi(*events):
    messages = []
    for index, event in enumerate(events):
        if isinstance(event, Ask | Say):
            role = "user" if isinstance(event, Ask) else "assistant"
            messages.append({"role": role, "content": [{"type": "text", "text": event.text}]})
            continue
        name, arguments = _calls(event, "bash", "write", "path")
        call = {"type": "toolCall", "id": f"c{index}", "name": name, "arguments": arguments}
        failed, output = getattr(event, "failed", False), getattr(event, "output", "")
        if code := getattr(event, "code", 0):
            failed, output = True, f"{output or '(no output)'}\n\nCommand exited with code {code}"
        result = {"toolCallId": f"c{index}", "isError": failed, "content": [{"text": output}]}
        messages += [{"role": "assistant", "content": [call]}, {"role": "toolResult", **result}]
    return [
        {"type": "session", "id": SESSION, "cwd": CWD, "timestamp": stamp(0)},
        *({"type": "message", "timestamp": stamp(i), "message": m} for i, m in enumerate(messages)),
    ]


def opencode(*events, session="ses_one", start=START, **info):
    messages = []
    for index, event in enumerate(events):
        if isinstance(event, Ask | Say):
            part = {"type": "text", "text": event.text}
        else:
            name, arguments = _calls(event, "bash", "write", "filePath")
            state = {"status": "error" if getattr(event, "failed", False) else "completed"}
            if isinstance(event, Run):
                state |= {"output": event.output, "metadata": {"exit": event.code}}
            state["input"] = arguments
            part = {"type": "tool", "tool": name, "callID": call_id(session, index), "state": state}
        role = "user" if isinstance(event, Ask) else "assistant"
        created = int(start.timestamp() + index) * 1000
        messages.append({"info": {"role": role, "time": {"created": created}}, "parts": [part]})
    return {"info": {"id": session, "directory": CWD, **info}, "messages": messages}


def atif(*events, session=SESSION):
    steps = []
    for index, event in enumerate(events):
        step = {"step_id": index, "timestamp": stamp(index), "source": "agent", "message": ""}
        if isinstance(event, Ask | Say):
            step |= {"source": "user" if isinstance(event, Ask) else "agent", "message": event.text}
        else:
            name, arguments = _calls(event, "Bash", "Write", "file_path")
            output = "<tool_use_error>no" if getattr(event, "failed", False) else "File created"
            if isinstance(event, Run):
                output = f"Exit code {event.code}\n{event.output}" if event.code else event.output
            step["tool_calls"] = [
                {"tool_call_id": "c", "function_name": name, "arguments": arguments}
            ]
            step["observation"] = {"results": [{"content": output}]}
        steps.append(step)
    return {"schema_version": "ATIF-v1.6", "session_id": session, "agent": {}, "steps": steps}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        path.write_text(json.dumps(content, indent=2))
    else:
        path.write_text("".join(json.dumps(line) + "\n" for line in content))
    return path


def sessions_in(*paths):
    return combine([part for path in paths for part in read_transcript(path).parts])


def session_of(folder, content):
    (session,) = sessions_in(save(folder / "log.jsonl", content))
    return session


def health_of(folder, content, *, settled=True, **settings):
    return assess(session_of(folder, content), HealthSettings(**settings), settled=settled)
