"""Classifies prompts, closing messages and errors by their wording, in short excerpts only."""

import re

_AUTOMATIC_STARTS = (
    "<system>", "<system_", "<system-", "<task-notification", "<local-command-", "<bash-",
    "<user-prompt-submit-hook", "<environment_context", "<user_instructions", "<turn_aborted",
    "<user_shell_command", "<user_action", "<subagent_notification", "<skill>", "<permissions",
    "<goal_context", "<codex_internal_context", "<recommended_plugins", "<hook_prompt",
    "<session_context", "<state_snapshot", "# AGENTS.md instructions", "Stop hook feedback:",
    "Caveat: The messages below", "This session is being continued from a previous",
    "System: Please continue.", "Warning: apply_patch was requested",
)  # fmt: skip
_PREAMBLE_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "current_datetime")
_PREAMBLE_STARTS = tuple(f"<{tag}>" for tag in _PREAMBLE_TAGS)
_MAX_PREAMBLES = 20

_OVERFLOW = re.compile(
    r"prompt is too long|context[ _](?:window|length|overflow)|exceeds the maximum number of tokens"
    r"|output token maximum"
)

_DENIED = re.compile(
    r"requested permissions? to|permission to use \w+.* denied|requires approval|denied by policy"
)

_QUESTION = re.compile(
    r"\W{0,3}(?:(?:please|can you|could you) )?"
    r"(?:what|why|how|where|which|who|explain|describe|summari[sz]e|tell me|show me)\b"
    r"|.*?\b(?:reply|respond|answer) (?:with|in|only)\b"
)
_REQUEST = re.compile(r"\W{0,3}(?:(?:can|could|would|will) (?:you|we)|please)\b")
_QUESTION_MARK = re.compile(r"[?？](?:[\s\"']|$)")
_MAX_QUESTION_CHARS = 600
_WORDS_OF_A_REASON = 5

_FOUND_NOTHING = re.compile(
    r"\bnothing (?:\w+ ){0,2}?(?:to (?:do|act|report|triage|review|fix|address|reply|respond)"
    r"|needs|requires|actionable|new\b)"
    r"|\bno (?:\w+ ){0,2}?(?:action|work|changes?|intervention) (?:is |was |are )?"
    r"(?:needed|required|necessary|found|to do)"
    r"|\bno (?:actionable|new|open|pending|unread|failing) (?:\w+ )?(?:items?|work|prs?|issues?"
    r"|pull requests?|notifications?|mentions?|messages?|runs?|checks?|failures?|activity)"
    r"|\bfound nothing\b|\ball (?:clear|quiet)\b|\bheartbeat_ok\b|\b(?:stood|standing) down\b"
)
_ASKS_FOR_A_LOOK = re.compile(r"\b(?:review|audit|investigat|diagnos|inspect|root cause|find)")
_FINDING = re.compile(
    r"\w\.[a-z]{1,5}`?(?::|,? line |#l)\d|\broot cause\b|\[p[0-3]\]"
    r"|\bfound (?:an?|one|two|three|four|five|several|[1-9]\d*) (?:\w+ ){0,2}"
    r"(?:bug|issue|problem|defect|flaw|race|leak|vulnerabilit|regression|error)"
)
_BLOCKED = re.compile(
    r"(?<!not )(?<!longer )\bblocked (?:on|until|pending|waiting)\b|\b(?:i am|i'm|still) blocked\b"
    r"|\b(?:waiting (?:on|for)|awaiting) (?:\w+ ){0,2}?(?:review|approval|sign-off|decision)"
    r"|\bcan(?:not|'t) (?:proceed|continue) (?:until|without)\b"
)
_GAVE_UP = re.compile(
    r"\bi(?: am|'m| was) (?:unable|not able) to\b|\bi(?: give|'m giving| am giving) up\b"
    r"|\bi (?:cannot|can't|could not|couldn't) (?:proceed|continue|complete|finish|fix)\b"
    r"|\bi (?:don't|do not) have access\b"
)


def without_preamble(prompt: str) -> str:
    """The prompt without the context that a harness or editor put in front of it."""
    prompt = prompt.lstrip()
    for _ in range(_MAX_PREAMBLES):
        if not prompt.startswith(_PREAMBLE_STARTS):
            break
        prompt = prompt.partition(f"</{prompt[1 : prompt.index('>')]}>")[2].lstrip()
    return prompt


def is_automatic(prompt: str) -> bool:
    return not prompt or prompt.startswith(_AUTOMATIC_STARTS)


def is_question(prompt: str) -> bool:
    """Whether the prompt asks for an answer rather than for work."""
    opening = prompt.partition("\n\n")[0].lower()
    if len(opening) > _MAX_QUESTION_CHARS:
        return False
    return bool(
        _QUESTION.match(opening) or (_QUESTION_MARK.search(opening) and not _REQUEST.match(opening))
    )


def says_found_nothing(message: str) -> bool:
    return _says(_FOUND_NOTHING, message)


def gives_a_reason(message: str) -> bool:
    """Whether the message says more than that there was nothing to do."""
    return len(_FOUND_NOTHING.sub("", message.lower(), count=1).split()) >= _WORDS_OF_A_REASON


def reports_a_finding(prompt: str, message: str) -> bool:
    """Whether the prompt asks for an investigation, and the message cites a fault or a line."""
    return _says(_ASKS_FOR_A_LOOK, prompt) and _says(_FINDING, message)


def says_blocked(message: str) -> bool:
    return _says(_BLOCKED, message, "blocked", "waiting", "proceed", "continue")


def says_gave_up(message: str) -> bool:
    return _says(_GAVE_UP, message, "able to", " up", "i c", "have access")


def says_denied(output: str) -> bool:
    return _says(_DENIED, output[:300])


def says_overflowed(error: str) -> bool:
    """Whether the provider refused a request for being too large. That is not an outage."""
    return _says(_OVERFLOW, error[:500])


def _says(pattern: re.Pattern[str], message: str, *signs: str) -> bool:
    """Whether the pattern occurs in the message, ignoring case.

    `signs` are an optional fast pre-check: every possible match must contain one of them.
    """
    text = message.lower().replace("’", "'")
    may_match = not signs or any(map(text.__contains__, signs))
    return may_match and pattern.search(text) is not None
