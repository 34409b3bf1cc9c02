"""Which files tell an agent how to work."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

_PROSE = r"\.(?:md|mdc|txt|j2|jinja)"
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:"
    r"(?:agents?|claude|gemini|soul|identity|skill|copilot-instructions)(?:\.\w+)?\.md"
    rf"|(?:[\w.-]*[-_.])?prompts?(?:[-_.][\w.-]*)?{_PROSE}"
    rf"|(?:prompts|lessons|skills)/.*{_PROSE}|(?:roles|personas)/[^/]*\.md"
    rf"|\.(?:claude|codex|gemini|cursor|opencode|github)/"
    rf"(?:agents?|commands?|rules|instructions)/.*{_PROSE}"
    r"|\.(?:claude|codex|gemini)/(?:settings\.json|config\.toml|hooks\.json)"
    r"|gptme\.toml|opencode\.jsonc?|\.mcp\.json|\.cursorrules|\.aider\.conf\.yml"
    r")$",
    re.IGNORECASE,
)
# A prompt at such a path is part of what the agent builds, or of its report on a session.
_NOT_ITS_OWN = re.compile(
    r"(?:^|/)(?:src|lib|tests?|fixtures|examples?|node_modules|vendor|archive|journal|tasks)/"
    r"|\d{4}-\d\d-\d\d"
)
# Such as `docs/prompt-versioning.md`, which is about prompts and is not one.
_ABOUT_PROMPTS = re.compile(
    r"(?:^|/)(?:docs?|artifacts|reports)/(?!(?:.*/)?prompts/).*prompts?[-_][^/]*$", re.IGNORECASE
)


def is_instruction(path: str, further: Sequence[str] = ()) -> bool:
    """Whether a file tells an agent how to work. `further` adds files, folders and globs."""
    if any(fnmatch(path, it) or fnmatch(path, f"{it.rstrip('/')}/*") for it in further):
        return True
    if not _INSTRUCTIONS.search(path):
        return False
    return not (_NOT_ITS_OWN.search(path) or _ABOUT_PROMPTS.search(path))
