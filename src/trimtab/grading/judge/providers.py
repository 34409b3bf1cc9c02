"""How each provider's SDK is asked for a verdict. To add one, list it in `PROVIDERS`."""

from typing import Any, ClassVar, Protocol

from trimtab.grading.judge.replies import Reply, count
from trimtab.grading.judge.rubric import Prompt
from trimtab.settings.judge import JudgeSettings


class Provider(Protocol):
    sdk: ClassVar[str]
    client_class: ClassVar[str]
    key_variable: ClassVar[str]
    key_header: ClassVar[tuple[str, str]]
    """The header that carries the key, and what comes before the key in it."""
    path: ClassVar[str]
    """What the SDK appends to a base URL."""
    optional: ClassVar[dict[str, tuple[str, ...]]]
    """Parameters that some models reject, each with the words that name it in an error message."""

    def send(
        self, client: Any, prompt: Prompt, settings: JudgeSettings, refused: frozenset[str]
    ) -> Any:
        """Send the prompt, and return the SDK's context manager for the unread response."""

    def read(self, body: Any) -> Reply: ...


class OpenAICompatible:
    sdk: ClassVar = "openai"
    client_class: ClassVar = "OpenAI"
    key_variable: ClassVar = "OPENAI_API_KEY"
    key_header: ClassVar = ("authorization", "Bearer ")
    path: ClassVar = "/chat/completions"
    optional: ClassVar[dict[str, tuple[str, ...]]] = {
        "temperature": ("temperature",),
        "max_tokens": ("max_completion_tokens",),
        "response_format": ("response_format", "json_schema", "structured output"),
    }

    def send(
        self, client: Any, prompt: Prompt, settings: JudgeSettings, refused: frozenset[str]
    ) -> Any:
        # Local servers expect the older `max_tokens`, which OpenAI's newer models reject.
        older = settings.base_url and "max_tokens" not in refused
        options = {
            "max_tokens" if older else "max_completion_tokens": settings.max_reply_tokens,
            "temperature": 0,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": prompt.schema},
            },
        }
        return client.chat.completions.with_streaming_response.create(
            model=settings.model,
            messages=[
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            **{name: value for name, value in options.items() if name not in refused},
        )

    def read(self, body: Any) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, ending = choice["message"], choice.get("finish_reason")
        if ending == "error":  # A router's upstream provider failed after the HTTP status was sent.
            raise ValueError(ending)
        return Reply(
            text=_text_of(message.get("content")),
            truncated=ending == "length",
            declined=ending == "content_filter" or bool(message.get("refusal")),
            input_tokens=count(usage.get("prompt_tokens")),
            output_tokens=count(usage.get("completion_tokens")),
        )


class Anthropic:
    sdk: ClassVar = "anthropic"
    client_class: ClassVar = "Anthropic"
    key_variable: ClassVar = "ANTHROPIC_API_KEY"
    key_header: ClassVar = ("x-api-key", "")
    path: ClassVar = "/v1/messages"
    optional: ClassVar[dict[str, tuple[str, ...]]] = {
        "output_config": ("output_config", "output format", "structured output"),
    }

    def send(
        self, client: Any, prompt: Prompt, settings: JudgeSettings, refused: frozenset[str]
    ) -> Any:
        options = {"output_config": {"format": {"type": "json_schema", "schema": prompt.schema}}}
        return client.messages.with_streaming_response.create(
            model=settings.model,
            max_tokens=settings.max_reply_tokens,
            system=prompt.system,
            messages=[{"role": "user", "content": prompt.user}],
            **{name: value for name, value in options.items() if name not in refused},
        )

    def read(self, body: Any) -> Reply:
        usage, ending = body.get("usage") or {}, body.get("stop_reason")
        return Reply(
            text=_text_of(body["content"]),
            truncated=ending in ("max_tokens", "model_context_window_exceeded"),
            declined=ending == "refusal",
            input_tokens=count(usage.get("input_tokens")),
            output_tokens=count(usage.get("output_tokens")),
        )


PROVIDERS: dict[str, Provider] = {"openai": OpenAICompatible(), "anthropic": Anthropic()}


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content or () if block["type"] == "text")
