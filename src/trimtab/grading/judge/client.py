"""Sends requests to the judge's HTTP API: guards the key, limits the time and classifies errors."""

import importlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from trimtab.core.redaction import REDACTED
from trimtab.grading.judge.faults import JudgeError, SetupError
from trimtab.grading.judge.providers import PROVIDERS
from trimtab.grading.judge.replies import MAX_REPLY_BYTES, Reply, tidy
from trimtab.grading.judge.rubric import Prompt
from trimtab.settings.judge import JudgeSettings

MAX_WAIT_SECONDS = 86_400
_PROTOCOL_HEADERS = frozenset({
    "host", "accept", "accept-encoding", "connection", "content-length", "content-type",
    "user-agent", "anthropic-version",
    "x-stainless-raw-response",  # The SDKs read this back, to leave the body unread.
})  # fmt: skip
_FAILURE_OF_STATUS = {
    401: "unauthorized", 402: "quota", 403: "unauthorized", 404: "not_found", 405: "not_found",
    408: "timeout", 429: "rate_limited", 503: "unreachable", 504: "timeout", 529: "unreachable",
}  # fmt: skip
# Words in an error message that override its HTTP status. The last two concern only one session, so
# they must not stop the others from being judged.
_FAILURE_OF_WORDS = {
    "insufficient_quota": "quota",
    "credit balance": "quota",
    "moderation": "rejected",
    "request too large": "rejected",
}


class Client:
    """A client for the judge's API. It is safe to share between threads."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._provider = provider = PROVIDERS[settings.provider]
        self._key = _read_key(settings, provider.key_variable)
        self._refused: frozenset[str] = frozenset()
        hooks = {"request": [self._withhold_ambient_headers]} if settings.base_url else {}
        try:
            sdk = importlib.import_module(provider.sdk)
            self._sdk_client = getattr(sdk, provider.client_class)(
                api_key=self._key or "none",  # Given no key, an SDK goes looking for one.
                base_url=_without_path(settings.base_url, provider.path) or None,
                timeout=settings.timeout_seconds,
                # The SDKs repeat a request that timed out, which may be billed each time.
                max_retries=0,
                # A redirect would carry the session, and perhaps the key, to another host.
                http_client=sdk.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
            )
        except ImportError as error:
            raise SetupError(f"{error}. Install Trimtab with its `judge` extra.") from error
        except Exception as error:  # Such as a malformed proxy or certificate variable.
            raise SetupError(f"The {provider.sdk} SDK cannot start: {tidy(str(error))}") from error

    def close(self) -> None:
        self._sdk_client.close()

    def ask(self, prompt: Prompt) -> Reply:
        """Return the reply, or raise JudgeError. Retry without a parameter the model rejects."""
        while True:
            refused = self._refused
            try:
                return self._read(self._fetch(prompt, refused))
            except JudgeError as error:
                named = {
                    parameter
                    for parameter, words in self._provider.optional.items()
                    if any(word in str(error).lower() for word in words)
                }
                if error.failure != "rejected" or named <= refused:
                    raise
                self._refused |= named

    def _fetch(self, prompt: Prompt, refused: frozenset[str]) -> bytes:
        # The SDK's timeout is per read, and some servers send blank lines to keep a call alive.
        deadline = time.monotonic() + self._settings.timeout_seconds
        body = bytearray()
        try:
            with self._provider.send(self._sdk_client, prompt, self._settings, refused) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise JudgeError("unparseable", "The reply is far too long for a verdict")
                    if time.monotonic() > deadline:
                        raise TimeoutError
        except JudgeError:
            raise
        except Exception as error:  # The SDKs share no base class, and let transport errors out.
            raise self._explain(error) from error
        return bytes(body)

    def _read(self, body: bytes) -> Reply:
        try:
            return self._provider.read(json.loads(body.decode(errors="replace")))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            detail = self._shown(body.decode(errors="replace").strip())
            raise JudgeError("server_error", f"The server sent no completion: {detail}") from error

    def _explain(self, error: Exception) -> JudgeError:
        status = getattr(error, "status_code", None)
        if status is None:
            cause = error.__cause__ or error
            kind = type(cause).__name__
            if kind.startswith(("Connect", "Proxy")):
                return JudgeError("unreachable", f"No connection: {self._shown(str(cause))}")
            if "Timeout" in kind:
                return JudgeError("timeout", f"No reply in {self._settings.timeout_seconds:g} s")
            return JudgeError("interrupted", f"The reply broke off: {self._shown(str(cause))}")
        response: Any = getattr(error, "response", None)
        usual = "server_error" if status >= 500 else "rejected" if status >= 400 else "not_found"
        failure = _FAILURE_OF_STATUS.get(status, usual)
        said = str(error).lower()
        failure = next((f for words, f in _FAILURE_OF_WORDS.items() if words in said), failure)
        detail = f"HTTP {status}: {self._shown(_message_in(getattr(error, 'body', None)))}"
        return JudgeError(failure, detail.removesuffix(": "), _wait_asked_for(response.headers))

    def _shown(self, text: str) -> str:
        return tidy(text.replace(self._key, REDACTED) if self._key else text, 300)

    def _withhold_ambient_headers(self, request: Any) -> None:
        """Strip the account ids and tokens that the SDKs add from the environment.

        They are meant for the SDK's own provider, and must not reach a custom `base_url`.
        """
        for name in set(request.headers) - _PROTOCOL_HEADERS:
            del request.headers[name]
        if self._key:
            name, prefix = self._provider.key_header
            request.headers[name] = prefix + self._key


def _read_key(settings: JudgeSettings, usual_variable: str) -> str:
    variable = settings.api_key_env or ("" if settings.base_url else usual_variable)
    if not variable:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise SetupError(f"The environment variable {variable}, for its key, is not set.")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"The environment variable {variable} holds characters that no key has.")
    return key


def _without_path(url: str, path: str) -> str:
    """Strip the endpoint's path from `url`.

    People paste the whole endpoint, or include the `/v1` that Anthropic's SDK adds by itself.
    """
    return url.removesuffix(path).removesuffix(path.rpartition("/")[0])


def _message_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "")


def _wait_asked_for(headers: Mapping[str, str]) -> float | None:
    readings = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError, OverflowError):
            if (seconds := read()) >= 0:  # type: ignore[no-untyped-call]
                return min(seconds, MAX_WAIT_SECONDS)
    return None
